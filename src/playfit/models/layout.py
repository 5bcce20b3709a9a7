"""A role's decisions as models see them, whether the game is simultaneous or a tree."""

from dataclasses import dataclass

import numpy as np

from playfit.arrays import Array
from playfit.games import Simultaneous, Tree
from playfit.games.tree_roles import padded


@dataclass(frozen=True, eq=False)
class Layout:
    """Arrays are [cell, action]. In a tree, a set's actions stand in the order of its cell's slots."""

    legal: Array
    first_round: Array
    cell_of: Array
    """[information set]: its cell."""
    values: Array

    @classmethod
    def of(cls, rules: Simultaneous | Tree, role: int) -> "Layout":
        if isinstance(rules, Simultaneous):
            first_round = np.array([rules.roles[role].first_round])
            return cls(
                np.ones_like(first_round, bool), first_round, np.zeros(1, int), np.array([rules.roles[role].values])
            )
        own = rules.roles[role]
        return cls(
            padded([[True] * len(cell.slots) for cell in own.cells], own.width, False),
            own.first_round,
            own.cell_of,
            own.action_values,
        )


def in_slot_order(rules: Simultaneous | Tree, role: int, by_action: Array) -> Array:
    """An array [set, action] in each set's own order of actions, put in the order of its cell's slots."""
    if isinstance(rules, Simultaneous):
        return by_action
    slots = rules.roles[role].slots
    return np.einsum("sa,sab->sb", by_action, slots[:, :, None] == np.arange(slots.shape[1]))


def option_labels(rules: Simultaneous | Tree, role: int) -> tuple[tuple[str, ...], ...]:
    """A name for each action of each cell."""
    if isinstance(rules, Simultaneous):
        return (rules.roles[role].actions,)
    return tuple(tuple(f"{slot} at {cell.name}" for slot in cell.slots) for cell in rules.roles[role].cells)
