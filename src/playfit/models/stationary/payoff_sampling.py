from typing import cast

from playfit.arrays import Array
from playfit.models.parameters import parameter
from playfit.models.stationary.fixed_point import FixedPoint, chance_of_first, samples_of


class PayoffSampling(FixedPoint):
    """Payoff sampling in a 2x2 game: try each action on its own `n` draws of the other's, and take the higher sum.

    Ties are split evenly. Selten and Chmura (2008), as it is usually stated.
    """

    name = "payoff_sampling"
    smooth = False
    prepares_with = ("n",)
    n: int = parameter(6, low=1, high=100, whole=True)

    def response(self, payoffs: Array, other: Array) -> Array:
        sums, samples = samples_of(self.n, payoffs, other)
        return cast(Array, (samples @ chance_of_first(sums[0][:, None] - sums[1], payoffs) * samples).sum(1))
