"""The payoffs of one choice each, made at once, from a summary of the others' actions that have taken effect.

A group's seats are ordered by role. Arrays of actions hold indexes into the role's actions, and any further axes of
an array are a batch. Every function of arrays here runs on NumPy and, given `xp=jax.numpy`, inside the engine.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from playfit.arrays import SHORT_AXIS, AnyArray, Array, Namespace, add_up, loop, once, pick
from playfit.games.chance import Chance
from playfit.games.formulas.formula import Formula, Scope
from playfit.games.normal_form.situations import Situations, situations
from playfit.games.roles import Role, Seated

Others = dict[str, AnyArray]
"""What payoffs depend on in the others' actions: their `total`, some order statistics, or a matrix `cell`."""


@dataclass(frozen=True)
class Matrix:
    """Payoffs cell by cell: `cells[role]` is flat over [own action, each other seat's action in order]."""

    cells: tuple[tuple[float | Formula, ...], ...]

    @cached_property
    def _tables(self) -> list[tuple[list[Formula], Array, Array]]:
        tables = []
        for cells in self.cells:
            places = {f: i for i, f in enumerate(dict.fromkeys(c for c in cells if isinstance(c, Formula)))}
            numbers = np.array([0.0 if isinstance(cell, Formula) else cell for cell in cells])
            which = np.array([places[cell] if isinstance(cell, Formula) else -1 for cell in cells], np.int32)
            tables.append((list(places), numbers, which))
        return tables

    def formulas(self, role: int) -> list[Formula]:
        return self._tables[role][0]

    def look_up(self, role: int, cell: AnyArray, scope: Scope, xp: Namespace) -> AnyArray:
        formulas, numbers, which = self._tables[role]
        if not formulas:
            return pick(numbers, cell, xp)
        values = xp.stack(xp.broadcast_arrays(*(formula(scope, xp) for formula in formulas)))
        if values.ndim == 1:
            return pick(xp.where(which < 0, numbers, values[which]), cell, xp)
        index = xp.asarray(which)[cell]
        values = values.reshape(len(values), *[1] * (cell.ndim + 1 - values.ndim), *values.shape[1:])
        worked_out = xp.take_along_axis(values, xp.maximum(index, 0)[None], axis=0)[0]
        return xp.where(index < 0, xp.asarray(numbers)[cell], worked_out)


