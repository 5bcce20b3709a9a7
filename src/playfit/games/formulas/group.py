"""A group's seats, its network and the named terms of its game; and what formulas over them depend on."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playfit.arrays import Array
from playfit.games.formulas.formula import Formula, group_function, operands
from playfit.games.networks import Edges, adjacency

AGGREGATES = {"total": "sum", "mean": "mean", "median": "median", "minimum": "min", "maximum": "max"}
"""The names for functions of everyone's `action`."""


def aggregate_terms(size: int) -> dict[str, str]:
    """The terms that a group of this size has where everyone takes an `action`."""
    terms = {name: f"{function}(action)" for name, function in AGGREGATES.items()}
    return terms | ({"other": "sum(action, over=others)"} if size == 2 else {})


class Use(NamedTuple):
    """A name that a formula reads, and whether it reads it of the person alone, and not of other members."""

    name: str
    is_own: bool


@dataclass(frozen=True)
class Group:
    """Seats are in order of role. Formulas are worked out for one member, the person, by a `View`."""

    roles: tuple[str, ...]
    counts: tuple[int, ...]
    edges: Edges | None
    terms: tuple[tuple[str, Formula], ...]
    personal: frozenset[str]
    """The draws, stocks and decisions of which each member has their own."""
    pairwise: frozenset[str]
    """The decisions that each member makes about each other one."""

    @property
    def size(self) -> int:
        return sum(self.counts)

    @cached_property
    def formulas(self) -> dict[str, Formula]:
        return dict(self.terms)

    def seats(self, role: int) -> Array:
        return sum(self.counts[:role]) + np.arange(self.counts[role])

    def members(self, over: str) -> Array:
        """[member, person]: who is among the members that each person's sum goes `over`."""
        if over == "neighbours":
            return adjacency(self.edges or (), self.size)
        if over == "others":
            return ~np.eye(self.size, dtype=bool)
        among = (np.repeat(self.roles, self.counts) == over) | (over == "group")
        return np.repeat(among[:, None], self.size, axis=1)

    def varies_with(self, node: ast.expr) -> frozenset[int]:
        """On which of two members a value depends: 0, whom plain names stand for, and 1, whom `their` turns to."""
        if isinstance(node, ast.Name):
            if node.id in self.formulas:
                return self._of_terms[node.id]
            return frozenset({0, 1} if node.id in self.pairwise else {0} if node.id in self.personal else ())
        inside = frozenset[int]().union(*map(self.varies_with, operands(node)))
        if not (found := group_function(node)):
            return inside
        if found[0] in ("own", "their"):
            return frozenset(1 - each for each in inside or {0})  # in data even a parameter may differ between them
        is_personal = 1 in inside or found[0] in ("rank", "ties") or found[1] in ("others", "neighbours")
        return frozenset({0} if is_personal else ())

    @cached_property
    def _of_terms(self) -> dict[str, frozenset[int]]:
        found = vars(self).setdefault("_of_terms", dict[str, frozenset[int]]())
        for name, formula in self.terms:  # each uses only those before it
            found[name] = self.varies_with(formula.tree)
        return found  # type: ignore[no-any-return]

    def uses(self, *formulas: Formula | None, known: Collection[str] = ()) -> set[Use]:
        """All that the formulas read, through any terms but the `known` ones."""
        waiting = [use for each in formulas if each for use in _uses(each.tree, True, False)]
        found: set[Use] = set()
        while waiting:
            if (use := waiting.pop()) not in found:
                found.add(use)
                if use.name in self.formulas and use.name not in known:
                    waiting += _uses(self.formulas[use.name].tree, use.is_own, False)
        return found

    def names(self, *formulas: Formula | None) -> set[str]:
        return {use.name for use in self.uses(*formulas)}

    def calls(self, *formulas: Formula | None) -> Iterator[tuple[ast.Call, str, str]]:
        """Each call of a function of the members, in the formulas or their terms, with its name and its members."""
        terms = (self.formulas.get(name) for name in sorted(self.names(*formulas)))
        for formula in filter(None, (*formulas, *terms)):
            for node in ast.walk(formula.tree):
                if isinstance(node, ast.Call) and (found := group_function(node)):
                    yield node, *found


def _uses(node: ast.expr, first: bool, second: bool) -> Iterator[Use]:
    """`first` and `second` say whether each of the two members of `Group.varies_with` is the person."""
    if isinstance(node, ast.Name):
        yield Use(node.id, first)
    name, _ = group_function(node) or ("", "")
    if name in ("own", "their"):
        first, second = second, first
    elif name:
        first, second = (first, False) if name == "given" else (False, first)
    for part in operands(node):
        yield from _uses(part, first, second)
