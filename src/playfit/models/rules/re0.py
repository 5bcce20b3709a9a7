from collections.abc import Mapping

import jax.numpy as jnp

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.game_facts import payoff_range
from playfit.models.parameters import parameter, payoff_reference
from playfit.models.rules.knowing import KnowsPayoffs
from playfit.models.setting import Feedback, Setting


class Proportional(KnowsPayoffs):
    """Choice in proportion to propensities, which start at `strength` times `first_round`."""

    strength: float = parameter(6, low=0, fixed="in studies", unit=1)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        return {"lowest": payoff_range(game)[0]}

    def start(self, setting: Setting, key: Key) -> ByAction:
        return self.strength * setting.first_round

    def choose(self, state: ByAction, setting: Setting, key: Key) -> ByAction:
        setting.note(propensity=state)
        return setting.proportional(state)


class Re0(Proportional):
    """Basic reinforcement: probabilities in proportion to the payoffs that each action has brought.

    Propensities start at `strength` times `first_round`, and the round's whole payoff is added to each action taken.
    It is measured from `reference`, or from the game's lowest payoff if that is lower. With no propensity at all,
    choice is uniform. Feltovich (2000), after Roth and Erev (1995).
    """

    reference: float = payoff_reference()

    def learn(self, state: ByAction, feedback: Feedback, setting: Setting) -> ByAction:
        origin = jnp.minimum(self.valued(setting).prepared["lowest"], self.reference)
        return state + feedback.chosen * (feedback.payoff - origin).clip(0)
