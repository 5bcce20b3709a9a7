import math
from collections.abc import Mapping

import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.game_facts import payoff_range
from playfit.models.layout import Layout
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.rules import planning
from playfit.models.rules.knowing import KnowsPayoffs
from playfit.models.setting import Feedback, Setting


class Ba(KnowsPayoffs):
    """Beliefs-based learning: a logit reply to the discounted frequencies of what the others did.

    Weights on the others' actions start at `strength` times their `first_round`. Each round multiplies all weights by
    1 - delta and adds 1 to what was seen; with no weight, beliefs are uniform. Whole strategies are chosen in
    proportion to exp(lam x expected payoff), and lam=inf is fictitious play. Feltovich (2000).

    Expected payoffs are linear in beliefs, so in a simultaneous game the state holds those payoffs themselves. That
    makes the beliefs joint ones, over whatever the payoff depends on, at no cost in the number of players.

    A `first_round` that a fit estimates adds ln(estimate/game's) to the logit's scores, and fades as the initial
    beliefs do. So people may start anywhere, as they may in the other learning models.
    """

    needs = "full"
    by_set = True
    one_game = True
    first_round_note = "it multiplies the reply to the initial beliefs, and is the first choice where all actions tie"
    lam: float = parameter(4.44, low=0, infinite=True, unit=-1)
    delta: float = parameter(-0.105, high=1)
    strength: float = parameter(6, low=0, fixed=True)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        scale = np.abs(payoff_range(game)).max()
        return {"scale": scale, **game.rules.belief_tables(role, game.scope, f"model {self.name}")}

    def start(self, setting: Setting, key: Key) -> State:
        setting = self.valued(setting)
        means = jnp.where(self.strength > 0, setting.prepared["prior"], setting.prepared["flat"])
        return means, self.strength, self._first_round_tilt(setting)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        means, weight, tilt = state
        setting = self.valued(setting)
        revealed = feedback.revealed if setting.utilities is None else {"expected": feedback.expected}
        seen, count = setting.rules.evidence(revealed, jnp)
        weight = jnp.minimum((1 - self.delta) * weight + count, 1e20)
        means = means + (seen - count * means) / jnp.where(count > 0, weight, 1.0)
        means = jnp.where((self.delta == 1) & (count == 0), setting.prepared["flat"], means)
        if not setting.first_round_estimated:
            return means, weight, ()
        scores, rounds_weight = tilt
        rounds_weight = jnp.minimum((1 - self.delta) * rounds_weight + 1, 1e20)
        return means, weight, (scores * (1 - 1 / rounds_weight), rounds_weight)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        lam = None if isinstance(self.lam, float) and math.isinf(self.lam) else self.lam
        tilt = state[2][0] if state[2] and lam is not None else 0.0
        values = setting.rules.move_values(setting.role, state[0], setting.prepared, jnp)
        setting.note(expected_payoff=values)
        return planning.reply(self.valued(setting), values, lam, tilt)

    def _first_round_tilt(self, setting: Setting) -> State:
        """What an estimated first round adds to the scores, and the weight of the rounds so far, prior included."""
        if not setting.first_round_estimated:
            return ()
        layout = Layout.of(setting.rules, setting.role)
        given = layout.first_round[layout.cell_of, :, None].astype(np.float32).clip(1e-6)
        return jnp.log(jnp.where(setting.legal, setting.first_round / given, 1.0)), self.strength
