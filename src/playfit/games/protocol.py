"""Protocols: how long people play, with whom, and what they are told."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, cast

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.errors import InputError, located
from playfit.games.feedback import FeedbackLevel, includes
from playfit.games.formulas.formula import ROUNDING, Formula, Scope
from playfit.games.formulas.vocabulary import Vocabulary
from playfit.games.networks import read_network
from playfit.games.schema import NetworkTable, ProtocolTable
from playfit.settings_files import validated


@dataclass(frozen=True)
class Protocol:
    """The `[protocol]` table of a game file. A match has `rounds`, or goes on with chance `continuation`."""

    rounds: int | None = None
    continuation: Formula | None = None
    matches: int = 1
    matching: Literal["fixed", "random", "network"] = "fixed"
    pool: int | None = None
    feedback: FeedbackLevel = "full"
    carry_over: bool | None = None
    feedback_if: Formula | None = None
    """In which rounds there is feedback: a test of `round`, `match` and parameters. From the others nobody learns."""
    redraw_roles: Literal["never", "match", "round", "alternate"] = "never"
    network: tuple[tuple[int, int], ...] | None = None
    """Where people are matched on a network, the pairs of a pool's people who are neighbours, counted from 0."""
    written: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The entries as they were given, in which counts may be formulas of the parameters."""

    @property
    def rematches(self) -> bool:
        """Whether people ever change groups."""
        return self.matching != "fixed" or self.matches > 1

    @property
    def groups_per_pool(self) -> int:
        return self.pool or 1

    @property
    def matches_per_sequence(self) -> int:
        """How many matches learning runs through before it starts afresh."""
        return 1 if self.carry_over is False else self.matches

    def reveals(self, level: FeedbackLevel) -> bool:
        return includes(self.feedback, level)

    def gives_feedback(self, scope: Scope, match: Array, round: Array) -> Array:
        """Whether there is feedback after these rounds of these matches, both counted from 1."""
        shape = np.broadcast_shapes(np.shape(match), np.shape(round))
        if self.feedback_if is None:
            return np.ones(shape, bool)
        test = np.broadcast_to(self.feedback_if({**scope, "match": 1.0 * match, "round": 1.0 * round}), shape)
        if np.isnan(test).any():
            raise InputError(f"`feedback_if` divides by zero or has no result in some round: {self.feedback_if.text}.")
        return np.asarray(abs(1.0 * test) > ROUNDING)

    def check(self, players: int, scope: Scope) -> None:
        """Refuse a protocol that is incomplete, contradictory or too long."""
        if (self.rounds is None) == (self.continuation is None):
            raise InputError("give either `rounds` or `continuation` (the chance of another round), and not both.")
        if self.rematches and players > 1 and self.pool is None:
            raise InputError("people are rematched, so add `pool`: how many groups are rematched with one another.")
        if not self.rematches and self.groups_per_pool > 1:
            raise InputError('`pool` is given but nobody is rematched. Remove it, or set matching = "random".')
        if self.continuation and not 0 <= (chance := float(self.continuation(scope))) < 1:
            raise InputError(f"`continuation` is {chance:g}. Give a chance of at least 0 and less than 1.")
        length = self.matches * self.mean_length(scope)
        limits.within(length, limits.ROUNDS, "rounds a person", "Play fewer or shorter matches.")

    def mean_length(self, scope: Scope) -> float:
        """The expected number of rounds in a match."""
        return 1 / (1 - float(self.continuation(scope))) if self.continuation else float(self.rounds or 0)


def read_protocol(written: Mapping[str, Any], words: Vocabulary, players: int) -> Protocol:
    """The protocol at the vocabulary's parameters. `written` has the keys of its table, and any `network`."""
    table = validated(ProtocolTable, {key: value for key, value in written.items() if key != "network"})
    entries = dict(table)
    for key in ("rounds", "matches", "pool", "continuation", "feedback_if"):
        if entries[key] is not None:
            with located(key):
                extra = ["round", "match"] * (key == "feedback_if")
                is_count = key in ("rounds", "matches", "pool")
                entries[key] = words.whole(entries[key]) if is_count else words.parse(entries[key], extra)
    if isinstance(table.feedback, list):
        raise InputError("`feedback` can list what is shown only in a game file of formulas.")
    if table.matching == "network":
        if not (network := cast(NetworkTable | None, written.get("network"))):
            raise InputError('matching = "network" needs a table [network] in the game file. Add one.')
        entries["network"] = read_network(network, players * (entries["pool"] or 1), words.whole)
    return Protocol(**{**entries, "feedback": cast(FeedbackLevel, table.feedback)}, written=dict(written))
