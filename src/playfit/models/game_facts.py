"""What models work out from a game before play."""

from collections.abc import Sequence

import numpy as np

from playfit.errors import InputError, located
from playfit.games import Game


def payoff_range(game: Game) -> tuple[float, float]:
    """The lowest and the highest payoff that anyone can get."""
    with located(game.source):
        return game.rules.payoff_range(game.scope)


def payoff_ranges(games: Sequence[Game]) -> tuple[tuple[float, float], ...]:
    """The narrowest and the widest `payoff_range` of up to twenty of these games, if they have one."""
    try:
        ranges = [payoff_range(games[at]) for at in np.unique(np.linspace(0, len(games) - 1, 20).astype(int))]
    except InputError:
        return ()
    ranges = sorted((each for each in ranges if 0 < np.ptp(each) < np.inf), key=np.ptp)
    return tuple((float(low), float(high)) for low, high in ranges[:1] + ranges[-1:])
