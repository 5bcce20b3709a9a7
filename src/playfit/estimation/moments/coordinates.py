"""The units in which a search moves: alike for all parameters, and never past a bound."""

import math
from typing import cast

import numpy as np

from playfit.arrays import Array
from playfit.estimation.moments.problem import Problem
from playfit.models.scales import Scale

ANGLE, LOG = 0.2, 0.5
"""A search's first step: an angle for a parameter with two bounds, and a logarithm for one with one."""


def natural(scale: Scale, start: float, step: Array) -> Array:
    """The value `step` units from `start`. Between two bounds it follows a sine, so a bound is a smooth optimum."""
    if scale.sides == 2:
        angle = math.asin(math.sqrt((start - scale.low) / (scale.high - scale.low))) + ANGLE * step
        return cast(Array, np.clip(scale.low + (scale.high - scale.low) * np.sin(angle) ** 2, scale.low, scale.high))
    if scale.sides == 1:
        return cast(Array, scale.natural(np.minimum(max(scale.unbounded(start), -5.0) + LOG * step, 20.0)))
    return np.clip(start + LOG * max(abs(start), 0.2) * step, -1e9, 1e9)


def moved(problem: Problem, start: Array, steps: Array) -> Array:
    """Points [point, parameter] from their `steps` away from `start`."""
    columns = zip(problem.parameter_map.free, start, steps.T, strict=True)
    return np.column_stack([natural(each.scale, value, step) for each, value, step in columns])
