"""A bootstrap that needs few simulations: each resample is refitted to predictions that are linear in the values."""

import numpy as np
from scipy.optimize import lsq_linear

from playfit.arrays import Array
from playfit.inference.studies.evolution import moved
from playfit.inference.studies.problem import Objective

_STEP = 0.4
"""In the search's units: wide enough that slopes stand clear of the simulation's noise."""


def linearised_estimates(objective: Objective, values: Array, counts: Array) -> Array:
    """Estimates [resample, parameter] about `values`, for resamples that count each condition so many times."""
    problem, size = objective.problem, len(values)
    ends = moved(problem, values, _STEP * np.vstack([np.eye(size), -np.eye(size), 2 * np.eye(size)]))
    sides = np.stack([values, *(np.diag(part) for part in np.split(ends, 3))])
    near = (np.sign(sides[1] - values) == np.sign(sides[2] - values)) | (sides[1] == sides[2])  # folded at a bound
    above, below = np.where(near, sides[3], sides[1]), np.where(near, values, sides[2])
    own = np.eye(size, dtype=bool)
    gaps, _ = objective.deviations(np.vstack([values, np.where(own, above, values), np.where(own, below, values)]))
    width = np.where(above == below, 1.0, above - below)
    slopes = (gaps[1 : size + 1] - gaps[size + 1 :]).T
    limits = np.array([[each.scale.low, each.scale.high] for each in problem.space.free]).T
    bounds = tuple(np.sort((limits - values) / width, axis=0))

    def refitted(count: Array) -> Array:
        roots = np.sqrt(objective.shares * count)[objective.condition]
        roots /= np.linalg.norm(roots * gaps[0]) or 1.0
        return width * lsq_linear(slopes * roots[:, None], -gaps[0] * roots, bounds, method="bvls").x

    shifts = np.array([refitted(count) for count in counts]) - refitted(np.ones(counts.shape[1]))
    return np.clip(values + shifts, *limits)
