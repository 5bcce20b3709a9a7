import math
from collections.abc import Mapping

import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.games import Game, Tree
from playfit.models import planning
from playfit.models.game_facts import payoff_range, payoffs_against
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, total


class Ba(Model):
    """Beliefs-based learning: a logit reply to the discounted frequencies of what the others did.

    Weights on the others' actions start at `strength` times their `first_round`. Each round multiplies all weights by
    1 - delta and adds 1 to what was seen; with no weight, beliefs are uniform. Whole strategies are chosen in
    proportion to exp(lam x expected payoff), and lam=inf is fictitious play. Feltovich (2000).

    Expected payoffs are linear in beliefs, so in a simultaneous game the state holds those payoffs themselves. That
    makes the beliefs joint ones, over whatever the payoff depends on, at no cost in the number of players.
    """

    needs = "full"
    by_set = True
    one_game = True
    lam: float = parameter(4.44, low=0, infinite=True)
    delta: float = parameter(-0.105, high=1)
    strength: float = parameter(6, low=0, fixed=True)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        rules, scale = game.rules, np.abs(payoff_range(game)).max()
        if isinstance(rules, Tree):
            rules.require_recall(f"model {self.name}")
            return {"scale": scale, "worth": planning.worth(rules, role, game.scope)}
        prior = [np.array(each.first_round) for each in rules.roles]
        flat = [np.ones_like(each) / len(each) for each in prior]
        known = {"prior": prior, "flat": flat}
        return {"scale": scale} | {k: payoffs_against(game, rules, role, v)[None] for k, v in known.items()}

    def start(self, setting: Setting, key: Array) -> State:
        prior, flat = self._before_play(setting)
        return jnp.where(self.strength > 0, prior, flat), self.strength

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        means, weight = state
        if isinstance(setting.rules, Tree):
            seen = planning.side_by_side(feedback.others)
            count = total(seen)
        else:
            seen, count = feedback.expected, 1.0
        weight = jnp.minimum((1 - self.delta) * weight + count, 1e20)
        means = means + (seen - count * means) / jnp.where(count > 0, weight, 1.0)
        return jnp.where((self.delta == 1) & (count == 0), self._before_play(setting)[1], means), weight

    def choose(self, state: State, setting: Setting, key: Array) -> Array:
        lam = None if isinstance(self.lam, float) and math.isinf(self.lam) else self.lam
        if isinstance(setting.rules, Tree):
            return planning.reply(setting.rules, setting, state[0], lam)
        return setting.best(state[0], setting.prepared["scale"]) if lam is None else setting.logit(lam * state[0])

    def _before_play(self, setting: Setting) -> tuple[Array, Array]:
        """The state's means under the initial beliefs, and under uniform ones."""
        if isinstance(setting.rules, Tree):
            return planning.initial_beliefs(setting.rules)
        return setting.prepared["prior"], setting.prepared["flat"]
