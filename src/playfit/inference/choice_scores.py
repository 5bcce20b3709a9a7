"""Models at given values against people's choices, one step ahead."""

from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.errors import InputError
from playfit.games import Tree
from playfit.inference.candidates import UNFITTED, Models, candidates
from playfit.inference.forecaster import Draws, Forecaster, Forecasts
from playfit.inference.space import Space
from playfit.inference.tracks import Choices
from playfit.models.naming import Cast
from playfit.models.wiring import Wiring
from playfit.parallel import in_order
from playfit.progress import progress_bar
from playfit.results import Result, stacked
from playfit.scoring import criteria


def at_given_values(choices: Choices, cast: Cast, draws: Draws, seed: int) -> Forecaster:
    space = Space(cast, choices.panel.game, (), dict.fromkeys(choices.roles, Wiring()))
    return Forecaster.of(choices, space, choices.column("person"), draws, seed)


def forecast(forecaster: Forecaster, floor: float) -> Forecasts:
    """Each probability is at least `floor`. The effective draws are the median person's, or NaN without traits."""
    legal = forecaster.choices.legal
    if not 0 <= floor <= 1 / legal.shape[1]:
        raise InputError(f"floor is {floor}. Give a probability from 0 to {1 / legal.shape[1]:.3g}.")
    found, logs, effective = forecaster.forecasts(np.zeros((0, forecaster.members)))
    if floor:
        found = found * (1 - floor * legal.sum(1, keepdims=True)) + floor * legal
        logs = criteria.log_probabilities(found, forecaster.choices.column("action_index"))
    return Forecasts(found, logs, float(np.median(effective)) if forecaster.has_traits else np.nan)


def score_choices(
    choices: Choices, models: Models, draws: Draws, floor: float, seed: int, workers: int | None, progress: bool
) -> Result:
    panel = choices.panel
    ready, left_out = candidates(models, panel.game, lambda each: at_given_values(choices, each, draws, seed))
    rows, bins, units = [], {}, {}
    with progress_bar("Replaying", progress, len(ready)) as advance:
        for label, (found, logs, effective) in zip(
            ready, in_order(lambda f: forecast(f, floor), ready.values(), workers), strict=True
        ):
            row, bins[label] = _criteria(choices, found, logs[choices.scored])
            units[label] = _by_unit(choices, logs[choices.scored])
            rows.append({"model": label, **row, "effective_draws": effective})
            advance(1)
    table = pd.DataFrame(rows)
    counts = [_parameter_count(each) for each in ready.values()]
    table.insert(
        len(table.columns) - 1, "posterior", criteria.posteriors(table["log_likelihood"], counts, table["n"][0])
    )
    notes = [*panel.notes, *left_out, UNFITTED, "A higher log-likelihood is better; for the other criteria, lower is."]
    if table["impossible"].any():
        notes.append("A choice forecast as impossible makes the log-likelihood -inf. --floor sets a least probability.")
    if any(each.simulated for each in ready.values()):
        notes.append(simulation_note(draws))
    return Result(
        kind="choice scores",
        title=f"{panel.source}: one-step forecasts of {scope(choices)}",
        table=table.dropna(axis=1, how="all").sort_values(
            ["log_likelihood", "msd"], ascending=[False, True], ignore_index=True
        ),
        notes=tuple(notes),
        settings={"seed": seed, "from_round": choices.from_round, "floor": floor, "data_sha256": panel.digest},
        parts={
            "reliability": Result(title="Forecasts in bins, against what happened", table=stacked(bins)),
            "units": Result(title="Each independent unit's log-likelihood", table=stacked(units)),
        },
    )


def _by_unit(choices: Choices, logs: Array) -> pd.DataFrame:
    rows = pd.DataFrame({"unit": choices.column("unit")[choices.scored], "n": 1, "log_likelihood": logs})
    return rows.groupby("unit", as_index=False).sum()


def scope(choices: Choices) -> str:
    """What is scored, in words."""
    people = len(np.unique(choices.column("person")[choices.scored]))
    later = f", from round {choices.from_round}" if choices.from_round > 1 else ""
    return f"{choices.scored.sum():,} choices by {people:,} {'person' if people == 1 else 'people'}{later}"


def simulation_note(draws: Draws) -> str:
    return (
        f"Models that draw at random are forecast from {draws.traits} draws of each person's traits and {draws.noise}"
        " of each round's noise (16 times as many without traits)."
        " Too few lower the log-likelihood; --draws and --samples raise them."
    )


def _criteria(choices: Choices, found: Array, logs: Array) -> tuple[dict[str, Any], pd.DataFrame]:
    scored = choices.scored
    found, chosen, legal = found[scored], choices.column("action_index")[scored], choices.legal[scored]
    bins = criteria.reliability(found, chosen, legal, _first(choices)[scored])
    row = {
        "n": len(chosen),
        "log_likelihood": logs.sum(),
        "msd": criteria.msd(found, chosen, legal),
        "poi": criteria.inaccuracies(found, chosen).mean(),
        "calibration": bins.calibration,
        "resolution": bins.resolution,
        "probability_score": bins.calibration + bins.resolution,
        "impossible": int(np.isinf(logs).sum()),
    }
    return row, pd.DataFrame({"count": bins.counts, "forecast": bins.forecast, "observed": bins.observed})


def _first(choices: Choices) -> Array:
    """The place of each row's first listed action, which in a tree may have been recoded."""
    rules, first = choices.panel.game.rules, np.zeros(len(choices.scored), int)
    for role, places in choices.places.items():
        if isinstance(rules, Tree):
            first[places.row] = rules.roles[role].slots[places.set, 0]
    return first


def _parameter_count(forecaster: Forecaster) -> int:
    """As the paper counts them: every finite parameter that a fit could move, whether or not one did."""
    if forecaster.space.cast.estimated is not None:
        return forecaster.space.cast.estimated
    models = {id(model): model for model in (forecaster.space.cast.models[role] for role in forecaster.space.wirings)}
    return sum(
        not (each.fixed or each.whole or isinstance(model.named.get(name), str) or np.isinf(model.values[name]))
        for model in models.values()
        for name, each in model.declared().items()
    )


def forecast_table(choices: Choices, found: Array) -> pd.DataFrame:
    """A row a choice, with the probability of each action that was open and of the one taken."""
    panel, rules = choices.panel, choices.panel.game.rules
    names = ["session", "subject", "match", "round", "group", "role", "stage", "information_set", "action"]
    table = panel.rows[[name for name in names if name in panel.rows]].dropna(axis=1, how="all")
    table = table.assign(scored=choices.scored, p_chosen=criteria.of_chosen(found, choices.column("action_index")))
    table.loc[choices.sets < 0, "p_chosen"] = np.nan
    columns: dict[str, Array] = {}
    for role, places in choices.places.items():
        if isinstance(rules, Tree):
            sets = [(each.actions, each.slots) for each in rules.roles[role].sets]
        else:
            sets = [(rules.roles[role].actions, tuple(range(len(rules.roles[role].actions))))]
        for index, (labels, slots) in enumerate(sets):
            row = places.row[places.set == index]
            for label, slot in zip(labels, slots, strict=True):
                columns.setdefault(f"forecast_{label}", np.full(len(found), np.nan))[row] = found[row, slot]
    return table.join(pd.DataFrame(columns))
