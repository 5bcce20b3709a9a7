"""Who played when and with whom: people, their order of play and independent units."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from playfit.arrays import Array, changes, run_starts
from playfit.data.keys import any_in, id_key, numbered, over, ranked, repeated
from playfit.data.records import Records
from playfit.errors import counted

REPEATED = (
    "Remove the copies. If subject numbers start again in each lab session, or rounds in each match, name the column"
    " that tells them apart: `columns={'session': 'COLUMN'}` or `columns={'match': 'COLUMN'}`. An id may take two, as"
    " in `columns={'subject': 'team+member'}`. Ids that differ only in leading zeros, case or spaces are one id, so"
    " rename any that are not."
)


def in_order(records: Records) -> Records:
    """The records sorted by person and time, with their `person`, `match_index` and `round`.

    `person_round` numbers each person's round in one role, and `group_round` each round of a group, or of a person if
    there are no groups. A person-round is one row, unless its rows are given a `place`.
    """
    session, match = records.codes("session"), records.codes("match")
    person = numbered(session, records.codes("subject"))
    rounds = records.numbers("round")
    records.require("round", ~np.isnan(rounds))
    whole = (rounds % 1 == 0) & (abs(rounds) < 2**53)
    records.refuse(~whole, f"{records.name('round')} is not a whole number", "Number the rounds 1, 2, 3 and so on.")
    remedy = "If they are practice, leave them out with `where='round > 0'`. Or else number the rounds from 1."
    records.refuse(rounds < 0, f"{records.name('round')} is negative", remedy)
    rounds, role, place = rounds.astype(np.int64), records.rows["role_index"], records.rows.get("place")
    time, by_round = numbered(person, match, rounds, role), numbered(person, rounds, role)
    runs_on = by_round.max() == time.max()  # nobody's round numbers start again, so they alone give the order
    time = by_round if runs_on else time
    order = np.argsort(time, kind="stable") if place is None else np.lexsort((place, ~records.filled("action"), time))
    given, records, time = records, records.take(order), time[order]
    if place is None:
        records.refuse(repeated(time), "the same person and round come more than once", REPEATED)
    if not runs_on:
        _check_match_order(given, person)
    person, match, rounds = person[order], match[order], rounds[order]
    new_person, new_match = changes(person), changes(person, match)
    matches = np.cumsum(new_match)
    match_index = matches - matches[run_starts(new_person)]
    continued, start = runs_on & (match_index > 0), rounds[run_starts(new_match)]
    if "match_start" in records.rows:  # as in the whole file, in which practice rounds below 1 may make a match
        start = records.rows["match_start"].astype(np.int64)
        continued = start > 1
    origin, group_round = np.where(continued, start, min(rounds.min(), 1)), time
    if "group" in records:
        group, starts = records.ranks("group"), changes(time)
        ungrouped = records.filled("action") & starts & ~any_in(person, group >= 0)
        records.require("group", ~ungrouped | (np.bincount(person, ungrouped) < 2)[person])  # one such choice is a bye
        group_round = numbered(session[order], match, rounds, np.where(group < 0, -1 - time, group)[starts][time])
    records.rows.update(person=person, match_index=match_index, round=rounds - origin + 1)
    records.rows.update(person_round=time, group_round=group_round)
    _note_numbering(records, rounds[~continued].min() if not continued.all() else 1, continued.any())
    return records


def _note_numbering(records: Records, first: int, continued: bool) -> None:
    column = records.name("round")
    if first == 0:
        records.note(f"The column {column} counts from 0, so its 0 is round 1 here and in `from_round=`.")
    elif first > 1:
        records.note(f"The column {column} starts at {first}. Its numbers are kept, and models start to learn there.")
    if continued:
        records.note(f"The column {column} runs on across matches, so each match after a person's first counts from 1.")
    for key in (key for key in ("session", "subject", "match", "group") if key in records):
        spellings = pd.Series(ranked(records.column(key).drop_duplicates(), id_key)).value_counts()
        if shared := (spellings > 1).sum():
            records.note(
                f"{records.name(key)} has {counted(shared, 'id')} spelt in several ways, which differ in leading"
                " zeros, case or spaces. Each is read as one."
            )


def _check_match_order(records: Records, person: Array) -> None:
    if "match" in records and is_string_dtype(records.column("match").dtype):
        stems = numbered(records.each("match", lambda text: re.sub(r"\d+", "0", text.casefold())))
        problem = f"the labels in {records.name('match')} do not say which match came first"
        records.refuse(stems != over(person, stems, "first"), problem, "Number the matches in the order of play.")


def units(records: Records, alone: bool) -> tuple[Array, str]:
    """Each row's independent unit, and what the units are. People who play `alone` meet nobody."""
    person = records.rows["person"]
    if "group" in records:
        people, group_round = person.max() + 1, records.rows["group_round"]
        size = people + group_round.max() + 1
        links = coo_array((np.ones(len(records), dtype=bool), (person, people + group_round)), shape=(size, size))
        return pd.factorize(connected_components(links, directed=False)[1][person])[0], "sets of people who met"
    if "session" in records and not alone:
        return records.codes("session"), "sessions"
    return person, "subjects"
