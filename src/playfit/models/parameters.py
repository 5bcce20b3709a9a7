"""A model's parameters: their published values and their bounds."""

import math
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from playfit.errors import InputError


@dataclass(frozen=True)
class Parameter:
    """What `parameter` declares."""

    default: float | None = None
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    fixed: bool = False
    infinite: bool = False

    @property
    def bounds(self) -> str:
        """The values allowed, in words."""
        kind = "a whole number" if self.whole else "a number"
        if self.low > -math.inf:
            span = f" from {self.low:g} to {self.high:g}" if self.high < math.inf else f" of at least {self.low:g}"
        else:
            span = f" of at most {self.high:g}" if self.high < math.inf else ""
        return kind + span + (", or inf" if self.infinite else "")

    def covers(self, other: "Parameter") -> bool:
        """Whether every value of the other parameter is allowed here."""
        return self.low <= other.low and other.high <= self.high and self.whole == other.whole

    def checked(self, name: str, value: object) -> float:
        number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
        allowed = abs(number) <= 1e12 or (self.infinite and number == math.inf)
        if not (allowed and self.low <= number <= self.high) or (self.whole and number % 1):
            raise InputError(f"{name} is {value!r}. Give {self.bounds}.")
        return int(number) if self.whole else number


def parameter(
    default: float | None = None,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    whole: bool = False,
    fixed: bool = False,
    infinite: bool = False,
) -> Any:
    """Declare a parameter of a model, between `low` and `high` inclusive.

    `default` is its published value, if it has one. A `whole` one is a Python int inside the model, so it may set an
    array's shape. A `fixed` one is never estimated. An `infinite` one may also be given as inf.
    """
    return field(default=default, metadata={"parameter": Parameter(default, low, high, whole, fixed, infinite)})