@dataclass(frozen=True)
class NormalForm(Seated):
    """Roles, chance draws, payoffs (a matrix or one formula a role) and named statistics."""

    roles: tuple[Role, ...]
    chance: tuple[Chance, ...]
    payoff_rule: Matrix | tuple[Formula, ...]
    statistics: tuple[tuple[str, Formula], ...] = ()

    @property
    def is_matrix(self) -> bool:
        return isinstance(self.payoff_rule, Matrix)

    @property
    def effort(self) -> int:
        """About how many times as long as one of aggregates its payoffs take to work out."""
        return 1

    @property
    def total_gives_counts(self) -> bool:
        """Whether the others' total tells how many of them took each action."""
        if any(len(set(role.values)) < len(role.values) for role in self.roles):
            return False
        return len(self.seats) == 2 or (len(self.roles) == 1 and len(self.roles[0].actions) == 2)

    @property
    def total_suffices(self) -> bool:
        enough = len(self.seats) > 1 and (self.total_gives_counts or not (self._ranks or self.is_matrix))
        return enough and all(self.situations(role, {"total"}) for role in range(len(self.roles)))

    def situations(self, role: int, names: Collection[str] | None = None) -> Situations | None:
        """Those that formulas over `names`, or else the role's payoff, tell apart. None if they are too many."""
        used = frozenset(self.payoff_names(role) if names is None else names)
        values = tuple(each.values for each in self.roles)
        return situations(values, self.others_of(role), used, self.is_matrix, self.effort)

    def payoff_formulas(self, role: int) -> list[Formula]:
        rule = self.payoff_rule
        return rule.formulas(role) if isinstance(rule, Matrix) else [rule[role]]

    def payoff_names(self, role: int) -> frozenset[str]:
        """The parameters, draws and aggregates on which a role's payoff depends."""
        return frozenset().union(*(formula.names for formula in self.payoff_formulas(role)))

    @cached_property
    def formulas(self) -> list[Formula]:
        """The formulas of the payoffs and of the statistics."""
        payoffs = [formula for role in range(len(self.roles)) for formula in self.payoff_formulas(role)]
        return payoffs + [formula for _, formula in self.statistics]

    @cached_property
    def _ranks(self) -> dict[str, tuple[int, ...]]:
        """The order statistics of the group, from 0, whose mean is each aggregate in use."""
        n = len(self.seats)
        ranks = {"minimum": (0,), "maximum": (n - 1,), "median": ((n - 1) // 2, n // 2)}
        return {name: ranks[name] for name in ranks if any(name in formula.names for formula in self.formulas)}

    def summarise(self, actions: Sequence[AnyArray], xp: Namespace = np) -> list[Others]:
        """What each person's others did, from each role's actions [count, ...]. The cost is linear in players."""
        values = [role.value_of(chosen, xp) for role, chosen in zip(self.roles, actions, strict=True)]
        total = once(cast(AnyArray, sum(add_up(own) for own in values)))
        summaries: list[Others] = [{"total": total - own} for own in values]
        needed = {k for ranks in self._ranks.values() for rank in ranks for k in (rank - 1, rank)}
        if needed := needed & set(range(len(self.seats) - 1)):
            ordered = self._order_statistics(xp.concatenate(values), needed | {k + 1 for k in needed}, xp)
            for own, summary in zip(values, summaries, strict=True):
                summary |= {f"rank{k}": xp.where(ordered[k] < own, ordered[k], ordered[k + 1]) for k in needed}
        if isinstance(self.payoff_rule, Matrix):
            by_seat = [chosen[place] for chosen in actions for place in range(len(chosen))]
            cells = [self._cell(by_seat, seat, xp) for seat in range(len(by_seat))]
            for role, summary in enumerate(summaries):
                summary["cell"] = xp.stack([cell for cell, r in zip(cells, self.seats, strict=True) if r == role])
        return summaries

    def _order_statistics(self, values: AnyArray, ranks: set[int], xp: Namespace) -> dict[int, AnyArray]:
        """Of the group's values. XLA's sort is slow, so the engine counts how many are at or below each level."""
        if xp is np:
            return dict(enumerate(np.sort(values, axis=0)))
        levels = np.unique([value for role in self.roles for value in role.values])
        below = add_up((values[:, None] <= levels.reshape(-1, *[1] * (values.ndim - 1))).astype(np.int32))
        return {rank: once(pick(levels, add_up((below <= rank).astype(np.int32)), xp)) for rank in ranks}

    def _cell(self, by_seat: list[AnyArray], own: int, xp: Namespace) -> AnyArray:
        cell = xp.zeros_like(by_seat[own])
        for seat, role in enumerate(self.seats):
            if seat != own:
                cell = cell * len(self.roles[role].actions) + by_seat[seat]
        return cell

    def facing(self, role: int, others: Array) -> Others:
        """The summary of given actions [other seat, ...], in the order of `others_of(role)`."""
        group = np.insert(np.asarray(others, dtype=np.int64), self.first_seat(role), 0, axis=0)
        return {name: value[0] for name, value in self.summarise(self.by_role(group))[role].items()}

    def outcome(self, value: AnyArray, others: Others, xp: Namespace = np) -> dict[str, AnyArray]:
        """The names that formulas take from play, for someone whose action has `value`."""
        total = others["total"] + value
        names = {"action": value, "other": others["total"], "total": total, "mean": total / len(self.seats)}
        for name, ranks in self._ranks.items():
            placed = [
                xp.clip(value, others.get(f"rank{k - 1}", -np.inf), others.get(f"rank{k}", np.inf)) for k in ranks
            ]
            names[name] = sum(placed) / len(placed)
        return names

    def payoff(self, role: int, scope: Scope, action: AnyArray, others: Others, xp: Namespace = np) -> AnyArray:
        """What an action, by its index, pays against `others`. `scope` holds parameters and chance draws."""
        if isinstance(self.payoff_rule, Matrix):
            width = math.prod(len(self.roles[other].actions) for other in self.others_of(role))
            return self.payoff_rule.look_up(role, action * width + others["cell"], scope, xp)
        return self.payoff_rule[role]({**scope, **self.outcome(self.roles[role].value_of(action, xp), others, xp)}, xp)

    def payoffs(self, role: int, scope: Scope, others: Others, xp: Namespace = np) -> AnyArray:
        """The `payoff` of each action, as [action, ...]."""
        count = len(self.roles[role].actions)
        batch = np.broadcast_shapes(others["total"].shape, *(np.shape(value) for value in scope.values()))
        actions = np.arange(count, dtype=np.int32).reshape(count, *[1] * len(batch))
        return xp.broadcast_to(self.payoff(role, scope, actions, others, xp), (count, *batch))

    def everyones_payoffs(self, scope: Scope, group: AnyArray, xp: Namespace = np) -> AnyArray:
        """[seat, ...]: what each member gets from the actions [seat, ...] of a whole group."""
        actions = self.by_role(group)
        faced = enumerate(zip(actions, self.summarise(actions, xp), strict=True))
        return xp.concatenate([self.payoff(role, scope, *each, xp) + 0 * each[0] for role, each in faced])

    def distributions(self, scope: Scope) -> dict[str, tuple[Array, Array]]:
        return {draw.name: draw.distribution(scope) for draw in self.chance}

    def chance_outcomes(self, scope: Scope) -> tuple[dict[str, Array], Array]:
        """Each draw's value, and the probability, in every joint outcome that can occur at one set of parameters."""
        values: dict[str, Array] = {}
        probability = np.ones(1)
        for draw in self.chance:
            outcomes, chances = draw.distribution(scope)
            outcomes, chances = outcomes[chances > 0], chances[chances > 0]
            values = {name: np.repeat(earlier, len(outcomes)) for name, earlier in values.items()}
            values[draw.name] = np.tile(outcomes, len(probability))
            probability = np.outer(probability, chances).ravel()
        return values, probability

    def expected_payoffs(
        self, role: int, scope: Scope, others: Others, xp: Namespace = np, draws: Any = None
    ) -> AnyArray:
        """`payoffs` averaged over chance, at one set of parameters. In JAX, give the `distributions`."""
        draws = self.distributions(scope) if draws is None else draws
        names = sorted(draws.keys() & self.payoff_names(role))
        compiled = xp is not np and math.prod(len(draws[name][0]) for name in names) > SHORT_AXIS

        def average(scope: Scope, names: list[str]) -> AnyArray:
            if not names:
                return self.payoffs(role, scope, others, xp)
            values, probabilities = draws[names[0]]

            def add(place: AnyArray, so_far: AnyArray) -> AnyArray:
                payoffs = average({**scope, names[0]: values[place]}, names[1:])
                return so_far + xp.where(probabilities[place] > 0, probabilities[place] * payoffs, 0.0)

            return loop(len(values), add, xp.zeros((len(self.roles[role].actions), *others["total"].shape)), compiled)

        return average(scope, names)

    def expected_against(self, role: int, scope: Scope, profiles: Array) -> Array:
        """[action, profile]: the `expected_payoffs` against given actions [other seat, profile]."""
        return cast(Array, self.expected_payoffs(role, scope, self.facing(role, profiles)))
