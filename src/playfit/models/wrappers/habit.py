import jax.numpy as jnp

from playfit.models.axes import ByAction, Key
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, total
from playfit.models.wrappers.wrapper import Wrapper


class Habit(Wrapper):
    """Another model, with a pull towards what one has done lately, and towards what one has done for long.

    Two running means of one's own choices start at even chances. After each choice c (1 for the action taken),
    F += fast_rate (c - F) and S += slow_rate (c - S). The logit scores gain `fast` x F + `slow` x ln(S + 1e-6).
    """

    start_lasts = False
    fast: float = parameter(1)
    fast_rate: float = parameter(0.6, low=0, high=1)
    slow: float = parameter(0.5)
    slow_rate: float = parameter(0.05, low=0, high=1)

    def start(self, setting: Setting, key: Key) -> State:
        return self.inner.start(setting, key), setting.evenly(), setting.evenly()

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        inner, recent, lasting = state
        pull = self.fast * recent + self.slow * jnp.log(lasting + 1e-6)
        return setting.logit(setting.logs(self.inner.choose(inner, setting, key)) + pull)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        (inner, recent, lasting), chosen, moves = state, feedback.chosen, total(feedback.chosen)
        return (
            self.inner.learn(inner, feedback, setting),
            recent + self.fast_rate * (chosen - moves * recent),
            lasting + self.slow_rate * (chosen - moves * lasting),
        )
