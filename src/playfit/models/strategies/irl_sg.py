from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting
from playfit.models.strategies.cooperation import CC, DD, choice, cooperation, dilemma, meant_to_cooperate, outcome


class IrlSg(Model):
    """Reinforce how one opens a match, and play semi-grim within it.

    Payoffs are rescaled so that dd pays 0 and cc 1; dc then pays 1 + g and cd -l. A match opens with cooperation with
    chance logistic(alpha + beta D + e), where D = delta - (g + l)/(1 + g + l) and delta is the chance of another round.
    After it e += lam a V, where V is its total payoff and a is 1 if one opened with cooperation, else -1. In later
    rounds one cooperates with chance `cc`, `mixed` or `dd`, by the last outcome.
    Fudenberg and Karreskog Rehbinder (2024).
    """

    start_lasts = False
    name = "irl_sg"
    needs = "full"
    alpha: float = parameter(-0.268)
    beta: float = parameter(1.291)
    lam: float = parameter(0.182, low=0)
    cc: float = parameter(0.995, low=0, high=1)
    mixed: float = parameter(0.355, low=0, high=1)
    dd: float = parameter(0.012, low=0, high=1)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        payoffs, delta = dilemma(game, role, self.name)
        _, cd, dc, _ = rescaled = (payoffs - payoffs[DD]) / (payoffs[CC] - payoffs[DD])
        ease = delta - (dc - 1 - cd) / (dc - cd)
        return {**cooperation(game, self.name), "payoffs": rescaled, "ease": np.array(ease)}

    def start(self, setting: Setting, key: Key) -> State:
        return 0.0, 0.0, jnp.int32(CC)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        experience, _, last = state
        opening = jax.nn.sigmoid(self.alpha + self.beta * setting.prepared["ease"] + experience)
        setting.note(experience=experience)
        later = jnp.where(last == CC, self.cc, jnp.where(last == DD, self.dd, self.mixed))
        return choice(jnp.where(setting.round_in_match == 1, opening, later), setting)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        """e is not read until the next match opens, so each round's payoff is added as it comes."""
        experience, opened, _ = state
        opened = jnp.where(setting.round_in_match == 1, 2 * meant_to_cooperate(feedback, setting) - 1, opened)
        latest = outcome(feedback, setting)
        paid = sum(payoff * (latest == each) for each, payoff in enumerate(setting.prepared["payoffs"]))
        return experience + self.lam * opened * paid, opened, latest
