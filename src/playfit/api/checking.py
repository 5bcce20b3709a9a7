"""`check`: a model's whole paths against the observed ones."""

from contextlib import suppress
from dataclasses import replace
from typing import Unpack

import numpy as np

from playfit.api.sources import Data, Reading, load_choices
from playfit.errors import InputError, NotConverged
from playfit.estimation.candidates import Models
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.first_round import FirstRound, roles_to_estimate
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import BLOCKS, LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.estimation.paths import COPIES, path_notes, path_score, path_tables
from playfit.games import GameLike
from playfit.models.cautions import fit_cautions
from playfit.models.first_round import Started
from playfit.models.naming import RoleModels, role_models_of_each
from playfit.models.saved.record import EVERYONE
from playfit.notes import Detail
from playfit.report.result import stacked
from playfit.results.play import Check
from playfit.results.responses import ResponseCurves
from playfit.runtime.progress import progress_bar

_STARTS = Detail(
    "Play starts from people's first choices, and as much of that start lasts as fits the data best, unless the model"
    " comes from a fit with a first round of its own. `first_round=False` starts it from the game's."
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

    The copies follow the data's own schedule: who played with whom, in which role and condition, and for how long.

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
        Whether play starts from people's first choices in each condition, as estimated by `fit`. By default it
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
        That is missing for a statistic that tests nothing, such as the rate of an action that nobody takes.
        Its part `responses` has the same for decisions against what people had seen.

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
    choices, given, tables, curves = Choices(panel), role_models_of_each(model or [], panel.game), {}, {}
    players = [_started(each, choices, first_round) for each in given]
    with progress_bar("Simulating", progress, len(players)) as advance:
        for each in players:
            tables[each.label], curves[each.label] = path_tables(panel, each, blocks, seed, workers, copies, True)
            advance(1)
    findings = [
        Detail(
            f"{label}: {table['inside'].sum()} of {table['inside'].count()} statistics lie inside their bands, and the"
            f" mean squared deviation of the choice rates is {path_score(table):.3g}."
        )
        for label, table in tables.items()
    ]
    title = "Decisions against what was seen, in the data and in the simulated copies"
    return Check(
        title=f"{panel.source}: observed paths against {copies} simulated copies of the experiment",
        table=stacked(tables),
        notes=(
            *panel.notes,
            *fit_cautions(players, panel.games),
            *path_notes(panel),
            *findings,
            "Bands take the model's parameters as known.",
            *[_STARTS] * bool(roles_to_estimate(choices, first_round)),
        ),
        parts={"responses": ResponseCurves(title=title, table=stacked(curves), condition_names=panel.names_by_values)},
        condition_names=panel.names_by_values,
        settings={"seed": seed, "blocks": blocks, "copies": copies, "data_sha256": panel.digest},
    )


def _started(given: RoleModels, choices: Choices, asked: bool | None) -> RoleModels:
    """The models with a start that is estimated as a fit does it, at their own values. Where that would take
    simulation, or is impossible, all of people's smoothed first choices last. A fit's own start takes precedence."""
    if not (roles := roles_to_estimate(choices, asked)):
        return given
    with suppress(InputError, NotConverged):
        held = {each: each.at(**{**each.values, **each.named}) for each in given.models}
        models = replace(given, models=tuple(held[each] for each in given.models))
        settings = LikelihoodSettings("none", first_round=asked, searches_once=True)
        problem = Problem.of(choices, Subjects.of(choices), models, settings)
        if problem.forecaster.exact and not problem.parameter_map.parameters:
            return replace(given, models=problem.solve().populations()[EVERYONE].models(choices.panel.game))
    everyone, started = np.ones(len(choices.real), bool), list(given.models)
    for role in (role for role in roles if not (started[role].keeps_seat or started[role].first_round_note)):
        observed = FirstRound.of(choices, role, 0 * everyone, everyone, "none").fitted(np.zeros(0), 0)
        started[role] = Started(started[role], first_rounds=observed)
    return replace(given, models=tuple(started))
