"""SciPy's binomial, t, Wilcoxon and Page tests, as used on play. A p-value is NaN if there is nothing to test."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from playfit.arrays import Array
from playfit.statistics.polar import DIGITS


class Verdict(NamedTuple):
    """A test's `estimate` of what it tests, the `n` observations that count in it, and its p-value."""

    test: str
    alternative: str
    estimate: float
    n: int
    p_value: float


def binomial(successes: int, trials: int, probability: float) -> Verdict:
    """Whether independent trials have this probability. The estimate is their rate."""
    found = stats.binomtest(successes, trials, min(max(probability, 0.0), 1.0))
    return Verdict("binomial", "two-sided", successes / trials, trials, float(found.pvalue))


def t_test(values: Array, mean: float) -> Verdict:
    """Whether the units' values have this mean. A test of ranks or signs would mistake their skew for a difference."""
    varied = np.ptp(values) > 10.0**-DIGITS
    p_value = float(stats.ttest_1samp(values, mean).pvalue) if varied else np.nan
    return Verdict("t", "two-sided", float(values.mean()), len(values), p_value)


def sign(paths: Array) -> Verdict:
    """The binomial test of whether paths [unit, step] end higher as often as lower. It estimates the share higher."""
    change = np.round(paths[:, -1] - paths[:, 0], DIGITS)
    higher, n = int((change > 0).sum()), int((abs(change) > 0).sum())
    return binomial(higher, n, 0.5)._replace(test="sign") if n else Verdict("sign", "two-sided", np.nan, 0, np.nan)


def wilcoxon(paths: Array) -> Verdict:
    """The signed-ranks test of the change from the first step to the last, in paths [unit, step].

    The estimate is the median change. Units that do not change count in it, but not in the test.
    """
    change = np.round(paths[:, -1] - paths[:, 0], DIGITS)
    change = change[~np.isnan(change)]
    moved = change[change != 0]
    p_value = float(stats.wilcoxon(moved).pvalue) if len(moved) > 1 else np.nan
    return Verdict("wilcoxon", "two-sided", float(np.median(change)) if len(change) else np.nan, len(moved), p_value)


def page(paths: Array, trend: Literal["increase", "decrease"]) -> Verdict:
    """Page's test of a trend over three or more steps, in the whole paths [unit, step].

    The estimate is Page's L on the scale of a rank correlation with time: 1 if every path rises at every step.
    """
    whole = np.round(paths[~np.isnan(paths).any(axis=1)], DIGITS)
    units, steps = whole.shape
    if units < 2 or steps < 3:
        return Verdict("page", trend, np.nan, units, np.nan)
    direction = 1 if trend == "increase" else -1
    found = stats.page_trend_test(direction * whole, method="auto" if steps <= 8 else "asymptotic")
    correlation = 12 * found.statistic / (units * (steps**3 - steps)) - 3 * (steps + 1) / (steps - 1)
    return Verdict("page", trend, direction * float(correlation), units, float(found.pvalue))
