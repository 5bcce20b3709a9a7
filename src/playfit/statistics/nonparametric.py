"""SciPy's binomial, t, rank and Page tests, as used on play. A p-value is NaN if there is nothing to test."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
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


class Difference(NamedTuple):
    """Between two treatments' means over their `units`, with the p-values of a t test and of a test of ranks."""

    difference: float
    std_error: float
    units: str
    p_value: float
    rank_test: str | None
    rank_p_value: float


def difference(first: pd.Series, second: pd.Series) -> Difference:
    """From each unit's value. The t test is Welch's if no unit is in both treatments, and paired if all are.

    In between it is Derrick, Toher and White's for partly overlapping samples, and ranks have no test.
    """
    a, b, both = first.round(DIGITS), second.round(DIGITS), first.index.intersection(second.index)
    sizes, pairs, gap = np.array([len(a), len(b)]), len(both), float(first.mean() - second.mean())
    alone, parts = sizes.sum() - 2 * pairs, np.array([a.var(), b.var()]) / sizes
    units = " + ".join([*map(str, sizes - pairs if alone else ()), *[f"{pairs} in both"] * bool(pairs)])
    if sizes.min() < 2:
        return Difference(gap, np.nan, units, np.nan, None, np.nan)
    linked = pairs > 1 and min(a[both].std(), b[both].std()) > 0
    shared = pairs * a[both].corr(b[both]) * a.std() * b.std() / sizes.prod() if linked else 0
    error, p_value = np.sqrt(max(parts.sum() - 2 * shared, 0)), np.nan
    if error > 1e-6 * np.sqrt(parts.sum()):
        welch = parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()
        p_value = 2 * stats.t.sf(abs(gap) / error, pairs - 1 + (welch - pairs + 1) * alone / sizes.sum())
    if not pairs:  # among a few units with ties, SciPy's default is a poor approximation
        is_few = sizes.sum() <= 14 and len({*a, *b}) < sizes.sum()
        ranks = stats.mannwhitneyu(a, b, method=stats.PermutationMethod() if is_few else "auto").pvalue
        return Difference(gap, error, units, p_value, "rank-sum", float(ranks))
    ranks = np.nan if alone else wilcoxon(np.column_stack([a[both], b[both]])).p_value
    return Difference(gap, error, units, p_value, None if alone else "signed-rank", float(ranks))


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
