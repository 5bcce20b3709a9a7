from collections.abc import Mapping
from typing import cast

import jax.numpy as jnp

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.axes import ByAction
from playfit.models.parameters import parameter
from playfit.models.payoff_tables import amounts
from playfit.models.setting import Feedback, Setting, highest, total
from playfit.models.simple.of_thumb import RuleOfThumb


class Direction(RuleOfThumb):
    """Direction learning: stay, or move towards what would have paid best.

    A choice that was best is repeated. Any other is repeated with chance `stay`; otherwise one moves evenly over the
    steps up to the nearest best reply, either way if two are as near. The idea follows the usual statement, and the
    chances are playfit's own.
    """

    needs = "forgone"
    stay: float = parameter(0.4, low=0, high=1)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        amounts(game.rules, role, self.name)
        return {}

    def prescribe(self, feedback: Feedback, setting: Setting) -> ByAction:
        last, values = feedback.realised, jnp.asarray(amounts(setting.rules, setting.role, self.name)[None], float)
        best, step = setting.best(feedback.forgone) > 0, values - total(last * values)
        nearest = -highest(jnp.where(best, -abs(step), -jnp.inf))
        within = abs(step) <= nearest + setting.slack(highest(abs(values)))
        ways = (within & (step > 0), within & (step < 0))
        move = sum(setting.proportional(way.astype(float)) * (total(way & best) > 0) for way in ways)
        return jnp.where(
            nearest == 0, last, self.stay * last + (1 - self.stay) * setting.proportional(cast(ByAction, move))
        )
