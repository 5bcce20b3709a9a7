import jax

from playfit.models.parameters import parameter
from playfit.models.reasoning.hierarchy import Hierarchy
from playfit.models.setting import Setting


class QuantalHierarchy(Hierarchy):
    """Another model, with a first round in which each level of reasoning replies by logit to all those below.

    It is `cognitive_hierarchy` with probabilities in proportion to exp(`lam` x expected payoff) at every level but 0,
    as in Gambit's former `levelk`.
    """

    name = "quantal_hierarchy"
    lam: float = parameter(1, low=0, unit=-1)

    def reply(self, payoffs: jax.Array, setting: Setting) -> jax.Array:
        return jax.nn.softmax(self.lam * payoffs, axis=0)
