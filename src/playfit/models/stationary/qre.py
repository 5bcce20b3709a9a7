from collections.abc import Mapping

from playfit import equilibrium
from playfit.arrays import Array
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.layout import in_slot_order
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Setting


class Qre(Model):
    """Logit equilibrium at precision `lam`, on the branch that starts from uniform play.

    In a tree it is the equilibrium of the normal form, or with agent=1 that of the agent form.
    """

    start_lasts = False
    smooth = False
    by_set = True
    solves_game = True
    prepares_with = ("lam",)
    lam: float = parameter(low=0, unit=-1)
    agent: int = parameter(0, low=0, high=1, whole=True, fixed=True)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        logs = equilibrium.logit_equilibrium(game, self.lam, bool(self.agent), logs=True)[role]
        return {"logs": in_slot_order(game.rules, role, logs)}

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        return setting.logit(setting.prepared["logs"])
