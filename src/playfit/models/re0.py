from collections.abc import Mapping

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.game_facts import payoff_range
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting


class Re0(Model):
    """Basic reinforcement: probabilities in proportion to the payoffs that each action has brought.

    Propensities start at `strength` times `first_round`, and the round's whole payoff is added to each action taken.
    Where the game has negative payoffs, they are measured from its lowest. With no propensity at all, choice is
    uniform. Feltovich (2000), after Roth and Erev (1995).
    """

    strength: float = parameter(6, low=0, fixed=True)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        return {"origin": min(payoff_range(game)[0], 0.0)}

    def start(self, setting: Setting, key: Array) -> State:
        return self.strength * setting.first_round

    def choose(self, state: State, setting: Setting, key: Array) -> Array:
        return setting.proportional(state)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        return state + feedback.chosen * (feedback.payoff - setting.prepared["origin"]).clip(0)
