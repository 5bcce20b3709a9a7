"""What the stationary concepts for 2x2 games share."""

import numpy as np
import scipy

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.payoff_tables import two_by_two
from playfit.models.stationary.stationary import Stationary


class FixedPoint(Stationary):
    """The rates at which each role's `response` to the other gives its own rate back. There must be just one pair."""

    def response(self, payoffs: Array, other: Array) -> Array:
        """One's rate of the first action at each of the `other`'s rates of theirs. Payoffs are [own, other's]."""
        raise NotImplementedError

    def strategies(self, game: Game, role: int) -> Array:
        tables = [two_by_two(game, each, self.name) for each in range(len(game.roles))]
        if game.rules.chance:
            raise NotApplicable(f"model {self.name} is for games without chance, and {game.source} has a draw.")

        def excess(rate: Array) -> Array:
            """How far the first role's response exceeds its rate. Two players of one role have the same rate."""
            return self.response(tables[0], self.response(tables[1], rate) if tables[1:] else rate) - rate

        grid = np.linspace(0, 1, 2001)
        signs = np.sign(excess(grid).round(12))
        crossings = np.flatnonzero(signs[:-1] * signs[1:] < 0)
        rates = [
            *grid[signs == 0],
            *(scipy.optimize.brentq(lambda x: excess(np.array([x]))[0], *grid[at : at + 2]) for at in crossings),
        ]
        if len(rates) != 1:
            raise NotApplicable(
                f"model {self.name} has several fixed points in {game.source}, and does not say which is played. It is"
                " for games with one equilibrium."
            )
        rate = np.clip(self.response(tables[1], np.array(rates))[0] if role else rates[0], 0, 1)
        return np.array([[[[rate, 1 - rate]]]])


def samples_of(n: int, payoffs: Array, other: Array) -> tuple[Array, Array]:
    """In samples of `n` with 0 to n first actions: each own action's sum, and the sample's chance at each rate."""
    firsts = np.arange(n + 1)
    chances = np.asarray(scipy.stats.binom.pmf(firsts, n, other.clip(0, 1)[:, None]))
    return payoffs @ np.array([firsts, n - firsts]), chances


def chance_of_first(lead: Array, payoffs: Array) -> Array:
    """1 where the first action's `lead` is positive, 0 where it is negative, and a half where it is rounding error."""
    return np.where(abs(lead) <= 1e-9 * np.ptp(payoffs), 0.5, lead > 0)
