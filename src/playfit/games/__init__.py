"""What is played and under which protocol: games as data, game files and the catalogue."""

from playfit.games.game import Game
from playfit.games.loading import GameLike, catalogue, load_game
from playfit.games.protocol import Protocol
from playfit.games.simultaneous import Role, Simultaneous

__all__ = ["Game", "GameLike", "Protocol", "Role", "Simultaneous", "catalogue", "load_game"]
