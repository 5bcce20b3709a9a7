"""The shape of an objective at its maximum: whether it is one, and which directions the data determine."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from playfit.arrays import Array
from playfit.errors import NotConverged
from playfit.estimation.likelihood.search.objective import Objective

ON_BOUND, FLAT = "on a bound", "flat"
_NO_CURVATURE = 1e-3
"""A direction is flat if a large move along it changes the criterion by less than about this."""
_WEAK = 20.0
"""Below this curvature, a direction on unbounded scales is tested by a long step."""
_STEADY = 0.35
"""An estimate that other nodes would move by more than this share of its error is as good as flat."""
_LATEST: "WeakKeyDictionary[Objective, tuple[object, Curvature]]" = WeakKeyDictionary()
"""The last curvature measured for each objective. The search and the standard errors both need it."""


def _runs_on(objective: Objective, x: Array, direction: Array, firm: Array, sizes: Array) -> bool:
    """Whether a point three large moves away, one way or the other, still passes a likelihood-ratio test at 5%.

    The `firm` directions, whose curvatures are `sizes`, are allowed a Newton step from there.
    """
    value = objective.coarse_scores(x)[0].sum()
    for side in (3, -3):
        values, scores = objective.coarse_scores((x + side * direction).clip(*objective.bounds))
        if value - values.sum() - min(((firm @ scores.sum(0)) ** 2 / sizes).sum() / 2, 10) < 1.92:
            return True
    return False


def _principal_directions(
    negative_hessian: Array, scores: Array, on_bound: Array, spreads: Array, penalised: Array
) -> tuple[Array, ...]:
    """The curvatures off the bounds, their directions, which of those are flat, and which spreads had to be held.

    A spread that takes part in a flat direction is held, so that it does not cost the medians their errors.
    """
    held = np.zeros(len(negative_hessian), bool)
    while True:
        inside = np.eye(len(negative_hessian))[~(on_bound | held)]
        sizes, directions = np.linalg.eigh(inside @ negative_hessian @ inside.T)
        directions = directions.T @ inside
        # A ridge's curvature is the rounding error of large ones, so it is also judged against those.
        flat = sizes < _NO_CURVATURE + 1e-7 * directions**2 @ abs(np.diag(negative_hessian))
        if len(scores) >= 10:  # slight curvature that subjects' scores do not bear out is the tail of a ridge
            flat |= (
                (sizes < 1) & (((scores @ directions.T) ** 2).sum(0) < sizes / 10) & (directions**2 @ penalised < 0.5)
            )
        blame = (directions[flat] ** 2).sum(0) * spreads
        if blame.max() < 0.05:
            return sizes, directions, flat, held
        held[blame.argmax()] = True


@dataclass(frozen=True, eq=False)
class Curvature:
    """The shape of an objective about `x`. Coordinates on a bound are held there, and flat directions left out."""

    scores: Array
    """Each subject's gradient, as [subject, coordinate]."""
    root: Array
    """[coordinate, direction]: the directions that the data determine, each one standard error long."""
    on_bound: Array
    flat: Array
    """The directions that the data do not determine, as [direction, coordinate], in multiples of `unit`."""
    unit: Array
    leeway: float
    """How far a flat direction may move a quantity, for want of precision, without making it flat too."""
    noise: Array
    """[subject, coordinate]: a draw of the error that integrating leaves in the scores."""
    promise: float
    """About how much a further step would gain."""

    @classmethod
    def at(cls, objective: Objective, x: Array, weights: Array | float = 1.0) -> "Curvature":
        """For the subjects with these weights, each 1 or 0."""
        point = x.tobytes(), (np.ravel(weights) > 0).all() or (np.ravel(weights) > 0).tobytes()
        if (known := _LATEST.get(objective)) is None or known[0] != point:
            known = _LATEST[objective] = point, cls._measured(objective, x, weights)
        return known[1]

    @classmethod
    def _measured(cls, objective: Objective, x: Array, weights: Array | float) -> "Curvature":
        unit, (low, high), counted = objective.units(x), objective.bounds, np.reshape(weights, (-1, 1)) > 0
        scores = np.where(counted, objective.scores(x)[1], 0.0)
        hessian = np.where(counted[..., None], objective.hessians(x), 0.0).sum(0)
        gradient, negative_hessian = scores.sum(0) * unit, -(hessian + hessian.T) / 2 * np.outer(unit, unit)
        if not (np.isfinite(gradient).all() and np.isfinite(negative_hessian).all()):
            raise NotConverged("the criterion is undefined next to the best point found. Narrow the model's bounds.")
        idle = (
            (abs(gradient) < _NO_CURVATURE)
            & (abs(np.diag(negative_hessian)) < _NO_CURVATURE)
            & ((x <= low) | (x >= high))
        )
        spreads, extreme = np.array([each.spread_unit > 0 for each in objective.free]), objective.extreme(x)
        # An extreme median is not held, since it may be the end of a ridge that takes other medians along.
        on_bound = ((x <= low) | (x >= high) | (extreme & spreads)) & ~idle
        penalised = np.array([each.is_odds for each in objective.free])
        sizes, directions, flat, held = _principal_directions(
            negative_hessian, scores * unit, on_bound, spreads, penalised
        )
        runs_on = np.zeros_like(flat)
        for weak in np.flatnonzero(~flat & (sizes < _WEAK) & (directions**2 @ spreads < 0.3) & objective.unbounded):
            runs_on[weak] = _runs_on(
                objective, x, directions[weak] * unit, directions[sizes >= _WEAK] * unit, sizes[sizes >= _WEAK]
            )
        # A direction that runs on still has a curvature, so a quantity that it hardly moves keeps a (wide) error.
        flats = np.vstack([directions[flat], directions[runs_on] / 3, np.eye(len(x))[held]])
        root = directions[~flat].T / np.sqrt(sizes[~flat])
        rising = np.where(x <= low, gradient, np.where(x >= high, -gradient, 0.0))[on_bound]
        promise = max(((gradient @ root) ** 2).sum() / 2, *abs(flats @ gradient) / 10, *rising / 100, 0.0)
        return cls(
            scores,
            root * unit[:, None],
            on_bound | extreme,
            flats,
            unit,
            0.1 if objective.unbounded else 0.02,
            np.where(counted, objective.coarse_scores(x)[1] - scores, 0.0) / np.sqrt(5),
            float(promise),
        )

    @property
    def inverse(self) -> Array:
        """The inverse of the negative Hessian."""
        return self.root @ self.root.T

    @property
    def gradient_norm(self) -> float:
        """The length, in standard errors, of the Newton step that remains. It does not depend on any units."""
        gradient = self.scores.sum(0)
        return float(np.sqrt(max(gradient @ self.inverse @ gradient, 0.0)))

    def status(self, gradient: Array) -> str:
        """Whether a quantity with this gradient is on a bound, is undetermined (flat), or is neither."""
        scaled = gradient * self.unit
        if not scaled[~self.on_bound].any():
            return ON_BOUND
        on_a_ridge = np.linalg.norm(self.flat @ scaled) > self.leeway * np.linalg.norm(scaled[~self.on_bound])
        step = self.inverse @ gradient
        unsteady = np.linalg.norm(self.noise @ step) > _STEADY * np.sqrt(max(gradient @ step, 0.0))
        return FLAT if on_a_ridge or unsteady else ""
