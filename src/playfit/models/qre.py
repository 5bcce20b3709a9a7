from playfit.arrays import Array
from playfit.equilibrium import logit_equilibrium
from playfit.games import Game
from playfit.models.layout import in_slot_order
from playfit.models.parameters import parameter
from playfit.models.stationary import Stationary


class Qre(Stationary):
    """Logit equilibrium at precision `lam`, on the branch that starts from uniform play.

    In a tree it is the equilibrium of the normal form, or with agent=1 that of the agent form.
    """

    smooth = False
    prepares_with = ("lam",)
    lam: float = parameter(low=0)
    agent: int = parameter(0, low=0, high=1, whole=True, fixed=True)

    def strategies(self, game: Game, role: int) -> Array:
        return in_slot_order(game.rules, role, logit_equilibrium(game, self.lam, bool(self.agent))[role])[None, None]
