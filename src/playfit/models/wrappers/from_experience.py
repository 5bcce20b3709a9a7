from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp

from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.setting import Feedback, Setting, total
from playfit.models.wrappers.wrapper import Wrapper


class FromExperience(Wrapper):
    """Another model, which is told what an option has paid on average wherever its forgone payoff is not defined.

    An option that the person knows nothing of counts for their mean payoff. The engine puts this around every model
    that takes forgone payoffs in such a game, and a payoff wrapper around its inner one, to average utilities.
    After Anderson and Camerer (2000), on signalling games.
    """

    def _build_on(self, parts: tuple[Model, ...]) -> None:
        super()._build_on(parts)
        vars(self)["name"] = self.inner.name  # for messages, since the user never named this wrapper

    def start(self, setting: Setting, key: Key) -> State:
        nothing = setting.zeros()
        return self.inner.start(setting, key), nothing, nothing, 0.0

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        return self.inner.choose(state[0], setting, key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        (inner, sums, counts, earned), lacking = state, setting.rules.lacks_forgone(setting.role)
        assert lacking
        if_taken, if_there = (marks[:, None, None] for marks in lacking)
        is_told = jnp.where(if_taken, feedback.realised > 0, (total(feedback.realised) > 0) | ~if_there)
        names = [name for name in ("forgone", "expected") if name in feedback.revealed]
        sums, counts = sums + jnp.where(is_told, getattr(feedback, names[0]), 0.0), counts + is_told
        earned = earned + feedback.payoff
        usual = jnp.where(counts > 0, sums / jnp.maximum(counts, 1), earned / setting.round)

        def fill(name: str) -> jax.Array:
            return jnp.where(is_told, getattr(feedback, name), usual)

        filled = {name: partial(fill, name) if callable(feedback.revealed[name]) else fill(name) for name in names}
        told = replace(feedback, revealed={**feedback.revealed, **filled})
        return self.inner.learn(inner, told, setting), sums, counts, earned
