"""The rules of a game in which everyone moves at once: roles, chance and payoffs.

A group's seats are ordered by role. Arrays of actions hold indexes into the role's actions, and any further axes of
an array are a batch. Every function of arrays here runs on NumPy and, given `xp=jax.numpy`, inside the engine.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, cast

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import SHORT_AXIS, AnyArray, Array, Namespace, add_up, loop, once, pick
from playfit.errors import InputError, NotApplicable
from playfit.games.formulas.formula import Formula, Scope
from playfit.games.normal_form.noise import chance_of_change, shift_chances, through_noise
from playfit.games.normal_form.situations import Situations, situations
from playfit.games.roles import Role, padded
from playfit.games.rules import Outcome, Rules
from playfit.games.staged.simultaneous import outcomes
from playfit.games.summaries import Summary

AGGREGATES = ("total", "mean", "median", "minimum", "maximum")

Others = dict[str, AnyArray]
"""What payoffs depend on in the others' actions: their `total`, some order statistics, or a matrix `cell`."""


@dataclass(frozen=True)
class Draw:
    """A chance draw, made once a round for the whole group."""

    name: str
    values: tuple[Formula, ...]
    probabilities: tuple[Formula, ...]

    def distribution(self, scope: Scope) -> tuple[Array, Array]:
        """Values and probabilities at one set of parameters."""
        return np.array([f(scope) for f in self.values]), np.array([f(scope) for f in self.probabilities])

    def check(self, scope: Scope) -> None:
        values, probabilities = self.distribution(scope)
        if not np.isfinite([values, probabilities]).all():
            raise InputError("a value or a probability divides by zero or has no result. Change it or the parameters.")
        if probabilities.min() < -1e-12 or abs(probabilities.sum() - 1) > 1e-9:
            raise InputError(
                f"the probabilities are {', '.join(f'{p:.10g}' for p in probabilities)}. Make each at least 0 and their"
                ' sum 1; a fraction can be written as "1/3".'
            )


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
        values = values.reshape(len(values), *[1] * (cell.ndim - values.ndim), *values.shape[1:])
        return xp.where(index < 0, xp.asarray(numbers)[cell], xp.take_along_axis(values, xp.maximum(index, 0), axis=0))


