"""What the data determine along a ridge, such as lam × w where lam grows without end as w goes to 0."""

from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import stats

from playfit.arrays import Array
from playfit.estimation.likelihood.inference.uncertainty import Uncertainty
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.search.curvature import FLAT
from playfit.report.content import number


def ridge_notes(problem: Problem, uncertainty: Uncertainty, table: pd.DataFrame) -> list[str]:
    """For two flat parameters, a product or ratio of their distances from their nearest bounds that is not flat."""
    scales, notes = {each.name: each.model_scale for each in problem.parameter_map.varying}, []
    labels, estimates = list(uncertainty.objective.reported(uncertainty.x)), table["estimate"].to_numpy()
    flat: dict[int, tuple[float, str]] = {}
    for row, (name, _) in enumerate(labels):
        if table["status"][row] == FLAT and name in scales and scales[name].sides:
            bound = min(scales[name].low, scales[name].high, key=lambda each: abs(each - estimates[row]))
            words = f"({bound:g} - {name})" if bound > estimates[row] else f"({name} - {bound:g})" if bound else name
            flat |= {row: (bound, words)} if bound != estimates[row] else {}

    def logarithm(rows: list[int], power: int, x: Array) -> Array:
        values = np.array(list(uncertainty.objective.reported(x).values()))[rows]
        return np.atleast_1d(np.log(abs(values - [flat[row][0] for row in rows])) @ [1, power])

    for (one, other), power in product(combinations(flat, 2), (1, -1)):
        if (treatment := labels[one][1]) == labels[other][1]:
            quantity = partial(logarithm, [one, other], power)
            errors = uncertainty.errors(quantity, [treatment])
            if not uncertainty.curvature.status(errors.gradients[0]):
                width = stats.t.ppf(0.975, errors.degrees[0]) * errors.std_errors[0]
                value, lower, upper = np.exp(quantity(uncertainty.x) + np.array([0, -width, width]))
                where = f" in {name}" if (name := problem.subjects.treatments[treatment or 0]) else ""
                interval = f" (95% interval {number(lower)} to {number(upper)})" * bool(np.isfinite(upper))
                words = f" {'×' if power > 0 else '/'} ".join(flat[row][1] for row in (one, other))
                notes.append(f"What these data do determine{where} is {words}, which is {number(value)}{interval}.")
    return notes
