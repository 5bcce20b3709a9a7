import jax.numpy as jnp

from playfit.models.axes import ByAction, Key
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, total
from playfit.models.wrappers.wrapper import Wrapper


class Sticky(Wrapper):
    """Another model, with `kappa` added to the logit score of the action last taken.

    That multiplies the action's odds by exp(kappa), so a negative kappa is a taste for change. In a tree, the last
    action is the last one taken in the same cell.
    """

    start_lasts = False
    kappa: float = parameter(1)

    def start(self, setting: Setting, key: Key) -> State:
        return self.inner.start(setting, key), setting.zeros()

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        inner, last = state
        return setting.logit(setting.logs(self.inner.choose(inner, setting, key)) + self.kappa * last)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        inner, last = state
        return self.inner.learn(inner, feedback, setting), jnp.where(total(feedback.chosen) > 0, feedback.chosen, last)
