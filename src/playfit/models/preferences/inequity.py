import jax
import jax.numpy as jnp

from playfit.models.parameters import parameter
from playfit.models.preferences.payoff_wrapper import PayoffWrapper


class Inequity(PayoffWrapper):
    """Another model, for people who dislike earning less than others, and more.

    With x one's own payoff and y another's, utility is x - alpha mean max(y - x, 0) - beta mean max(x - y, 0), where
    the means run over the others. Fehr and Schmidt (1999), as it is usually stated.
    """

    needs = "full"
    social = True
    alpha: float = parameter(0.5)
    beta: float = parameter(0.3)

    def utility(self, own: jax.Array, others: jax.Array) -> jax.Array:
        behind, ahead = jnp.maximum(others - own, 0).mean(0), jnp.maximum(own - others, 0).mean(0)
        return own - self.alpha * behind - self.beta * ahead
