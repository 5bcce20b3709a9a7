import jax
import jax.numpy as jnp
import numpy as np

from playfit.models.axes import ByAction, Key
from playfit.models.model import Model
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, total
from playfit.models.simple.of_thumb import any_other


class Inertia(Model):
    """Repeat the last choice with probability `same`, and share the rest equally among the other actions.

    In a tree, the last choice is the latest one made at the same stage among the same actions, whichever information
    set was reached. Feltovich (2000) calls it IN.
    """

    by_set = True
    start_lasts = False
    same: float = parameter(0.75, low=0, high=1)

    def start(self, setting: Setting, key: Key) -> ByAction:
        return setting.zeros()

    def choose(self, state: ByAction, setting: Setting, key: Key) -> ByAction:
        later = self.same * state + (1 - self.same) * any_other(state, setting)
        return jnp.where(total(state) > 0, later, setting.first_round)

    def learn(self, state: ByAction, feedback: Feedback, setting: Setting) -> ByAction:
        if setting.rules.has_one_choice:
            return feedback.chosen
        role = setting.rules.roles[setting.role]
        kinds = [(each.stage, role.cells[each.cell].slots) for each in role.sets]
        numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
        alike = np.array([numbers[kind] for kind in kinds])
        latest = jax.ops.segment_sum(feedback.chosen, alike, len(numbers))[alike]
        return jnp.where(total(latest) > 0, latest / jnp.maximum(total(latest), 1), state)
