"""`fit` and `compare`, on people's choices or on studies."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from playfit.api.sources import Data, Reading, load_data, refuse
from playfit.data.panel import Panel
from playfit.errors import InputError
from playfit.estimation.candidates import Models
from playfit.estimation.likelihood.choices import Choices
from playfit.estimation.likelihood.comparing import compare_choices
from playfit.estimation.likelihood.fitting import fit_choices
from playfit.estimation.likelihood.forecaster import Criterion
from playfit.estimation.likelihood.person_fits import fit_people
from playfit.estimation.likelihood.problem import Heterogeneity, HoldOut, LikelihoodSettings, Problem
from playfit.estimation.likelihood.subjects import Subjects
from playfit.estimation.moments.comparing import compare_studies
from playfit.estimation.moments.fitting import fit_studies
from playfit.estimation.moments.grids import Grid
from playfit.games import GameLike
from playfit.models.naming import as_types, role_models_of_each
from playfit.results.fit import Fit
from playfit.results.rankings import Comparison
from playfit.tasks import Work, WorkOptions

_INPUTS = ("data", "model", "game", "paths", "options")
"""The arguments of `fit` and `compare` that say what is fitted. Every other one is a setting of a method."""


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
    cluster_by: str | None = None,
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
    given = dict(locals())
    work, loaded = _work(options), load_data(data, game, options, paths)
    if not isinstance(loaded, Panel):
        keywords = _taken_by(fit_studies, given, "a study")
        one, *others = role_models_of_each(model or [], loaded[0].game)
        if others:
            raise InputError("a study is fitted one model at a time. Use `compare` for several.")
        return fit_studies(loaded, one, work=work, **keywords)
    settings = LikelihoodSettings(**_taken_by(LikelihoodSettings, given, "choices"), workers=work.workers)
    choices = Choices(loaded, settings.from_round)
    models = as_types(role_models_of_each(model or [], loaded.game) * settings.types)
    if settings.by_person:
        alone = replace(settings, heterogeneity="none")
        return fit_people(Problem.of(choices, Subjects.of(choices), models, alone), work.progress)
    return fit_choices(Problem.of(choices, Subjects.of(choices, by, cluster_by), models, settings), work.progress)


def compare(
    data: Data,
    model: Models = None,
    *,
    game: GameLike | None = None,
    heterogeneity: Heterogeneity | None = None,
    folds: int = 5,
    hold_out: HoldOut | None = None,
    cluster_by: str | None = None,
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
) -> Comparison:
    """Fit several models, or all that apply, and rank them on data held out of their fits.

    On choices, the `folds` divide the independent units, or the games; inertia and the base rates always take part;
    and a second ranking sets each fitted model's simulated paths against the observed ones, in `blocks`. On studies
    the folds divide the conditions.
    """
    given = dict(locals())
    work, loaded = _work(options), load_data(data, game, options, paths)
    if isinstance(loaded, Panel):
        return compare_choices(
            loaded, model, LikelihoodSettings(**_taken_by(LikelihoodSettings, given, "choices")), work
        )
    if hold_out == "games":  # which is what a study's folds hold out in any case
        del given["hold_out"]
    return compare_studies(loaded, model, work=work, **_taken_by(compare_studies, given, "a study"))


def load_fit(path: str | os.PathLike[str]) -> Fit:
    """A fit that `Fit.save` wrote, which prints, plots and reports as the original did. Opening it runs no code."""
    return Fit.read(Path(path))


def _taken_by(method: Callable[..., object], given: Mapping[str, Any], data: str) -> dict[str, Any]:
    """The settings that were given and are keywords of `method`. Any other is refused for such `data`."""
    accepted = inspect.signature(method).parameters
    settings = {name: value for name, value in given.items() if name not in _INPUTS and value is not None}
    refuse(data, **{name: value for name, value in settings.items() if name not in accepted})
    return {name: value for name, value in settings.items() if name in accepted}


def _work(options: Options) -> Work:
    """Take the options about work out of `options`."""
    return Work(**{name: options.pop(name) for name in WorkOptions.__annotations__ if name in options})  # type: ignore[misc]
