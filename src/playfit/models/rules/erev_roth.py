import jax.numpy as jnp
import numpy as np

from playfit.models.axes import ByAction
from playfit.models.parameters import parameter
from playfit.models.rules.re0 import Proportional
from playfit.models.setting import Feedback, Setting, total


class ErevRoth(Proportional):
    """Reinforcement with forgetting and experimentation.

    R is the payoff less the game's lowest. Propensities shrink by `forgetting`; then the action taken gains
    R (1 - `experimentation`), and the other actions share the rest of R equally. They start as in `re0`, and
    probabilities are in proportion to them. In a tree, only the cells in which a person moved change. Erev and Roth
    (1998), as secondary sources define it.
    """

    name = "erev_roth"
    forgetting: float = parameter(low=0, high=1)
    experimentation: float = parameter(low=0, high=1)

    def learn(self, state: ByAction, feedback: Feedback, setting: Setting) -> ByAction:
        reward, moves = (feedback.payoff - self.valued(setting).prepared["lowest"]).clip(0), total(feedback.chosen)
        others = np.maximum(setting.legal.sum(-2, keepdims=True) - 1, 1).astype(np.float32)
        shares = (1 - self.experimentation) * feedback.chosen + self.experimentation * (
            moves - feedback.chosen
        ) / others
        return jnp.where(moves > 0, (1 - self.forgetting) * state + reward * shares, state)
