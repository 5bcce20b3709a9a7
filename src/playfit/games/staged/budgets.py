"""Decisions about each other member that share a limit `in_all`.

A learner has probabilities for each target alone. It chooses as if it drew for them all, and drew again until the sum
was within the limit, so no target comes first. Target by target, that weighs each action by the chance that the later
targets' draws fit in what it leaves.
"""

import numpy as np

from playfit.arrays import AnyArray, Namespace

_LEAST = 1e-12
"""The weight that every open action has at least, so that a learner set on more than the limit still chooses."""


class Budget:
    """From the chances [action, target, ...] of each target alone, and whether each of those actions `is_open`."""

    def __init__(self, chances: AnyArray, is_open: AnyArray, most_spent: int, xp: Namespace) -> None:
        self._xp, self._weights = xp, xp.where(is_open, chances.astype(float) + _LEAST, 0.0)
        self._actions = np.arange(len(chances)).reshape(-1, *[1] * (chances.ndim - 2))
        fits = xp.ones((most_spent + 1, *self._weights.shape[2:]))
        self._fits = [fits]  # for each target, the chance that the later ones fit in 0, 1, 2 and so on steps
        left = np.arange(most_spent + 1) - np.arange(len(chances))[:, None]
        for target in range(self._weights.shape[1] - 1, 0, -1):
            shifted = xp.where((left >= 0).reshape(*left.shape, *[1] * (fits.ndim - 1)), fits[left.clip(0)], 0.0)
            fits = (self._weights[:, target, None] * shifted).sum(0)
            self._fits.insert(0, fits)

    def chances(self, target: int, budget: AnyArray) -> AnyArray:
        """[action, ...]: a target's probabilities, if the earlier ones leave a `budget` of so many steps."""
        xp, fits = self._xp, self._fits[target]
        left = xp.broadcast_to(budget - self._actions, self._weights[:, target].shape)
        place = xp.clip(xp.nan_to_num(left), 0, len(fits) - 1).astype(np.int32)
        weights = xp.where(left >= 0, self._weights[:, target] * xp.take_along_axis(fits, place, 0), 0.0)
        return weights / weights.sum(0)
