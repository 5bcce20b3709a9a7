from playfit import equilibrium
from playfit.arrays import Array
from playfit.games import Game
from playfit.models.layout import in_slot_order
from playfit.models.stationary.stationary import Stationary


class Nash(Stationary):
    """The one Nash equilibrium that `nash_equilibrium` selects, in any game."""

    def strategies(self, game: Game, role: int) -> Array:
        return in_slot_order(game.rules, role, equilibrium.nash_equilibrium(game)[role])[None, None]
