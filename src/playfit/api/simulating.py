"""Simulated play, one row a choice."""

from collections.abc import Iterable, Mapping

from playfit import limits
from playfit.api.trust import model_notes
from playfit.data.conditions import Conditions, conditions_of
from playfit.engine.choices import choices, choices_in_turn, expected_rows
from playfit.engine.simulation import Run
from playfit.errors import InputError
from playfit.games import GameLike, load_game
from playfit.games.amounts import with_numeric_actions
from playfit.models.naming import ModelLike, role_models_of_each
from playfit.report.result import Result
from playfit.runtime.progress import progress_bar

GROUPS = 10


def simulate(
    game: GameLike,
    model: ModelLike | Iterable[ModelLike] = "default",
    *,
    groups: int = GROUPS,
    parameters: Mapping[str, object] | None = None,
    protocol: Mapping[str, object] | None = None,
    conditions: Conditions | None = None,
    same_people: bool = False,
    spreads: Mapping[str, float] | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> Result:
    """Every choice of some simulated groups: the play that `predict` averages at the same seed.

    Parameters
    ----------
    game
        The game, as `load_game` takes it.
    model
        A model, a fit, or a mapping from roles to models.
    groups
        How many groups play each condition. It is rounded up to whole pools.
    parameters, protocol, conditions, spreads
        The games that are played, and how much people differ, as in `predict`.
    same_people
        Whether the same people play all the conditions, in order and each as new matches. The protocol's `carry_over`
        must then say whether they keep what they have learned.
    seed
        One seed gives one result.
    workers, progress
        Work options, as in `compare`.

    Returns
    -------
    Result
        A row for each choice, which loads as data. A session is a pool, and parameters that `parameters` or
        `conditions` set become columns.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> len(play.to_frame())  # 24 pairs for 20 rounds
    960
    """
    game = load_game(game, parameters, protocol)
    games, varied, notes = conditions_of(game, conditions, parameters or ())
    if same_people and conditions is None:
        raise InputError("`same_people=` takes people through several conditions. Give those with `conditions=`.")
    players, *others = role_models_of_each(model, game, spreads)
    if others:
        raise InputError("simulate takes one model, or one for each role, as in 'row=rl, column=sfp'.")
    with progress_bar("Simulating", progress) as advance:
        run = Run(groups, seed, workers, advance)
        rows = expected_rows(games, run)
        limits.within(rows, limits.SIMULATED_ROWS, "rows", "Ask for fewer groups, or use `predict` for averages.")
        table = (choices_in_turn if same_people else choices)(players.models, games, run)
    for name in [*(parameters or ()), *varied]:
        table[name] = table["condition"].map({label: each.parameters[name] for label, each in games.items()})
    return Result(
        title=f"{game.name}: play of {players.label}, {run.played_in(games):,} groups a condition",
        table=with_numeric_actions(table, games.values()).drop(columns="condition" if conditions is None else []),
        notes=(*notes, *model_notes([players], games), *run.notes(games, errors=False)),
        settings={"groups": run.played_in(games), "seed": seed},
    )
