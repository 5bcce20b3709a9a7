"""Two-player constant-sum games, by the linear programme of the sequence form."""

from functools import cached_property

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import block_array, csr_array, vstack

from playfit.arrays import Array
from playfit.equilibrium.forms import Form

RAREST = 1e-5
"""An event that no optimal strategy makes this likely is taken never to happen."""

WIDE = 1e-7
"""A range narrower than this is a point."""


class OptimalPlans:
    """The plans that guarantee one role the value of the game. Any of them and any of the other's is an equilibrium.

    The unknowns are the plan, what it guarantees at each of the other's sets, and a scale by which both are multiplied.
    """

    def __init__(self, choices: Array, balance: csr_array, guarantees: csr_array) -> None:
        self.choices, self.balance, self.guarantees = choices, balance, guarantees
        self._unit_scale: Array = 1.0 * (np.arange(balance.shape[1]) == balance.shape[1] - 1)

    @classmethod
    def of(cls, form: Form) -> "list[OptimalPlans] | None":
        """Each role's optimal plans, or None where the game is not constant-sum between two players."""
        matrix = form.constant_sum_matrix()
        if matrix is None:
            return None
        layout = form.layout
        inner = np.flatnonzero(layout.parents >= 0)
        cells = (np.append(layout.set_of, inner), np.append(np.arange(len(layout)), layout.parents[inner]))
        flows = csr_array((np.repeat([1.0, -1.0], [len(layout), len(inner)]), cells))
        choices = [np.flatnonzero(layout.role_of == role) for role in (0, 1)]
        own = [flows[layout.roles == role][:, choices[role]] for role in (0, 1)]
        plans = []
        for role, paid in enumerate((matrix.T, -matrix)):
            sets = own[role].shape[0]
            scale = csr_array(-1.0 * (np.arange(sets)[:, None] == 0))
            rows = csr_array(block_array([[own[role], None, scale], [-paid, own[1 - role].T, None]]))
            plans.append(cls(choices[role], rows[:sets], rows[sets:]))
        return plans

    def _minimum(self, costs: Array, guarantees: csr_array, one: Array) -> Array | None:
        """The unknowns of least cost among those whose sum weighted by `one` is 1."""
        size, count = len(self.choices), self.balance.shape[1]
        found = linprog(  # type: ignore[call-overload]  # the stubs leave out sparse constraints
            np.pad(costs, (0, count - len(costs))),
            A_ub=guarantees,
            b_ub=np.zeros(guarantees.shape[0]),
            A_eq=vstack([self.balance, csr_array(np.pad(one, (0, count - len(one)))[None])]),
            b_eq=np.append(np.zeros(self.balance.shape[0]), 1),
            bounds=[(0, None)] * size + [(None, None)] * (count - size - 1) + [(0, 1 / RAREST)],
            method="highs-ds",
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        return found.x if found.success else None

    @cached_property
    def _optimum(self) -> Array | None:
        return self._minimum(np.append(np.zeros(len(self.choices)), -1), self.guarantees, self._unit_scale)

    @property
    def plan(self) -> Array | None:
        """One optimal plan, which is a vertex of the set of them."""
        return None if self._optimum is None else self._optimum[: len(self.choices)]

    def range(self, top: Array, bottom: Array | None = None) -> tuple[float, float]:
        """The range of `top @ plan / bottom @ plan` over the optimal plans; NaN where the divisor is always 0."""
        if self._optimum is None:
            return np.nan, np.nan
        floor = self._optimum[len(self.choices)] * self._unit_scale
        floor[len(self.choices)] = -1
        guarantees = csr_array(vstack([self.guarantees, csr_array(floor[None])]))
        ends = (self._minimum(s * top, guarantees, self._unit_scale if bottom is None else bottom) for s in (1, -1))
        low, high = (np.nan if end is None else float(top @ end[: len(top)]) for end in ends)
        return low, high

    @cached_property
    def are_many(self) -> bool:
        low, high = self.range(np.random.default_rng(0).normal(size=len(self.choices)))
        return high - low > WIDE


def minimax(form: Form, plans: list[OptimalPlans]) -> Array | None:
    """An equilibrium made of each role's optimal plan, if it passes the check of regret."""
    found = [own.plan for own in plans if own.plan is not None]
    if len(found) < len(plans):
        return None
    weights = np.concatenate(found)
    play = form.layout.normalised(weights * (weights > 1e-14))
    return play if form.is_equilibrium(play) else None
