import math
from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit import limits
from playfit.arrays import Array, add_up, fold, once
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model
from playfit.models.parameters import parameter
from playfit.models.rules.memory import observed
from playfit.models.setting import Feedback, Setting, highest

_MOST_INSTANCES = 200
"""The most distinct payoffs of an action. Each costs a draw of noise and a pass over the past in every round."""
_STRETCH = 4
"""Rounds of the past summed at a time. Much longer sums do not vectorise."""


class Instances(NamedTuple):
    outcomes: jax.Array
    """The distinct payoffs met, the prior first, as [instance, cell, action, person]."""
    used: jax.Array
    history: jax.Array
    """Which instance each time from 0 brought, or -1, as [time, cell, action, person]."""
    activations: jax.Array


class Ibl(Model):
    """Instance-based learning: take the action whose remembered payoffs, blended by activation, are highest.

    Each distinct payoff of an action has the activation ln sum(age^-decay), over the times it was seen, plus logistic
    noise of scale `noise`. Weights are softmax(activation/(noise sqrt 2)). Every action starts with one payoff of
    `prior`, in the game's unit, at time 0. Forgone payoffs, where shown, count like obtained ones. Gonzalez and Dutt
    (2011), as secondary sources define it.
    """

    uses = "forgone"
    smooth = False
    one_game = True
    decay: float = parameter(5, low=0, high=15)
    noise: float = parameter(1.5, low=0)
    prior: float = parameter(30, unit=1)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        rounds = game.protocol.rounds * game.protocol.matches_per_sequence if game.protocol.rounds else limits.ROUNDS
        if (count := min(game.rules.distinct_payoffs(role, game.scope), rounds)) > _MOST_INSTANCES:
            raise NotApplicable(
                f"model ibl keeps each distinct payoff, and in {game.source} an action may bring more than"
                f" {_MOST_INSTANCES}. Play fewer rounds, or use another model."
            )
        return {"room": np.zeros(count + 1)}

    def start(self, setting: Setting, key: Key) -> Instances:
        shape = (len(setting.prepared["room"]), *setting.shape)
        history = jnp.full((setting.horizon + _STRETCH, *setting.shape), -1.0).at[0].set(0)
        activations = jnp.full(shape, -jnp.inf, float).at[0].set(0)
        return Instances(jnp.zeros(shape) + self.prior, setting.zeros() + 1, history, activations)

    def choose(self, state: Instances, setting: Setting, key: Key) -> ByAction:
        uniform = setting.uniform(key, state.outcomes.size // setting.people).reshape(state.outcomes.shape)
        scores = once(state.activations / jnp.maximum(self.noise, 1e-6) + jnp.log(uniform / (1 - uniform)))
        weights = once(jnp.exp((scores - once(fold(scores, 0, jnp.maximum, jnp.max))) / math.sqrt(2)))
        values = add_up(weights * state.outcomes) / add_up(weights)
        overflowed = highest(state.used) > len(state.outcomes)  # by payoffs that the game cannot give
        return jnp.where(overflowed, jnp.nan, setting.best(values))

    def learn(self, state: Instances, feedback: Feedback, setting: Setting) -> Instances:
        seen, payoffs = observed(feedback, setting)
        number = jnp.arange(len(state.outcomes), dtype=float)[:, None, None, None]
        same = abs(state.outcomes - payoffs) <= setting.slack(abs(payoffs))
        place = fold(jnp.where(same & (number < state.used), number, state.used), 0, jnp.minimum, jnp.min)
        place = once(jnp.where(seen > 0, place, -1.0))
        history = jax.lax.dynamic_update_index_in_dim(state.history, place, setting.round, 0)
        outcomes = jnp.where(number == place, payoffs, state.outcomes)
        return Instances(
            outcomes, jnp.maximum(state.used, place + 1), history, self._activations(history, number, setting)
        )

    def _activations(self, history: jax.Array, number: jax.Array, setting: Setting) -> jax.Array:
        """The next round's activations, up to a constant. Ages are scaled to keep their powers in single precision."""
        ages = jnp.maximum(setting.round + 1 - jnp.arange(len(history)), 1) / math.sqrt(len(history))
        strengths = once(ages[:, None] ** -self.decay)

        def add(stretch: jax.Array, sums: jax.Array) -> jax.Array:
            places, weights = (
                jax.lax.dynamic_slice_in_dim(a, stretch * _STRETCH, _STRETCH) for a in (history, strengths)
            )
            places, weights = once(places), once(weights)
            return sums + sum(jnp.where(places[time] == number, weights[time], 0.0) for time in range(_STRETCH))

        empty = jnp.zeros((len(number), *setting.shape))
        return once(jnp.log(jax.lax.fori_loop(0, setting.round // _STRETCH + 1, add, empty)))
