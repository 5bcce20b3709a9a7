"""What the solvers need of a game, whether it is a tree or everyone moves at once.

Play is one flat array with a probability for each choice of a `Layout`. Payoffs are measured from each role's lowest,
in a `unit` of the widest role's range, so that no method depends on their scale.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.sparse import csr_array

from playfit.arrays import Array
from playfit.equilibrium import tolerances
from playfit.equilibrium.layout import Layout
from playfit.equilibrium.payoff_tables import PayoffTables, Profile


class Form(ABC):
    def __init__(self, layout: Layout, payoffs: Sequence[Array] | Array) -> None:
        self.layout = layout
        self.lowest = np.array([own.min() for own in payoffs])
        self.unit = max(float(np.ptp(own)) * (np.ptp(own) > tolerances.tie(own)) for own in payoffs) or 1.0
        self.ties = np.array([tolerances.tie(own) for own in payoffs]) / self.unit
        self.allowed_regrets = np.array([tolerances.allowed_regret(own) for own in payoffs])

    @abstractmethod
    def gains(self, probabilities: Array) -> Array:
        """[choice]: the payoff expected from outcomes in which it is the role's last, were the role to make it."""

    @abstractmethod
    def gains_and_jacobian(self, logs: Array) -> tuple[Array, Array]:
        """`gains` at these log probabilities, and their derivatives [choice, choice] in them."""

    def agent_gains_and_jacobian(self, logs: Array) -> tuple[Array, Array]:
        """Like `gains_and_jacobian`, for the payoff expected from a choice given that its set is reached."""
        return self.gains_and_jacobian(logs)

    @abstractmethod
    def constant_sum_matrix(self) -> csr_array | None:
        """The first role's gains for each of its choices and the second's, if two players' payoffs have one sum."""

    @abstractmethod
    def strategies(self, probabilities: Array) -> Profile:
        """Each role's probabilities as [information set, action], padded with 0."""

    def undominated(self, probabilities: Array) -> Array:
        """An equilibrium with its weight moved off plainly dominated actions, where it stays one."""
        return probabilities

    def payoffs(self, probabilities: Array) -> Array:
        """[role]: the expected payoff, in the game's own unit."""
        earned = self.layout.plan(probabilities) * self.gains(probabilities)
        return cast(Array, self.lowest + self.unit * np.bincount(self.layout.role_of, earned))

    def regrets(self, probabilities: Array) -> Array:
        """[role]: the most that someone could gain by any change of strategy, in the game's own unit."""
        layout = self.layout
        values = layout.best_values(self.gains(probabilities))
        losses = values[layout.best(values)][layout.set_of] - values
        return self.unit * np.bincount(layout.role_of, layout.plan(probabilities) * losses)

    def is_equilibrium(self, probabilities: Array) -> bool:
        proper = probabilities.min() >= 0 and abs(self.layout.totals(probabilities) - 1).max() < 1e-12
        return bool(proper and (self.regrets(probabilities) <= self.allowed_regrets).all())


class SimultaneousForm(Form):
    """A simultaneous game for the solvers. Each role has one information set, and all its people mix alike."""

    def __init__(self, strategic: PayoffTables) -> None:
        sizes = np.array([len(table) for table in strategic.tables])
        super().__init__(Layout(sizes, np.arange(len(sizes)), np.full(len(sizes), -1)), strategic.tables)
        self.strategic = strategic
        tables = tuple((table - table.min()) / self.unit for table in strategic.tables)
        self._scaled = PayoffTables(strategic.rules, strategic.situations, tables)

    def _split(self, probabilities: Array) -> list[Array]:
        return np.split(probabilities, self.layout.firsts[1:])

    def gains(self, probabilities: Array) -> Array:
        return np.concatenate(self._scaled.values(self._split(probabilities)))

    def gains_and_jacobian(self, logs: Array) -> tuple[Array, Array]:
        """Scales the probabilities to sum to 1 first, since any excess would compound over a large group."""
        layout = self.layout
        probabilities = np.exp(logs) / layout.totals(np.exp(logs))
        jacobian = self._scaled.jacobian(self._split(probabilities)) * probabilities
        return self.gains(probabilities), jacobian - layout.totals(jacobian.T).T * probabilities

    def constant_sum_matrix(self) -> csr_array | None:
        if self.strategic.rules.seats != (0, 1):
            return None
        first, second = (
            table[:, self._scaled.situation(role, np.arange(self.layout.sizes[1 - role])[None])]
            for role, table in enumerate(self._scaled.tables)
        )
        return csr_array(first) if np.ptp(first + second.T) <= self.ties.sum() else None

    def strategies(self, probabilities: Array) -> Profile:
        return tuple(own[None].copy() for own in self._split(probabilities))
