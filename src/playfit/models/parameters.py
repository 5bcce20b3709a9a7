"""A model's parameters: their published values and their bounds."""

import math
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

from playfit.errors import InputError

FREE = "free"
"""Given in place of a value, as in `ewa(reference=free)`, it has a fit estimate a parameter that is usually fixed."""


@dataclass(frozen=True)
class Parameter:
    """What `parameter` declares."""

    default: float | None = None
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    fixed: bool | Literal["in studies"] = False
    infinite: bool = False
    unit: int = 0
    is_share: bool = False
    """Whether it is the share of one of a mixture's types."""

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
        allowed = abs(number) <= 1e18 or (self.infinite and number == math.inf)
        if not (allowed and self.low <= number <= self.high) or (self.whole and number % 1):
            raise InputError(f"{name} is {value!r}. Give {self.bounds}.")
        return int(number) if self.whole else number


def parameter(
    default: float | None = None,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    whole: bool = False,
    fixed: bool | Literal["in studies"] = False,
    infinite: bool = False,
    unit: int = 0,
) -> Any:
    """Declare a parameter of a model.

    Parameters
    ----------
    default
        Its published value, if it has one.
    low, high
        Its bounds, which it may reach.
    whole
        Whether it is a whole number. It is then a Python int inside the model, so it may set an array's shape.
    fixed
        Whether it is estimated only when named as `free`. With `"in studies"`, fits to choices estimate it.
    infinite
        Whether it may also be given as inf.
    unit
        1 for an amount of payoff, and -1 for a precision, which multiplies payoffs. A fit to choices measures such a
        parameter against the size of the payoffs, so that it gives the same answer in cents as in dollars.

    Examples
    --------
    >>> class Noisy(playfit.Model):
    ...     lam: float = playfit.parameter(1.0, low=0, unit=-1)
    ...     memory: int = playfit.parameter(3, low=1, whole=True)
    >>> list(Noisy().free)
    ['lam']
    """
    declared = Parameter(default, low, high, whole, fixed, infinite, unit)
    return field(default=default, metadata={"parameter": declared})


def payoff_reference() -> Any:
    """Declare `reference`, the payoff that counts as nothing, in a model that depends on where the payoffs' zero is."""
    return parameter(0, fixed=True, unit=1)
