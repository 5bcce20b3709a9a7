from collections.abc import Mapping

import jax
import jax.numpy as jnp

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.parameters import parameter
from playfit.models.preferences.payoff_wrapper import PayoffWrapper


class CharnessRabin(PayoffWrapper):
    """Another model, for people who weigh the other's payoff by `rho` when ahead and by `sigma` when behind.

    With x one's own payoff, y the other's and w that weight, utility is (1 - w) x + w y. Charness and Rabin (2002), as
    it is usually stated for two players without reciprocity.
    """

    name = "charness_rabin"
    needs = "full"
    social = True
    rho: float = parameter(0.4)
    sigma: float = parameter(0.1)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        if game.players != 2:
            raise NotApplicable(
                f"model {self.name} is for two players, and {game.source} has {game.players}. In groups use inequity,"
                " whose beta is rho and whose alpha is -sigma."
            )
        return super().prepare(game, role)

    def utility(self, own: jax.Array, others: jax.Array) -> jax.Array:
        return own + jnp.where(own > others[0], self.rho, self.sigma) * (others[0] - own)
