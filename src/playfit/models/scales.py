"""Each parameter's unbounded scale: the logit between two bounds, the logarithm beyond one, else the value itself."""

import math
from dataclasses import dataclass

import numpy as np

from playfit.arrays import AnyArray, Namespace


@dataclass(frozen=True)
class Scale:
    """An increasing map from all numbers to those between `low` and `high`."""

    low: float = -math.inf
    high: float = math.inf

    @property
    def sides(self) -> int:
        return math.isfinite(self.low) + math.isfinite(self.high)

    def natural(self, unbounded: AnyArray, xp: Namespace = np) -> AnyArray:
        if self.sides == 0:
            return unbounded
        unbounded = xp.minimum(xp.maximum(unbounded, -30.0), 30.0)
        if self.sides == 2:
            return self.low + (self.high - self.low) / (1 + xp.exp(-unbounded))
        return self.low + xp.exp(unbounded) if math.isfinite(self.low) else self.high - xp.exp(-unbounded)

    def unbounded(self, natural: AnyArray, xp: Namespace = np) -> AnyArray:
        """The inverse, which is finite even on a bound."""
        if self.sides == 0:
            return natural
        above = xp.log(xp.maximum(natural - self.low, 1e-13)) if math.isfinite(self.low) else 0.0
        below = xp.log(xp.maximum(self.high - natural, 1e-13)) if math.isfinite(self.high) else 0.0
        return above - below

    def derivative(self, natural: AnyArray) -> AnyArray:
        """The derivative of `natural` at this natural value."""
        if self.sides == 2:
            return (natural - self.low) * (self.high - natural) / (self.high - self.low)
        return 1.0 if self.sides == 0 else np.minimum(natural - self.low, self.high - natural)

    def name(self, parameter: str) -> str:
        """The unbounded quantity in words, up to its sign."""
        if self.sides != 1:
            return f"logit {parameter}" if self.sides else parameter
        if math.isfinite(self.high):
            return f"ln({self.high:g} - {parameter})"
        return f"ln({parameter} - {self.low:g})" if self.low else f"ln {parameter}"
