from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, total
from playfit.models.wrappers.wrapper import Wrapper

MOST_ACTIONS = 40
"""The memory grows with the square of the actions."""


class Routine(Wrapper):
    """Another model, with a pull towards what one usually does, and the others do, after the outcome just met.

    An outcome is one's own last action, and whether all the others took the action of the same name. The first round of
    a match is an outcome of its own. After each, H is a running mean of one's own choices and G of the others'. Both
    start at 0 and move by `adoption`. The logit scores gain `pull` x H + `mirror` x G, with `pull_differed` in place of
    `pull` if the others did not take one's action. The last action also gains `agreed` if they did, and `differed` if
    not. Reciprocity is a positive `agreed`, and taking turns in a game of coordination a negative one.
    """

    start_lasts = False
    needs = "full"
    pull: float = parameter(3)
    pull_differed: float = parameter(2)
    mirror: float = parameter(1)
    adoption: float = parameter(0.25, low=0, high=1)
    agreed: float = parameter(0)
    differed: float = parameter(0)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        refusal = (
            f"model {self.name} is for games in which all move at once, among at most {MOST_ACTIONS} actions."
            f" {game.source} is not one. Use habit or rhythm."
        )
        if len(game.rules.normal_form(refusal).roles[role].actions) > MOST_ACTIONS:
            raise NotApplicable(refusal)
        return super().prepare(game, role)

    def start(self, setting: Setting, key: Key) -> State:
        routines = jnp.zeros((2 * setting.shape[1] + 1, *setting.shape))
        return self.inner.start(setting, key), routines, setting.zeros(), False

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        inner, routines, last, agreed = state
        usual = (routines * _outcome(last, agreed, setting)).sum(0)
        lean = jnp.where(agreed, self.agreed, self.differed) * last * (setting.round_in_match > 1)
        return setting.logit(setting.logs(self.inner.choose(inner, setting, key)) + usual + lean)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        """The state holds what H and G add to the scores, since that sum is a running mean too."""
        inner, routines, last, agreed = state
        own, others = setting.rules.roles[setting.role].actions, setting.zeros()
        for role, counts in zip(setting.rules.roles, feedback.others, strict=True):
            namesakes = np.array([role.actions.index(label) if label in role.actions else 0 for label in own])
            others = others + counts[:, namesakes] * np.isin(own, role.actions)[:, None]
        count = len(setting.rules.seats) - 1
        pull = jnp.where((setting.round_in_match > 1) & ~agreed, self.pull_differed, self.pull)
        target = pull * feedback.chosen + self.mirror * others / max(count, 1)
        routines = routines + self.adoption * _outcome(last, agreed, setting) * (target - routines)
        agreed = total(others * feedback.realised)[0, 0] == count
        return self.inner.learn(inner, feedback, setting), routines, feedback.realised, agreed


def _outcome(last: jax.Array, agreed: jax.Array, setting: Setting) -> jax.Array:
    """1 for the outcome that each person has just met, as [outcome, 1, 1, person]."""
    opens = jnp.broadcast_to(setting.round_in_match == 1, setting.people)
    later = jnp.concatenate([last[0] * agreed, last[0] * ~agreed]) * ~opens
    return jnp.concatenate([opens[None], later])[:, None, None]
