from collections.abc import Mapping

import jax.numpy as jnp

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import State
from playfit.models.parameters import parameter, payoff_reference
from playfit.models.rules.logit import Logit
from playfit.models.setting import Feedback, Setting, highest, total


class Stewa(Logit):
    """Self-tuning EWA: decay follows how surprising the others were, and only better forgone payoffs count.

    `ewa` with N from 1, rho = phi = 1 - sum((h - r)^2)/2, and delta 1 for actions that paid at least as much as the
    choice, else 0. r is the share of the others on each action this round, and h its mean so far, this round
    included. After Ho, Camerer and Chong (2007), as secondary sources give it.
    """

    needs = "full"
    lam: float = parameter(low=0, unit=-1)
    reference: float = payoff_reference()

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        self.check_forgone(game)
        if game.players == 1:
            raise NotApplicable(f"model {self.name} learns from other players, and {game.source} has none.")
        return super().prepare(game, role)

    def start(self, setting: Setting, key: Key) -> State:
        return super().start(setting, key), 1.0, 0.0

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        setting.note(experience=state[1])
        return super().choose(state[0], setting, key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        scores, experience, history = state
        recent = jnp.concatenate([each.reshape(1, -1, each.shape[-1]) for each in feedback.others], axis=-2)
        recent = recent / jnp.maximum(total(recent), 1)
        history = history + (recent - history) / setting.round
        phi = 1 - total((history - recent) ** 2) / 2
        setting.note(phi=phi)
        self.note_error(scores, feedback, setting, self.reference)
        payoffs = feedback.forgone
        moves = total(feedback.chosen)
        obtained = jnp.where(moves > 0, total(feedback.chosen * payoffs) / jnp.maximum(moves, 1), feedback.payoff)
        attended = payoffs >= obtained - setting.slack(highest(abs(payoffs)))
        grown = phi * experience + 1
        return (phi * experience * scores + self.lam * attended * (payoffs - self.reference)) / grown, grown, history
