"""The shape of a simulation: all that is compiled in, and nothing that varies from one condition to the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import jax
import numpy as np
import scipy

from playfit.errors import InputError
from playfit.games import Game, Protocol, Rules

BATCH_PEOPLE = 1024
"""People simulated side by side: few enough that their state stays in a core's cache."""
BATCH_NUMBERS = 4_000_000
"""A batch shrinks until a memory of every action's payoff in every round holds no more numbers than this."""
NEVER = 1e-12
"""Matches of random length are cut off at a length that they pass with this chance."""


@dataclass(frozen=True)
class Plan:
    """A batch is `pools` pools. A learning sequence is all the matches, or one where learning does not carry over."""

    rules: Rules
    protocol: Protocol
    pools: int
    horizon: int
    blocks: int

    @classmethod
    def of(cls, games: Sequence[Game], blocks: int) -> "Plan":
        """The plan for games that differ in their parameters alone."""
        rules, protocol = games[0].rules, games[0].protocol
        horizon = max(most_rounds(game, protocol.matches_per_sequence) for game in games)
        _check_blocks(protocol, blocks)
        people = games[0].players * protocol.groups_per_pool
        numbers = protocol.groups_per_pool * probabilities_a_group(rules)
        length = protocol.matches * (protocol.rounds or 100)
        pools = max(1, min(BATCH_PEOPLE // people, BATCH_NUMBERS // (numbers * length)))
        pools = max(1, min(pools, BATCH_NUMBERS // (people * max(map(rules.numbers_a_round, set(rules.seats))))))
        return cls(rules, protocol, pools if pools < 8 else pools // 8 * 8, horizon, blocks)

    @property
    def groups(self) -> int:
        return self.pools * self.protocol.groups_per_pool

    @property
    def sequences(self) -> int:
        return self.protocol.matches // self.protocol.matches_per_sequence

    @property
    def numbers(self) -> int:
        """About how many numbers a batch works out in all its rounds."""
        a_round = max(probabilities_a_group(self.rules), sum(map(self.rules.numbers_a_round, self.rules.seats)))
        return a_round * self.groups * self.horizon * self.sequences

    def block_of(self, match: jax.Array, round: jax.Array) -> jax.Array:
        """The block of a round of a match, all from 0. Blocks divide the matches if their length is random."""
        matches, rounds = self.protocol.matches, self.protocol.rounds
        place, places = (match * rounds + round, matches * rounds) if rounds else (match, matches)
        return jax.lax.div(place * self.blocks, np.int32(places))  # `//` would spend steps on negative numbers


def probabilities_a_group(rules: Rules) -> int:
    """How many choice probabilities a group has in a round."""
    return sum(role.count * role.slots.size for role in rules.roles)


def most_rounds(game: Game, matches: int) -> int:
    """How long so many of the game's matches can last."""
    protocol = game.protocol
    if protocol.rounds:
        return matches * protocol.rounds
    return matches + int(np.nan_to_num(scipy.stats.nbinom.isf(NEVER, matches, 1 / protocol.mean_length(game.scope))))


def _check_blocks(protocol: Protocol, blocks: int) -> None:
    most = protocol.matches * (protocol.rounds or 1)
    if not 1 <= blocks <= most:
        parts = "rounds" if protocol.rounds else "matches, since their length is random"
        raise InputError(f"blocks is {blocks}. Give a number from 1 to {most}, the number of {parts}.")
