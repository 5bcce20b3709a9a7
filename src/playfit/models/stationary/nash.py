from collections.abc import Mapping
from functools import lru_cache

from playfit import equilibrium
from playfit.arrays import Array
from playfit.equilibrium.logit import ByValue, listable, strategic_form
from playfit.equilibrium.staged.agents import AgentForm, Logs
from playfit.equilibrium.staged.sequential import sequential_equilibrium
from playfit.errors import located
from playfit.games import Game
from playfit.models import contingent
from playfit.models.axes import ByAction, Key
from playfit.models.layout import in_slot_order
from playfit.models.model import State
from playfit.models.setting import Setting
from playfit.models.stationary.stationary import Stationary


class Nash(Stationary):
    """The one Nash equilibrium that `nash_equilibrium` selects; in stages or with private values, that of `solve`."""

    is_contingent = True

    def strategies(self, game: Game, role: int) -> Array:
        return in_slot_order(game.rules, role, equilibrium.nash_equilibrium(game)[role])[None, None]

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        if listable(game):
            return super().prepare(game, role)
        return contingent.prepared(strategic_form(held := ByValue.of(game)), role, logs=_sequential(held))

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        if "strategies" in setting.prepared:
            return super().choose(state, setting, key)
        return contingent.play(setting, contingent.at_hand(setting, contingent.tables(setting, "logs")))


@lru_cache(maxsize=64)
def _sequential(held: ByValue) -> Logs:
    agents = AgentForm(strategic_form(held))
    with located(held.game.source):
        return sequential_equilibrium(agents)[0]
