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
    space, members = problem.types[0].forecaster.space, problem.members
    if len(problem.types) > 1 or not space.free:
        raise InputError("--by person takes one model, with a parameter to estimate.")
    if problem.types[0].forecaster.has_traits:
        raise NotApplicable(f"the parameters of {space.cast.label} describe a population. Leave out --by person.")
    tables = []
    with progress_bar("Fitting each person", progress, len(members)) as advance:
        for member in range(len(members)):
            names = {str(name): column[member] for name, column in members.names.items()}
            tables.append(_fit_one(problem, member, profile).assign(**names))
            advance(1)
    table = pd.concat(tables, ignore_index=True)
    each = np.array([one[problem.method.criterion].iloc[0] for one in tables])
    if np.isnan(each).all():
        raise NotConverged("no person's fit converged. Hold a parameter fixed, or fit everyone together.")
    n, count = int(members.scored[~np.isnan(each)].sum()), len(space.free) * int((~np.isnan(each)).sum())
    statistics: dict[str, float] = {"n": n}
    notes = ["These figures are in sample. Each person's are noisy; the default fit shrinks them towards the others'."]
    if problem.method.criterion == "likelihood":
        height = float(np.nansum(each))
        statistics |= {"log_likelihood": height, "aic": 2 * count - 2 * height, "bic": count * np.log(n) - 2 * height}
        notes.append("One person is one unit, so errors come from the information matrix and assume the model.")
    notes += [note for status, note in STATUSES.items() if (table["status"] == status).any()]
    notes += reference_notes([space])
    if failed := int(np.isnan(each).sum()):
        notes.append(f"{failed} of {len(each)} people have no estimates, for the reason in `status`.")
    how = CRITERIA[problem.method.criterion]
    return Fit(
        title=f"{space.cast.label} fitted person by person to {scope(problem.choices)}: {how}",
        table=table.drop(columns=["msd", "poi"], errors="ignore").rename(columns={"likelihood": "log_likelihood"}),
        notes=(*problem.choices.panel.notes, *notes),
        settings=settings_of(problem) | {"by": "person"},
        statistics=statistics,
        populations={},
    )


def _fit_one(problem: Problem, member: int, profile: bool) -> pd.DataFrame:
    objective, criterion = Pooled(problem.types[0].forecaster.only(member), np.zeros(1, int)), problem.method.criterion
    names = [name for name, _ in objective.reported(np.array([each.scale.natural(0.0) for each in objective.free]))]
    empty = pd.DataFrame({"parameter": names}).reindex(columns=[*COLUMNS, "status", criterion])
    if not problem.members.scored[member]:
        return empty.assign(status=NO_CHOICES)
    try:
        x = maximise(objective, np.ones(1), problem.method.starts)
        if criterion == "likelihood":
            table = Uncertainty(objective, x, None).table(profile).drop(columns="level")
        else:
            table = empty.assign(estimate=list(objective.reported(x).values()), status="")
    except NotConverged:
        return empty.assign(status=FAILED)
    return table.assign(**{criterion: objective.values(x)[0]})
