"""Standard errors and intervals at a maximum."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias, cast

import numpy as np
import pandas as pd
from scipy import optimize, stats

from playfit.arrays import Array
from playfit.estimation.likelihood.inference.information import expected_information
from playfit.estimation.likelihood.population.random_coefficients import RandomCoefficients
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.search.curvature import Curvature
from playfit.estimation.likelihood.search.local import refit
from playfit.estimation.likelihood.search.objective import Label, Objective
from playfit.statistics.clusters import Leverages
from playfit.statistics.ranking import FEWEST_CLUSTERS

Quantities: TypeAlias = Callable[[Array], Array]
"""Some numbers, as a function of the search's coordinates."""


class Errors(NamedTuple):
    """The sampling errors of some quantities. One that has none is NaN in `std_errors`."""

    gradients: Array
    deviations: Array
    """[draw, quantity]. Its product with itself is their covariance."""
    std_errors: Array
    degrees: Array


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Errors clustered on the units of a `problem` or, without one, from the information matrix."""

    objective: Objective
    x: Array
    problem: Problem | None = None

    @cached_property
    def curvature(self) -> Curvature:
        return Curvature.at(self.objective, self.x)

    def errors(self, quantities: Quantities, treatments: Sequence[int | None]) -> Errors:
        """By the delta method. Each quantity belongs to one of the `treatments`, or to all."""
        gradients = self.objective.differences(quantities, self.x, 1e-6 * self.objective.units(self.x))
        degrees = np.array([self._degrees(*each) for each in zip(gradients, treatments, strict=True)])
        deviations = self._deviations(quantities, gradients)
        errors = np.where(np.isnan(degrees), np.nan, np.linalg.norm(deviations, axis=0))
        return Errors(gradients, deviations, errors, np.where(np.isnan(degrees), 1.0, degrees))

    def table(self, profile: bool = False) -> pd.DataFrame:
        """A row for each reported quantity, with its 95% interval."""
        rows, own = [], self._own_errors
        reported = self.objective.reported(self.x).items()
        for (label, value), gradient, error, degrees in zip(
            reported, own.gradients, own.std_errors, own.degrees, strict=True
        ):
            width = stats.t.ppf(0.975, degrees) * error
            ends = [np.nan, np.nan] if np.isnan(error) else self._interval(label, value, gradient, width, profile)
            rows.append((label[0], value, error, *ends, self.curvature.status(gradient), label[1], degrees))
        columns = ["parameter", "estimate", "std_error", "lower", "upper", "status", "treatment", "degrees"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def covariance(self) -> Array:
        """Of the rows of the `table`."""
        return self._own_errors.deviations.T @ self._own_errors.deviations

    def _reported(self, x: Array) -> Array:
        return np.array(list(self.objective.reported(x).values()))

    @cached_property
    def _own_errors(self) -> Errors:
        return self.errors(self._reported, [treatment for _, treatment in self.objective.reported(self.x)])

    def _interval(self, label: Label, value: float, gradient: Array, width: float, profile: bool) -> Sequence[float]:
        """`width` is half that of the normal interval, which is taken on a scale that suits the quantity."""
        objective, (moved,) = self.objective, np.nonzero(gradient)
        place = int(np.argmax(gradient)) if len(moved) > 1 else moved[0]
        if isinstance(objective, RandomCoefficients) and label[0] in objective.correlation_names:
            return list(np.tanh(np.arctanh(value) + np.array([-width, width]) / (1 - value**2)))
        if len(moved) == 1 or (profile and objective.free[place].is_share):
            drop = width**2 / (gradient @ self.curvature.inverse @ gradient) / 2 if profile else None
            points = [self._end(place, side * width / abs(gradient[place]), drop) for side in (-1, 1)]
            return sorted(objective.reported(point)[label] for point in points)
        if self.problem and label[0] in self.problem.design.slope_names:
            return [value - width, value + width]
        return _wilson(value, width)  # what else depends on several coordinates is a probability

    @cached_property
    def _leverages(self) -> Leverages:
        """Of the units, in the directions that the data determine."""
        assert self.problem
        problem, subjects, root = self.problem, self.problem.subjects, self.curvature.root
        information = np.zeros((subjects.unit.max() + 1, root.shape[1], root.shape[1]))
        own = expected_information(self.objective, self.x, problem.design, problem.forecaster, root)
        np.add.at(information, subjects.unit, own)
        # What only a penalty determines is shared out by the units' sizes.
        sizes, axes = np.linalg.eigh(information.sum(0))
        shares = np.bincount(subjects.unit, subjects.scored) / subjects.scored.sum()
        return Leverages.of(information + np.multiply.outer(shares, axes * (0.01 - sizes).clip(0) @ axes.T))

    @cached_property
    def _influence(self) -> Array:
        """[unit, direction]: each unit's score in those directions."""
        assert self.problem
        scores = np.zeros((self.problem.subjects.unit.max() + 1, len(self.x)))
        np.add.at(scores, self.problem.subjects.unit, self.curvature.scores)
        return scores @ self.curvature.root

    def _degrees(self, gradient: Array, treatment: int | None) -> float:
        """A quantity's degrees of freedom, or NaN if it has no error."""
        if self.curvature.status(gradient):
            return np.nan
        if self.problem is None:
            return np.inf
        if self.problem.subjects.units_in(treatment) < FEWEST_CLUSTERS:
            return np.nan
        return self._leverages.degrees(gradient @ self.curvature.root)

    def _deviations(self, quantities: Quantities, gradients: Array) -> Array:
        whitened = (gradients @ self.curvature.root).T
        return (
            whitened
            if self.problem is None or not len(whitened)
            else self._leverages.corrected(self._influence) @ whitened
        )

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
