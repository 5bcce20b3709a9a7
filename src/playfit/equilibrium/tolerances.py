"""How close counts as equal. Each is a share of the payoffs, so no answer depends on their unit."""

import numpy as np

from playfit.arrays import Array

TIE = 1e-12
"""Payoffs that differ by this share of the largest one differ by rounding alone."""

REGRET = 1e-9
"""The most that anyone may gain by leaving an equilibrium, as a share of the spread of their payoffs."""


def tie(payoffs: Array) -> float:
    return TIE * float(abs(payoffs).max())


def spread(payoffs: Array) -> float:
    """The range of the payoffs. Where they all tie, it is a unit in which their differences vanish."""
    width = float(np.ptp(payoffs))
    return width if width > tie(payoffs) else float(abs(payoffs).max()) or 1.0


def allowed_regret(payoffs: Array) -> float:
    return REGRET * spread(payoffs) + tie(payoffs)
