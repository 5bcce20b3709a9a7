from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import logit

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.payoff_tables import two_by_two
from playfit.models.setting import Feedback, Setting, total

_MARGIN = 0.001
"""Beliefs stay this far from certainty."""


class Influence(Model):
    """Influence learning: a belief about the other that allows for what one's own moves teach them.

    p is the belief that the other takes their second action, and o and a are 1 if they and oneself did. That action
    gains them k q + c if they expect one's own second with chance q, so p implies q = (logit(p)/lam - c)/k. Then

        p' = p + eta (o - p) + kappa lam k p (1 - p) (a - q),

    without the last term if k = 0. Choice is by logit on expected payoffs, with precision `lam`. In each match p starts
    at the other's `first_round`. Hampton, Bossaerts and O'Doherty (2008), as secondary sources give it.
    """

    start_lasts = False
    needs = "full"
    solves_game = True
    lam: float = parameter(1, low=0, unit=-1)
    eta: float = parameter(0.2, low=0, high=1)
    kappa: float = parameter(0.1, low=0, high=1)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        own = two_by_two(game, role, self.name)
        if game.protocol.matching == "random":
            raise NotApplicable(
                f"model {self.name} is for pairs who stay together, and {game.source} rematches people in every round."
            )
        (other,) = game.rules.others_of(role)
        theirs = two_by_two(game, other, self.name)
        gains = theirs[1] - theirs[0]
        return {
            "payoffs": own,
            "other's gains": gains,
            "has influence": np.array(np.ptp(gains) > 1e-9 * np.ptp(theirs)),
            "first belief": np.clip(game.roles[other].cells[0].first_round[1], _MARGIN, 1 - _MARGIN),
        }

    def start(self, setting: Setting, key: Key) -> State:
        return setting.prepared["first belief"]

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        belief, payoffs = _belief(state, setting), setting.prepared["payoffs"]
        setting.note(belief=belief)
        return setting.logit(self.lam * ((1 - belief) * payoffs[None, :, 0] + belief * payoffs[None, :, 1]))

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        belief, (other,) = _belief(state, setting), setting.rules.others_of(setting.role)
        gain = total(feedback.realised * setting.prepared["other's gains"])[0, 0]
        taught = (self.lam * gain - logit(belief)) * setting.prepared["has influence"]  # lam k (a - q)
        setting.note(prediction_error=(error := feedback.others[other][0, 1] - belief), influence=taught)
        belief += self.eta * error + self.kappa * belief * (1 - belief) * taught
        return jnp.clip(belief, _MARGIN, 1 - _MARGIN)


def _belief(state: State, setting: Setting) -> jax.Array:
    return jnp.where(setting.round_in_match == 1, setting.prepared["first belief"], state)
