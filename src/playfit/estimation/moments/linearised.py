"""Predictions taken as linear in the parameters, which smooths away simulation's roughness and costs few runs."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear

from playfit.arrays import Array
from playfit.estimation.moments.problem import Objective

_STEP = 0.4
"""The step of a finite difference, in the search's units: wide enough to rise above simulation noise."""
_DAMPINGS = (1e-3, 1e-2, 1e-1)
"""The dampings to try: the share of the score that a step must gain to move one parameter by its `span`."""
_POLISHES = 3


@dataclass(frozen=True)
class Linear:
    """Deviations at `values`, and how much they change [observation, parameter] over each parameter's `span`."""

    objective: Objective
    values: Array
    gaps: Array
    jacobian: Array
    span: Array

    @classmethod
    def about(cls, objective: Objective, values: Array) -> "Linear":
        size = len(values)
        own = np.eye(size, dtype=bool)
        up, down, far = (objective.problem.moved(values, np.full((1, size), k * _STEP))[0] for k in (1, -1, 2))
        one_sided = np.sign(up - values) == np.sign(down - values)  # as beside a bound
        ends = np.where(one_sided, far, up), np.where(one_sided, values, down)
        gaps, _ = objective.deviations(np.vstack([values, *(np.where(own, end, values) for end in ends)]))
        span = np.where(ends[0] == ends[1], 1.0, ends[0] - ends[1])
        return cls(objective, values, gaps[0], (gaps[1 : size + 1] - gaps[size + 1 :]).T, span)

    @property
    def limits(self) -> Array:
        return np.array([[each.scale.low, each.scale.high] for each in self.objective.problem.parameter_map.free]).T

    def shift(self, counts: Array | float = 1.0, damping: float = 0.0) -> Array:
        """The change of values, within their bounds, that fits best when each condition counts so many times."""
        roots = np.sqrt(self.objective.shares * counts)[self.objective.condition]
        roots /= np.linalg.norm(roots * self.gaps) or 1.0
        jacobian = np.vstack([self.jacobian * roots[:, None], np.sqrt(damping) * np.eye(len(self.values))])
        gaps = np.append(self.gaps * roots, np.zeros(len(self.values)))
        low, high = np.sort((self.limits - self.values) / self.span, axis=0)
        return self.span * lsq_linear(jacobian, -gaps, (low, high), method="bvls").x


def polished(objective: Objective, values: Array) -> tuple[Array, int]:
    """The values after damped Gauss-Newton steps that lower the score, and how many sets were simulated.

    Common random numbers leave small pockets in the score. A search can settle in one, and these steps reach past it.
    """
    tried = 0
    for _ in range(_POLISHES):
        linear = Linear.about(objective, values)
        points = np.clip([values, *(values + linear.shift(damping=each) for each in _DAMPINGS)], *linear.limits)
        scores, bias = objective.scores(points)
        values, tried = points[scores.argmin()], tried + 2 * len(values) + 1 + len(points)
        if scores[0] - scores.min() <= bias[0]:
            break
    return values, tried
