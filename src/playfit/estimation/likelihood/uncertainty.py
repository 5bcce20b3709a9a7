"""Standard errors and intervals at a maximum."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import cast

import numpy as np
import pandas as pd
from scipy import optimize, stats

from playfit.arrays import Array
from playfit.estimation.likelihood.curvature import Curvature
from playfit.estimation.likelihood.objective import Objective
from playfit.estimation.likelihood.search import refit
from playfit.estimation.likelihood.subjects import Subjects
from playfit.statistics.ranking import FEWEST_CLUSTERS


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Errors clustered on the subjects' units or, without `subjects`, from the information matrix."""

    objective: Objective
    x: Array
    subjects: Subjects | None

    @cached_property
    def curvature(self) -> Curvature:
        return Curvature.at(self.objective, self.x)

    @cached_property
    def _gradients(self) -> Array:
        """The gradient of each reported quantity in the search's coordinates, as [quantity, coordinate]."""
        steps = 1e-6 * self.objective.units(self.x)
        return self.objective.differences(lambda x: np.array(list(self.objective.reported(x).values())), self.x, steps)

    @cached_property
    def _pairs(self) -> list[tuple[int, int]]:
        """The places, among the reported quantities, of the same parameter in two treatments."""
        names = [name for name, _ in self.objective.reported(self.x)]
        return [(one, other) for one, other in combinations(range(len(names)), 2) if names[one] == names[other]]

    def table(self, profile: bool = False) -> pd.DataFrame:
        """A row for each reported quantity, with its 95% interval."""
        rows = []
        for (label, value), gradient in zip(self.objective.reported(self.x).items(), self._gradients, strict=True):
            error, degrees = self._error(gradient, [label[1]])
            critical, (moved,) = stats.t.ppf(0.975, degrees), np.nonzero(gradient)
            place = int(np.argmax(gradient)) if len(moved) > 1 else moved[0] if len(moved) else 0
            if np.isnan(error):
                ends = [np.nan, np.nan]
            elif len(moved) == 1 or (profile and self.objective.free[place].is_share):
                width = critical * error / abs(gradient[place])
                drop = (critical * error) ** 2 / (gradient @ self.curvature.inverse @ gradient) / 2
                points = [self._end(place, side * width, drop if profile else None) for side in (-1, 1)]
                ends = sorted(self.objective.reported(point)[label] for point in points)
            else:  # only probabilities depend on several coordinates
                ends = _wilson(value, critical * error)
            rows.append((label[0], value, error, *ends, self.curvature.status(gradient), label[1]))
        return pd.DataFrame(
            rows, columns=["parameter", "estimate", "std_error", "lower", "upper", "status", "treatment"]
        )

    def effects(self) -> pd.DataFrame:
        """Each quantity's difference between each pair of treatments, with a two-sided t test."""
        (labels, values), rows = zip(*self.objective.reported(self.x).items(), strict=True), []
        for one, other in self._pairs:
            (name, first), (_, second), gap = labels[one], labels[other], values[other] - values[one]
            status = self.curvature.status(self._gradients[one]) or self.curvature.status(self._gradients[other])
            error, degrees = self._error_of_gap(one, other, [first, second])
            error = np.nan if status else error
            width, chance = stats.t.ppf(0.975, degrees) * error, 2 * stats.t.sf(abs(gap) / error, degrees)
            rows.append((name, gap, error, gap - width, gap + width, status, (second, first), chance))
        columns = ["parameter", "estimate", "std_error", "lower", "upper", "status", "treatment", "p_value"]
        return pd.DataFrame(rows, columns=columns)

    def covariance(self) -> Array:
        """The covariance of the rows of `table` and then of `effects`, before any correction for few units."""
        own, curvature = self._gradients, self.curvature
        gradients = np.vstack([own, *(own[other] - own[one] for one, other in self._pairs)])
        if self.subjects is None:
            return cast(Array, gradients @ curvature.inverse @ gradients.T)
        by_subject = curvature.scores @ curvature.inverse @ gradients.T
        influence = pd.DataFrame(by_subject).groupby(self.subjects.unit).sum().to_numpy()
        return cast(Array, influence.T @ influence)

    def _error_of_gap(self, one: int, other: int, treatments: list[int | None]) -> tuple[float, float]:
        return self._error(self._gradients[other] - self._gradients[one], treatments)

    def _error(self, gradient: Array, treatments: list[int | None]) -> tuple[float, float]:
        """A quantity's standard error, or NaN if it has none, and its degrees of freedom."""
        curvature, subjects = self.curvature, self.subjects
        units = np.inf if subjects is None else min(map(subjects.units_in, treatments))
        if curvature.status(gradient) or units < FEWEST_CLUSTERS:
            return np.nan, 1.0
        if subjects is None:
            return float(np.sqrt(gradient @ curvature.inverse @ gradient)), units
        influence = np.bincount(subjects.unit, curvature.scores @ (curvature.inverse @ gradient))
        return float(np.sqrt(influence @ influence * units / (units - 1))), units - 1

    def _end(self, place: int, width: float, drop: float | None) -> Array:
        """The point at one end of a coordinate's interval, `width` being its distance by the normal approximation.

        Given a `drop`, it is the end of a profile: where the criterion, maximised over the other coordinates, has
        fallen by so much.
        """
        objective, (low, high) = self.objective, self.objective.bounds

        def moved(distance: float) -> Array:
            return cast(Array, np.clip(self.x + distance * (np.arange(len(self.x)) == place), low, high))

        if drop is None:
            return moved(width)
        everyone = np.ones(len(self.curvature.scores))
        cutoff = objective.values(self.x).sum() - drop

        def profiled(distance: float) -> Array:
            return objective.normalised(refit(objective, moved(distance), everyone, [place]))

        def excess(distance: float) -> float:
            return float(objective.values(profiled(distance)).sum() - cutoff)

        near = 0.0
        for far in width * 2.0 ** np.arange(12):
            if excess(far) < 0:
                return profiled(optimize.brentq(excess, near, far, xtol=abs(width) * 1e-3))
            if moved(far)[place] in (low[place], high[place]):
                break
            near = far
        if objective.free[place].is_share:
            return profiled(far)
        return np.where(np.arange(len(self.x)) == place, high if width > 0 else low, self.x)


def _wilson(probability: float, width: float) -> list[float]:
    """Wilson's interval, for as many independent cases as would give the normal interval this half `width`."""
    pull = width**2 / max(probability * (1 - probability), 1e-300)
    centre, half = probability + pull / 2, np.hypot(width, pull / 2)
    return [max((centre - half) / (1 + pull), 0.0), min((centre + half) / (1 + pull), 1.0)]
