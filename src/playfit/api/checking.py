"""`check`: a model's whole paths against the observed ones."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from playfit.api.sources import Data, Reading, load_choices
from playfit.errors import InputError
from playfit.estimation.candidates import Models
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.first_round import FirstRound, roles_to_estimate
from playfit.estimation.paths import BLOCKS, COPIES, path_notes, path_score, path_table
from playfit.games import Game, GameLike
from playfit.models.first_round import FirstRounds
from playfit.models.naming import RoleModels, role_models_of_each
from playfit.report.result import stacked
from playfit.results.play import Check
from playfit.runtime.progress import progress_bar

_STARTS = (
    "Models that start from given probabilities start from people's first choices, smoothed, unless they come from a"
    " fit with a first round of its own. `first_round=False` starts them from the game's."
)


def check(
    data: Data,
    model: Models,
    *,
    game: GameLike | None = None,
    blocks: int = BLOCKS,
    copies: int = COPIES,
    first_round: bool | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    **reading: Unpack[Reading],
) -> Check:
    """Simulate copies of an experiment, and set its observed paths against the band that holds 95% of them.

    Where people change roles or carry learning over conditions, the copies follow the data's own schedule.

    Parameters
    ----------
    data
        Choices, as `load_panel` takes them.
    model
        One model or several, usually fitted ones.
    game
        The game in which the choices were made. A `Panel` has its own.
    blocks
        How many blocks the rounds are divided into.
    copies
        How many copies of the experiment to simulate, from 40 to 100,000.
    first_round
        Whether play starts from the smoothed frequencies of people's first choices in each condition. By default it
        does, unless the game or a fit has a first round of its own.
    seed
        One seed gives one result.
    workers, progress
        Work options, as in `compare`.
    **reading
        The reading options of `load_panel`.

    Returns
    -------
    Check
        A row for each model, condition, role, block and statistic, with its band and whether the data lie `inside`.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> bands = playfit.check(play, "sfp(lam=1.5, w=0.3)", game="stag-hunt", blocks=4).to_frame()
    >>> bands.query("statistic == 'rate_stag'")["block"].tolist()
    [1, 2, 3, 4]
    """
    if not 40 <= copies <= 100_000:
        raise InputError(f"copies is {copies}. Give from 40 to 100,000.")
    panel = load_choices(data, game, reading, "check")
    observed = _observed_first_rounds(Choices(panel), first_round)
    players, tables = (
        [_started(each, panel.game, observed) for each in role_models_of_each(model or [], panel.game)],
        {},
    )
    with progress_bar("Simulating", progress, len(players)) as advance:
        for each in players:
            tables[each.label] = path_table(panel, each, blocks, seed, workers, copies)
            advance(1)
    findings = [
        f"{label}: {table['inside'].sum()} of {len(table)} statistics lie inside their bands, and the mean squared"
        f" deviation of the choice rates is {path_score(table):.3g}."
        for label, table in tables.items()
    ]
    caution = "The check is in sample if the model was fitted to these data. Bands take its parameters as known."
    return Check(
        title=f"{panel.source}: observed paths against {copies} simulated copies of the experiment",
        table=stacked(tables),
        notes=(*panel.notes, *path_notes(panel), *findings, caution, *[_STARTS] * bool(observed)),
        settings={"seed": seed, "blocks": blocks, "copies": copies, "data_sha256": panel.digest},
    )


def _observed_first_rounds(choices: Choices, asked: bool | None) -> dict[int, FirstRounds]:
    everyone = np.ones(len(choices.real), bool)
    return {
        role: FirstRound.of(choices, role, 0 * everyone, everyone, "none").fitted(np.zeros(0), 0)
        for role in roles_to_estimate(choices, asked)
    }


def _started(role_models: RoleModels, game: Game, observed: dict[int, FirstRounds]) -> RoleModels:
    """The models with these first rounds, where their first choices follow one. A fit's own takes precedence."""
    models = [
        observed[role].starting(model, game, role)
        if role in observed and not (model.keeps_seat or model.first_round_note)
        else model
        for role, model in enumerate(role_models.models)
    ]
    return replace(role_models, models=tuple(models))
