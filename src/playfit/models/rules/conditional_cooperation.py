from collections.abc import Mapping
from typing import cast

import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.payoff_tables import amounts
from playfit.models.setting import Feedback, Setting, total

ENDOWMENT = 20
"""In the experiment from which the values come. Every role's actions are rescaled to run from 0 to it."""


class ConditionalCooperation(Model):
    """Contribute somewhat less than one expects the others to.

    Round 1 follows `first_round`. The belief b about the others' mean starts at `first_belief`, and after they have
    given m on average, b' = `drift` + `seen` m + `memory` b. One gives `intercept` + `slope` b plus normal `noise`,
    rounded to the nearest action. All amounts are in twentieths of the range of the actions.

    Fischbacher and Gächter (2010), with their mean schedule s = .956 + .425 b put into -.473 + .242 s + .666 b. Choices
    alone cannot tell `drift` and `seen` from `intercept` and `slope`, so a fit holds them.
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

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        for each in range(len(game.roles)):
            amounts(game.rules, each, self.name)
        if game.players == 1:
            raise NotApplicable(f"model {self.name} follows other players, and {game.source} has none.")
        return {}

    def start(self, setting: Setting, key: Key) -> State:
        return self.first_belief

    def choose(self, belief: State, setting: Setting, key: Key) -> ByAction:
        own = self._rescaled(setting, setting.role)
        ordered = np.sort(own[:, 0])
        edges, place = np.array([-1e6, *(ordered[1:] + ordered[:-1]) / 2, 1e6]), np.searchsorted(ordered, own)
        aim, noise = self.intercept + self.slope * belief, jnp.maximum(self.noise, 1e-6)
        low, high = ((jnp.asarray(edges[at], float) - aim) / noise for at in (place, place + 1))
        side = jnp.where(low > 0, -1.0, 1.0)  # the lower tail keeps its precision, so the upper one is mirrored
        return jnp.where(setting.round == 1, setting.first_round, side * (ndtr(side * high) - ndtr(side * low)))

    def learn(self, belief: State, feedback: Feedback, setting: Setting) -> State:
        given = sum(total(counts * self._rescaled(setting, role))[0, 0] for role, counts in enumerate(feedback.others))
        return self.drift + self.seen * given / (len(setting.rules.seats) - 1) + self.memory * belief

    def _rescaled(self, setting: Setting, role: int) -> Array:
        """A role's actions, from 0 to `ENDOWMENT`, as [action, 1]."""
        values = amounts(setting.rules, role, self.name)
        return cast(Array, ENDOWMENT * (values - values.min()) / np.ptp(values))
