"""The decisions on each path through a tree, which are the rows of a file of choices."""

from functools import lru_cache

import pandas as pd

from playfit.games.tree import DECISION, Tree


@lru_cache(maxsize=8)
def decisions(tree: Tree) -> pd.DataFrame:
    """A row for each decision on the way to each terminal history, in order of play. The table is shared.

    `stage` counts the role's own decisions from 1. `set` and `slot` are the indexes of `information_set` and `action`.
    """
    above: list[tuple[tuple[int, int, int], ...]] = [()]
    for node in tree.nodes[1:]:
        parent = tree.nodes[node.parent]
        above.append(above[node.parent] + ((parent.role, parent.set, node.branch),) * (parent.kind == DECISION))
    rows = []
    for terminal, place in enumerate(tree.terminals):
        for role, index, branch in above[place]:
            where = tree.roles[role].sets[index]
            rows.append((terminal, role, index, where.slots[branch], where.name, where.actions[branch]))
    table = pd.DataFrame(rows, columns=["terminal", "role", "set", "slot", "information_set", "action"])
    return table.assign(stage=table.groupby(["terminal", "role"]).cumcount() + 1)
