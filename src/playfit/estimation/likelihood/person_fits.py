"""A separate fit to each person's choices."""

import numpy as np
import pandas as pd

from playfit.errors import InputError, NotApplicable, NotConverged
from playfit.estimation.fit_notes import reference_notes
from playfit.estimation.likelihood.fitting import CRITERIA, STATUSES, settings_of
from playfit.estimation.likelihood.global_search import maximise
from playfit.estimation.likelihood.pooled import Pooled
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.scores import scope
from playfit.estimation.likelihood.uncertainty import Uncertainty
from playfit.results.fit import COLUMNS, Fit
from playfit.runtime.progress import progress_bar

FAILED, NO_CHOICES = "did not converge", "no scored choices"


def fit_people(problem: Problem, profile: bool, progress: bool) -> Fit:
    """A person for whom no maximum is found gets no estimates, and does not stop the rest."""
    parameter_map, subjects = problem.parameter_map, problem.subjects
    if not parameter_map.free:
        raise InputError("`by='person'` takes one model, with a parameter to estimate.")
    if problem.forecaster.has_traits:
        raise NotApplicable(f"the parameters of {parameter_map.label} describe a population. Leave out `by=`.")
    tables = []
    with progress_bar("Fitting each person", progress, len(subjects)) as advance:
        for subject in range(len(subjects)):
            names = {str(name): column[subject] for name, column in subjects.names.items()}
            tables.append(_fit_one(problem, subject, profile).assign(**names))
            advance(1)
    table = pd.concat(tables, ignore_index=True)
    each = np.array([one[problem.method.criterion].iloc[0] for one in tables])
    if np.isnan(each).all():
        raise NotConverged("no person's fit converged. Hold a parameter fixed, or fit everyone together.")
    n, count = int(subjects.scored[~np.isnan(each)].sum()), len(parameter_map.free) * int((~np.isnan(each)).sum())
    statistics: dict[str, float] = {"n": n}
    notes = ["These figures are in sample. Each person's are noisy; the default fit shrinks them towards the others'."]
    if problem.method.criterion == "likelihood":
        value = float(np.nansum(each))
        statistics |= {"log_likelihood": value, "aic": 2 * count - 2 * value, "bic": count * np.log(n) - 2 * value}
        notes.append("One person is one unit, so errors come from the information matrix and assume the model.")
    notes += [note for status, note in STATUSES.items() if (table["status"] == status).any()]
    notes += reference_notes([parameter_map])
    if failed := int(np.isnan(each).sum()):
        notes.append(f"{failed} of {len(each)} people have no estimates, for the reason in `status`.")
    how = CRITERIA[problem.method.criterion]
    return Fit(
        title=f"{parameter_map.label} fitted person by person to {scope(problem.choices)}: {how}",
        table=table.drop(columns=["msd", "poi"], errors="ignore").rename(columns={"likelihood": "log_likelihood"}),
        notes=(*problem.choices.panel.notes, *notes),
        settings=settings_of(problem) | {"by": "person"},
        statistics=statistics,
        populations={},
    )


def _fit_one(problem: Problem, subject: int, profile: bool) -> pd.DataFrame:
    objective, criterion = Pooled(problem.forecaster.only(subject), np.zeros(1, int)), problem.method.criterion
    names = [name for name, _ in objective.reported(np.array([each.scale.natural(0.0) for each in objective.free]))]
    empty = pd.DataFrame({"parameter": names}).reindex(columns=[*COLUMNS, "status", criterion])
    if not problem.subjects.scored[subject]:
        return empty.assign(status=NO_CHOICES)
    try:
        x = maximise(objective, np.ones(1), problem.method.starts)
        if criterion == "likelihood":
            table = Uncertainty(objective, x, None).table(profile).drop(columns="treatment")
        else:
            table = empty.assign(estimate=list(objective.reported(x).values()), status="")
    except NotConverged:
        return empty.assign(status=FAILED)
    return table.assign(**{criterion: objective.values(x)[0]})
