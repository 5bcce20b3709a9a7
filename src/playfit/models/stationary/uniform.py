from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.setting import Setting


class Uniform(Model):
    """Every action equally likely, always."""

    start_lasts = False

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        return setting.evenly()
