"""A group's round as one member sees it, in which formulas may take sums and ranks over the members."""

import ast
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace, add_up, fold, once
from playfit.games.formulas.formula import Evaluator, Formula, group_function, named, text_code
from playfit.games.formulas.group import Group

Known = dict[str, AnyArray]
"""Values by name, as [member, ...], with one entry on that axis if all share it. A decision about each other member
is [giver, target, ...]."""


@dataclass(frozen=True, eq=False)
class View:
    """Many rounds at once, each seen from a `seat`. They fill the last `rank` axes of every array."""

    group: Group
    known: Mapping[str, AnyArray]
    seat: Array
    rank: int
    xp: Namespace = np
    supposed: Mapping[str, AnyArray] = field(default_factory=dict)
    """The person's own values in place of the known ones. A decision about each other member is [target, ...]."""
    cache: dict[Any, AnyArray] = field(default_factory=dict)

    def __call__(self, formula: Formula) -> AnyArray:
        """The formula's value for the person."""
        return self._evaluate(formula, None, None, 0)

    def value(self, name: str) -> AnyArray:
        """The person's value of a decision, draw, stock or term."""
        return self(named(name))

    def of_everyone(self, formula: Formula) -> AnyArray:
        """Its value for each member, as [member, ...]."""
        return self._evaluate(formula, 0, None, 1)

    def towards_others(self, formula: Formula) -> AnyArray:
        """Its value for the person, where `their` turns to each other member, as [other member, ...]."""
        return self.without_own(self._evaluate(formula, None, 0, 1))

    def without_own(self, by_member: AnyArray) -> AnyArray:
        """An array [member, ...] as [other member, ...]."""
        by_member = by_member + np.zeros(self.member(0).shape)
        return self.xp.where(self.member(0)[:-1] < self.seat, by_member[:-1], by_member[1:])

    def with_own(self, by_other: AnyArray) -> AnyArray:
        """An array [other member, ...] as [member, ...], with 0 for the person."""
        xp, member = self.xp, self.member(0)
        before, after = (xp.pad(by_other, (ends, *[(0, 0)] * (by_other.ndim - 1))) for ends in ((0, 1), (1, 0)))
        return xp.where(member < self.seat, before, xp.where(member > self.seat, after, 0.0))

    def member(self, axis: int | None) -> Array:
        """The members' seats, along an axis counted leftwards from those of the rounds; with None, the person's."""
        return self.seat if axis is None else np.arange(self.group.size).reshape(-1, *[1] * (axis + self.rank))

    def in_sight(self, role: int | None = None) -> Array:
        """[member, ...]: the others, or those of a role, whose moves the person sees. In a network only neighbours."""
        group = self.group
        among = group.members("others" if group.edges is None else "neighbours")
        return (among if role is None else among & group.members(group.roles[role]))[self.member(0), self.seat]

    def widened(self, axes: int) -> "View":
        """This view with further axes in front of those of the rounds, for things that might have been."""
        return replace(self, rank=self.rank + axes, cache={})

    def supposing(self, name: str, value: AnyArray) -> "View":
        """This view had the person's value been another. One that the group shares changes for everyone."""
        if name in self.group.personal | self.group.pairwise or name in self.group.formulas:
            return replace(self, supposed={**self.supposed, name: value}, cache={})
        return self.knowing(name, value[None])

    def knowing(self, name: str, by_member: AnyArray) -> "View":
        return replace(self, known={**self.known, name: by_member}, cache={})

    def _evaluate(self, formula: Formula, first: int | None, second: int | None, depth: int) -> AnyArray:
        with np.errstate(all="ignore"):
            return _Members(self.xp, {}, formula.texts, True, self, first, second, depth).value(formula.tree)


