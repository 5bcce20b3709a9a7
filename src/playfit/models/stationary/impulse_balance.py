from typing import cast

import numpy as np

from playfit.arrays import Array
from playfit.models.stationary.fixed_point import FixedPoint


class ImpulseBalance(FixedPoint):
    """Impulse balance in a 2x2 game: rates in proportion to what each action would have gained over the other.

    Each payoff's excess over the role's pure maximin is halved. An action's impulse is then the expectation of
    max(its payoff - the alternative's, 0). Selten and Chmura (2008), as it is usually stated.
    """

    name = "impulse_balance"

    def response(self, payoffs: Array, other: Array) -> Array:
        felt = payoffs - np.maximum(payoffs - payoffs.min(1).max(), 0) / 2
        gains = np.maximum(felt - felt[::-1], 0)
        if not gains.any(1).all():  # one action is never worse, or the two always tie
            return np.full_like(other, (1 + np.sign(gains[0].sum() - gains[1].sum())) / 2)
        impulses = gains @ np.array([other, 1 - other])
        return cast(Array, impulses[0] / impulses.sum(0))
