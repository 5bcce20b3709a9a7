from playfit.models.axes import ByAction, Key
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.setting import Setting
from playfit.models.wrappers.wrapper import Wrapper


class Lapse(Wrapper):
    """Another model, but with chance `rate` a choice is made at random.

    The probabilities are (1 - rate) P + rate/K, for the inner model's P and K actions.
    """

    start_lasts = False
    keeps_means = True
    rate: float = parameter(0.05, low=0, high=1)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        return (1 - self.rate) * self.inner.choose(state, setting, key) + self.rate * setting.evenly()
