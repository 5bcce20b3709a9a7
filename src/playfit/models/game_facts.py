"""What models work out from a game before play."""

from playfit.errors import located
from playfit.games import Game


def payoff_range(game: Game) -> tuple[float, float]:
    """The lowest and the highest payoff that anyone can get."""
    with located(game.source):
        return game.rules.payoff_range(game.scope)
