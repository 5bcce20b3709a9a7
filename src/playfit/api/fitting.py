"""`fit`, on people's choices or on studies."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from playfit.api.methods import Options, taken_by, work_of
from playfit.api.sources import Data, load_data
from playfit.data.panel import Panel
from playfit.errors import InputError
from playfit.estimation.candidates import Models
from playfit.estimation.likelihood.fitting import fit_choices
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.forecaster import Criterion
from playfit.estimation.likelihood.person_fits import fit_people, person_problem
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import Heterogeneity, LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.estimation.network import network_in
from playfit.games import GameLike
from playfit.models.naming import as_types, role_models_of_each
from playfit.results.fit import Fit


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
    grid: Mapping[str, Sequence[float]] | None = None,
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
    work, loaded = work_of(options), load_data(data, game, options, paths)
    if not isinstance(loaded, Panel):
        from playfit.estimation.moments.fitting import fit_studies

        keywords = taken_by(fit_studies, given, "a study")
        one, *others = role_models_of_each(model or [], loaded[0].game)
        if others:
            raise InputError("a study is fitted one model at a time. Use `compare` for several.")
        return fit_studies(loaded, one, work=work, **keywords)
    settings = LikelihoodSettings(**taken_by(LikelihoodSettings, given, "choices"), workers=work.workers)
    choices = Choices(loaded, settings.from_round)
    models = as_types(role_models_of_each(model or [], loaded.game) * settings.types)
    if network := network_in(models):
        from playfit.estimation.network.fitting import fit_network

        return fit_network(choices, network, settings)
    if settings.by_person:
        return fit_people(person_problem(choices, models, settings), work.progress)
    subjects = Subjects.of(choices, settings.by, cluster_by).with_covariates(choices, settings.covariate_columns)
    return fit_choices(Problem.of(choices, subjects, models, settings), work.progress)
