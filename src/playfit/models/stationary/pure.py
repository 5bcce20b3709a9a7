import numpy as np

from playfit import equilibrium
from playfit.arrays import Array
from playfit.games import Game
from playfit.models.stationary.stationary import Stationary


class Pure(Stationary):
    """The pure equilibrium with the highest total payoff, averaged over any that tie.

    People of one role may take different actions in it, so groups stay together even where the protocol rematches.
    Erev, Ert and Roth (2010), section 5.1.
    """

    keeps_seat = True

    def strategies(self, game: Game, role: int) -> Array:
        actions = np.eye(len(game.roles[role].actions))[:, None]
        return np.array([np.repeat(actions, counts[role], axis=0) for counts in equilibrium.pure_equilibria(game)])
