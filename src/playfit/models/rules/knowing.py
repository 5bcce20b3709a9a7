"""What the learners that take payoffs from the game before play share."""

from dataclasses import replace

from playfit.models.model import Model
from playfit.models.setting import Setting


class KnowsPayoffs(Model):
    """A model whose `prepare` returns only `PAYOFF_FACTS`, which it reads through `valued`.

    A payoff wrapper can therefore give it those facts in utilities.
    """

    def valued(self, setting: Setting) -> Setting:
        """The setting, with what was prepared stated in the utilities of any payoff wrappers around this model."""
        if setting.utilities is None:
            return setting
        return replace(setting, prepared={**setting.prepared, **setting.utilities.facts})
