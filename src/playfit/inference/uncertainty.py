"""Standard errors and intervals at a maximum, and the check that it is one."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import optimize, stats

from playfit.arrays import Array
from playfit.errors import NotConverged
from playfit.inference.members import Members
from playfit.inference.objective import Objective
from playfit.inference.search import refit

LEAST_UNITS = 3
ON_BOUND, FLAT = "on a bound", "flat"
_NO_CURVATURE = 1e-3
"""A direction is flat if a large move along it changes the criterion by less than about this."""
_WEAK = 20.0
"""Below this curvature, a direction on unbounded scales is tested by a long step."""


def _runs_on(objective: Objective, x: Array, direction: Array, firm: Array, sizes: Array) -> bool:
    """Whether a point three large moves away, one way or the other, still passes a likelihood-ratio test at 5%.

    The `firm` directions, whose curvatures are `sizes`, are allowed a Newton step from there.
    """
    height = objective.scores(x)[0].sum()
    for side in (3, -3):
        values, scores = objective.scores(x + side * direction)
        if height - values.sum() - min(((firm @ scores.sum(0)) ** 2 / sizes).sum() / 2, 10) < 1.92:
            return True
    return False


@dataclass(frozen=True, eq=False)
class Curvature:
    """The shape of an objective about `x`. Coordinates on a bound are held there, and flat directions left out."""

    scores: Array
    """[member, coordinate]"""
    inverse: Array
    """Of the negative Hessian."""
    on_bound: Array
    flat: Array
    """[direction, coordinate], in units of large moves."""
    unit: Array
    leeway: float
    """How far a flat direction may move a quantity, for want of precision, without making it flat too."""

    @classmethod
    def at(cls, objective: Objective, x: Array, weights: Array = 1.0) -> "Curvature":
        """Raises `NotConverged` unless `x` is a maximum for the members with these weights, each 1 or 0."""

        def scores_at(point: Array) -> Array:
            return np.where(np.reshape(weights, (-1, 1)) > 0, objective.scores(point)[1], 0.0)

        unit, (low, high), scores = objective.units(x), objective.bounds, scores_at(x)
        hessian = objective.differences(lambda near: scores_at(near).sum(0), x)
        slope, bend = scores.sum(0) * unit, -(hessian + hessian.T) / 2 * np.outer(unit, unit)
        if not (np.isfinite(slope).all() and np.isfinite(bend).all()):
            raise NotConverged("the criterion is undefined next to the best point found. Narrow the model's bounds.")
        idle = (abs(slope) < _NO_CURVATURE) & (abs(np.diag(bend)) < _NO_CURVATURE) & ((x <= low) | (x >= high))
        spreads, extreme = np.array([each.spread_unit > 0 for each in objective.free]), objective.extreme(x)
        # An extreme median is not held, since it may be the end of a ridge that takes other medians along.
        on_bound, held = ((x <= low) | (x >= high) | (extreme & spreads)) & ~idle, np.zeros(len(x), bool)
        while True:
            inside = np.eye(len(x))[~(on_bound | held)]
            sizes, directions = np.linalg.eigh(inside @ bend @ inside.T)
            directions = directions.T @ inside
            # A ridge's curvature is the rounding error of large ones, so it is also judged against those.
            flat = sizes < _NO_CURVATURE + 1e-7 * directions**2 @ abs(np.diag(bend))
            if len(scores) >= 10:  # slight curvature that members' scores do not bear out is the tail of a ridge
                flat |= (sizes < 1) & ((((scores * unit) @ directions.T) ** 2).sum(0) < sizes / 10)
            blame = (directions[flat] ** 2).sum(0) * spreads
            if blame.max() < 0.05:
                break
            held[blame.argmax()] = True  # so that an undetermined spread does not cost the medians their errors
        for weak in np.flatnonzero(~flat & (sizes < _WEAK) & (directions**2 @ spreads < 0.3) & objective.unbounded):
            flat[weak] = _runs_on(
                objective, x, directions[weak] * unit, directions[sizes >= _WEAK] * unit, sizes[sizes >= _WEAK]
            )
        flats = np.vstack([directions[flat], np.eye(len(x))[held]])
        inverse = directions[~flat].T @ (directions[~flat] / sizes[~flat, None])
        rising = np.where(x <= low, slope, np.where(x >= high, -slope, 0.0))[on_bound]
        gain = max(slope @ inverse @ slope / 2, *abs(flats @ slope) / 10, *rising / 100, 0.0)
        if gain > objective.tolerance and objective.surface in ("exact", "smooth"):
            raise NotConverged(
                "the search stopped where the criterion was still rising, so there are no estimates to give."
                " Hold a parameter fixed, or raise --starts."
            )
        return cls(
            scores,
            inverse * np.outer(unit, unit),
            on_bound | extreme,
            flats,
            unit,
            0.1 if objective.unbounded else 0.02,
        )

    def status(self, gradient: Array) -> str:
        """Of a quantity with this gradient: whether it is pinned to a bound, undetermined, or neither."""
        scaled = gradient * self.unit
        if not scaled[~self.on_bound].any():
            return ON_BOUND
        return FLAT if np.linalg.norm(self.flat @ scaled) > self.leeway * np.linalg.norm(scaled[~self.on_bound]) else ""


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Errors clustered on the members' units or, without `members`, from the information matrix."""

    objective: Objective
    x: Array
    members: Members | None

    @cached_property
    def curvature(self) -> Curvature:
        return Curvature.at(self.objective, self.x)

    @cached_property
    def _gradients(self) -> Array:
        """[reported quantity, coordinate]"""
        steps = 1e-6 * self.objective.units(self.x)
        return self.objective.differences(lambda x: np.array(list(self.objective.reported(x).values())), self.x, steps)

    def table(self, profile: bool = False) -> pd.DataFrame:
        """A row for each reported quantity, with its 95% interval."""
        rows = []
        for (label, value), gradient in zip(self.objective.reported(self.x).items(), self._gradients, strict=True):
            error, degrees = self._error(gradient, [label[1]])
            critical, (moved,) = stats.t.ppf(0.975, degrees), np.nonzero(gradient)
            if np.isnan(error):
                ends = [np.nan, np.nan]
            elif len(moved) > 1:  # only probabilities depend on several coordinates
                ends = list(np.clip(value + critical * error * np.array([-1, 1]), 0, 1))
            else:
                place, width = moved[0], critical * error / abs(gradient[moved[0]])
                points = [self._end(place, side * width, profile) for side in (-1, 1)]
                ends = sorted(self.objective.reported(point)[label] for point in points)
            rows.append((label[0], value, error, *ends, self.curvature.status(gradient), label[1]))
        return pd.DataFrame(rows, columns=["parameter", "estimate", "std_error", "lower", "upper", "status", "level"])

    def effects(self) -> pd.DataFrame:
        """Each quantity's difference between each pair of treatments, with a two-sided t test."""
        reported = self.objective.reported(self.x)
        gradients, rows = dict(zip(reported, self._gradients, strict=True)), []
        for first, second in combinations(reported, 2):
            if first[0] == second[0]:
                gap = reported[second] - reported[first]
                status = self.curvature.status(gradients[first]) or self.curvature.status(gradients[second])
                error, degrees = self._error(gradients[second] - gradients[first], [first[1], second[1]])
                error = np.nan if status else error
                width, chance = stats.t.ppf(0.975, degrees) * error, 2 * stats.t.sf(abs(gap) / error, degrees)
                rows.append((first[0], gap, error, gap - width, gap + width, status, (second[1], first[1]), chance))
        columns = ["parameter", "estimate", "std_error", "lower", "upper", "status", "level", "p_value"]
        return pd.DataFrame(rows, columns=columns)

    def _error(self, gradient: Array, levels: list[int | None]) -> tuple[float, float]:
        """A quantity's standard error, or NaN if it has none, and its degrees of freedom."""
        curvature, members = self.curvature, self.members
        units = np.inf if members is None else min(map(members.units_in, levels))
        if curvature.status(gradient) or units < LEAST_UNITS:
            return np.nan, 1.0
        if members is None:
            return float(np.sqrt(gradient @ curvature.inverse @ gradient)), units
        influence = np.bincount(members.unit, curvature.scores @ (curvature.inverse @ gradient))
        return float(np.sqrt(influence @ influence * units / (units - 1))), units - 1

    def _end(self, place: int, width: float, profile: bool) -> Array:
        """The point at one end of a coordinate's interval, `width` being its distance by the normal approximation.

        A profile ends where the criterion, maximised over the other coordinates, has fallen as far as a quadratic one
        would have at `width`. That scales the likelihood ratio by the clustered variance.
        """
        objective, (low, high) = self.objective, self.objective.bounds

        def moved(distance: float) -> Array:
            return np.clip(self.x + distance * (np.arange(len(self.x)) == place), low, high)

        if not profile:
            return moved(width)
        everyone = np.ones(len(self.curvature.scores))
        cutoff = objective.values(self.x).sum() - width**2 / self.curvature.inverse[place, place] / 2

        def excess(distance: float) -> float:
            return float(objective.values(refit(objective, moved(distance), everyone, [place])).sum() - cutoff)

        near = 0.0
        for far in width * 2.0 ** np.arange(12):
            if excess(far) < 0:
                return moved(optimize.brentq(excess, near, far, xtol=abs(width) * 1e-3))
            if moved(far)[place] in (low[place], high[place]):
                break
            near = far
        return np.where(np.arange(len(self.x)) == place, high if width > 0 else low, self.x)
