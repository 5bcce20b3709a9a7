"""A role's statistics in a game tree, named as predictions are.

Each is a ratio, given as its sum and its number of cases.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.games import Tree


def rates(tree: Tree, role: int, moves: pd.DataFrame, plays: int) -> Iterator[tuple[str, Array, Array]]:
    """Each action's rate over the decisions at which it is open, and then set by set, in each of some `plays`.

    `moves` has a row for each of the role's decisions, with its `set`, its `action` and the number of its `play`.
    """
    own, (play, sets, action) = tree.roles[role], (moves[name].to_numpy() for name in ("play", "set", "action"))

    def tally(label: str, where: Array) -> tuple[Array, Array]:
        return np.bincount(play[where], action[where] == label, plays), np.bincount(play[where], None, plays)

    for label in own.actions:
        yield f"rate_{label}", *tally(label, np.array([label in each.actions for each in own.sets])[sets])
    for index, each in enumerate(own.sets):
        for label in each.actions:
            yield f"rate_{label} at {each.name}", *tally(label, sets == index)


def recorded(tree: Tree, role: int) -> Iterator[tuple[str, Array, Array]]:
    """Those that the tree names, at each terminal history."""
    for each in tree.statistics:
        if each.role == role:
            yield each.name, np.nan_to_num(each.values), ~np.isnan(each.values)
