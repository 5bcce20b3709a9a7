"""What is played and under which protocol: games as data, game files and the catalogue."""

from playfit.games.builder import Play, build_tree
from playfit.games.gambit_writing import convert, write_gambit
from playfit.games.game import Game
from playfit.games.loading import GameLike, catalogue, load_game
from playfit.games.protocol import Protocol
from playfit.games.simultaneous import Role, Simultaneous
from playfit.games.tree import Tree
from playfit.games.tree_roles import TreeRole

__all__ = [
    "Game",
    "GameLike",
    "Play",
    "Protocol",
    "Role",
    "Simultaneous",
    "Tree",
    "TreeRole",
    "build_tree",
    "catalogue",
    "convert",
    "load_game",
    "write_gambit",
]
