"""What is played and under which protocol: games as data, game files and the catalogue."""

from playfit.callable_packages import make_callable
from playfit.games.files.gambit_writing import convert, write_gambit
from playfit.games.files.loading import GameLike, catalogue, load_game
from playfit.games.game import Game
from playfit.games.protocol import Protocol
from playfit.games.roles import Role, TreeRole
from playfit.games.rules import Rules
from playfit.games.staged.rules import Staged
from playfit.games.trees.builder import Play, build_tree
from playfit.games.trees.tree import Tree

__all__ = [
    "Game",
    "GameLike",
    "Play",
    "Protocol",
    "Role",
    "Rules",
    "Staged",
    "Tree",
    "TreeRole",
    "build_tree",
    "catalogue",
    "convert",
    "load_game",
    "write_gambit",
]

make_callable(__name__)
