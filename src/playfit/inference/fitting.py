"""`fit` and `compare`."""

from typing import Literal, Unpack

from playfit.data.panel import Panel
from playfit.errors import InputError
from playfit.games import GameLike
from playfit.inference.candidates import Models
from playfit.inference.choice_comparison import compare_choices
from playfit.inference.choice_fits import fit_choices
from playfit.inference.estimation import Heterogeneity, Method, Problem
from playfit.inference.fit_result import Fit
from playfit.inference.forecaster import Criterion, Draws
from playfit.inference.members import BY_PERSON, Members
from playfit.inference.person_fits import fit_people
from playfit.inference.search import STARTS
from playfit.inference.sources import Data, Reading, load_data
from playfit.inference.tracks import Choices
from playfit.models.naming import casts
from playfit.results import Result
from playfit.tasks import Work


def fit(
    data: Data,
    model: Models,
    *,
    game: GameLike | None = None,
    heterogeneity: Heterogeneity | None = None,
    by: str | None = None,
    types: int | None = None,
    criterion: Criterion | None = None,
    first_round: bool = False,
    profile: bool = False,
    from_round: int | None = None,
    starts: int | None = None,
    draws: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    **reading: Unpack[Reading],
) -> Fit:
    loaded = load_data(data, game, reading)
    assert isinstance(loaded, Panel)
    choices = Choices(loaded, 1 if from_round is None else from_round)
    by_person = by in BY_PERSON
    if by_person and heterogeneity == "random":
        raise InputError("--by person fits each person alone, so leave out --heterogeneity.")
    method = Method("none" if by_person else heterogeneity, criterion or "likelihood", first_round, starts or STARTS, Draws.of(draws, samples), seed)
    problem = Problem.of(choices, Members.of(choices, None if by_person else by), casts(model or [], loaded.game) * (types or 1), method)
    return fit_people(problem, profile, progress) if by_person else fit_choices(problem, by, profile)


def compare(
    data: Data,
    model: Models = None,
    *,
    game: GameLike | None = None,
    heterogeneity: Heterogeneity | None = None,
    folds: int = 5,
    hold_out: Literal["units", "games"] | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    **reading: Unpack[Reading],
) -> Result:
    loaded = load_data(data, game, reading)
    assert isinstance(loaded, Panel)
    return compare_choices(Choices(loaded), model, Method(heterogeneity, seed=seed), folds, hold_out == "games", Work(workers, progress))
