"""A game as people picture it before they play: a few sides, each of whose members act alike.

With two players each is a side, and the picture is the payoff matrix. In a larger group each role is a side, and a
person imagines all the others of a role taking the same action. That takes one table however many people play.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import cast

import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game, Protocol, Rules
from playfit.games.normal_form.form import NormalForm, Others

MOST_CELLS = 1_100_000
"""In one side's table: enough for two players with the most actions that a game may have."""
MOST_WORK = 30_000_000
"""The cells of a table times the outcomes of chance, and its columns times the players."""
TIE = 1e-9
"""Payoffs that differ by less than this share of their range are equal."""


@dataclass(frozen=True, eq=False)
class Side:
    """`count` people of one role. `payoffs` [own action, column] are averages over chance.

    A column is an action of each side that they face: those at the places `faces`, which include their own if they are
    several. `scaled` are the payoffs from 0 at their lowest to 1 at their highest.
    """

    role: int
    count: int
    faces: tuple[int, ...]
    payoffs: Array
    scaled: Array

    @cached_property
    def is_best(self) -> Array:
        """Whether each action is a best reply to each column."""
        return cast(Array, self.scaled >= self.scaled.max(0) - TIE)

    def chances(self, strategies: Sequence[Array]) -> Array:
        """The chance of each column when every side mixes by its strategy."""
        return reduce(lambda first, second: np.outer(first, second).ravel(), [strategies[at] for at in self.faces])


@dataclass(frozen=True, eq=False)
class Picture:
    """The sides of one game."""

    sides: tuple[Side, ...]

    def place_of(self, role: int) -> int:
        return [side.role for side in self.sides].index(role)

    @cached_property
    def sizes(self) -> list[int]:
        """How many actions each side has."""
        return [len(side.payoffs) for side in self.sides]

    @cached_property
    def outcomes(self) -> Array:
        """Each side's scaled payoff in each outcome, as [side, the first side's action, the second's, ...]."""
        return np.array([self._by_outcome(place, side.scaled) for place, side in enumerate(self.sides)])

    @cached_property
    def best_replies(self) -> Array:
        """Whether each side's action is a best reply in each outcome, laid out as `outcomes` are."""
        return np.array([self._by_outcome(place, side.is_best) for place, side in enumerate(self.sides)])

    def can_rest_on(self, role: int) -> Array:
        """Whether each of the role's actions is a best reply somewhere that no lone other would want to leave."""
        own = self.place_of(role)
        side = self.sides[own]
        lone = [place for place in side.faces if place != own and self.sides[place].count == 1]
        others_stay = np.asarray(self.best_replies[lone].all(0))
        own_is_best = side.is_best.reshape([self.sizes[at] for at in (own, *side.faces)])
        if own in side.faces:  # one's fellows need not take the same action as oneself
            own_is_best = np.asarray(own_is_best.any(1 + side.faces.index(own)))
        rests = own_is_best & np.moveaxis(others_stay, own, 0)
        return cast(Array, rests.reshape(len(rests), -1).any(1))

    def _by_outcome(self, place: int, table: Array) -> Array:
        """One side's table [own action, column] as [the first side's action, the second's, ...]."""
        axes = [place, *self.sides[place].faces]
        found: Array = np.einsum(table.reshape([self.sizes[at] for at in axes]), axes, list(range(len(self.sides))))
        return found


def can_be_pictured(rules: Rules, protocol: Protocol) -> bool:
    """Whether people play with others, are told the payoff rule, and can take it in."""
    return len(rules.seats) > 1 and protocol.reveals("full") and fits_in_a_picture(rules)


def fits_in_a_picture(rules: Rules) -> bool:
    """Whether everyone moves at once, and no side's table is too large."""
    try:
        simultaneous = rules.normal_form()
    except NotApplicable:
        return False
    for index, role in enumerate(rules.roles):
        columns = math.prod(len(rules.roles[other].actions) for other in set(rules.others_of(index)))
        cells = columns * len(role.actions)
        if cells > MOST_CELLS or max(cells * chance_outcomes(simultaneous), columns * len(rules.seats)) > MOST_WORK:
            return False
    return True


def chance_outcomes(rules: NormalForm) -> int:
    return math.prod(len(draw.values) for draw in rules.chance)


def picture_of(game: Game) -> Picture:
    """The picture of a game of two or more players that `fits_in_a_picture`. Noise in moves is left out of it."""
    rules, scope, sides = game.rules.normal_form(), game.scope, []
    draws = {draw.name: draw.distribution(scope) for draw in rules.chance}
    for role, count, faces, columns in _layout(rules):
        with np.errstate(all="ignore"):
            payoffs = rules.expected_payoffs(role, scope, columns, draws=draws)
        # A large game's payoffs are checked only as they arise in play, so some that are imagined may be undefined.
        if not (defined := np.isfinite(payoffs)).all():
            payoffs = np.where(defined, payoffs, payoffs[defined].min() if defined.any() else 0.0)
        lowest, highest = payoffs.min(), payoffs.max()
        varies = highest - lowest > 1e-12 * max(abs(lowest), abs(highest))
        scaled = (payoffs - lowest) / (highest - lowest) if varies else np.zeros_like(payoffs)
        sides.append(Side(role, count, faces, payoffs, scaled))
    return Picture(tuple(sides))


@lru_cache(maxsize=8)
def _layout(rules: NormalForm) -> list[tuple[int, int, tuple[int, ...], Others]]:
    """Each side's role, its count, the sides that it faces, and what those do in each column of its table."""
    seats = rules.seats
    side_of_seat = (0, 1) if len(seats) == 2 else seats
    found = []
    for side in sorted(set(side_of_seat)):
        seat = side_of_seat.index(side)
        others = side_of_seat[:seat] + side_of_seat[seat + 1 :]
        faces = tuple(sorted(set(others)))
        sizes = [len(rules.roles[seats[side_of_seat.index(each)]].actions) for each in faces]
        actions = np.indices(sizes).reshape(len(faces), -1)[[faces.index(each) for each in others]]
        found.append((seats[seat], side_of_seat.count(side), faces, rules.facing(seats[seat], actions)))
    return found
