"""What a fit maximises: a sum over members, as a function of a vector of free parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np

from playfit.arrays import Array
from playfit.inference.space import Free
from playfit.models.population import Kind

Surface = Literal["exact", "smooth", "noisy", "steps"]
"""With exact gradients; smooth without them; smooth but for simulation noise; or flat between jumps."""

Label = tuple[str, int | None]
"""A reported quantity's name, and its treatment: None if it is common to all."""

_STEPS = {"exact": 1e-5, "smooth": 1e-3, "noisy": 0.04, "steps": 0.04}


class Objective(ABC):
    free: tuple[Free, ...]
    surface: Surface
    one_sided = False
    """Whether to halve the cost of differences at some cost in their precision."""
    tolerance = 0.01
    """The most that a further step may promise to gain at what counts as a maximum."""

    @abstractmethod
    def values(self, x: Array) -> Array:
        """Each member's term."""

    @abstractmethod
    def reported(self, x: Array) -> dict[Label, float]:
        """The quantities that users are shown."""

    @abstractmethod
    def kinds(self, x: Array, level: int) -> tuple[Kind, ...]:
        """The people that `x` describes in a treatment."""

    def many(self, points: Array) -> Array:
        """`values` at several points, as [point, member]."""
        return np.array([self.values(x) for x in points])

    def scores(self, x: Array) -> tuple[Array, Array]:
        """Each member's term, and its gradient [member, coordinate]."""
        return self.values(x), self.differences(self.values, x)

    def units(self, x: Array) -> Array:
        return np.array([each.unit(value) for each, value in zip(self.free, x, strict=True)])

    @property
    def bounds(self) -> tuple[Array, Array]:
        low, high = np.array([(each.scale.low, each.scale.high) for each in self.free], float).reshape(-1, 2).T
        return low, high

    def differences(self, function: Callable[[Array], Array], x: Array, step: float | None = None) -> Array:
        """A function's derivatives as a last axis, by differences that stay within the bounds."""
        columns = []
        for move in np.diag((step or max(_STEPS[self.surface], 1e-4 * self.one_sided)) * self.units(x)):
            ahead, behind = np.clip(x + move, *self.bounds), np.clip(x - move * (not self.one_sided), *self.bounds)
            columns.append((function(ahead) - function(behind)) / (ahead - behind).sum())
        return np.stack(columns, axis=-1)