@dataclass(frozen=True)
class _Members(Evaluator):
    """Plain names stand for the `first` member, and `own` or `their` turn to the `second`.

    Each is the person (None), or runs along an axis of `View.member`. `depth` such axes are in use.
    """

    view: View
    first: int | None
    second: int | None
    depth: int

    def value(self, node: ast.expr) -> AnyArray:
        if isinstance(node, ast.Name):
            key = node.id, self.first, self.second if node.id in self.view.group.pairwise else None
            if key not in self.view.cache:
                self.view.cache[key] = self._named(node.id)
            return self.view.cache[key]
        if not (isinstance(node, ast.Call) and (found := group_function(node))):
            return super().value(node)
        if found[0] in ("own", "their"):
            return replace(self, first=self.second, second=self.first).value(node.args[0])
        if self.view.group.varies_with(node):
            return self._reduced(*found, node.args[0])
        if (text := ast.unparse(node)) not in self.view.cache:  # the same for everyone, so worked out once
            self.view.cache[text] = replace(self, first=None, depth=0)._reduced(*found, node.args[0])
        return self.view.cache[text]

    def _named(self, name: str) -> AnyArray:
        view, xp, group = self.view, self.xp, self.view.group
        if name in group.pairwise:
            return self._between(name)
        if name in view.supposed and self.first is None:
            return view.supposed[name]
        if name in view.known:
            value = self._of(xp.asarray(view.known[name], float), self.first)
        elif name in group.formulas:
            value = view._evaluate(group.formulas[name], self.first, None, 0 if self.first is None else self.first + 1)
        else:
            roles = np.repeat([text_code(role) for role in group.roles], group.counts)
            value = {"role": roles, "position": np.arange(group.size) + 1.0}[name][view.member(self.first)]
        if name not in view.supposed:
            return value
        return xp.where(view.member(self.first) == view.seat, view.supposed[name], value)

    def _of(self, by_member: AnyArray, axis: int | None) -> AnyArray:
        """An array [member, ...] with its members along an axis, or the person's entry."""
        if len(by_member) == 1:
            return by_member[0]
        further = (axis or 0) + self.view.rank + 1 - by_member.ndim
        by_member = by_member.reshape(len(by_member), *[1] * further, *by_member.shape[1:])
        if axis is not None:
            return by_member
        return once(add_up(self.xp.where(self.view.member(0) == self.view.seat, by_member, 0.0)))

    def _between(self, name: str) -> AnyArray:
        """The first member's decision about the second."""
        view, xp = self.view, self.xp
        if self.first is None and name in view.supposed:
            return self._of(view.supposed[name], self.second)
        table = xp.asarray(view.known[name], float)
        table = table.reshape(*table.shape[:2], *[1] * (view.rank + 2 - table.ndim), *table.shape[2:])
        axes = [self.first, self.second]
        if self.first is None or (self.second is not None and self.second > self.first):
            table, axes = xp.swapaxes(table, 0, 1), axes[::-1]
        if axes[1] is None:
            value = self._of(add_up(xp.where(view.member(0) == view.seat, table, 0.0), 1), axes[0])
        else:
            between = [1] * ((axes[0] or 0) - axes[1] - 1)
            value = table.reshape(len(table), *between, len(table), *[1] * axes[1], *table.shape[2:])
        if name not in view.supposed or self.second is None:
            return value
        return xp.where(view.member(self.first) == view.seat, self._of(view.supposed[name], self.second), value)

    def _reduced(self, name: str, over: str, argument: ast.expr) -> AnyArray:
        view, xp = self.view, self.xp
        each, person = view.member(self.depth), view.member(self.first)
        among = view.group.members(over)
        among = among[each, person] if over in ("others", "neighbours") else among[each, 0]
        first, second = (self.first, self.depth) if name == "given" else (self.depth, self.first)
        values = replace(self, first=first, second=second, depth=self.depth + 1).value(argument)
        if name in ("rank", "ties"):
            own = self.value(argument)
            counted = self._compare(ast.Gt() if name == "rank" else ast.Eq(), values, own, False)
            values, among = xp.where(xp.isnan(values + own), math.nan, 1.0 * counted), among & (each != person)
        count = among.sum(0)
        if name in ("min", "max"):
            pairwise, whole, worst = (xp.minimum, xp.min, np.inf) if name == "min" else (xp.maximum, xp.max, -np.inf)
            found = fold(xp.where(among, values, worst), 0, pairwise, whole)
        elif name == "median":
            ordered = xp.sort(xp.where(among, values, np.inf), axis=0)
            middle = ((each == (count - 1) // 2) * 1 + (each == count // 2)) / 2
            found = add_up(xp.where(middle > 0, middle * ordered, 0.0) + xp.where(among, 0 * values, 0.0))
        else:
            found = add_up(xp.where(among, values, 0.0))
            found = found / np.where(count, count, np.nan) if name == "mean" else found + (name in ("rank", "ties"))
        return once(xp.where(xp.isinf(found), math.nan, found))
