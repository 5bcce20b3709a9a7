"""A role's statistics in a game tree, named as predictions are.

Each is a ratio, given as its sum and its number of cases on the way to each terminal history.
"""

from collections.abc import Iterator

import numpy as np

from playfit.arrays import Array
from playfit.games import Tree
from playfit.games.decisions import decisions


def rates(tree: Tree, role: int) -> Iterator[tuple[str, Array, Array]]:
    """Each action's rate over the decisions at which it is open, and then set by set."""
    own, moves = tree.roles[role], decisions(tree)[decisions(tree)["role"] == role]
    terminal, sets, action = (moves[name].to_numpy() for name in ("terminal", "set", "action"))

    def tally(label: str, where: Array) -> tuple[Array, Array]:
        size = len(tree.terminals)
        return np.bincount(terminal[where], action[where] == label, size), np.bincount(terminal[where], None, size)

    for label in own.actions:
        yield f"rate_{label}", *tally(label, np.array([label in each.actions for each in own.sets])[sets])
    for index, each in enumerate(own.sets):
        for label in each.actions:
            yield f"rate_{label} at {each.name}", *tally(label, sets == index)


def recorded(tree: Tree, role: int) -> Iterator[tuple[str, Array, Array]]:
    """Those that the tree names."""
    for each in tree.statistics:
        if each.role == role:
            yield each.name, np.nan_to_num(each.values), ~np.isnan(each.values)
