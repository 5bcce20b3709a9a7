"""The choices of all roles, end to end: each action of each information set is one."""

import numpy as np

from playfit.arrays import Array


class Layout:
    """For each set: its number of choices, its role, and the role's own choice that leads to it.

    Each role has one root set, whose parent is -1, and a set comes after its parent's.
    """

    def __init__(self, sizes: Array, roles: Array, parents: Array) -> None:
        self.sizes, self.roles, self.parents = sizes, roles, parents
        self.firsts: Array = np.cumsum(sizes) - sizes
        """The index of each set's first choice."""
        self.set_of = np.arange(len(sizes)).repeat(sizes)
        self.role_of = roles[self.set_of]
        depths = np.zeros(len(sizes), dtype=np.int64)
        for index in np.flatnonzero(parents >= 0):
            depths[index] = depths[self.set_of[parents[index]]] + 1
        self.levels = [np.flatnonzero(depths == depth) for depth in range(1, depths.max(initial=0) + 1)]
        """The sets below the roots, by how many own choices lead to them."""

    def __len__(self) -> int:
        """The number of choices."""
        return len(self.set_of)

    def choices(self, index: int) -> Array:
        return np.arange(self.firsts[index], self.firsts[index] + self.sizes[index])

    def totals(self, values: Array) -> Array:
        """For each choice, the sum of the values over its set."""
        return np.add.reduceat(values, self.firsts)[self.set_of]

    def normalised(self, weights: Array) -> Array:
        """Probabilities in proportion to the weights, and uniform at a set that has none."""
        weights = weights.clip(0) + 0.0
        weights = np.where(self.totals(weights) > 0, weights, 1.0)
        return weights / self.totals(weights)

    def reach(self, probabilities: Array) -> Array:
        """[set]: the probability that the role's own choices lead to it."""
        reach = np.ones(len(self.sizes))
        for sets in self.levels:
            reach[sets] = reach[self.set_of[self.parents[sets]]] * probabilities[self.parents[sets]]
        return reach

    def plan(self, probabilities: Array) -> Array:
        """[choice]: the probability that the role makes it and all its own choices on the way."""
        return self.reach(probabilities)[self.set_of] * probabilities

    def best_values(self, gains: Array) -> Array:
        """For each choice, its gain plus the gains of the role's best choices after it."""
        values = gains.copy()
        for sets in reversed(self.levels):
            np.add.at(values, self.parents[sets], np.maximum.reduceat(values, self.firsts)[sets])
        return values

    def best(self, values: Array) -> Array:
        """The index of each set's choice of highest value."""
        return np.lexsort((-values, self.set_of))[self.firsts]

    def carried_up(self, gains: Array, chosen: Array) -> Array:
        """Gains [choice, ...], each with those of the choices `chosen` [set] after it."""
        values = gains.copy()
        for sets in reversed(self.levels):
            np.add.at(values, self.parents[sets], values[chosen[sets]])
        return values
