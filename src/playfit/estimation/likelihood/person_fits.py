"""A separate fit to each person's choices."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.errors import InputError, NotApplicable, NotConverged
from playfit.estimation.likelihood.fit_notes import reference_notes
from playfit.estimation.likelihood.fitting import CRITERIA, STATUSES, settings_of
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.inference.estimate_table import Reported, kinds_of_rows
from playfit.estimation.likelihood.inference.uncertainty import Uncertainty
from playfit.estimation.likelihood.population.given_people import GivenPeople
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.scores import scope
from playfit.estimation.likelihood.search.multistart import maximise
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.models.naming import RoleModels
from playfit.notes import Caution
from playfit.results.estimates import COLUMNS
from playfit.results.fit import Convergence, Fit, by_subject, lower_triangle
from playfit.runtime.progress import progress_bar
from playfit.statistics.criteria import information_criteria

FAILED, NO_CHOICES = "did not converge", "no scored choices"


def person_problem(choices: Choices, models: RoleModels, settings: LikelihoodSettings) -> Problem:
    problem = Problem.of(choices, Subjects.of(choices), models, replace(settings, heterogeneity="none"))
    if not problem.parameter_map.free:
        raise InputError("`by='person'` takes one model, with a parameter to estimate.")
    if problem.forecaster.has_traits:
        raise NotApplicable(f"the parameters of {models.label} describe a population. Leave out `by=`.")
    return problem


def at_own_estimates(problem: Problem) -> GivenPeople:
    """Each person at the estimates that `fit_people` reports. One who has none gets those of everyone together."""
    subjects, starts = problem.subjects, problem.settings.starts
    found = np.full((len(subjects), len(problem.parameter_map.free)), np.nan)
    for subject in np.flatnonzero(subjects.scored):
        with suppress(NotConverged):
            found[subject] = maximise(problem.only(int(subject)).pooled, np.ones(1), starts)
    notes = [Caution("Each person's estimates rest on all their choices, so these forecasts are in sample.")]
    if (failed := np.isnan(found).any(1)).any():
        found[failed] = maximise(problem.pooled, problem.weights, starts)
        notes.append(Caution(f"{failed.sum()} of {len(found)} people have no estimates, and get the pooled ones."))
    forecaster = problem.forecaster.for_scores(problem.settings.draw_counts, problem.settings.seed + 1)
    return GivenPeople(forecaster, found.T, subjects.of_row, notes=tuple(notes))


def fit_people(problem: Problem, progress: bool) -> Fit:
    """A person for whom no maximum is found gets no estimates, and does not stop the rest."""
    parameter_map, subjects = problem.parameter_map, problem.subjects
    fits, evaluations = [], 0
    with progress_bar("Fitting each person", progress, len(subjects)) as advance:
        for subject in range(len(subjects)):
            names = {str(name): column[subject] for name, column in subjects.names.items()}
            alone = problem.only(subject)
            fit = _fit_one(alone, bool(subjects.scored[subject]))
            fits.append(fit._replace(table=fit.table.assign(**names)))
            evaluations += alone.evaluations
            advance(1)
    table = pd.concat([fit.table for fit in fits], ignore_index=True)
    each = np.array([fit.table[problem.settings.criterion].iloc[0] for fit in fits])
    if np.isnan(each).all():
        raise NotConverged("no person's fit converged. Hold a parameter fixed, or fit everyone together.")
    n, count = int(subjects.scored[~np.isnan(each)].sum()), len(parameter_map.free) * int((~np.isnan(each)).sum())
    statistics: dict[str, float] = {"n": n}
    notes = ["These figures are in sample. Each person's are noisy; the default fit shrinks them towards the others'."]
    if problem.settings.criterion == "likelihood":
        statistics |= information_criteria(float(np.nansum(each)), count, n)
        notes.append(
            Caution("One person is one unit, so errors come from the information matrix and assume the model.")
        )
    notes += [note for status, note in STATUSES.items() if (table["status"] == status).any()]
    notes += reference_notes([parameter_map])
    if failed := int(np.isnan(each).sum()):
        notes.append(f"{failed} of {len(each)} people have no estimates, for the reason in `status`.")
    how, by_likelihood = CRITERIA[problem.settings.criterion], problem.settings.criterion == "likelihood"
    norms = [fit.gradient_norm for fit in fits if fit.gradient_norm is not None]
    return Fit(
        title=f"{parameter_map.label} fitted person by person to {scope(problem.choices)}: {how}",
        table=table.drop(columns=["msd", "poi"], errors="ignore").rename(columns={"likelihood": "log_likelihood"}),
        notes=(*problem.choices.panel.notes, *notes),
        settings=settings_of(problem) | {"by": "person"},
        statistics=statistics,
        populations={},
        row_kinds=pd.concat([fit.row_kinds for fit in fits], ignore_index=True),
        covariance_rows=[row for fit in fits for row in fit.covariance_rows or ()],
        log_likelihoods=by_subject(subjects.names.assign(log_likelihood=each)) if by_likelihood else None,
        convergence=Convergence(evaluations, problem.starts, max(norms, default=None)),
    )


def _fit_one(problem: Problem, has_choices: bool) -> Reported:
    """The estimates of the one person whom the problem's objective covers, with a column for their criterion."""
    objective, settings = problem.pooled, problem.settings
    names = [name for name, _ in objective.reported(np.array([each.scale.natural(0.0) for each in objective.free]))]
    table = pd.DataFrame({"parameter": names}).reindex(columns=[*COLUMNS, "status", settings.criterion])
    table, covariance, gradient_norm = (
        table.assign(status=FAILED if has_choices else NO_CHOICES),
        np.eye(len(names)),
        None,
    )
    if has_choices:
        with suppress(NotConverged):
            x = maximise(objective, np.ones(1), settings.starts)
            if settings.criterion == "likelihood":
                errors = Uncertainty(objective, x)
                table = errors.table(settings.profile).drop(columns=["treatment", "degrees"])
                covariance, gradient_norm = errors.covariance, errors.curvature.gradient_norm
            else:
                table = table.assign(estimate=list(objective.reported(x).values()), status="")
            table[settings.criterion] = objective.values(x)[0]
    kinds = kinds_of_rows(table["parameter"], [each.name for each in problem.parameter_map.parameters], [], [])
    return Reported(table, kinds, lower_triangle(covariance, table["std_error"]), gradient_norm)
