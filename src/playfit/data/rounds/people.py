"""Who played when and with whom: people, their order of play and independent units."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from playfit.arrays import Array, changes, run_starts
from playfit.data.keys import any_in, numbered
from playfit.data.records import Records
from playfit.errors import counted

REPEATED = (
    "Remove the copies. If subject numbers start again in each lab session, or rounds in each match, name the column"
    " that tells them apart: `columns={'session': 'COLUMN'}` or `columns={'match': 'COLUMN'}`. An id may take two, as"
    " in `columns={'subject': 'team+member'}`. Ids that differ only in leading zeros, case or spaces are one id, so"
    " rename any that are not."
)


def in_order(records: Records, role: Array, place: Array | None) -> tuple[Array, pd.DataFrame, list[str]]:
    """The order that sorts rows by person and time, and in that order their `person`, `match_index` and `round`.

    `person_round` numbers each person's round in one role, and `group_round` each round of a group, or of a person if
    there are no groups. A person-round is one row, unless its rows are given a `place`. The notes are on numbering.
    """
    session, match = records.codes("session"), records.codes("match")
    person = numbered(session, records.codes("subject"))
    rounds = records.numbers("round")
    records.require("round", ~np.isnan(rounds))
    whole = (rounds % 1 == 0) & (abs(rounds) < 2**53)
    records.refuse(~whole, f"{records.name('round')} is not a whole number", "Number the rounds 1, 2, 3 and so on.")
    remedy = "If they are practice, leave them out with `where='round > 0'`. Or else number the rounds from 1."
    records.refuse(rounds < 0, f"{records.name('round')} is negative", remedy)
    rounds = rounds.astype(np.int64)
    time, by_round = numbered(person, match, rounds, role), numbered(person, rounds, role)
    runs_on = by_round.max() == time.max()  # nobody's round numbers start again, so they alone give the order
    time, chosen = by_round if runs_on else time, records.column("action").notna().to_numpy()
    order = np.argsort(time, kind="stable") if place is None else np.lexsort((place, ~chosen, time))
    time = time[order]
    if place is None and time[-1] + 1 < len(time):
        records.take(order).refuse(
            np.bincount(time)[time] > 1, "the same person and round come more than once", REPEATED
        )
    if not runs_on:
        _check_match_order(records)
    person, match, rounds = person[order], match[order], rounds[order]
    new_person, new_match = changes(person), changes(person, match)
    matches = np.cumsum(new_match)
    match_index = matches - matches[run_starts(new_person)]
    if records.match_starts is None:
        continued, start = runs_on & (match_index > 0), rounds[run_starts(new_match)]
    else:  # numbered as in the whole file, in which practice rounds below 1 may make a match of their own
        start = np.nan_to_num(records.match_starts[order]).astype(np.int64)
        continued = start > 1
    origin = np.where(continued, start, min(rounds.min(), 1))
    rows = pd.DataFrame({"person": person, "match_index": match_index, "round": rounds - origin + 1})
    rows["person_round"] = rows["group_round"] = time
    if "group" in records:
        group, starts = records.ranks("group")[order], changes(time)
        ungrouped = chosen[order] & starts & ~any_in(person, group >= 0)  # one such choice is a bye, and more are not
        if (ungrouped := ungrouped & (np.bincount(person, ungrouped) > 1)[person]).any():
            records.take(order).require("group", ~ungrouped)
        group = np.where(group < 0, -1 - time, group)[starts][time]
        rows["group_round"] = numbered(session[order], match, rounds, group)
    first = rounds[~continued].min() if not continued.all() else 1
    return order, rows, [*_numbering_notes(records.name("round"), first, continued.any()), *_spelling_notes(records)]


def _spelling_notes(records: Records) -> list[str]:
    notes = []
    for key in (key for key in ("session", "subject", "match", "group") if key in records):
        spellings = pd.DataFrame({"id": records.ranks(key), "text": records.column(key)}).drop_duplicates()
        if len(shared := spellings[spellings.duplicated("id", keep=False)]):
            notes.append(
                f"{records.name(key)} has {counted(shared['id'].nunique(), 'id')} spelt in several ways, which differ"
                " in leading zeros, case or spaces. Each is read as one."
            )
    return notes


def _numbering_notes(column: str, first: int, continued: bool) -> list[str]:
    notes = []
    if first == 0:
        notes.append(f"The column {column} counts from 0, so its 0 is round 1 here and in `from_round=`.")
    elif first > 1:
        notes.append(f"The column {column} starts at {first}. Its numbers are kept, and models start to learn there.")
    if continued:
        notes.append(f"The column {column} runs on across matches, so each match after a person's first counts from 1.")
    return notes


def _check_match_order(records: Records) -> None:
    if "match" in records and is_string_dtype(records.column("match").dtype):
        codes, texts = records.texts("match")
        stems = numbered(np.array([re.sub(r"\d+", "0", text.casefold()) for text in texts], dtype=object))[codes]
        person = numbered(records.codes("session"), records.codes("subject"))
        first = pd.Series(stems).groupby(person).transform("first").to_numpy()
        records.refuse(
            stems != first,
            f"the labels in {records.name('match')} do not say which match came first",
            "Number the matches in the order of play.",
        )


def units(records: Records, rows: pd.DataFrame, alone: bool) -> tuple[Array, str]:
    """Each row's independent unit, and what the units are. People who play `alone` meet nobody."""
    person = numbered(rows["person"].to_numpy())
    if "group" in records:
        people, group_round = person.max() + 1, rows["group_round"].to_numpy()
        size = people + group_round.max() + 1
        links = coo_array((np.ones(len(rows), dtype=bool), (person, people + group_round)), shape=(size, size))
        return pd.factorize(connected_components(links, directed=False)[1][person])[0], "sets of people who met"
    if "session" in records and not alone:
        return records.codes("session"), "sessions"
    return person, "subjects"
