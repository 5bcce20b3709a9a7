"""What the models with a logit choice rule share."""

from collections.abc import Mapping

import jax.numpy as jnp

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction, Key, Number
from playfit.models.layout import Layout
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, highest, total

_CORNER = 0.02
"""Where first-round probabilities are estimated, log-probabilities this close share the role of the smallest. A sharp
minimum would give the likelihood a corner, at which a search stalls."""


class Logit(Model):
    """Choice by logit over scores: propensities times the precision `lam`.

    Propensities start at ln(first_round)/lam, shifted so that the smallest is 0. Keeping their product with `lam`
    spares that division, so `lam` may be 0.
    """

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        layout = Layout.of(game.rules, role)
        if not layout.first_round[layout.legal].all():
            raise NotApplicable(
                f"model {self.name} starts from the logarithms of `first_round`, which for {game.roles[role].name}"
                " holds a 0. Give every action some chance."
            )
        return {}

    def start(self, setting: Setting, key: Key) -> State:
        scores = jnp.log(jnp.where(setting.legal, setting.first_round, 1.0))
        if setting.first_round_estimated:
            return scores - total(setting.logit(-scores / _CORNER) * scores)
        return scores + highest(-scores)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        setting.note(attraction=state / self.values["lam"])
        return setting.logit(state)

    def note_error(self, scores: ByAction, feedback: Feedback, setting: Setting, reference: Number = 0.0) -> None:
        """Note by how much the payoff, less the `reference`, exceeded the attraction of the action taken."""
        expected = total(feedback.chosen * scores) / self.values["lam"]
        setting.note(prediction_error=feedback.payoff - reference - expected)


class Normalised(Logit):
    """Another logit model with its precision divided by S, the mean regret so far.

    S starts at `first_regret`; after round t, S = (t S + highest payoff - payoff obtained)/(t + 1).
    """

    needs = "forgone"
    first_regret: float = parameter(1, low=0, fixed="in studies", unit=1)

    def start(self, setting: Setting, key: Key) -> State:
        regret = jnp.maximum(self.first_regret, 1e-20)
        return super().start(setting, key) * regret, regret

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        scores, regret = state
        setting.note(attraction=scores / self.values["lam"], mean_regret=regret)
        return setting.logit(scores / regret)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        scores, regret = state
        latest = jnp.maximum(highest(feedback.forgone) - feedback.payoff, 0.0)
        return super().learn(scores, feedback, setting), (setting.round * regret + latest) / (setting.round + 1)
