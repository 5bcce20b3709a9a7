"""What is played and under which protocol: games as data, game files and the catalogue."""

from playfit.games.builder import Play, build_tree
from playfit.games.gambit_writing import convert, write_gambit
from playfit.games.game import Game
from playfit.games.loading import GameLike, catalogue, load_game
from playfit.games.protocol import Protocol
from playfit.games.roles import Role, TreeRole
from playfit.games.rules import Rules
from playfit.games.simultaneous import Simultaneous
from playfit.games.tree import Tree

__all__ = [
    "Game",
    "GameLike",
    "Play",
    "Protocol",
    "Role",
    "Rules",
    "Simultaneous",
    "Tree",
    "TreeRole",
    "build_tree",
    "catalogue",
    "convert",
    "load_game",
    "write_gambit",
]
