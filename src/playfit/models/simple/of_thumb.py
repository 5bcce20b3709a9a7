"""What the rules of thumb share."""

import jax.numpy as jnp
import numpy as np

from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, total


class RuleOfThumb(Model):
    """Start by `first_round`, and then do what the last round alone prescribes.

    With chance `tremble` one takes any action but the one prescribed, evenly.
    """

    start_lasts = False
    tremble: float = parameter(0.05, low=0, high=1)

    def prescribe(self, feedback: Feedback, setting: Setting) -> ByAction:
        """The probabilities for the next round, before any tremble."""
        raise NotImplementedError

    def start(self, setting: Setting, key: Key) -> State:
        return setting.first_round

    def choose(self, state: ByAction, setting: Setting, key: Key) -> ByAction:
        return state

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        meant = self.prescribe(feedback, setting)
        played = (1 - self.tremble) * meant + self.tremble * any_other(meant, setting)
        return jnp.where(total(feedback.chosen) > 0, played, state)


def any_other(probabilities: ByAction, setting: Setting) -> ByAction:
    """The probabilities of drawing an action by these, and then taking any other evenly, where there is one."""
    others = setting.legal.sum(-2, keepdims=True) - 1
    return jnp.where(others > 0, (setting.legal - probabilities) / np.maximum(others, 1), probabilities)
