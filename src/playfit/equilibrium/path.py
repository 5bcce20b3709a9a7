"""The branch of logit equilibria that starts from uniform play, followed by its length so that it may turn back.

A point is log(1 - log p) for each probability p, then log(1 + precision), with payoffs in their form's unit. In these
coordinates the branch straightens as the precision grows. Where branches cross, it keeps straight on, and so a
symmetric game's stays symmetric.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array

from playfit import limits
from playfit.arrays import Array
from playfit.equilibrium.layout import Layout
from playfit.errors import InputError, NotApplicable

Scores = Callable[[Array, float], tuple[Array, ...]]
"""At log-probabilities and a precision: the logit's scores, and their derivatives in each of the two."""

LONGEST_STEP = 0.4
CROSSING_STEP = 3e-5
"""A turn or a crossing of branches is passed in a step this short, lest the path jump to a neighbouring branch."""
SHORTEST_STEP = 1e-11
MOST_STEPS = 4_000
MOST_TURN = 0.25
"""The most that a direction may change in one step."""
NOISE = 2e-15
"""An error in the equations that is rounding alone."""
TANGENT_DOUBT = 1e-11
"""Where rounding could move a point this far, its tangent is unreliable and the last step gives the direction."""
MOST_DOUBT = 1e-6
"""Ties in a game can magnify rounding without bound. The branch ends where it could move a point this far."""


@dataclass(frozen=True, eq=False)
class _Point:
    place: Array
    direction: Array
    orientation: float
    doubt: float


class _Lost(Exception):
    """Newton's method did not come back to the branch."""


