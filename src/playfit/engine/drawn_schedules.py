"""Schedules drawn at random from a protocol: the lengths of matches, roles, groups and feedback."""

import math
from collections.abc import Sequence

import numpy as np

from playfit.arrays import Array
from playfit.engine.schedule import NOBODY, Schedule
from playfit.errors import InputError, located
from playfit.games import Game
from playfit.games.networks import perfect_matchings


def needs_schedule(game: Game) -> bool:
    """Whether the protocol has something that the kernel cannot play."""
    return _redraws_roles(game) or _has_neighbours(game) or game.withholds_feedback


def _redraws_roles(game: Game) -> bool:
    return game.protocol.redraw_roles != "never" and len(game.roles) > 1


def _has_neighbours(game: Game) -> bool:
    """Whether a network keeps some people from meeting. On a complete one, matching is simply at random."""
    people, edges = game.players * game.protocol.groups_per_pool, game.protocol.network
    return edges is not None and len(edges) < people * (people - 1) // 2


def widest(games: Sequence[Game]) -> Game:
    """Of games that the same people play, the one whose pool they form. In the others they may keep their groups."""
    return max(games, key=lambda game: game.protocol.groups_per_pool)


def drawn_schedule(
    games: Sequence[Game], pools: int, blocks: int, most: int, random: np.random.Generator, staying: Sequence[int] = ()
) -> Schedule:
    """Pools that play the games in turn, for at `most` so many steps. The games have the same rules.

    Groups are in order of pool. A round is tallied by its game, then by its block of that game, then by its pool.
    People of the `staying` roles are never rematched.
    """
    first, counts = widest(games), [game.protocol.matches for game in games]
    lengths = np.concatenate([_lengths(game, pools, random) for game in games])
    ends, pool = lengths.cumsum(0), np.arange(pools)
    step = np.arange(min(ends[-1].max(), most))[:, None]
    begins_match = np.zeros((len(step) + 1, pools), int)
    begins_match[np.minimum(ends[:-1], len(step)), pool] = 1
    match = begins_match.cumsum(0)[:-1]
    playing, round = step < ends[-1], step - (ends - lengths)[match, pool]
    condition = np.repeat(np.arange(len(games)), counts)[match]
    has_feedback, block = np.zeros((2, *match.shape), int)
    groups = first.protocol.groups_per_pool
    matchings = {(game.protocol.matching, game.protocol.redraw_roles): game for game in games}
    drawn = {kind: _places(game, groups, match, random, staying) for kind, game in matchings.items()}
    places = next(iter(drawn.values()))
    for index, game in enumerate(games):
        own, protocol = playing & (condition == index), game.protocol
        places[own] = drawn[protocol.matching, protocol.redraw_roles][own]
        with located(game.source):
            has_feedback[own] = protocol.gives_feedback(game.scope, match[own] + 1, round[own] + 1)
            if _has_neighbours(game):
                pairs = _neighbours(game, pools if staying else int(own.sum()), random)
                places[own] = pairs[np.nonzero(own)[1]] if staying else pairs
        time = (match[own] - sum(counts[:index])) * (protocol.rounds or 1) + round[own] * bool(protocol.rounds)
        block[own] = index * blocks + time * blocks // (protocol.matches * (protocol.rounds or 1))

    def by_group(by_pool: Array) -> Array:
        return np.repeat(by_pool * playing, groups, axis=1)[:, None]

    seated = (
        places.reshape(len(step), pools, first.players, groups).swapaxes(1, 2).reshape(len(step), first.players, -1)
    )
    person = (seated + by_group(pool * first.players * groups)) * by_group(playing)
    return Schedule(
        person=np.where(by_group(playing), person, NOBODY),
        pool=by_group(pool),
        sequence=person * len(lengths) + by_group(match) if first.protocol.carry_over is False else person,
        condition=by_group(condition),
        match=by_group(match + 1),
        round=by_group(round + 1),
        has_feedback=by_group(has_feedback),
        tally=by_group(block * pools + pool),
    )


def _lengths(game: Game, pools: int, random: np.random.Generator) -> Array:
    """[match, pool]: the number of rounds."""
    protocol, shape = game.protocol, (game.protocol.matches, pools)
    if protocol.rounds:
        return np.full(shape, protocol.rounds)
    return random.geometric(1 / protocol.mean_length(game.scope), shape)


def _places(game: Game, groups: int, match: Array, random: np.random.Generator, staying: Sequence[int]) -> Array:
    """[step, pool, seat and group]: which of the pool's people sits there."""
    protocol, (steps, pools) = game.protocol, match.shape
    redraws = protocol.redraw_roles if _redraws_roles(game) else "never"
    role, group = np.repeat(game.rules.seats, groups), np.tile(np.arange(groups), game.players)
    anywhere, unmoved = 0 * role, np.arange(len(role))
    in_role = np.where(np.isin(role, staying), len(role) + unmoved, role) if groups > 1 else unmoved
    if protocol.matching == "fixed":
        each_round = group if redraws == "round" else unmoved
    else:
        each_round = anywhere if redraws == "round" else in_role
    by_match = _shuffled(anywhere if redraws in ("match", "round") else in_role, (match.max() + 1, pools), random)
    by_round = _shuffled(each_round, (steps, pools), random)
    if redraws == "alternate":  # everyone moves along the seats, as far as brings the next people into each role
        stride = groups * math.gcd(*(each.count for each in game.roles))
        by_round = (by_round + stride * np.arange(steps)[:, None, None]) % len(role)
    return np.take_along_axis(by_match[match, np.arange(pools)], by_round, axis=-1)


def _shuffled(kinds: Array, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """[*shape, place]: random orders of the places, in which each goes to one of its own kind."""
    by_kind = np.argsort(kinds + random.random((*shape, len(kinds))), axis=-1)
    return by_kind[..., np.argsort(np.argsort(kinds, kind="stable"))]


def _neighbours(game: Game, rounds: int, random: np.random.Generator) -> Array:
    """[round, seat and group]: everyone paired with a neighbour."""
    if game.players != 2 or len(game.roles) > 1:
        raise InputError(
            'matching = "network" pairs neighbours, so it takes a game of one role with count = 2. Change the roles, or'
            ' use matching = "random".'
        )
    table = perfect_matchings(game.protocol.network or (), 2 * game.protocol.groups_per_pool)
    pairs = table[random.integers(len(table), size=rounds)]
    return random.permuted(pairs, axis=1).reshape(rounds, -1)
