"""The base of the wrappers in which people reason some steps ahead before they have any experience."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.games import Game
from playfit.games.normal_form.situations import Situations
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.payoff_tables import expected_payoffs, listed_situations
from playfit.models.setting import Feedback, Setting
from playfit.models.wrappers.wrapper import Wrapper

HIGHEST_LEVEL = 10


class Hierarchy(Wrapper):
    """Another model, whose first choice and `first_round` are the mean play of levels 0 to 10.

    Level 0 chooses evenly, and each higher one replies to lower ones. Levels have Poisson weights with mean `tau`,
    scaled to sum to 1, and the others' levels are independent. The game's own `first_round` is never read, so a fit
    does not estimate it.
    """

    start_lasts = False
    solves_game = True
    sees_all_below: ClassVar[bool] = True
    """Whether a level replies to all the lower ones, by their weights, or only to the next."""
    tau: float = parameter(1.5, low=0, high=HIGHEST_LEVEL)

    def reply(self, payoffs: jax.Array, setting: Setting) -> jax.Array:
        """A level's probabilities, from its expected payoffs [action, person]: the best actions, evenly."""
        best = payoffs >= payoffs.max(0) - setting.slack(setting.prepared["stakes of reasoning"])
        return best / best.sum(0).astype(payoffs.dtype)

    def _build_on(self, parts: tuple[Model, ...]) -> None:
        super()._build_on(parts)
        vars(self)["start_lasts"] = False  # the inner model never gets the game's

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        tables = [expected_payoffs(game, each, self.name) for each in range(len(game.roles))]
        tables = [table - table.mean(0) for table in tables]  # replies stay the same, with less rounding error
        return {
            **super().prepare(game, role),
            **{f"payoffs of role {each}": table for each, table in enumerate(tables)},
            "stakes of reasoning": np.array(max(abs(table).max() for table in tables)),
        }

    def start(self, setting: Setting, key: Key) -> State:
        first_round = self._first_round(setting)
        return first_round, self.inner.start(_starting(setting, first_round), key)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        first_round, inner = state
        later = self.inner.choose(inner, _starting(setting, first_round), key)
        return setting.logit(jnp.where(setting.round == 1, jnp.log(first_round), setting.logs(later)))

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        first_round, inner = state
        return first_round, self.inner.learn(inner, feedback, _starting(setting, first_round))

    def _first_round(self, setting: Setting) -> jax.Array:
        roles = range(len(setting.rules.roles))
        tables = [setting.prepared[f"payoffs of role {role}"] for role in roles]
        listed = [listed_situations(setting.rules, role, self.name) for role in roles]
        weights = jnp.stack([self.tau**k / math.factorial(k) for k in range(1, HIGHEST_LEVEL + 1)])

        def add_level(so_far: State, weight: jax.Array) -> tuple[State, None]:
            below, mean, whole = so_far
            faced = [_chances(each, mean if self.sees_all_below else below) for each in listed]
            level = [self.reply(_weighted(*each), setting) for each in zip(tables, faced, strict=True)]
            mean = [(whole * old + weight * new) / (whole + weight) for old, new in zip(mean, level, strict=True)]
            return (level, mean, whole + weight), None

        def evenly(people: int) -> list[jax.Array]:
            return [jnp.full((len(table), people), 1 / len(table), table.dtype) for table in tables]

        # Whatever is the same for everyone is worked out once.
        conditions = tables[0].shape[-1]
        people = max(conditions, *(np.size(getattr(self, name)) for name in self.own_parameters))
        level_0 = evenly(people if self.sees_all_below else conditions), evenly(people), jnp.ones_like(weights[0])
        return jax.lax.scan(add_level, level_0, weights)[0][1][setting.role][None]


def _starting(setting: Setting, first_round: jax.Array) -> Setting:
    return replace(setting, first_round=first_round, first_round_estimated=False)


def _weighted(table: jax.Array, chances: jax.Array) -> jax.Array:
    """Expected payoffs [action, person], from payoffs [action, situation, person] and chances [situation, person]."""
    return jnp.matmul(table[..., 0], chances, precision="highest") if table.shape[-1] == 1 else (table * chances).sum(1)


def _chances(listed: Situations, strategies: Sequence[jax.Array]) -> jax.Array:
    """The chance of each situation, as [situation, person], when each role mixes by its [action, person]."""
    count = listed.examples.shape[1]
    if len(listed.steps) > 1 and all((step == np.indices(step.shape).sum(0)).all() for step in listed.steps):
        # Situations are the others' totals. Their distribution is a convolution, which a transform does far faster.
        size = 2 ** count.bit_length()
        spectra = [jnp.fft.rfft(each, size, axis=0) for each in strategies]
        product = math.prod(spectra[role] ** listed.roles.count(role) for role in set(listed.roles))
        return jnp.fft.irfft(product, size, axis=0)[:count]
    chances = jnp.ones_like(strategies[0][:1])
    for role, step in zip(listed.roles, listed.steps, strict=True):
        joint = (chances[:, None] * strategies[role]).reshape(step.size, -1)
        chances = jax.ops.segment_sum(joint, step.ravel(), int(step.max()) + 1)
    return chances
