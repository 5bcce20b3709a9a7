"""A stage: one role's decision within a round, and how a learner's options stand for its actions.

A learner knows a stage as a few cells with the same options in each. Usually there is one cell, and an option is an
action. Two things let what is learned in one situation serve in others:

- What a person `sees` is placed between a few levels, with a cell for each. They choose by the cells on either side,
  weighted by nearness, and they learn in the nearest.
- Where the range of actions changes, or a choice is `relative_to` an amount, an option is a share of that range or
  amount. Each action that is open then gets the weight of the options that it covers.
"""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace, add_up, once, pick
from playfit.games.formulas.formula import ROUNDING, Formula
from playfit.games.formulas.view import View

SHARES_OF_RANGE = 31
SHARES_UP_TO_AMOUNT = 21
SHARES_PAST_AMOUNT = 4
"""The most options of each kind."""
_SLACK = 1e-9
"""In steps: how far rounding may leave a number from the action that it stands for."""


class ChoiceSet(NamedTuple):
    """What a person faces in a decision. Arrays are [target, ...], with one target unless it is about each other."""

    near: AnyArray
    """The weight of each of the stage's cells, as [cell, target, ...]."""
    first: AnyArray
    count: AnyArray
    """The place of the first action that is open, and how many are. NaN if that is unknown, or if none is."""
    up_to_amount: AnyArray
    """How many of them are at most the amount to which the choice is relative."""
    is_made: AnyArray
    """1 unless `only_if` spares the person this decision."""
    budget: AnyArray
    """How many steps `in_all` leaves to spend. It is infinite if there is no such limit."""


