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
from playfit.estimation.likelihood.comparison.comparing import compare_choices
from playfit.estimation.likelihood.fitting import fit_choices
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.forecaster import Criterion
from playfit.estimation.likelihood.person_fits import fit_people
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import Heterogeneity, HoldOut, LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.estimation.moments.comparing import compare_studies
from playfit.estimation.moments.fitting import fit_studies
from playfit.estimation.moments.grids import Grid
from playfit.estimation.network.fitting import fit_network
from playfit.estimation.network.training import network_in
from playfit.games import GameLike
from playfit.models.naming import as_types, role_models_of_each
from playfit.results.fit import Fit
from playfit.results.rankings import Comparison
from playfit.tasks import Work, WorkOptions

_INPUTS = ("data", "model", "all_models", "game", "paths", "options")
"""The arguments of `fit` and `compare` that say what is fitted. Every other one is a setting of a method."""


class Options(Reading, WorkOptions, total=False):
    """How the data are read, and where the work runs."""


def fit(
    data: Data,
    model: Models,
    *,
    game: GameLike | None = None,
    heterogeneity: Heterogeneity | None = None,
    random: str | Sequence[str] | None = None,
    correlated: bool = False,
    covariates: Mapping[str, str] | None = None,
    by: str | Sequence[str] | None = None,
    differ: str | Sequence[str] | None = None,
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
    """Estimate the parameters that the model does not name.

    Choices are fitted by maximum likelihood, one step ahead. A study is fitted by simulating whole groups and matching
    its statistics. An option of one method is refused for the other.

    Parameters
    ----------
    data
        Choices, as `load_panel` takes them; or a study, as `load_study` takes it; or a list of studies.
    model
        The model, such as `"ewa(delta=0, rho=phi)"`, which holds `delta` and ties `rho`. On choices, a list of models
        is a finite mixture of them.
    game
        The game in which the choices were made. A `Panel` has its own.
    heterogeneity
        Choices: `"random"` gives each person their own parameters, and `"none"` gives everyone the same. By default
        they are random wherever they can be.
    random
        Choices: the parameters that vary between people, where not all should.
    correlated
        Choices: estimate the correlations between the random coefficients, which are otherwise 0.
    covariates
        Choices: by parameter, the columns on which it depends, as in `{"lam": "age + treatment"}`. The slopes are on
        its unbounded scale. `"share"` stands for the shares of a mixture's types.
    by
        Choices: a column, or several, whose treatments each get their own parameters; `"condition"`; or `"person"` to
        fit each person alone.
    differ
        Choices: the parameters that differ between the treatments of `by`, where not all should.
    types
        Choices: fit a mixture of this many types of the model, up to 8.
    criterion
        Choices: `"likelihood"` (the default), `"msd"` or `"poi"`.
    first_round
        Choices: whether to estimate the first round's probabilities. By default they are estimated, unless the game
        sets them.
    profile
        Choices: give profile-likelihood intervals, for a pooled fit or a mixture.
    cluster_by
        Choices: a column, or `"subject"`, to take as the independent unit in place of the people who ever met.
    from_round
        Choices: the first round of each match that is scored. Models still learn from round 1.
    starts
        Choices: how many points the search starts from; 4 by default.
    draws, samples
        For forecasts of choices by a model that draws at random: how many draws of each person's traits (by
        default as many as the error calls for), and samples of each round's noise (32).
    paths
        Treat choices as a study of their statistics in this many blocks.
    groups
        Studies: how many groups the search simulates in each condition.
    grid
        Studies: values by parameter. Every combination is tried, in place of the CMA-ES search.
    bootstrap
        Take errors and intervals from this many refits to resampled data: the independent units of choices, or a
        study's conditions. For a study, 0 gives no intervals.
    weights
        Studies: the weight of each one's score, where there are several.
    seed
        One seed gives one result.
    **options
        The reading options of `load_panel`, and the work options of `compare`.

    Returns
    -------
    Fit
        Estimates with standard errors and 95% intervals. It stands for the fitted people wherever a model does.

    Raises
    ------
    NotConverged
        If the search finds no optimum. No doubtful estimates are returned.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> fit = playfit.fit(play, "sfp", game="stag-hunt", heterogeneity="none")
    >>> lam = fit.table.set_index("parameter").loc["lam"]
    >>> print(lam["lower"] < 1.5 < lam["upper"])
    True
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
    if network := network_in(models):
        return fit_network(choices, network, settings)
    if settings.by_person:
        alone = replace(settings, heterogeneity="none")
        return fit_people(Problem.of(choices, Subjects.of(choices), models, alone), work.progress)
    subjects = Subjects.of(choices, settings.by, cluster_by).with_covariates(choices, settings.covariate_columns)
    return fit_choices(Problem.of(choices, subjects, models, settings), work.progress)


def compare(
    data: Data,
    model: Models = None,
    *,
    game: GameLike | None = None,
    all_models: bool = False,
    heterogeneity: Heterogeneity | None = None,
    random: str | Sequence[str] | None = None,
    correlated: bool = False,
    covariates: Mapping[str, str] | None = None,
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
    """Fit several models, and rank them on data held out of their fits.

    On choices, inertia and the base rates always take part, and a second ranking sets each fitted model's simulated
    paths against the observed ones. If the network `rnn` takes part, the column `completeness` has each model's share
    of the way from the base rates to the network.

    Parameters
    ----------
    data
        Choices, as `load_panel` takes them; or a study, as `load_study` takes it; or a list of studies.
    model
        The models. By default, choices get a short list that suits the game, with the network and without random
        coefficients, and a study gets all the models that apply.
    game
        The game in which the choices were made. A `Panel` has its own.
    all_models
        Choices: fit every built-in model that applies, in place of the short list.
    heterogeneity
        Choices: `"random"` or `"none"`, as in `fit`.
    random, correlated, covariates
        Choices: as in `fit`, for each model that has those parameters. The other models are fitted as usual.
    folds
        How many parts the data are divided into. Each is scored by a fit to the others.
    hold_out
        Choices: whether the folds divide the independent `"units"` (the default) or the `"games"`. With
        `"rounds"` there are no folds: the first 70% of each person's rounds are fitted, and the rest scored. A study's
        folds divide its conditions.
    cluster_by
        Choices: a column, or `"subject"`, to take as the independent unit in place of the people who ever met.
    first_round
        Choices: whether to estimate the first round's probabilities. By default they are estimated, unless the game
        sets them.
    from_round
        Choices: the first round of each match that is scored. Models still learn from round 1.
    blocks
        Choices: how many blocks the paths of the second ranking have; 5 by default.
    starts
        Choices: how many points the search starts from; 4 by default.
    draws, samples
        For forecasts of choices by a model that draws at random: how many draws of each person's traits (256 by
        default), and samples of each round's noise (32).
    paths
        Treat choices as a study of their statistics in this many blocks.
    groups
        Studies: how many groups the search simulates in each condition.
    weights
        Studies: the weight of each one's score, where there are several.
    seed
        One seed gives one result.
    **options
        The reading options of `load_panel`, and the work options below. These say where the work runs, and never change
        a result.

    Other Parameters
    ----------------
    workers : int
        Threads to use. By default, one for each core.
    progress : bool
        Show a progress bar and, on choices, each model's score as it finishes, on standard error.
    executor : concurrent.futures.Executor
        Run the tasks on this executor, or on a Dask `Client`. A process pool must spawn its processes.
    cluster : str
        The address of a Dask scheduler on which to run the tasks.
    checkpoints : str or path
        A folder that keeps finished tasks, so that an interrupted run resumes.

    Returns
    -------
    Comparison
        A row for each model, the best first. `parts["estimates"]` has the fits to all the data, and
        `parts["shortfall"]` says where the best model forecasts worse than the network.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> ranking = playfit.compare(play, "sfp", game="stag-hunt", heterogeneity="none", folds=2)
    >>> sorted(ranking.table["model"])
    ['base_rate', 'inertia', 'sfp']
    """
    given = dict(locals())
    work, loaded = _work(options), load_data(data, game, options, paths)
    if isinstance(loaded, Panel):
        return compare_choices(loaded, model, _taken_by(LikelihoodSettings, given, "choices"), all_models, work)
    if hold_out == "games":  # which is what a study's folds hold out in any case
        del given["hold_out"]
    return compare_studies(loaded, model, work=work, **_taken_by(compare_studies, given, "a study"))


def load_fit(path: str | os.PathLike[str]) -> Fit:
    """Open a saved fit. It prints, plots and reports as the original did, and opening it runs no code.

    Parameters
    ----------
    path
        A JSON file that `Fit.save` wrote.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> fit = playfit.fit(play, "sfp", game="stag-hunt", heterogeneity="none")
    >>> fit.save("sfp.json")
    >>> playfit.load_fit("sfp.json").estimates == fit.estimates
    True
    """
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
