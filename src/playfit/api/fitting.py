"""`fit` and `compare`, on people's choices or on studies."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Unpack, get_args

from playfit.api.sources import Data, Reading, load_data, refuse
from playfit.data.panel import Panel
from playfit.errors import InputError, unknown
from playfit.estimation.candidates import Models
from playfit.estimation.likelihood.choices import Choices
from playfit.estimation.likelihood.comparing import compare_choices
from playfit.estimation.likelihood.fitting import fit_choices
from playfit.estimation.likelihood.forecaster import Criterion, Draws
from playfit.estimation.likelihood.global_search import STARTS
from playfit.estimation.likelihood.person_fits import fit_people
from playfit.estimation.likelihood.problem import Heterogeneity, Method, Problem
from playfit.estimation.likelihood.subjects import BY_PERSON, Subjects
from playfit.estimation.moments.comparing import compare_studies
from playfit.estimation.moments.fitting import fit_studies
from playfit.estimation.moments.grids import Grid
from playfit.estimation.paths import BLOCKS
from playfit.games import GameLike
from playfit.models.naming import as_types, role_models_of_each
from playfit.models.saved import Fitted
from playfit.report.result import Result
from playfit.results.fit import Fit
from playfit.tasks import Work, WorkOptions

HoldOut = Literal["units", "games"]


class Options(Reading, WorkOptions, total=False):
    """How the data are read, and where the work runs."""


def fit(
    data: Data,
    model: Models,
    *,
    game: GameLike | None = None,
    heterogeneity: Heterogeneity | None = None,
    by: str | None = None,
    types: int | None = None,
    criterion: Criterion | None = None,
    first_round: bool | None = None,
    profile: bool = False,
    from_round: int | None = None,
    starts: int | None = None,
    draws: int | None = None,
    samples: int | None = None,
    paths: int | None = None,
    groups: int | None = None,
    grid: Grid | None = None,
    bootstrap: int | None = None,
    weights: Sequence[float] | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Fit:
    """Estimate the parameters that the model does not name. Raises `NotConverged` rather than return doubtful ones.

    On choices, people's parameters differ at random unless `heterogeneity` is "none". `by` is a column of treatments
    with parameters of their own, or "person". Several models, or several `types` of one, make a finite mixture.
    The first round's probabilities are estimated too, unless the game sets them; `first_round` says so either way.
    `profile` gives profile intervals.

    On one study or several (or on choices with `paths` blocks), play is simulated in `groups` groups a condition. The
    search is CMA-ES, or over a `grid` of values by parameter. `bootstrap` refits on so many resamples of conditions.
    """
    work, loaded = _work(options), load_data(data, game, options, paths)
    if not isinstance(loaded, Panel):
        refuse(
            "a study",
            heterogeneity=heterogeneity,
            by=by,
            types=types,
            criterion=criterion,
            first_round=first_round,
            profile=profile,
        )
        refuse("a study", from_round=from_round, starts=starts, draws=draws, samples=samples)
        one, *others = role_models_of_each(model or [], loaded[0].game)
        if others:
            raise InputError("a study is fitted one model at a time. Use `compare` for several.")
        search = "cmaes" if grid is None else "grid"
        return fit_studies(
            loaded,
            one,
            method=search,
            grid=grid,
            groups=groups,
            bootstrap=bootstrap,
            weights=weights,
            seed=seed,
            work=work,
        )
    refuse("choices", groups=groups, grid=grid, bootstrap=bootstrap, weights=weights)
    by_person = by in BY_PERSON
    if by_person and heterogeneity == "random":
        raise InputError("`by='person'` fits each person alone, so leave out `heterogeneity=`.")
    if types is not None and not 1 <= types <= 8:
        raise InputError(f"types is {types}. Give a number from 1 to 8.")
    choices = Choices(loaded, 1 if from_round is None else from_round)
    method = _method("none" if by_person else heterogeneity, criterion, first_round, starts, draws, samples, seed)
    method = replace(method, workers=work.workers, by_person=by_person)
    subjects = Subjects.of(choices, None if by_person else by)
    problem = Problem.of(
        choices, subjects, as_types(role_models_of_each(model or [], loaded.game) * (types or 1)), method
    )
    return fit_people(problem, profile, work.progress) if by_person else fit_choices(problem, by, profile)


def compare(
    data: Data,
    model: Models = None,
    *,
    game: GameLike | None = None,
    heterogeneity: Heterogeneity | None = None,
    folds: int = 5,
    hold_out: HoldOut | None = None,
    first_round: bool | None = None,
    from_round: int | None = None,
    blocks: int | None = None,
    starts: int | None = None,
    draws: int | None = None,
    samples: int | None = None,
    paths: int | None = None,
    groups: int | None = None,
    weights: Sequence[float] | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result:
    """Fit several models, or all that apply, and rank them on data held out of their fits.

    On choices, the `folds` divide the independent units, or the games; inertia and the base rates always take part;
    and a second ranking sets each fitted model's simulated paths against the observed ones, in `blocks`. On studies
    the folds divide the conditions.
    """
    work, loaded = _work(options), load_data(data, game, options, paths)
    if not isinstance(loaded, Panel):
        refuse(
            "a study",
            heterogeneity=heterogeneity,
            hold_out=None if hold_out == "games" else hold_out,
            first_round=first_round,
        )
        refuse("a study", from_round=from_round, blocks=blocks, starts=starts, draws=draws, samples=samples)
        return compare_studies(loaded, model, folds=folds, groups=groups, weights=weights, seed=seed, work=work)
    refuse("choices", groups=groups, weights=weights)
    if hold_out not in (None, *get_args(HoldOut)):
        raise unknown("thing to hold out", hold_out, get_args(HoldOut))
    choices = Choices(loaded, 1 if from_round is None else from_round)
    method = _method(heterogeneity, None, first_round, starts, draws, samples, seed)
    return compare_choices(
        choices, model, method, folds, hold_out == "games", BLOCKS if blocks is None else blocks, work
    )


def load_fit(path: str | os.PathLike[str]) -> Fitted:
    """A fit that `Fit.save` wrote. Its `record` holds the estimates, settings, data hash and versions."""
    return Fitted.read(Path(path))


def _work(options: Options) -> Work:
    """Take the options about work out of `options`."""
    return Work(**{name: options.pop(name) for name in WorkOptions.__annotations__ if name in options})  # type: ignore[misc]


def _method(
    heterogeneity: Heterogeneity | None,
    criterion: Criterion | None,
    first_round: bool | None,
    starts: int | None,
    draws: int | None,
    samples: int | None,
    seed: int,
) -> Method:
    starts = STARTS if starts is None else starts
    return Method(
        heterogeneity, criterion or "likelihood", first_round, starts=starts, draws=Draws.of(draws, samples), seed=seed
    )