@dataclass(frozen=True)
class Stage:
    """`actions` and `values` list all that are ever open. Stages of the same `order` are played at once."""

    name: str
    role: int
    order: int
    actions: tuple[str, ...]
    values: tuple[float, ...]
    step: float | None = None
    """The distance between actions, if they come from a range."""
    ends: tuple[Formula, Formula] | None = None
    """The lowest and the highest action, if those change in play."""
    continuous: bool = False
    """Whether data may hold any amount in the range, for which the nearest action then stands."""
    about_others: int = 0
    """How many other members each get a decision of their own."""
    in_all: Formula | None = None
    most_spent: int = 0
    """The most steps that those decisions ever add up to, under the limit `in_all`."""
    only_if: Formula | None = None
    relative_to: Formula | None = None
    sees: tuple[tuple[Formula, tuple[float, ...]], ...] = ()
    """What the choice may depend on, each with its levels."""
    hides: bool = False
    """Whether the person sees no more of the others' earlier decisions than the stage's formulas tell."""
    for_each: Formula | None = None
    plans: tuple[tuple[str, float], ...] = ()
    """Under the strategy method there is a decision for each of these values of that name. Each has a column."""

    @property
    def targets(self) -> int:
        return self.about_others or len(self.plans) or 1

    @property
    def columns(self) -> list[str]:
        return [column for column, _ in self.plans] or [self.name]

    @property
    def cells(self) -> int:
        return math.prod(len(levels) for _, levels in self.sees)

    @property
    def formulas(self) -> list[Formula]:
        """Those worked out before the decision."""
        every = [*(self.ends or ()), self.in_all, self.only_if, self.relative_to, *(seen for seen, _ in self.sees)]
        return [formula for formula in (*every, self.for_each) if formula]

    @cached_property
    def _shares(self) -> tuple[int, ...]:
        """If options are shares: how many divide the range, or its parts up to the amount and past it."""
        most = (SHARES_UP_TO_AMOUNT, SHARES_PAST_AMOUNT) if self.relative_to else (SHARES_OF_RANGE,) * bool(self.ends)
        return () if self.in_all else tuple(min(each, len(self.actions)) for each in most)

    @property
    def has_shares(self) -> bool:
        return bool(self._shares)

    @cached_property
    def options(self) -> tuple[str, ...]:
        if not self._shares:
            return self.actions
        wholes = (self.relative_to.text, "the way past it") if self.relative_to else ("the range",)
        return tuple(
            f"{share:.0%} of {whole}"
            for whole, count in zip(wholes, self._shares, strict=False)
            for share in np.linspace(0, 1, count)
        )

    @property
    def cell_names(self) -> list[str]:
        settings = ([f"{seen.text} = {level:g}" for level in levels] for seen, levels in self.sees)
        return [", ".join([self.name, *each]) for each in product(*settings)]

    def levels_by_cell(self) -> Array:
        """[what is seen, cell]: its level there."""
        return np.array(list(product(*(levels for _, levels in self.sees)))).T

    def views(self, view: View) -> list[View]:
        """The round as each of the `plans` supposes it, or else as it is."""
        name = self.for_each.text if self.for_each else ""
        return [view.supposing(name, np.array(value)) for _, value in self.plans] or [view]

    def asked(self, view: View) -> ChoiceSet:
        """The `choice_set` with a target for each of any `plans`."""
        faced, *others = map(self.choice_set, self.views(view))
        if not others:
            return faced
        near, *rest = (view.xp.broadcast_arrays(*parts) for parts in zip(faced, *others, strict=True))
        return ChoiceSet(view.xp.concatenate(near, 1), *map(view.xp.concatenate, rest))

    def in_effect(self, view: View, by_target: AnyArray) -> AnyArray:
        """Of an array [target, ...], the entry [1, ...] of any plan that is nearest to what happened."""
        if not self.for_each:
            return by_target
        actual = view(self.for_each) + np.zeros([1] * view.rank)
        gaps = abs(actual - np.reshape([value for _, value in self.plans], (-1, *[1] * view.rank)))
        applies = gaps.argmin(0) == np.arange(len(gaps)).reshape(-1, *[1] * view.rank)
        return (add_up(view.xp.where(applies, by_target, 0.0)) + 0 * actual)[None]

    def as_planned(self, view: View) -> View:
        """The round as any plan that takes effect supposes it."""
        values = np.reshape([value for _, value in self.plans], (-1, *[1] * view.rank))
        return view.supposing(self.for_each.text, self.in_effect(view, values)[0]) if self.for_each else view

    def choice_set(self, view: View) -> ChoiceSet:
        """With all of any limit `in_all` still to spend."""
        xp, zero = view.xp, np.zeros((self.about_others or 1, *[1] * view.rank))

        def at(formula: Formula) -> AnyArray:
            value = view.towards_others(formula) if self.about_others else view(formula)
            return value + zero

        first, last, is_made = zero, zero + len(self.actions) - 1, zero + 1
        if self.ends:
            first, last = -self._steps(-at(self.ends[0]), xp, -1), self._steps(at(self.ends[1]), xp)
            last = xp.where((first >= 0) & (first <= last) & (last < len(self.actions)), last, math.nan)
        if self.only_if:
            is_made = 1.0 * (abs(test := at(self.only_if)) > ROUNDING) + 0 * test
            first, last = (xp.where(is_made == 0, 0.0, end + 0 * is_made) for end in (first, last))
        count = up_to_amount = last - first + 1
        if self.relative_to:
            up_to_amount = xp.clip(self._steps(at(self.relative_to), xp) - first + 1, 0, count)
        near = zero[None] + 1
        for seen, levels in self.sees:
            value = xp.where(is_made == 0, levels[0], at(seen))
            weights = near[:, None] * _nearness(value, np.array(levels), xp)
            near = weights.reshape(-1, *weights.shape[2:])
        faced = ChoiceSet(once(near), first, count, up_to_amount, is_made, zero + np.inf)
        return (
            self.within(faced._replace(budget=zero + xp.maximum(self._steps(view(self.in_all), xp), 0)), 0, xp)
            if self.in_all
            else faced
        )

    def within(self, faced: ChoiceSet, spent: AnyArray, xp: Namespace) -> ChoiceSet:
        """The choice set with only what is left of `in_all`, once so many steps are `spent` on other targets."""
        if not self.in_all:
            return faced
        left = faced.budget - spent
        count = xp.minimum(faced.count, xp.where(left >= 0, left + 1, math.nan))
        return faced._replace(count=count, up_to_amount=count, budget=left)

    def in_turn(self, faced: ChoiceSet, action: Array) -> ChoiceSet:
        """The choice set with what the actions taken for the earlier targets leave for each."""
        return self.within(faced, np.cumsum(action, 0) - action, np)

    def edges(self, faced: ChoiceSet, xp: Namespace) -> AnyArray:
        """[option + 1, target, ...]: where each option begins, on a line on which action a lies from a to a + 1."""
        column = (-1, *[1] * np.ndim(faced.count))
        if not self._shares:
            return xp.clip(np.arange(len(self.actions) + 1.0).reshape(column), faced.first, faced.first + faced.count)
        parts = [
            start + count * (np.arange(bool(place), options + 1) / options).reshape(column)
            for place, (start, count, options) in enumerate(self._parts(faced))
        ]
        return _joined(parts, xp)

    def action_of(self, faced: ChoiceSet, xp: Namespace) -> AnyArray:
        """[option, target, ...]: the action for which each option stands."""
        column = (-1, *[1] * np.ndim(faced.count))
        parts = [
            start + xp.floor((count - 1) * np.linspace(0, 1, options).reshape(column) + 0.5 + _SLACK)
            for start, count, options in self._parts(faced)
        ]
        action = _joined(parts, xp) if parts else np.arange(len(self.actions), dtype=float).reshape(column)
        return xp.clip(action, faced.first, faced.first + faced.count - 1)

    def option_of(self, faced: ChoiceSet, action: AnyArray, xp: Namespace) -> AnyArray:
        """The option that is credited with an action."""
        option, before = action, 0
        for start, count, options in self._parts(faced):
            own = before + xp.floor((action - start) / xp.maximum(count - 1, 1) * (options - 1) + 0.5 + _SLACK)
            option, before = xp.where(action >= start, own, option), before + options
        return option

    def cell_of(self, faced: ChoiceSet, xp: Namespace) -> AnyArray:
        """The nearest of the stage's cells, and of two that are as near the first."""
        return xp.argmax(faced.near - _SLACK * np.arange(self.cells).reshape(-1, *[1] * (faced.near.ndim - 1)), axis=0)

    def in_cell(self, faced: ChoiceSet, xp: Namespace) -> AnyArray:
        """[cell, target, ...]: marks of the nearest cell."""
        return self.cell_of(faced, xp) == np.arange(self.cells).reshape(-1, *[1] * (faced.near.ndim - 1))

    def value_of(self, faced: ChoiceSet, action: AnyArray, xp: Namespace) -> AnyArray:
        """What an action counts for in formulas. A decision that is not made counts for 0."""
        if self.step is None:
            value = pick(self.values, xp.nan_to_num(action).astype(np.int32), xp) + 0 * action
        else:
            value = self.values[0] + self.step * action
        return value * faced.is_made if self.only_if else value

    def place_of(self, given: Array) -> Array:
        """From what a file gives, which is an amount if the actions are a range, to a place among the actions."""
        return given if self.step is None else (given - self.values[0]) / self.step

    def _parts(self, faced: ChoiceSet) -> list[tuple[AnyArray, AnyArray, int]]:
        """For each run of options that are shares: its first action, its number of actions, and of options."""
        starts = faced.first, faced.first + faced.up_to_amount
        return list(zip(starts, (faced.up_to_amount, faced.count - faced.up_to_amount), self._shares, strict=False))

    def _steps(self, amount: AnyArray, xp: Namespace, sign: int = 1) -> AnyArray:
        """The place of the last action that is at most an amount."""
        return xp.floor((amount - sign * self.values[0]) / (self.step or 1.0) + _SLACK)


