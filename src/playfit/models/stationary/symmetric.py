import numpy as np

from playfit import equilibrium
from playfit.arrays import Array
from playfit.games import Game
from playfit.models.stationary.stationary import Stationary


class Symmetric(Stationary):
    """The equilibrium in which everyone of a role mixes alike; of several, the one with the highest total payoff.

    Erev, Ert and Roth (2010), section 5.1.
    """

    def strategies(self, game: Game, role: int) -> Array:
        return np.array([mixtures[role] for mixtures in equilibrium.symmetric_equilibrium(game)])[:, None, None]
