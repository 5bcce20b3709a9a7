"""A bootstrap of few simulations: each resample is refitted to predictions that are quadratic in the parameters.

Linear ones will not do. Where a model misses the data, their curvature can double the estimates' spread.
"""

from typing import cast

import numpy as np
from scipy.optimize import least_squares

from playfit.arrays import Array
from playfit.estimation.moments.linearised import Linear
from playfit.estimation.moments.problem import Objective

_REACH = 2.0
"""The surface is fitted at points this many times as far out as a linear bootstrap's estimates."""


def surface_estimates(objective: Objective, values: Array, counts: Array) -> Array:
    """Estimates [resample, parameter] about `values`, for resamples that count each condition so many times.

    They centre on the surface's own best point, so that the search's noise shows in their distance from `values`. Where
    a few conditions decide a value, resamples vary too little, so they are spread as widely as the jackknife says.
    """
    linear, size = Linear.about(objective, values), len(values)
    shifts = _REACH * np.array([linear.shift(count) for count in counts[: max(16, (size + 1) * (size + 2) // 2 + 4)]])
    points = np.clip(values + np.vstack([np.zeros(size), shifts, -shifts]), *linear.limits)
    moving = (np.ptp(points, axis=0) > 1e-9 * abs(values)) & linear.jacobian.any(0)
    estimates = np.tile(values, (len(counts), 1))
    if moving.any():
        unit = points[:, moving].std(0)
        gaps, _ = objective.deviations(points)
        places = (points - values)[:, moving] / unit
        curves = np.linalg.lstsq(_terms(places), gaps)[0]
        low, high = (linear.limits - values)[:, moving] / unit
        bounds = np.maximum(low, -1.5 * abs(places).max(0)), np.minimum(high, 1.5 * abs(places).max(0))

        def refitted(count: Array | float) -> Array:
            weighted = curves * np.sqrt(objective.shares * count)[objective.condition]
            weighted /= np.linalg.norm(weighted[0]) or 1.0
            return least_squares(_gaps, 0 * unit, bounds=bounds, method="dogbox", args=(weighted,)).x

        centre, conditions = refitted(1.0), counts.shape[1]
        shifts = np.array([refitted(count) for count in counts]) - centre
        without_one = np.array([refitted(1 - one) for one in np.eye(conditions)]) - centre
        jackknife = np.sqrt((without_one**2).sum(0) * (conditions - 1) / conditions)
        bootstrap = shifts.std(0) * np.sqrt(conditions / (conditions - 1))
        estimates[:, moving] += unit * (centre + shifts * np.maximum(jackknife / bootstrap.clip(1e-12), 1))
    return cast(Array, np.clip(estimates, *linear.limits))


def _gaps(place: Array, curves: Array) -> Array:
    return _terms(place) @ curves


def _terms(places: Array) -> Array:
    """1, each coordinate, and each product of two, along the last axis."""
    padded = np.concatenate([np.ones_like(places[..., :1]), places], axis=-1)
    first, second = np.triu_indices(padded.shape[-1])
    return cast(Array, padded[..., first] * padded[..., second])
