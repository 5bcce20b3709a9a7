"""A game as people think of it before they play: reduced to a few representative players.

A game of two is its own payoff matrix. In a larger group one player stands for each role, since a person imagines all
the others of a role taking the same action. That takes one table however many people play.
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
"""In one player's table: enough for two players with the most actions that a game may have."""
MOST_WORK = 30_000_000
"""The cells of a table times the outcomes of chance, and its columns times the players."""
TIE = 1e-9
"""Payoffs that differ by less than this share of their range are equal."""


@dataclass(frozen=True, eq=False)
class Representative:
    """`count` people of one role. `payoffs` [own action, column] are averages over chance.

    A column is an action of each player that they face: those at the places `faces`, which include their own if they
    are several. `scaled` are the payoffs from 0 at their lowest to 1 at their highest.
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
        """The chance of each column when every player mixes by its strategy."""
        return reduce(lambda first, second: np.outer(first, second).ravel(), [strategies[at] for at in self.faces])


@dataclass(frozen=True, eq=False)
class ReducedGame:
    """The representative players of one game."""

    players: tuple[Representative, ...]

    def place_of(self, role: int) -> int:
        return [player.role for player in self.players].index(role)

    @cached_property
    def sizes(self) -> list[int]:
        """How many actions each player has."""
        return [len(player.payoffs) for player in self.players]

    @cached_property
    def outcomes(self) -> Array:
        """Each player's scaled payoff in each outcome, as [player, the first player's action, the second's, ...]."""
        return np.array([self._by_outcome(place, player.scaled) for place, player in enumerate(self.players)])

    @cached_property
    def best_replies(self) -> Array:
        """Whether each player's action is a best reply in each outcome, laid out as `outcomes` are."""
        return np.array([self._by_outcome(place, player.is_best) for place, player in enumerate(self.players)])

    def can_rest_on(self, role: int) -> Array:
        """Whether each of the role's actions is a best reply somewhere that no lone other would want to leave."""
        own = self.place_of(role)
        player = self.players[own]
        lone = [place for place in player.faces if place != own and self.players[place].count == 1]
        others_stay = np.asarray(self.best_replies[lone].all(0))
        own_is_best = player.is_best.reshape([self.sizes[at] for at in (own, *player.faces)])
        if own in player.faces:  # one's fellows need not take the same action as oneself
            own_is_best = np.asarray(own_is_best.any(1 + player.faces.index(own)))
        rests = own_is_best & np.moveaxis(others_stay, own, 0)
        return cast(Array, rests.reshape(len(rests), -1).any(1))

    def _by_outcome(self, place: int, table: Array) -> Array:
        """One player's table [own action, column] as [the first player's action, the second's, ...]."""
        axes = [place, *self.players[place].faces]
        found: Array = np.einsum(table.reshape([self.sizes[at] for at in axes]), axes, list(range(len(self.players))))
        return found


def is_thought_through(rules: Rules, protocol: Protocol) -> bool:
    """Whether people play with others, are told the payoff rule, and can take it in."""
    return len(rules.seats) > 1 and protocol.reveals("full") and can_be_reduced(rules)


def can_be_reduced(rules: Rules) -> bool:
    """Whether everyone moves at once, and no player's table is too large."""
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


def reduced_game(game: Game) -> ReducedGame:
    """The reduction of a game of two or more players that `can_be_reduced`. Noise in moves is left out of it."""
    rules, scope, players = game.rules.normal_form(), game.scope, []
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
        players.append(Representative(role, count, faces, payoffs, scaled))
    return ReducedGame(tuple(players))


@lru_cache(maxsize=8)
def _layout(rules: NormalForm) -> list[tuple[int, int, tuple[int, ...], Others]]:
    """Each player's role, its count, the players that it faces, and what those do in each column of its table."""
    seats = rules.seats
    player_of_seat = (0, 1) if len(seats) == 2 else seats
    found = []
    for player in sorted(set(player_of_seat)):
        seat = player_of_seat.index(player)
        others = player_of_seat[:seat] + player_of_seat[seat + 1 :]
        faces = tuple(sorted(set(others)))
        sizes = [len(rules.roles[seats[player_of_seat.index(each)]].actions) for each in faces]
        actions = np.indices(sizes).reshape(len(faces), -1)[[faces.index(each) for each in others]]
        found.append((seats[seat], player_of_seat.count(player), faces, rules.facing(seats[seat], actions)))
    return found