def chances(probabilities: AnyArray, near: AnyArray, edges: AnyArray, xp: Namespace) -> AnyArray:
    """From a stage's probabilities [cell, option, ...], each option's chance [option, target, ...] for each unit of
    the line of `Stage.edges`. If a learner weighs only what is not open, all that is open is as likely."""
    weights, widths = add_up(near[:, None] * probabilities[:, :, None]), edges[1:] - edges[:-1]
    is_likelihood = weights.dtype == np.float64  # whose gradient is slow through the slices of a long axis
    whole = (weights * widths).sum(0) if is_likelihood else once(add_up(weights * widths))
    return xp.where(whole == 0, 1 / (edges[-1] - edges[0]), weights / xp.where(whole == 0, 1.0, whole))


def of_actions(stage: Stage, weights: AnyArray, edges: AnyArray, xp: Namespace) -> AnyArray:
    """From the options' `chances`, each action's probability, as [action, target, person]."""
    if not stage.has_shares:
        return weights * (edges[1:] - edges[:-1])
    return (weights[:, None] * overlap(edges[:, None], xp.arange(len(stage.actions))[:, None, None], xp)).sum(0)


def overlap(edges: AnyArray, action: AnyArray, xp: Namespace) -> AnyArray:
    """[option, ...]: how much of an action each option covers."""
    covered = xp.minimum(edges[1:], action + 1) - xp.maximum(edges[:-1], action)
    return xp.where(covered > _SLACK, covered, 0.0)


def _nearness(value: AnyArray, levels: Array, xp: Namespace) -> AnyArray:
    """[level, ...]: weights on the levels on either side of a value, or on the last one that it has passed."""
    column = levels.reshape(-1, *[1] * np.ndim(value))
    passed = xp.clip((value - column[:-1]) / np.diff(column, axis=0), 0, 1)
    one = (1 + 0 * value)[None]
    return xp.concatenate([one, passed]) - xp.concatenate([passed, 0 * one])


def _joined(parts: list[AnyArray], xp: Namespace) -> AnyArray:
    shape = reduce(np.broadcast_shapes, (part.shape[1:] for part in parts))
    return xp.concatenate([xp.broadcast_to(part, (len(part), *shape)) for part in parts])
