"""The mixtures of two actions at which they pay alike, however many people mix."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, xlog1py, xlogy

from playfit.arrays import Array
from playfit.equilibrium.tolerances import TIE

NARROWEST = 1e-8


def indifference_points(gains: Array) -> list[float]:
    """Every p strictly between 0 and 1 at which `gains[j]` has mean 0 when j is binomial with chance p.

    The gains are a polynomial's Bernstein coefficients, so their changes of sign bound its roots on an interval.
    Intervals are halved until each holds at most one. The second row carried along measures rounding error.
    """
    roots = []
    intervals = [(0.0, 1.0, np.array([gains, abs(gains)]))]
    while intervals:
        low, high, rows = intervals.pop()
        signs = np.sign(rows[0]) * (abs(rows[0]) > TIE * rows[1])
        changes = np.count_nonzero(np.diff(signs[signs != 0]))
        if changes == 1 and signs[0] and signs[-1]:
            roots.append(low + (high - low) * brentq(_mean, 0, 1, args=(rows[0],), xtol=1e-16))
        elif changes:
            middle, (left, right) = (low + high) / 2, _halves(rows)
            if high - low < NARROWEST or abs(right[0, 0]) <= TIE * right[1, 0]:
                roots.append(middle)
            if high - low >= NARROWEST:
                intervals += [(low, middle, left), (middle, high, right)]
    return sorted(roots)


def _mean(p: float, gains: Array) -> float:
    j = np.arange(len(gains))
    ways = gammaln(len(gains)) - gammaln(j + 1) - gammaln(j[::-1] + 1)
    return float(np.exp(ways + xlogy(j, p) + xlog1py(j[::-1], -p)) @ gains)


def _halves(rows: Array) -> tuple[Array, Array]:
    """The coefficients on each half of the interval, by de Casteljau's rule."""
    left, right = [], []
    while rows.size:
        left.append(rows[:, 0])
        right.append(rows[:, -1])
        rows = (rows[:, 1:] + rows[:, :-1]) / 2
    return np.column_stack(left), np.column_stack(right[::-1])
