"""Each parameter against each of its covariates, with 95% intervals."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from playfit.arrays import Array
from playfit.estimation.likelihood.covariates import term_values
from playfit.estimation.likelihood.inference.uncertainty import Uncertainty
from playfit.estimation.likelihood.population.design import Design
from playfit.estimation.likelihood.subjects import Subjects

_POINTS = 21


def covariate_curves(design: Design, subjects: Subjects, x: Array, uncertainty: Uncertainty | None) -> pd.DataFrame:
    """A median person's parameter at each `value` or `level` of a covariate. The other terms are at their means."""
    tables = []
    for place, regressors in design.own_regressors.items():
        free = design.parameter_map.free[place]
        for column in dict.fromkeys(column for term in regressors.terms for column, _ in term):
            points = _points(subjects.covariates[column], regressors.levels.get(column))
            terms = {
                at: np.array([term_values(own.terms, own.levels, each).mean(0) for each in tables_at])
                for tables_at in [[subjects.covariates.assign(**{column: point}) for point in points]]
                for at, own in design.regressors.items()
            }
            for treatment, name in enumerate(["all"] if place in design.shared else subjects.treatments):
                curve = partial(_unbounded, design, place, np.full(len(points), treatment), terms)
                width = np.full(len(points), np.nan)
                if uncertainty:
                    errors = uncertainty.errors(curve, [None if place in design.shared else treatment] * len(points))
                    width = stats.t.ppf(0.975, errors.degrees) * errors.std_errors
                ends = free.origin + free.factor * free.scale.natural(curve(x) + np.outer([0, -1, 1], width.clip(0)))
                ends[0] = free.origin + free.factor * free.scale.natural(curve(x))
                where = {"level" if column in regressors.levels else "value": points}
                own = {"parameter": free.name, "covariate": column, "treatment": name, **where}
                tables.append(pd.DataFrame(own | dict(zip(["estimate", "lower", "upper"], ends, strict=True))))
    columns = ["parameter", "covariate", "treatment", "value", "level", "estimate", "lower", "upper"]
    table = pd.concat(tables, ignore_index=True).reindex(columns=columns).astype({"level": "str"})
    return table if len(subjects.treatments) > 1 else table.drop(columns="treatment")


def _points(column: pd.Series, levels: tuple[str, ...] | None) -> list[str] | list[float]:
    if levels:
        return list(levels)
    values = np.unique(column.to_numpy(float))
    return list(values if len(values) == 2 else np.linspace(values[0], values[-1], _POINTS))


def _unbounded(design: Design, place: int, treatment: Array, terms: dict[int, Array], x: Array) -> Array:
    values = design.values(design.coordinates(x[: len(design.free)], treatment, terms))
    return np.asarray(design.parameter_map.free[place].scale.unbounded(values[:, place]))
