import jax

from playfit.models.parameters import parameter
from playfit.models.preferences.payoff_wrapper import PayoffWrapper


class Altruism(PayoffWrapper):
    """Another model, for people who add `a` times the others' mean payoff to their own.

    A negative `a` is spite. It follows the usual statement.
    """

    needs = "full"
    social = True
    a: float = parameter(0.5)

    def utility(self, own: jax.Array, others: jax.Array) -> jax.Array:
        return own + self.a * others.mean(0)
