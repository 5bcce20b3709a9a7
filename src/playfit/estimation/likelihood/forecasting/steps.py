"""Which round of which learning sequence stands at each step of a replay."""

from typing import NamedTuple

import numpy as np

from playfit.arrays import Array, changes, run_starts
from playfit.data.keys import numbered

WORTH_A_GROUP = 400_000
"""The padding, in choice probabilities, that takes as long to replay over a fit as one more group takes to compile."""


class Places(NamedTuple):
    """Where a role's rows of the panel stand in its replay data."""

    row: Array
    step: Array
    set: Array
    sequence: Array


class Steps(NamedTuple):
    """Where each row is scored, and two tables [step, sequence] of places among the role's rows.

    `played` is the round in whose condition the step's choice is made, and `learned` the round learned from after it.
    They differ only at a learning sequence's end, where no choice follows and any round that is known will do.
    """

    places: Places
    played: Array
    learned: Array


def by_length(lengths: Array, width: int) -> list[Array]:
    """The sequences to replay together, since each is padded to the longest of its group. A step has `width` forecasts.

    They are parted only where that saves a third of the steps, and more time than compiling another group takes.
    """
    ordered = np.sort(lengths)
    saved = np.arange(1, len(ordered) + 1) * (ordered[-1] - ordered)
    if saved.max() * width < WORTH_A_GROUP or 3 * saved.max() < len(ordered) * ordered[-1]:
        return [np.arange(len(lengths))]
    short = lengths <= ordered[saved.argmax()]
    parts = np.flatnonzero(short), np.flatnonzero(~short)
    return [sequences[each] for sequences in parts for each in by_length(lengths[sequences], width)]


def lay_out(places: Places, known: Array, condition: Array) -> Steps:
    """A step for each round that is `known` well enough to learn from. Any other shares the step of the round after.

    A step has one `condition`. A round that cannot share its step for that reason gets a copy of the sequence so far.
    """
    starts = changes(places.sequence, places.step)  # a tree gives a round several rows
    first, of_row = np.flatnonzero(starts), np.cumsum(starts) - 1
    sequence, learns = places.sequence[first], known[first]
    before = np.cumsum(learns) - learns
    step = before - before[run_starts(changes(sequence))]
    last_of_step = np.roll(changes(sequence, step), -1)
    played = np.full((step.max() + 1, sequence.max() + 1), -1)
    played[step[last_of_step], sequence[last_of_step]] = first[last_of_step]
    if (apart := condition[first] != condition[played[step, sequence]]).any():
        copy = numbered(sequence[apart], step[apart], condition[first][apart])
        each = np.flatnonzero(apart)[np.unique(copy, return_index=True)[1]]
        copies = np.where(np.arange(len(played))[:, None] < step[each], played[:, sequence[each]], first[each])
        sequence[apart] = played.shape[1] + copy
        played = np.hstack([played, copies])
    played = np.maximum.accumulate(played)
    learned = np.where(known[played], played, known.argmax())
    return Steps(places._replace(step=step[of_row], sequence=sequence[of_row]), played, learned)


def in_turns(places: Places, steps: Steps) -> tuple[Steps, Array]:
    """The `steps` with a turn for each round, in `places.step` and `played`; and the step of each turn.

    A step takes as many turns as any sequence has rounds in it, and each sequence's last round takes its last turn.
    So everyone learns at the same turns, and `setting.round` stays one number.
    """
    starts = changes(places.sequence, places.step)
    first, of_row = np.flatnonzero(starts), np.cumsum(starts) - 1
    sequence, step = places.sequence[first], steps.places.step[first]
    run = numbered(sequence, step)
    to_go = np.cumsum(np.bincount(run))[run] - np.arange(len(run))
    lengths = np.zeros(step.max() + 1, int)
    np.maximum.at(lengths, step, to_go)
    turn = np.cumsum(lengths)[step] - to_go
    played = np.tile(first[changes(sequence)], (lengths.sum(), 1))
    played[turn, sequence] = first
    by_turn = Steps(places._replace(step=turn[of_row]), np.maximum.accumulate(played), steps.learned)
    return by_turn, np.repeat(np.arange(len(lengths)), lengths)
