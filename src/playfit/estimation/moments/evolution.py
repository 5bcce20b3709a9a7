"""The search by CMA-ES, which needs no gradient and bears an objective that is rough at small scales."""

import math
from dataclasses import replace

import numpy as np
from cmaes import CMA  # type: ignore[import-untyped]

from playfit.arrays import Array
from playfit.errors import NotConverged
from playfit.estimation.moments.linearised import polished
from playfit.estimation.moments.problem import LOG, Objective, Problem

TOLERANCE = 1e-3
"""A search ends once its generations stop improving by this share of the score, or by less than its noise can show."""
POLISH = 4
"""The last steps take this many times the groups."""


def estimate(problem: Problem, counts: Array | None = None, workers: int | None = 1) -> tuple[Array, int]:
    """The best values when each condition counts so many times, and how many sets were simulated."""
    if not problem.parameter_map.free:
        return np.zeros(0), 0
    rough, tried = _evolved(Objective(problem, counts, workers))
    finer = replace(problem, groups=tuple(POLISH * groups for groups in problem.groups))
    values, more = polished(Objective(finer, counts, workers), rough)
    return values, tried + more


def _evolved(objective: Objective) -> tuple[Array, int]:
    problem, size = objective.problem, len(objective.problem.parameter_map.free)
    start, lowest, tried = _scanned(objective)
    search = CMA(np.zeros(size), 1.0, seed=problem.seed % 2**32, population_size=max(6, 4 + int(3 * math.log(size))))
    best, medians, patience = start, [], 4 + size // 2
    for _ in range(100 + 40 * size):
        steps = np.array([search.ask() for _ in range(search.population_size)])
        points = problem.moved(start, steps)
        scores, bias = objective.scores(points)
        search.tell(list(zip(steps, scores, strict=True)))
        tried += len(points)
        if scores.min() < lowest:
            best, lowest = points[scores.argmin()], scores.min()
        medians.append(np.median(scores))
        slack = TOLERANCE * abs(lowest) + 0.5 * bias.min()
        earlier, latest = min(medians[:-patience], default=math.inf), min(medians[-patience:])
        if (earlier - latest <= slack and latest - lowest <= 5 * slack) or search.should_stop():
            return best, tried
    raise NotConverged(
        f"the search for {problem.parameter_map.label} had not settled after {tried:,} sets of values. Hold a parameter"
        " at a value, or raise `groups=`."
    )


def _scanned(objective: Objective) -> tuple[Array, float, int]:
    """Where to start, its score, and the sets tried. A precision's size depends on the payoffs' unit, so each
    parameter with one bound is tried over six orders of magnitude."""
    problem = objective.problem
    open_ended = np.diag([float(each.scale.sides == 1) for each in problem.parameter_map.free])
    steps = [row * power * math.log(10) / LOG for row in open_ended if row.any() for power in (-3, -2, -1, 1, 2, 3)]
    points = np.vstack([problem.start, problem.moved(problem.start, np.reshape(steps, (-1, len(open_ended))))])
    scores, _ = objective.scores(points)
    place = scores.argmin() if scores.min() < 0.8 * scores[0] else 0
    return points[place], scores[place], len(points)
