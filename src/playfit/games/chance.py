"""Draws and stocks of a game file: what chance decides, and what one round hands on to the next."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace, add_up, once
from playfit.errors import InputError
from playfit.games.formulas.formula import Formula, Scope
from playfit.games.formulas.view import View


@dataclass(frozen=True)
class Chance:
    """A draw: evenly from a `grid`; from `values` with `probabilities`; or of one winner, by each member's `share`."""

    name: str
    per: Literal["group", "player"] = "group"
    every: Literal["round", "match", "session"] = "round"
    seen_by: Literal["nobody", "self", "all"] = "nobody"
    viewers: tuple[int, ...] = ()
    """The roles to which `seen_by` applies, if not to all."""
    after: int = -1
    """The `order` of the last stage on whose decisions it depends, or -1."""
    grid: tuple[float, ...] = ()
    values: tuple[Formula, ...] = ()
    probabilities: tuple[Formula, ...] = ()
    share: Formula | None = None

    @property
    def formulas(self) -> list[Formula]:
        return [*self.values, *self.probabilities, *filter(None, [self.share])]

    def is_shown_to(self, role: int) -> bool:
        return self.seen_by != "nobody" and role in (self.viewers or [role])

    def distribution(self, scope: Scope, xp: Namespace = np) -> tuple[Array, Array]:
        """Listed values and their probabilities, as [outcome, ...], where they depend on parameters alone."""
        parts = xp.array(xp.broadcast_arrays(*(formula(scope, xp) for formula in self.formulas)))
        return parts[: len(self.values)], parts[len(self.values) :]

    def check(self, scope: Scope) -> None:
        values, probabilities = self.distribution(scope)
        if not np.isfinite([values, probabilities]).all():
            raise InputError("a value or a probability divides by zero or has no result. Change it or the parameters.")
        if probabilities.min() < -1e-12 or abs(probabilities.sum() - 1) > 1e-9:
            raise InputError(
                f"the probabilities are {', '.join(f'{p:.10g}' for p in probabilities)}. Make each at least 0 and their"
                ' sum 1; a fraction can be written as "1/3".'
            )

    def in_view(self, view: View) -> tuple[AnyArray, AnyArray]:
        """The person's values and their probabilities, each as [outcome, ...]."""
        xp, column = view.xp, (-1, *[1] * view.rank)
        if self.grid:
            return np.reshape(self.grid, column), np.full(len(self.grid), 1 / len(self.grid)).reshape(column)
        parts = [view(formula) + np.zeros(column[1:]) for formula in self.formulas]
        if self.share:
            return np.reshape([0.0, 1.0], column), xp.stack([1 - parts[0], parts[0]])
        values, probabilities = parts[: len(self.values)], parts[len(self.values) :]
        return xp.stack(xp.broadcast_arrays(*values)), xp.stack(xp.broadcast_arrays(*probabilities))

    def drawn(self, everyone: View, uniform: AnyArray) -> AnyArray:
        """From uniform numbers [seat, group], the draw in the same shape, or as [1, group] if the group shares it.

        It is NaN where the probabilities are none.
        """
        xp = everyone.xp
        uniform = uniform if self.per == "player" and not self.share else uniform[:1]
        if self.grid:
            step = (self.grid[-1] - self.grid[0]) / max(len(self.grid) - 1, 1)
            return self.grid[0] + step * xp.floor(uniform * len(self.grid))
        values, probabilities = self.in_view(everyone)
        if self.share:
            probabilities = (probabilities[1] + 0 * everyone.seat)[:, None]
        elif self.per == "group":
            values, probabilities = values[:, :1], probabilities[:, :1]
        place = np.arange(len(probabilities)).reshape(-1, 1, 1)
        edges = xp.cumsum(probabilities, axis=0)
        marks = place == add_up(1 * (uniform * edges[-1] >= edges)).clip(max=len(edges) - 1)
        is_sound = (abs(edges[-1] - 1) < 1e-9) & (probabilities.min(0) > -1e-12)
        value = 1.0 * marks[:, 0] if self.share else add_up(xp.where(marks, values, 0.0))
        return once(xp.where(is_sound, value, math.nan))

    def outcomes(self, size: int, of_everyone: bool) -> int:
        """How many ways it can come out. For a winner, `of_everyone` says whether it matters who else wins."""
        return (size if of_everyone else 2) if self.share else len(self.grid or self.values)

    def supposed(self, view: View, outcome: AnyArray, of_everyone: bool) -> tuple[View, AnyArray]:
        """The view had the draw come out so, and the probability of that. The others' own draws stay as they were."""
        xp = view.xp
        if self.share and of_everyone:
            wins = view.member(0) == outcome
            return view.knowing(self.name, 1.0 * wins), add_up(xp.where(wins, view.of_everyone(self.share), 0.0))
        if self.grid:
            return view.supposing(self.name, np.array(self.grid)[outcome]), 1 / len(self.grid)
        values, probabilities = self.in_view(view)
        marks = np.arange(len(values)).reshape(-1, *[1] * view.rank) == outcome
        value, probability = (add_up(xp.where(marks, each, 0.0)) for each in (values, probabilities))
        return view.supposing(self.name, value), probability


@dataclass(frozen=True)
class Stock:
    """An amount that begins each match at `start`, becomes `next` after each round, and is kept between its `ends`."""

    name: str
    per: Literal["group", "player"]
    start: Formula
    next: Formula
    ends: tuple[Formula, Formula]

    @property
    def formulas(self) -> list[Formula]:
        return [self.start, self.next, *self.ends]

    def level(self, formula: Formula, view: View) -> AnyArray:
        """`start` or `next`, within the ends."""
        return view.xp.clip(view(formula), view(self.ends[0]), view(self.ends[1]))
