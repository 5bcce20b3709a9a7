"""Paths in a plane, in polar coordinates about a point (Feltovich, 2000, section 3)."""

from typing import NamedTuple, cast

import numpy as np

from playfit.arrays import Array

DIGITS = 9
"""Differences past this many decimals are rounding error."""


class Polar(NamedTuple):
    """Arrays are [..., step], and angles are in radians, anticlockwise. At the centre there is no angle."""

    r: Array
    theta: Array
    """From the ray that points straight down, in [0, 2 pi)."""
    rotation: Array
    """The sum of the turns since the first step, each taken in (-pi, pi]."""

    @property
    def crosses_centre(self) -> Array:
        """[...]: whether some step passes straight through the centre, which is a turn in neither direction."""
        return cast(Array, np.isclose(abs(np.diff(self.rotation)), np.pi, rtol=0, atol=1e-6).any(axis=-1))


def polar(x: Array, y: Array, centre: tuple[float, float]) -> Polar:
    """The coordinates of paths [..., step]."""
    dx, dy = (np.round(np.asarray(each) - middle, DIGITS) + 0.0 for each, middle in zip((x, y), centre, strict=True))
    r = np.hypot(dx, dy)
    theta = np.where(r > 0, np.arctan2(dx, -dy) % (2 * np.pi), np.nan)
    turns = np.diff(theta, prepend=theta[..., :1])
    turns = turns - 2 * np.pi * np.ceil((turns - np.pi) / (2 * np.pi) - 10.0**-DIGITS)
    return Polar(r, theta, turns.cumsum(axis=-1) + 0.0)
