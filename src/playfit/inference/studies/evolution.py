"""The search by CMA-ES, which needs no gradient and bears an objective that is rough at small scales."""

import math

import numpy as np
from cmaes import CMA  # type: ignore[import-untyped]

from playfit.arrays import Array
from playfit.errors import NotConverged
from playfit.inference.studies.problem import Objective, Problem
from playfit.models.scales import Scale

TOLERANCE = 1e-3
"""A search ends once its generations stop improving by this share of the score."""
_ANGLE, _LOG = 0.2, 0.5
"""One unit of the search, which is its first step, between two bounds and beyond one."""


def natural(scale: Scale, start: float, step: Array) -> Array:
    """The value `step` units from `start`. Between two bounds it follows a sine, so a bound is a smooth optimum."""
    if scale.sides == 2:
        angle = math.asin(math.sqrt((start - scale.low) / (scale.high - scale.low))) + _ANGLE * step
        return np.clip(scale.low + (scale.high - scale.low) * np.sin(angle) ** 2, scale.low, scale.high)
    if scale.sides == 1:
        return scale.natural(np.minimum(max(scale.unbounded(start), -5.0) + _LOG * step, 20.0))
    return np.clip(start + _LOG * max(abs(start), 0.2) * step, -1e9, 1e9)


def moved(problem: Problem, start: Array, steps: Array) -> Array:
    """Points [point, parameter] from their `steps` away from `start`."""
    columns = zip(problem.space.free, start, steps.T, strict=True)
    return np.column_stack([natural(each.scale, value, step) for each, value, step in columns])


def evolve(objective: Objective) -> tuple[Array, int]:
    """The best values found, and how many sets were simulated."""
    problem, size = objective.problem, len(objective.problem.space.free)
    if not size:
        return np.zeros(0), 0
    start, lowest, tried = _scanned(objective)
    search = CMA(np.zeros(size), 1.0, seed=problem.seed % 2**32, population_size=max(6, 4 + int(3 * math.log(size))))
    best, medians, patience = start, [], 5 + size
    for _ in range(100 + 40 * size):
        steps = np.array([search.ask() for _ in range(search.population_size)])
        points = moved(problem, start, steps)
        scores, bias = objective.scores(points)
        search.tell(list(zip(steps, scores, strict=True)))
        tried += len(points)
        if scores.min() < lowest:
            best, lowest = points[scores.argmin()], scores.min()
        medians.append(np.median(scores))
        slack = TOLERANCE * abs(lowest) + 0.1 * bias.min()
        earlier, latest = min(medians[:-patience], default=math.inf), min(medians[-patience:])
        if (earlier - latest <= slack and latest - lowest <= 10 * slack) or search.should_stop():
            return best, tried
    raise NotConverged(
        f"the search for {problem.space.cast.label} had not settled after {tried:,} sets of values. Hold a parameter"
        " at a value, or raise --groups."
    )


def fit_counts(problem: Problem, counts: Array) -> Array:
    """The estimates when each condition counts so many times."""
    return evolve(Objective(problem, counts))[0]


def _scanned(objective: Objective) -> tuple[Array, float, int]:
    """Where to start, its score, and the sets tried. A precision's size depends on the payoffs' unit, so each
    parameter with one bound is tried over six orders of magnitude."""
    problem = objective.problem
    open_ended = np.diag([float(each.scale.sides == 1) for each in problem.space.free])
    steps = [row * power * math.log(10) / _LOG for row in open_ended if row.any() for power in (-3, -2, -1, 1, 2, 3)]
    points = np.vstack([problem.start, moved(problem, problem.start, np.reshape(steps, (-1, len(open_ended))))])
    scores, _ = objective.scores(points)
    place = scores.argmin() if scores.min() < 0.8 * scores[0] else 0
    return points[place], scores[place], len(points)
