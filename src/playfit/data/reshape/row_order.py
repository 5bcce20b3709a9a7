"""Rounds for a file that has no column of them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.keys import any_in, numbered
from playfit.data.records import Records
from playfit.data.row_formulas import conjuncts, rows_passing
from playfit.errors import InputError, option


def rounds_in_order(records: Records, where: str | None, planned: int | None) -> Array:
    """Each row's place among its person's.

    A test in `where` may drop single rounds, which keep their numbers so that partners stay in step. Or it may pick
    out one task of several, and the rows of the others are then no rounds.
    """
    person, counts = records.numbered("session", "subject", "match", "target"), np.ones(len(records), bool)
    records.note("There is no column of rounds, so each person's rows are taken to be in order of play.")
    for test in conjuncts(where):
        with suppress(InputError):  # it tests the rounds themselves, or is refused when rows are selected
            passed = rows_passing(replace(records, notes=[]), test) & counts
            stays = counts & any_in(person, passed)
            if (stays & ~passed).any() and _picks_task(records.take(stays), person[stays], passed[stays], planned):
                counts &= passed | ~stays
                records.note(f"Rounds are counted among the rows that pass {option('where', test)}, as one task.")
    return pd.Series(counts).groupby(person).cumsum().where(counts).to_numpy(float)


def _picks_task(records: Records, person: Array, passed: Array, planned: int | None) -> bool:
    """A task leaves everyone as many rows, or a whole match. They are consecutive, or the same for a whole group."""
    person = numbered(person)
    place, kept = pd.Series(person).groupby(person).cumcount(), np.bincount(person, passed)
    if place.max() + 1 == planned or (kept.max() != planned and np.ptp(kept) > 0):
        return False
    span = place[passed].groupby(person[passed]).agg(["min", "max"])
    group = records.numbered("session", "match", "group" if "group" in records else "subject")
    together = numbered(group, place.to_numpy())
    return bool((span["max"] - span["min"] + 1 == kept).all() or (any_in(together, passed) == passed).all())
