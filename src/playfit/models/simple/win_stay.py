import jax.numpy as jnp

from playfit.models.axes import ByAction
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting
from playfit.models.simple.of_thumb import RuleOfThumb, any_other


class WinStay(RuleOfThumb):
    """Win-stay, lose-shift: repeat a choice that paid at least `aspiration`, and otherwise take any other evenly.

    In a tree it does so in each cell where the person moved. It follows the usual statement.
    """

    name = "win_stay"
    smooth = False
    aspiration: float = parameter(unit=1)

    def prescribe(self, feedback: Feedback, setting: Setting) -> ByAction:
        last = setting.proportional(feedback.chosen)
        won = feedback.payoff >= self.aspiration - setting.slack(jnp.abs(self.aspiration))
        return jnp.where(won, last, any_other(last, setting))
