from playfit.arrays import Array
from playfit.models.parameters import parameter
from playfit.models.stationary.fixed_point import FixedPoint, chance_of_first, samples_of


class ActionSampling(FixedPoint):
    """Action sampling in a 2x2 game: the best reply to `n` draws of the other's action.

    Ties are split evenly. Selten and Chmura (2008), as it is usually stated.
    """

    name = "action_sampling"
    smooth = False
    prepares_with = ("n",)
    n: int = parameter(7, low=1, high=100, whole=True)

    def response(self, payoffs: Array, other: Array) -> Array:
        sums, samples = samples_of(self.n, payoffs, other)
        return samples @ chance_of_first(sums[0] - sums[1], payoffs)
