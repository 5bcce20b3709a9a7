"""How much of what can be predicted a model predicts (Fudenberg, Kleinberg, Liang and Mullainathan 2022)."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from playfit.arrays import Array
from playfit.statistics.clusters import degrees_of_sum, residuals_of_sum
from playfit.statistics.ranking import FEWEST_CLUSTERS


class Completeness(NamedTuple):
    """A share of the way from a naive forecast to the best one, with its 95% interval. What is undefined is NaN."""

    share: float
    lower: float = np.nan
    upper: float = np.nan


def completeness(model: Array, naive: Array, best: Array, sizes: Array) -> Completeness:
    """From each independent unit's total loss under the three forecasts, and its number of observations.

    The interval is Fieller's: the shares that a paired t test would not reject. It has no ends, and is left out, unless
    the best forecast is significantly better than the naive one.
    """
    gains, sizes = np.array([naive - model, naive - best])[:, sizes > 0], sizes[sizes > 0]
    (gained, possible), units = gains.sum(1), len(sizes)
    if not (possible > 0 and np.isfinite(gained)):
        return Completeness(np.nan)
    if units < FEWEST_CLUSTERS:
        return Completeness(gained / possible)
    share, errors = gained / possible, residuals_of_sum(gains, sizes)
    errors[0] -= share * errors[1]  # so that the roots are distances from the estimate, and lose no precision
    (own, both), (_, of_gap) = stdtrit(degrees_of_sum(sizes), 0.975) ** 2 * errors @ errors.T
    if (leading := possible**2 - of_gap) <= 0:
        return Completeness(share)
    reach = np.sqrt(both**2 + leading * own)
    return Completeness(share, share + (-both - reach) / leading, share + (-both + reach) / leading)
