"""Pure equilibria of simultaneous games, by how many people of each role take each action."""

import math
from itertools import chain, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.equilibrium.payoff_tables import PayoffTables
from playfit.errors import NotApplicable
from playfit.games import Game

CHUNK = 1_000_000
"""How many choices, over all people and profiles, are held in memory at once."""


class PureEquilibria(NamedTuple):
    """`counts` is [equilibrium, choice]; mean `payoffs` and largest `regrets` are [equilibrium, role]."""

    counts: Array
    payoffs: Array
    regrets: Array


def pure_equilibria(game: Game, best_only: bool = True) -> list[tuple[Array, ...]]:
    """Each pure equilibrium as, for each role, the number of its people on each action.

    With `best_only`, all those that tie for the highest total payoff.
    """
    form = PayoffTables(game)
    found = search_pure(form)
    if found is None:
        raise NotApplicable(f"{game.source} has too many profiles to search for pure equilibria. Use `nash`.")
    if not len(found.payoffs):
        raise NotApplicable(f"{game.source} has no equilibrium in pure strategies. Use `symmetric` or `nash`.")
    return list(map(form.split, found.counts[form.richest(found.payoffs)] if best_only else found.counts))


def search_pure(form: PayoffTables) -> PureEquilibria | None:
    """All pure equilibria, up to who in a role does what, or None where there are too many profiles to try."""
    survivors = list(zip(form.survivors(pure=True), form.counts.tolist(), strict=True))
    sizes = [math.comb(len(actions) + count - 1, count) for actions, count in survivors]
    players, profiles = len(form.rules.seats), math.prod(sizes)
    if profiles * players > limits.PURE_CHOICES:
        return None
    splits = [_splits(actions, count) for actions, count in survivors]
    kept = []
    for numbers in np.array_split(np.arange(profiles), 1 + profiles * players // CHUNK):
        chosen = []
        for split in splits[::-1]:
            numbers, row = np.divmod(numbers, len(split))
            chosen.append(split[row].T)
        kept.append(_stable(form, np.concatenate(chosen[::-1])))
    seats, payoffs, regrets = (np.concatenate(part, axis=1) for part in zip(*kept, strict=True))
    starts = np.cumsum(form.counts) - form.counts
    counts = np.zeros((seats.shape[1], len(form.layout)), dtype=np.int64)
    np.add.at(counts, (np.arange(len(counts)), form.layout.firsts[list(form.rules.seats), None] + seats), 1)
    means = form.lowest + form.unit * np.add.reduceat(payoffs, starts).T / form.counts
    return PureEquilibria(counts, means, form.unit * np.maximum.reduceat(regrets, starts).T)


def _splits(actions: Array, count: int) -> Array:
    """Every way for `count` people to divide among actions, as rows in rising order."""
    flat = chain.from_iterable(combinations_with_replacement(actions.tolist(), count))
    return np.fromiter(flat, np.int16).reshape(-1, count)


def _stable(form: PayoffTables, seats: Array) -> tuple[Array, Array, Array]:
    """The profiles [seat, profile] that nobody would leave, with each seat's payoff and regret."""
    payoffs, regrets = np.zeros((2, *seats.shape))
    for seat, role in enumerate(form.rules.seats):
        fresh = np.ones(seats.shape[1], dtype=bool)
        if seat > form.rules.first_seat(role):
            fresh = seats[seat] != seats[seat - 1]
            payoffs[seat], regrets[seat] = payoffs[seat - 1], regrets[seat - 1]
        situation = form.situation(role, np.delete(seats[:, fresh], seat, axis=0))
        payoffs[seat, fresh] = form.tables[role][seats[seat, fresh], situation]
        regrets[seat, fresh] = form.tables[role].max(axis=0)[situation] - payoffs[seat, fresh]
        if not (content := regrets[seat] <= form.ties[role]).all():
            seats, payoffs, regrets = seats[:, content], payoffs[:, content], regrets[:, content]
    return seats, payoffs, regrets
