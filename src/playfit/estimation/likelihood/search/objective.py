"""What a fit maximises: a sum over subjects, as a function of a vector of free parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np

from playfit.arrays import Array
from playfit.estimation.likelihood.forecasting.parameter_map import Free
from playfit.models.population import PlayerType

Smoothness = Literal["exact", "smooth", "noisy", "steps"]
"""How an objective behaves: exact gradients, smooth without them, smooth but for noise, or flat between jumps."""

Label = tuple[str, int | None]
"""A reported quantity's name, and its treatment: None if it is common to all."""

_STEPS = {"exact": 1e-5, "smooth": 1e-3}


class Objective(ABC):
    free: tuple[Free, ...]
    smoothness: Smoothness
    one_sided = False
    """Whether to halve the cost of differences at some cost in their precision."""
    unbounded = False
    """Whether ridges are straight, so that a weak direction can be tested by a long step along it."""

    @property
    def has_gradients(self) -> bool:
        """Whether `scores` are exact, as they can be on a simulated criterion while its draws stay where they are."""
        return self.smoothness == "exact"

    @abstractmethod
    def by_subject(self, x: Array) -> Array:
        """Each subject's values, or with random coefficients their medians, as [free parameter, subject]."""

    @abstractmethod
    def values(self, x: Array) -> Array:
        """Each subject's term of the sum, such as their log-likelihood."""

    @abstractmethod
    def reported(self, x: Array) -> dict[Label, float]:
        """The quantities that users are shown."""

    @abstractmethod
    def player_types(self, x: Array, treatment: int) -> tuple[PlayerType, ...]:
        """The people that `x` describes in a treatment."""

    def scores(self, x: Array) -> tuple[Array, Array]:
        """Each subject's term, and its gradient [subject, coordinate]."""
        return self.values(x), self.differences(self.values, x)

    def coarse_scores(self, x: Array) -> tuple[Array, Array]:
        """`scores`, or where they are integrals, a quicker and independent estimate with four times the variance."""
        return self.scores(x)

    def hessians(self, x: Array) -> Array:
        """Each subject's second derivatives, as [subject, coordinate, coordinate]."""
        return self.differences(lambda near: self.scores(near)[1], x)

    def normalised(self, x: Array) -> Array:
        """The same people, with a mixture's weights scaled to sum to 1."""
        return x

    def units(self, x: Array) -> Array:
        return np.array([each.unit(value) for each, value in zip(self.free, x, strict=True)])

    @property
    def has_plateaus(self) -> bool:
        """Whether it is made of small jumps, among which a local search can stall."""
        return self.smoothness == "noisy" and not self.has_gradients and not self.unbounded

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The least and the greatest value of each coordinate."""
        low, high = np.array([(each.scale.low, each.scale.high) for each in self.free], float).reshape(-1, 2).T
        return low, high

    @property
    def domain(self) -> tuple[Array, Array]:
        """Where the objective is defined, which may reach past its bounds."""
        return self.bounds

    def extreme(self, x: Array) -> Array:
        """The coordinates that are as good as on a bound, though not on one."""
        return np.zeros(len(x), bool)

    def steps(self, x: Array) -> Array:
        """The step of each coordinate for finite differences: just long enough to rise above any noise."""
        if self.smoothness in _STEPS:
            # A first round takes a long step, which measures the curvature fairly at a corner too.
            long = [0.1 * (each.of_first_round and each.is_odds and not self.one_sided) for each in self.free]
            return np.maximum(self.units(x) * max(_STEPS[self.smoothness], 1e-4 * self.one_sided), long)
        low, high = self.domain
        room, span = np.minimum(x - low, high - x), np.where(np.isfinite(high - low), high - low, 0.0)
        inside = np.where(span > 0, (0.3 * room).clip(0.005 * span, 0.08 * span), 0.3 * room)
        return np.where(np.isfinite(room) & (room > 0), inside, 0.08 * self.units(x))

    def differences(self, function: Callable[[Array], Array], x: Array, steps: Array | None = None) -> Array:
        """A function's derivatives as a last axis, by differences that stay within the domain. A step of 0 has none."""
        columns, steps = [], self.steps(x) if steps is None else steps
        for move in np.diag(steps)[steps != 0]:
            ahead = np.clip(x + move, *self.domain)
            behind = x if self.one_sided and (ahead != x).any() else np.clip(x - move, *self.domain)
            with np.errstate(invalid="ignore"):  # where the function is undefined on both sides
                columns.append((function(ahead) - function(behind)) / (ahead - behind).sum())
        return np.stack(columns, axis=-1)
