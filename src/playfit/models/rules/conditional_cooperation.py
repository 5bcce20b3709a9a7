from collections.abc import Mapping

import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting

ENDOWMENT = 20
"""In the experiment from which the values come. Every role's actions are rescaled to run from 0 to it."""


class ConditionalCooperation(Model):
    """Contribute somewhat less than one expects the others to.

    Round 1 follows `first_round`. The belief b about the others' mean starts at `first_belief`, and after they have
    given m on average, b' = `drift` + `seen` m + `memory` b. One gives `intercept` + `slope` b plus normal `noise`,
    rounded to the nearest action. All amounts are in twentieths of the range of the actions.

    Fischbacher and Gächter (2010), with their mean schedule s = .956 + .425 b put into -.473 + .242 s + .666 b. Choices
    alone cannot tell `drift` and `seen` from `intercept` and `slope`, so a fit holds them.

    With punishment, one gives `deterrence` more for each point received in the last round, which is playfit's own
    addition. A fit holds it unless it is `free`. Later stages follow `first_round`, unless they are given a model.
    """

    name = "conditional_cooperation"
    needs = "full"
    start_lasts = False
    intercept: float = parameter(-0.241648)
    slope: float = parameter(0.76885)
    noise: float = parameter(4.81, low=0)
    memory: float = parameter(0.569, low=0, high=1)
    first_belief: float = parameter(10, low=0, high=ENDOWMENT)
    seen: float = parameter(0.415, low=0, high=1, fixed=True)
    drift: float = parameter(0.118, fixed=True)
    deterrence: float = parameter(0, fixed=True)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        if any(each.numbers is None or each.stages[0].order or each.stages[0].has_shares for each in game.roles):
            raise NotApplicable(
                f"model {self.name} is for games in which all move at once at first, among three or more actions that"
                f" are different amounts, such as contributions. Those of {game.source} are not."
            )
        if game.players == 1:
            raise NotApplicable(f"model {self.name} follows other players, and {game.source} has none.")
        return {}

    def start(self, setting: Setting, key: Key) -> State:
        return self.first_belief, 0.0

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        (belief, points), role = state, setting.rules.roles[setting.role]
        assert role.numbers is not None
        own = ENDOWMENT * (role.numbers[:, None] - role.numbers.min()) / np.ptp(role.numbers)
        ordered = np.sort(own[:, 0])
        edges, place = np.array([-1e6, *(ordered[1:] + ordered[:-1]) / 2, 1e6]), np.searchsorted(ordered, own)
        aim, noise = self.intercept + self.slope * belief + self.deterrence * points, jnp.maximum(self.noise, 1e-6)
        setting.note(belief=belief, aim=aim)
        low, high = ((jnp.asarray(edges[at], float) - aim) / noise for at in (place, place + 1))
        side = jnp.where(low > 0, -1.0, 1.0)  # the lower tail keeps its precision, so the upper one is mirrored
        giving = jnp.pad(side * (ndtr(side * high) - ndtr(side * low)), ((0, role.width - len(own)), (0, 0)))
        is_later = (np.arange(len(role.cells)) >= role.stages[0].cells)[:, None, None]
        return jnp.where((setting.round == 1) | is_later, setting.first_round, giving)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        points = sum(
            (counts[place, : len(stage.values)] * np.array(stage.values)[:, None]).sum(0)
            for role, counts in zip(setting.rules.roles, feedback.others, strict=True)
            for place, stage in enumerate(role.stages)
            if stage.about_others
        )
        return self.drift + self.seen * ENDOWMENT * feedback.others_share + self.memory * state[0], 1.0 * points
