"""A schedule: who sits where at each step of an experiment, and how far their learning has come by then."""

from typing import NamedTuple

import numpy as np

from playfit.arrays import AnyArray, Array, changes, run_starts
from playfit.games import Rules

NOBODY = -1


class Schedule(NamedTuple):
    """Arrays [step, seat, group]. A group is whole or empty, and nobody has two seats of one role in a step."""

    person: AnyArray
    """From 0, or `NOBODY` in an empty group, whose other entries are 0."""
    pool: AnyArray
    sequence: AnyArray
    """The learning sequence, from 0 among those of the seat's role, in order of person and then of time."""
    condition: AnyArray
    match: AnyArray
    round: AnyArray
    """The person's match, and the round within it, both from 1."""
    has_feedback: AnyArray
    tally: AnyArray
    """The number of the sums in which this round counts, or `NOBODY`."""
    action: AnyArray = np.array(NOBODY)
    """The place of an action that is played whatever the model would choose, in a game of one choice each."""


class Clocks(NamedTuple):
    """Where each seat's learning sequence stands, exactly as replay would find it. Arrays are as in the `Schedule`."""

    round: AnyArray
    match: AnyArray
    round_in_match: AnyArray
    """Those of the `Setting`."""
    opens_match: AnyArray
    """Whether nothing has been learned in this match yet."""
    match_ends: AnyArray
    """Whether the sequence's next round is of another match."""
    follows: AnyArray
    """Whether its last round was the one just before in this match, and counted, so that a choice can alternate."""


class Timetable(NamedTuple):
    """All that the engine takes of a schedule, which it plays for so many `steps`."""

    schedule: Schedule
    clocks: Clocks
    openings: Array
    """[role, sequence]: where in the flattened schedule each sequence begins. It is arbitrary for one never played."""
    steps: AnyArray

    @classmethod
    def of(cls, schedule: Schedule, rules: Rules, sequences: int, room: int = 0) -> "Timetable":
        """Each role has at most so many `sequences`. Arrays are padded to `room` steps, so that one shape serves."""
        shape = schedule.person.shape
        schedule = Schedule(*(np.broadcast_to(part, shape).astype(np.int32) for part in schedule))
        learner = (np.array(rules.seats)[:, None] * sequences + schedule.sequence).ravel()
        taken = np.flatnonzero(schedule.person != NOBODY)
        order = taken[np.argsort(learner[taken], kind="stable")]
        new_sequence = changes(learner[order])
        clocks = np.ones((len(Clocks._fields), learner.size), np.int32)
        clocks[:, order] = _clocks(Schedule(*(part.ravel()[order] for part in schedule)), new_sequence)
        openings = np.full(len(rules.roles) * sequences, order[0], np.int32)
        openings[learner[order[new_sequence]]] = order[new_sequence]
        padding = ((0, max(room - shape[0], 0)), (0, 0), (0, 0))
        return cls(
            Schedule(*(np.pad(part, padding) for part in schedule)),
            Clocks(*(np.pad(part.reshape(shape), padding) for part in clocks)),
            openings.reshape(-1, sequences),
            np.int32(shape[0]),
        )


def _clocks(rounds: Schedule, new_sequence: Array) -> Clocks:
    """Of rounds that are flat, in order of sequence and then of time."""
    new_match = new_sequence | changes(rounds.match)
    sequence_start, match_start = run_starts(new_sequence), run_starts(new_match)
    learned = np.cumsum(rounds.has_feedback) - rounds.has_feedback
    opens_match = learned == learned[match_start]
    # A sequence that begins within a match, at a new treatment, counts that match's rounds anew.
    began_within = ~(changes(rounds.person) | changes(rounds.match))[match_start]
    round_in_match = rounds.round - began_within * (rounds.round[match_start] - 1)
    return Clocks(
        round=learned - learned[sequence_start] + 1,
        match=rounds.match - rounds.match[sequence_start] + 1,
        round_in_match=np.where(opens_match, 1, round_in_match),
        opens_match=opens_match,
        match_ends=np.roll(new_match, -1),
        follows=~new_match & (rounds.round == np.roll(rounds.round, 1) + 1) & (np.roll(rounds.tally, 1) != NOBODY),
    )
