"""Tables IV, V, VII and VIII, which score one-step forecasts of choices that the paper does not print."""

import pandas as pd

import playfit
from playfit.data.loading import load_panel
from playfit.data.panel import Panel
from playfit.papers.asymmetric_information.design import PAIRS, Effort, game_at, model_named, published
from playfit.papers.asymmetric_information.starts import started
from playfit.papers.replication import Part

PLAYERS = "RE0"
SIMULATED = f"ours is on play simulated by {PLAYERS}, not on the experiment's"
LABELS = ["experiment", "model", "from_round"]


def simulated_experiment(effort: Effort) -> Panel:
    """As many pairs and rounds as the experiment had, with no initial values left in the game."""
    tables = []
    for p, pairs in PAIRS.items():
        condition = pd.DataFrame({"condition": [f"G({p})"], "p": [p]})
        game, model = started(p, model_named(PLAYERS))
        play = playfit.simulate(
            game, model, groups=pairs, conditions=condition, seed=effort.seed, workers=effort.workers
        )
        tables.append(play.table.assign(session=play.table["condition"]))
    return load_panel(pd.concat(tables, ignore_index=True), game_at(0.5))


def on_simulated_play(title: str, name: str, panel: Panel, effort: Effort) -> Part:
    """Table IV or V. Models start with no weight on anything, and learn from round 1."""
    printed = published(name)
    rounds = printed.get("from_round", pd.Series(11, printed.index))
    scores = []
    for first, names in printed["model"].groupby(rounds):
        models = {place: model_named(each, strength=0) for place, each in names.items()}
        found = playfit.score(panel, list(models.values()), from_round=int(str(first)), workers=effort.workers).table
        scores.append(found.set_index("model").loc[list(map(repr, models.values()))].set_axis(list(models)))
    labels = [column for column in LABELS if column in printed]
    criteria = printed.columns.drop(labels)
    ours = printed[labels].join(pd.concat(scores)[criteria])
    table = printed[labels].join(printed[criteria].add_suffix("_paper")).join(ours[criteria].add_suffix("_simulated"))
    long = _long(printed).assign(ours=_long(ours)["paper"], note=SIMULATED)
    return Part(
        title=f"{title}, ON SIMULATED PLAY",
        table=table,
        comparison=long,
        notes=(
            f"The experiment's choices are unpublished, so these {len(panel.rows):,} are simulated by {PLAYERS}. Our"
            " scores show the method, and neither confirm nor contradict the paper's. Nothing is fitted to this play.",
            "From no initial weight, RE0 forecasts some choices as impossible. The paper's finite log-likelihood for it"
            " suggests a prior or a floor that it does not state.",
        ),
    )


def from_other_experiments(title: str, name: str) -> Part:
    """Table VII or VIII: the paper's figures alone."""
    printed = published(name)
    return Part(
        title=f"{title}, AS PUBLISHED AND NOT REPRODUCED",
        table=printed,
        comparison=_long(printed).assign(note="needs that experiment's choices"),
        notes=(
            "These need the choices of four other experiments. For a file of your own, this gives the same columns:"
            " playfit score FILE --game GAME --from-round 11 -m 're0(strength=0)' -m 'ba(strength=0)' -m inertia",
        ),
    )


def _long(table: pd.DataFrame) -> pd.DataFrame:
    return table.melt([column for column in LABELS if column in table], var_name="statistic", value_name="paper")
