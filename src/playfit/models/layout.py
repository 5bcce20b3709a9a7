"""A role's decisions as models see them, whether the game is simultaneous or a tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playfit.arrays import Array
from playfit.games import Rules
from playfit.games.roles import padded


@dataclass(frozen=True, eq=False)
class Layout:
    """One role's actions as arrays [cell, action]. In a tree, they stand in the order of their cell's slots."""

    legal: Array
    first_round: Array
    cell_of: Array
    """The cell of each information set."""
    values: Array

    @classmethod
    def of(cls, rules: Rules, role: int) -> "Layout":
        own = rules.roles[role]
        legal = padded([[True] * len(cell.slots) for cell in own.cells], own.width, False)
        first_round = padded([cell.first_round for cell in own.cells], own.width, 0.0)
        # Copies, since within one trace JAX keeps an array in the precision in which it first met it.
        return cls(legal, first_round, own.cell_of.copy(), own.action_values.copy())


def nearest_options(legal: Array, other: Array) -> Array:
    """[cell, option]: for each option of one layout, that of another at the same share of its range of actions."""
    last, other_last = (each.sum(1, keepdims=True) - 1 for each in (legal, other))
    return np.array(np.rint(np.minimum(np.arange(legal.shape[1]) / np.maximum(last, 1), 1) * other_last), int)


def matching_options(rules: Rules, role: int, others: Sequence[Sequence[str]]) -> tuple[Array, Array]:
    """For each [cell, option] of a role, the cell and the option among `others`, which are another game's
    `option_labels`, that stand for it; or -1. Labels are matched, and another range of numbers is stretched."""
    own = option_labels(rules, role)
    places = {label: (cell, option) for cell, labels in enumerate(others) for option, label in enumerate(labels)}
    found = np.full((2, len(own), rules.roles[role].width), -1)
    for cell, labels in enumerate(own):
        twin = others[cell] if len(others) == len(own) else ()
        if set(labels) != set(twin) and (order := _in_order(labels)) and (theirs := _in_order(twin)):
            nearest = np.rint(np.linspace(0, len(theirs) - 1, len(order))).astype(int)
            found[0, cell, order], found[1, cell, order] = cell, np.take(theirs, nearest)
        else:
            found[:, cell, : len(labels)] = np.transpose([places.get(label, (-1, -1)) for label in labels])
    return found[0], found[1]


def _in_order(labels: Sequence[str]) -> list[int]:
    """The places of a cell's labels from the lowest number up, or none if they are not all numbers."""
    try:
        return sorted(range(len(labels)), key=lambda place: float(labels[place].partition(" at ")[0]))
    except ValueError:
        return []


def in_slot_order(rules: Rules, role: int, by_action: Array) -> Array:
    """An array [set, action] in each set's own order of actions, put in the order of its cell's slots."""
    own, by_slot = rules.roles[role], np.zeros_like(by_action)
    by_slot[np.nonzero(own.legal)[0], own.slots[own.legal]] = by_action[own.legal]
    return by_slot


def option_labels(rules: Rules, role: int) -> tuple[tuple[str, ...], ...]:
    """A name for each action of each cell."""
    cells = rules.roles[role].cells
    return tuple(tuple(f"{slot} at {cell.name}" if cell.name else slot for slot in cell.slots) for cell in cells)