class LogitPath:
    """The branch of logit equilibria, traced as far as it is asked for. No point depends on earlier requests."""

    def __init__(self, layout: Layout, scores: Scores, agent: bool = True) -> None:
        check_size(layout)
        self.layout, self._scores = layout, scores
        values = np.eye(len(layout)) if agent else layout.carried_up(np.eye(len(layout)), layout.firsts)
        self._contrasts = csr_array(values - values[layout.firsts[layout.set_of]])
        self._dense_contrasts = self._contrasts.toarray()
        counts = np.zeros(len(layout))  # of the reduced strategies that follow each choice, in logs
        for sets in [] if agent else reversed(layout.levels):
            np.add.at(counts, layout.parents[sets], np.logaddexp.reduceat(counts, layout.firsts)[sets])
        counts += scores(-np.log(layout.sizes[layout.set_of]), 0.0)[0]
        start = np.append(np.log1p(np.logaddexp.reduceat(counts, layout.firsts)[layout.set_of] - counts), 0)
        onward = np.append(np.zeros(len(layout)), 1)
        self._probes = np.column_stack([onward, np.random.default_rng(0).normal(0, NOISE / 4, len(start))])
        self._points = [self._point(start, onward)]
        self._step, self._tries, self._lock = 0.05, 0, Lock()

    def at(self, precision: float) -> Array | None:
        """The probabilities where the branch first has this precision, or None where it cannot be followed so far."""
        logs = self.logs_at(precision)
        return None if logs is None else self.layout.normalised(np.exp(logs))

    def logs_at(self, precision: float) -> Array | None:
        """The logarithms of those probabilities, which stay finite where the probabilities round to 0."""
        level = math.log1p(precision)
        with self._lock, np.errstate(all="ignore"):
            while len(self._points) < 2 or not any(point.place[-1] >= level for point in reversed(self._points)):
                if not self._extend():
                    return None
            index = next(i for i, point in enumerate(self._points) if i and point.place[-1] >= level)
            start, end = self._points[index - 1 : index + 1]
            try:
                place = self._between(start, end, level)
                if end.doubt > MOST_DOUBT and self._point(place, end.direction).doubt > MOST_DOUBT:
                    return None
            except _Lost:
                return None
        return -np.expm1(place[:-1])

    def forks_before(self, precision: float) -> bool:
        """Whether the branch, as traced so far, is known to turn back or cross another below this precision."""
        first = self._points[0]
        return any(point.place[-1] < math.log1p(precision) and _differ(first, point) for point in self._points)

    def _between(self, start: _Point, end: _Point, level: float) -> Array:
        chord = end.place - start.place
        found = {0.0: start.place, 1.0: end.place}

        def excess(share: float) -> float:
            if share not in found:
                low, high = max(s for s in found if s < share), min(s for s in found if s > share)
                guess = found[low] + (found[high] - found[low]) * (share - low) / (high - low)
                found[share] = self._corrected(guess, chord)
            return float(found[share][-1] - level)

        return found[brentq(excess, 0.0, 1.0, xtol=1e-13)]

    def _extend(self) -> bool:
        """Add a point, unless the branch is lost."""
        last = self._points[-1]
        while last.doubt <= MOST_DOUBT and self._step >= SHORTEST_STEP and self._tries < MOST_STEPS:
            self._tries += 1
            guess = last.place + self._step * last.direction
            try:
                point = self._point(self._corrected(guess, last.direction), last.direction)
            except _Lost:
                self._step /= 2
                continue
            if point.doubt > TANGENT_DOUBT:
                chord = point.place - last.place
                point = replace(point, direction=chord / abs(chord).max(), orientation=last.orientation)
            turn = max(abs(point.direction - last.direction).max(), abs(point.place - guess).max() / self._step)
            if turn <= MOST_TURN and (self._step <= CROSSING_STEP or not _differ(last, point)):
                self._points.append(point)
                self._step = min(self._step * (1.7 if turn < MOST_TURN / 2 else 1), LONGEST_STEP)
                return True
            self._step /= 2
        return False

    def _point(self, place: Array, heading: Array) -> _Point:
        system = np.vstack([self._equations(place)[1], heading])
        direction, shift = _solved(system, self._probes).T
        return _Point(place, direction / abs(direction).max(), np.linalg.slogdet(system)[0], abs(shift).max())

    def _corrected(self, place: Array, across: Array) -> Array:
        """The point of the branch in the plane through `place` that lies across a direction.

        Beliefs after unlikely moves carry rounding that grows with the precision, so late passes allow for that.
        """
        for late in [False] * 4 + [True] * 6:
            errors, jacobian = self._equations(place)
            if abs(errors).max() <= NOISE:
                return place
            change = _solved(np.vstack([jacobian, across]), np.append(errors, 0))
            place = place - change
            if abs(change).max() > 1:
                break
            if abs(change).max() <= (1e-10 if abs(errors).max() > (100 + late * np.exp(place[-1])) * NOISE else 1e-5):
                return place
        raise _Lost

    def _equations(self, place: Array) -> tuple[Array, Array]:
        """Errors and their derivatives. A set's first says that it sums to 1; the rest, that log odds match gains."""
        layout, scales = self.layout, np.exp(place)
        logs, precision = -np.expm1(place[:-1]), np.expm1(place[-1])
        scores, jacobian, gains = self._scores(logs, precision)
        errors = self._contrasts @ (logs - scores) / scales[-1]
        jacobian = (self._dense_contrasts - self._contrasts @ jacobian) / scales[-1]
        errors[layout.firsts] = np.add.reduceat(np.exp(logs), layout.firsts) - 1
        jacobian[layout.firsts[layout.set_of], np.arange(len(logs))] = np.exp(logs)
        return errors, np.column_stack([-jacobian * scales[:-1], -(self._contrasts @ gains)])


def check_size(layout: Layout) -> None:
    if len(layout) > limits.LOGIT_CHOICES:
        raise NotApplicable(
            f"{len(layout):,} actions, over all information sets, is past the limit of"
            f" {limits.LOGIT_CHOICES:,} for following logit equilibria. Use a smaller game."
        )


def check_precision(lam: float, unit: float, most: float = limits.LOGIT_PRECISION) -> None:
    if not lam >= 0:
        raise InputError(f"the precision lambda is {lam}. Give a number of at least 0.")
    if most < lam * unit < math.inf:
        raise NotApplicable(
            f"lambda times the range of payoffs is {lam * unit:g}, past the limit of {most:g}."
            " Use a smaller lambda, or inf."
        )


def lost_before(lam: float) -> NotApplicable:
    return NotApplicable(
        f"the branch of logit equilibria winds too much, or is lost in rounding error, before lambda is {lam:g}."
        " Use a smaller lambda."
    )


def _differ(a: _Point, b: _Point) -> bool:
    """Whether a crossing or a turn lies between two points."""
    return bool(a.orientation != b.orientation or (a.direction[-1] > 0) != (b.direction[-1] > 0))


def _solved(system: Array, right: Array) -> Array:
    try:
        solution = np.linalg.solve(system, right)
    except np.linalg.LinAlgError:
        raise _Lost from None
    if not np.isfinite(solution).all():
        raise _Lost
    return solution
