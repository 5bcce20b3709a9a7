"""Average play of simulated groups."""

from collections.abc import Iterable, Mapping

import pandas as pd

from playfit.api.trust import is_as_tested, model_notes, with_ranges
from playfit.data.conditions import Conditions, conditions_of, named_by_values
from playfit.engine.averages import Averages, averages
from playfit.engine.simulation import Run
from playfit.games import Game, GameLike, load_game
from playfit.models.naming import ModelLike, role_models_of_each
from playfit.report.result import stacked
from playfit.results.play import Prediction
from playfit.runtime.progress import progress_bar

GROUPS = 10_000


def predict(
    game: GameLike,
    model: ModelLike | Iterable[ModelLike] = "default",
    *,
    groups: int = GROUPS,
    blocks: int = 1,
    parameters: Mapping[str, object] | None = None,
    protocol: Mapping[str, object] | None = None,
    conditions: Conditions | None = None,
    spreads: Mapping[str, float] | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> Prediction:
    """The average play of simulated groups, with its Monte Carlo error.

    Parameters
    ----------
    game
        The game, as `load_game` takes it.
    model
        A model, a fit, or a mapping from roles to models. With a list of them, the table gains a column `model`.
    groups
        How many groups play each condition. It is rounded up to whole pools.
    blocks
        How many blocks the rounds are divided into.
    parameters, protocol
        Values and entries in place of the game's own, as in `load_game`.
    conditions
        A file or DataFrame with a row for each condition and a column for each parameter, or key of the protocol,
        that varies.
    spreads
        Makes people differ. By parameter, its standard deviation on its unbounded scale.
    seed
        One seed gives one result.
    workers, progress
        Work options, as in `compare`.

    Returns
    -------
    Prediction
        A row for each condition, role, block and statistic, with its `value` and `mc_error`. If `default` was tested
        on games of this kind, its choice rates and mean actions also have `range_low` and `range_high`, between which
        real play is expected to fall.

    Examples
    --------
    >>> table = playfit.predict("stag-hunt", "uniform", groups=1000).to_frame().set_index("statistic")
    >>> print(f"{table.loc['rate_stag', 'value']:.1f}")
    0.5
    """
    game = load_game(game, parameters, protocol)
    games, _, notes = conditions_of(game, conditions, parameters or ())
    players = role_models_of_each(model, game, spreads)
    with progress_bar("Simulating", progress, len(players)) as advance:
        run = Run(groups, seed, workers, advance)
        tables = {each.label: _table(averages(each.models, games, blocks, run), game) for each in players}
    tables |= {each.label: with_ranges(tables[each.label], games) for each in players if is_as_tested(each)}
    table = stacked(tables).drop(columns="model" if len(tables) == 1 else [])
    played = run.played_in(games)
    return Prediction(
        title=f"{game.name}: average play of {' and of '.join(tables)}, {played:,} groups a condition",
        table=table,
        notes=(*notes, *model_notes(players, games), *run.notes(games)),
        condition_names=named_by_values(games),
        settings={"groups": played, "blocks": blocks, "seed": seed},
    )


def _table(found: Averages, game: Game) -> pd.DataFrame:
    order = [role.name for role in game.roles]
    rows = [
        (name, *cell, value, error)
        for name, ratios in found.conditions.items()
        for cell, value, error in sorted(
            zip(found.cells, ratios.means, ratios.errors, strict=True), key=lambda row: order.index(row[0][0])
        )
    ]
    table = pd.DataFrame(rows, columns=["condition", "role", "block", "statistic", "value", "mc_error"])
    return table.dropna(subset="value")
