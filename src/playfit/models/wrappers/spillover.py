from collections.abc import Mapping
from dataclasses import replace

import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game, Rules
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.payoff_tables import amounts
from playfit.models.rules.explorer import Explorer
from playfit.models.rules.stewa import Stewa
from playfit.models.sampling.ibl import Ibl
from playfit.models.sampling.saw import Saw
from playfit.models.setting import Feedback, Setting, total
from playfit.models.wrappers.wrapper import Wrapper


class Spillover(Wrapper):
    """Another model, in which what is learned about an action spills over to those near it.

    In place of 1 for the action taken and 0 for the rest, each action counts as taken in proportion to
    exp(-distance/`width`), scaled to sum to 1. Distance is in the actions' own numbers or, where a stage's options
    are shares, in options. The form is playfit's own.
    """

    start_lasts = False
    width: float = parameter(1, low=0)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        _places(game.rules, role)
        for member in self.inner.members:
            if isinstance(member, Explorer | Ibl | Saw | Stewa):
                raise NotApplicable(
                    f"model {self.name} shares a choice among several actions, and {member.name} learns from whole"
                    " ones. Use a learner such as rl, re0 or ewa."
                )
        return super().prepare(game, role)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        values, moves = jnp.asarray(_places(setting.rules, setting.role), float), total(feedback.chosen)
        distance = abs(values - total(feedback.chosen * values) / jnp.maximum(moves, 1))
        shares = setting.logit(-distance / jnp.maximum(self.width, 1e-9))
        if not (setting.rules.has_one_choice and setting.rules.roles[setting.role].numbers is not None):
            scales = [cell for cells, _ in setting.rules.roles[setting.role].scales for cell in cells]
            is_ordered = np.isin(np.arange(len(values)), scales)[:, None, None]
            shares = jnp.where(is_ordered, shares * jnp.minimum(moves, 1), feedback.chosen)
        told = replace(feedback, chosen=shares, revealed={**feedback.revealed, "realised": feedback.realised})
        return self.inner.learn(state, told, setting)


def _places(rules: Rules, role: int) -> Array:
    """The options' numbers, as [cell, option, 1]. A game without ordered actions is refused."""
    try:
        return amounts(rules, role, Spillover.name)[None]
    except NotApplicable:
        if not any(each.scales for each in rules.roles):
            raise
        return rules.roles[role].action_values[..., None].copy()