@dataclass(frozen=True)
class Simultaneous(Rules):
    """Roles, chance draws, payoffs (a matrix or one formula a role) and named statistics."""

    roles: tuple[Role, ...]
    chance: tuple[Draw, ...]
    payoff_rule: Matrix | tuple[Formula, ...]
    statistics: tuple[tuple[str, Formula], ...] = ()
    reveals = ("forgone", "expected", "others", "others_payoffs", "others_forgone")

    def simultaneous(self, refusal: str) -> "Simultaneous":
        return self

    @property
    def is_matrix(self) -> bool:
        return isinstance(self.payoff_rule, Matrix)

    @property
    def effort(self) -> int:
        """About how many times as long as one of aggregates its payoffs take to work out."""
        return 1

    @property
    def has_one_choice(self) -> bool:
        return True

    @cached_property
    def summaries(self) -> list[Summary]:
        return [Summary(role.actions) for role in self.roles]

    @property
    def is_noisy(self) -> bool:
        """Whether some role's moves may be changed by noise. Payoffs here are always of moves that take effect."""
        return any(role.noise is not None for role in self.roles)

    @property
    def total_gives_counts(self) -> bool:
        """Whether the others' total tells how many of them took each action."""
        if any(len(set(role.values)) < len(role.values) for role in self.roles):
            return False
        return len(self.seats) == 2 or (len(self.roles) == 1 and len(self.roles[0].actions) == 2)

    @property
    def total_suffices(self) -> bool:
        enough = len(self.seats) > 1 and (self.total_gives_counts or not (self._ranks or self.is_matrix))
        return enough and all(situations(self, role, frozenset({"total"})) for role in range(len(self.roles)))

    def by_role(self, group: AnyArray) -> list[AnyArray]:
        """An array [seat, ...] as one for each role."""
        return [group[self.first_seat(index) :][: role.count] for index, role in enumerate(self.roles)]

    def action_labels(self, role: Array, action: Array) -> Array:
        """The label of each of some roles' actions, both given by index."""
        labels = np.array([label for each in self.roles for label in each.actions], object)
        return cast(Array, labels[np.cumsum([0, *(len(each.actions) for each in self.roles)])[role] + action])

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
        """`payoffs` averaged over chance, at one set of parameters. In JAX, give the `draws` of `constants`."""
        draws = self.constants(scope)["draws"] if draws is None else draws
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

    @property
    def round_statistics(self) -> list[str]:
        return list(dict.fromkeys(["efficiency", *(name for name, _ in self.statistics)]))

    def statistic_names(self, role: int) -> list[str]:
        return [*self.summaries[role].names, *self.round_statistics, "alternation"]

    def mean_statistics(self, role: int, scope: Scope, strategies: Sequence[Array]) -> dict[str, float]:
        return self.summaries[role].means(strategies[role][0])

    def payoff_range(self, scope: Scope) -> tuple[float, float]:
        possible = [self._every_payoff(role, scope) for role in range(len(self.roles))]
        return min(payoffs.min() for payoffs in possible), max(payoffs.max() for payoffs in possible)

    def distinct_payoffs(self, role: int, scope: Scope) -> int | tuple[int, ...]:
        return self._distinct_payoffs(role, tuple(scope.items()))

    @lru_cache(maxsize=256)  # noqa: B019  (a search asks again at every step)
    def _distinct_payoffs(self, role: int, scope: tuple[tuple[str, float], ...]) -> int | tuple[int, ...]:
        if situations(self, role, self.payoff_names(role)) is None:
            return limits.ROUNDS
        paid = self._every_payoff(role, dict(scope))
        if self.roles[role].noise is not None:  # an action may then bring any other's payoff, or their mean
            return len(np.unique([paid, through_noise(paid, 1.0)]))
        return tuple(len(np.unique(each)) for each in paid)

    def _every_payoff(self, role: int, scope: Scope) -> Array:
        """Every payoff that the role can get, as [action, outcome of chance, situation]."""
        draws = {name: values[:, None] for name, values in self.chance_outcomes(scope)[0].items()}
        return cast(Array, self.payoffs(role, {**scope, **draws}, self.facing(role, self._situations(role).examples)))

    def _situations(self, role: int) -> Situations:
        if (listed := situations(self, role, self.payoff_names(role))) is None:
            raise NotApplicable(
                "this model takes in every situation that a player can face, and there are too many to list. Use fewer"
                " players or actions, or another model."
            )
        return listed

    def constants(self, scope: Scope) -> dict[str, Any]:
        draws = {each.name: each.distribution(scope) for each in self.chance}
        chances = [probabilities for _, probabilities in draws.values()]
        noisy = [role for role in self.roles if role.noise is not None]
        chances += [shift_chances(role, scope) for role in noisy for _ in range(role.count)]  # a draw for each seat
        return {"scope": scope, "draws": draws, "chance": padded(chances, max(map(len, chances), default=1), 0.0).T}

    def play(self, constants: Any, choices: Sequence[AnyArray], chance: AnyArray, xp: Namespace) -> Sequence[Outcome]:
        return outcomes(self, constants, [choice[0] for choice in choices], chance, xp)

    def labelled(self, rounds: pd.DataFrame) -> pd.DataFrame:
        moves = [name for name in ("action", "realised") if name in rounds]
        role = rounds["role"].to_numpy()
        return rounds.assign(**{name: self.action_labels(role, rounds[name].to_numpy()) for name in moves})

    def belief_tables(self, role: int, scope: Scope, method: str) -> dict[str, Array]:
        """Expected payoffs are linear in beliefs, so beliefs are held as those payoffs, for any number of players."""
        listed, prior = self._situations(role), [np.array(each.first_round) for each in self.roles]
        payoffs = self.expected_payoffs(role, scope, self.facing(role, listed.examples))
        beliefs = {"prior": prior, "flat": [np.ones_like(each) / len(each) for each in prior]}
        if self.is_noisy:
            chances = [chance_of_change(each, scope) for each in self.roles]
            payoffs = through_noise(payoffs, chances[role])
            beliefs["prior"] = list(map(through_noise, prior, chances))
        return {name: (payoffs @ listed.distribution(strategies))[None] for name, strategies in beliefs.items()}

    def evidence(self, revealed: Mapping[str, AnyArray], xp: Namespace) -> tuple[AnyArray, AnyArray]:
        return revealed["expected"], 1.0

    def move_values(self, role: int, beliefs: AnyArray, tables: Mapping[str, AnyArray], xp: Namespace) -> AnyArray:
        return beliefs
