"""Tests of hypotheses whose size holds when the independent units are few."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from playfit.arrays import Array
from playfit.statistics.clusters import degrees_of_sum, residuals_of_sum


class Test(NamedTuple):
    """A `statistic` that follows the F distribution with `df1` and `df2` degrees of freedom, if the null is true."""

    test: str
    statistic: float
    df1: int
    df2: float
    p_value: float


@dataclass(frozen=True, eq=False)
class SamplingErrors:
    """The `covariance` of some estimates, which comes from so many `units`."""

    covariance: Array
    degrees: Array
    """The degrees of freedom of each estimate's own error."""
    treatment: Array
    """A label for each estimate. Those with different labels have their errors estimated separately."""
    units: int

    def of(self, rows: list[int]) -> "SamplingErrors":
        return SamplingErrors(self.covariance[np.ix_(rows, rows)], self.degrees[rows], self.treatment[rows], self.units)

    def degrees_of(self, restrictions: Array) -> float:
        """Welch's degrees of freedom for the covariance of some combinations [combination, estimate] of the estimates.

        For several combinations they are Krishnamoorthy and Yu's (2004).
        """
        count, used, noise = len(restrictions), restrictions.any(0), 0.0
        inverse = np.linalg.inv(restrictions @ self.covariance @ restrictions.T)
        for own in (used & (self.treatment == label) for label in set(self.treatment[used])):
            part = restrictions[:, own] @ self.covariance[own] @ restrictions.T
            share = (part + part.T) / 2 @ inverse
            noise += (np.trace(share @ share) + np.trace(share) ** 2) / self.degrees[own].min()
        return min(max(count * (count + 1) / noise, self.degrees[used].min()), self.units - 1)

    def wald(self, gaps: Array, restrictions: Array) -> Test:
        """The test that some `gaps` are all 0. `restrictions` [gap, estimate] are their gradients in the estimates.

        It is Hotelling's, which allows for the noise in the covariance. Where the units are too few to estimate that
        matrix, the gaps are tested one by one, and the smallest p-value is multiplied by their number.
        """
        count, covariance = len(gaps), restrictions @ self.covariance @ restrictions.T
        errors = np.sqrt(np.diag(covariance))
        gaps, restrictions = gaps / errors, restrictions / errors[:, None]
        correlation = covariance / np.outer(errors, errors)
        if np.linalg.eigvalsh(correlation).min() > 1e-7:
            degrees = self.degrees_of(restrictions)
            if (left := degrees - count + 1) >= 2 or count == 1:
                statistic = float(gaps @ np.linalg.solve(correlation, gaps)) * left / (degrees * count)
                return Test("Wald", statistic, count, left, float(stats.f.sf(statistic, count, left)))
        singles = [self.wald(gaps[[each]], restrictions[[each]]) for each in range(count)]
        smallest = min(singles, key=lambda each: each.p_value)
        return smallest._replace(test="Bonferroni", p_value=min(1.0, count * smallest.p_value))


def holm(p_values: Array) -> Array:
    """Holm's (1979) p-values, which allow for the number of tests. A NaN is no test."""
    order = np.argsort(p_values)[: (~np.isnan(p_values)).sum()]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def likelihood_ratio(
    gains: Array, sizes: Array, count: int, *, degrees: float, means: int = 1, on_bound: bool = False, slack: float = 0
) -> Test:
    """The test of `count` restrictions, from what each unit of so many choices `gains` in log-likelihood without them.

    The ratio is divided by how many times more the units' gains vary than they would if choices were independent. That
    is Rao and Scott's correction, taken along the direction in which the estimates moved. `means` is how many of
    the larger model's coefficients the units' gains were used to fit, and `slack` the numerical error of their sum.
    With a restriction `on_bound`, half of all samples would rather break it the other way, which they cannot.
    """

    def tail(ratio: float, degrees: float) -> float:
        counts = [count, count - 1] if on_bound else [count]
        return float(np.mean([stats.f.sf(ratio / each, each, degrees) if each else 0.0 for each in counts]))

    if (ratio := 2 * (gains.sum() - slack)) <= 1e-6:
        return Test("likelihood ratio", 0.0, count, degrees, 1.0)
    variance = _variance_of_sum(gains, sizes) * (len(sizes) - 1) / max(len(sizes) - means, degrees)
    corrected = ratio**2 / max(variance, 1e-300)
    # Clustering may weaken the evidence that independent choices would give, and never strengthens it.
    return Test("likelihood ratio", corrected / count, count, degrees, max(tail(corrected, degrees), tail(ratio, 1e9)))


def vuong(gains: Array, sizes: Array, slack: float = 0.0) -> Test:
    """Vuong's (1989) test that two models are equally near the truth, from what each unit `gains` under the leader.

    The `slack` is taken off the lead first.
    """
    statistic = max(gains.sum() - slack, 0.0) ** 2 / max(_variance_of_sum(gains, sizes), 1e-300)
    degrees = degrees_of_sum(sizes)
    return Test("Vuong", float(statistic), 1, float(degrees), float(stats.f.sf(statistic, 1, degrees)))


def _variance_of_sum(totals: Array, sizes: Array) -> float:
    return float((residuals_of_sum(totals, sizes) ** 2).sum())
