"""How close counts as equal. Each is a share of the payoffs, so no answer depends on their unit."""

from collections.abc import Iterable

import numpy as np

from playfit.arrays import Array

TIE = 1e-12
"""Payoffs that differ by this share of the largest one differ by rounding alone."""

REGRET = 1e-9
"""The most that anyone may gain by leaving an equilibrium, as a share of the spread of their payoffs."""


def tie(payoffs: Array) -> float:
    return TIE * float(abs(payoffs).max())


def unit(by_role: Iterable[Array]) -> float:
    """The widest range of one role's payoffs that is more than rounding."""
    return max(float(np.ptp(own)) * (np.ptp(own) > tie(own)) for own in by_role) or 1.0


def allowed_regret(payoffs: Array) -> float:
    width = float(np.ptp(payoffs))
    return REGRET * (width if width > tie(payoffs) else float(abs(payoffs).max()) or 1.0) + tie(payoffs)
