from collections.abc import Mapping

import jax
import jax.numpy as jnp

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.games.feedback import KINDNESS
from playfit.models.parameters import parameter
from playfit.models.preferences.payoff_wrapper import PayoffWrapper
from playfit.models.rules.knowing import KnowsPayoffs


class CharnessRabin(PayoffWrapper):
    """Another model, for people who weigh the other's payoff by `rho` when ahead and by `sigma` when behind.

    With x one's own payoff, y the other's and w that weight, utility is (1 - w) x + w y. Charness and Rabin (2002), for
    two players. For reciprocity, w falls by `theta` for each unit by which the game's term `kindness` is below 0. It
    rises by `gamma` for each unit above, as in Bruhin, Fehr and Schunk (2019). A fit holds both unless they are `free`.
    """

    name = "charness_rabin"
    needs = "full"
    social = True
    reciprocates = True
    rho: float = parameter(0.4)
    sigma: float = parameter(0.1)
    theta: float = parameter(0, fixed=True)
    gamma: float = parameter(0, fixed=True)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        if game.players != 2:
            raise NotApplicable(
                f"model {self.name} is for two players, and {game.source} has {game.players}. In groups use inequity,"
                " whose beta is rho and whose alpha is -sigma."
            )
        if any(self.own_named.get(name) or getattr(self, name) for name in ("theta", "gamma")):
            if KINDNESS not in game.rules.reveals:
                raise NotApplicable(
                    f"model {self.name} has `theta` and `gamma` for how kind the other has been, which {game.source}"
                    """ does not say. Add a term, as in kindness = "-(offer < 5) if role == 'responder' else 0"."""
                )
            if any(isinstance(each, KnowsPayoffs) or getattr(each, "social", False) for each in self.inner.members):
                raise NotApplicable(f"model {self.name} cannot give reciprocity to {self.inner!r}. Use rl, sfp or ewa.")
        return super().prepare(game, role)

    def utility(self, own: jax.Array, others: jax.Array) -> jax.Array:
        reciprocity: jax.Array = jnp.where(self.kindness > 0, self.gamma, self.theta) * self.kindness
        return own + (jnp.where(own > others[0], self.rho, self.sigma) + reciprocity) * (others[0] - own)
