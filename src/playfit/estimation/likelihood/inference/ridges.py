"""What the data determine along a ridge, such as lam × w where lam grows without end as w goes to 0."""

from collections.abc import Mapping
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import stats

from playfit.arrays import Array
from playfit.estimation.likelihood.inference.uncertainty import Quantities, Uncertainty
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.search.curvature import FLAT
from playfit.estimation.likelihood.subjects import Subjects
from playfit.report.content import joined, number
from playfit.results.hypotheses import p_in_words
from playfit.statistics.hypotheses import SamplingErrors


def ridge_notes(problem: Problem, uncertainty: Uncertainty, table: pd.DataFrame) -> list[str]:
    """For two flat parameters, a product or ratio of their distances from their nearest bounds that is not flat."""
    scales = {each.name: each.model_scale for each in problem.parameter_map.varying}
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

    determined: dict[str, dict[int | None, Quantities]] = {}
    for (one, other), power in product(combinations(flat, 2), (1, -1)):
        if (treatment := labels[one][1]) == labels[other][1]:
            quantity = partial(logarithm, [one, other], power)
            if not uncertainty.curvature.status(uncertainty.errors(quantity, [treatment]).gradients[0]):
                words = f" {'×' if power > 0 else '/'} ".join(flat[row][1] for row in (one, other))
                determined.setdefault(words, {})[treatment] = quantity
    return [_in_words(words, logarithms, problem.subjects, uncertainty) for words, logarithms in determined.items()]


def _in_words(
    what: str, logarithms: Mapping[int | None, Quantities], subjects: Subjects, uncertainty: Uncertainty
) -> str:
    """A quantity with its interval in each treatment, and a test that it is the same in them."""

    def of_all(x: Array) -> Array:
        return np.concatenate([each(x) for each in logarithms.values()])

    logs, errors, each = of_all(uncertainty.x), uncertainty.errors(of_all, list(logarithms)), []
    for treatment, log, width in zip(
        logarithms, logs, stats.t.ppf(0.975, errors.degrees) * errors.std_errors, strict=True
    ):
        value, lower, upper = np.exp(log + np.array([0, -width, width]))
        interval = f" (95% interval {number(lower)} to {number(upper)})" * bool(np.isfinite(upper))
        name = subjects.treatments[treatment or 0]
        each.append(f"{number(value)}{interval}" + f" in treatment {name}" * bool(name))
    text = f"What these data do determine is {what}, which is {joined(each, len(each))}."
    if len(logs) > 1 and (errors.std_errors > 0).all():
        gaps, covariance = np.diff(np.eye(len(logs)), axis=0), errors.deviations.T @ errors.deviations
        test = SamplingErrors(covariance, errors.degrees, np.arange(len(logs)), subjects.units_in()).wald(
            gaps @ logs, gaps
        )
        text += f" A test that it is the same in these treatments has {p_in_words(test.p_value)}."
    return text
