from collections.abc import Mapping

import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, total
from playfit.models.wrappers.wrapper import Wrapper

MOST_ACTIONS = 40
"""The memory grows with the square of the actions."""


class Routine(Wrapper):
    """Another model, with a pull towards what one usually does after the outcome that one has just met.

    An outcome is one's own last action, and whether all the others took the action of the same name. The first round of
    a match is an outcome of its own. For each, H is a running mean of one's choices after it, which starts at 0 and
    moves by `adoption`. The logit scores gain `pull` x H. Before any routine, people already lean one way: the last
    action gains `agreed` if the others took it too, and `differed` if not. Reciprocity is a positive `agreed` with a
    negative `differed`, and taking turns in a game of coordination is the reverse.
    """

    needs = "full"
    pull: float = parameter(3)
    adoption: float = parameter(0.2, low=0, high=1)
    agreed: float = parameter(0)
    differed: float = parameter(0)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        refusal = (
            f"model {self.name} is for games in which all move at once, among at most {MOST_ACTIONS} actions."
            f" {game.source} is not one. Use habit or rhythm."
        )
        if len(game.rules.simultaneous(refusal).roles[role].actions) > MOST_ACTIONS:
            raise NotApplicable(refusal)
        return super().prepare(game, role)

    def start(self, setting: Setting, key: Array) -> State:
        outcomes = 2 * setting.shape[1] + 1
        return self.inner.start(setting, key), jnp.zeros((outcomes, *setting.shape)), setting.zeros(), False

    def choose(self, state: State, setting: Setting, key: Array) -> Array:
        inner, routines, last, agreed = state
        usual = (routines * _outcome(last, agreed, setting)).sum(0)
        lean = jnp.where(agreed, self.agreed, self.differed) * last * (setting.round_in_match > 1)
        return setting.logit(setting.logs(self.inner.choose(inner, setting, key)) + self.pull * usual + lean)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        inner, routines, last, agreed = state
        routines = routines + self.adoption * _outcome(last, agreed, setting) * (feedback.chosen - routines)
        own, unlike = setting.rules.roles[setting.role].actions, jnp.zeros(setting.people)
        for role, counts in zip(setting.rules.roles, feedback.others, strict=True):
            namesakes = [own.index(label) if label in own else 0 for label in role.actions]
            alike = feedback.realised[:, np.array(namesakes)] * np.isin(role.actions, own)[:, None]
            unlike = unlike + total(counts * (1 - alike))[0, 0]
        return self.inner.learn(inner, feedback, setting), routines, feedback.realised, unlike == 0


def _outcome(last: Array, agreed: Array, setting: Setting) -> Array:
    """1 for the outcome that each person has just met, as [outcome, 1, 1, person]."""
    opens = jnp.broadcast_to(setting.round_in_match == 1, setting.people)
    later = jnp.concatenate([last[0] * agreed, last[0] * ~agreed]) * ~opens
    return jnp.concatenate([opens[None], later])[:, None, None]
