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

Profile = tuple[Array, ...]
"""For each role, the probability of each of its choices. Everyone of a role mixes alike."""


class Form(ABC):
    def __init__(self, layout: Layout, payoffs: Sequence[Array] | Array) -> None:
        self.layout = layout
        self.lowest = np.array([own.min() for own in payoffs])
        self.unit = tolerances.unit(payoffs)
        self.ties = np.array([tolerances.tie(own) for own in payoffs]) / self.unit
        """For each role, the largest difference of payoffs that is only rounding."""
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
