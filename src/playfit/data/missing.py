"""Missing values and moves that were not made: the labels that stand for them, and the notes that count them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.columns import column_called
from playfit.data.keys import any_in
from playfit.data.records import Records
from playfit.data.sources.cells import MISSING, as_text, retyped
from playfit.errors import counted, listing
from playfit.games import Game
from playfit.notes import Caution

Labels: TypeAlias = str | float | Sequence[str | float]

PASSED_OVER = "A model that needs what is unknown of such a round learns nothing from it."


def with_labels(records: Records, missing: Labels | None) -> Records:
    """The records with further labels for a missing value. One written as `COLUMN=LABEL` holds in that column alone."""
    labels = list(records.missing)
    for text in filter(None, map(as_text, np.ravel(np.array(missing, dtype=object)).tolist())):
        name, _, label = map(str.strip, text.partition("="))
        column = label and (column_called(name, list(records.sheet.frame.columns)) or records.found.get(name))
        labels.append((column, label) if column else (None, text))
    return replace(records, missing=tuple(labels))


def blanked(records: Records, game: Game | None) -> tuple[Records, list[str]]:
    """The records with an empty cell for every action that means no move, and every id that means none; and notes.

    Those are the user's labels, and what programs write for an empty cell if there is a game without such an action.
    """
    decisions = [each for role in game.roles for each in role.decisions] if game else []
    actions = {action.strip().casefold() for each in decisions for action in each.actions} if game else set(MISSING)
    stages = [stage.name for stage in game.rules.stages] if game else []
    unmet = [
        label
        for only, label in records.missing
        if not any(
            label in (as_text(value), text) for own in records.sheet.labels.values() for value, text in own.items()
        )
        if not any(records.holds(name, [label]).any() for name in ([only] if only else records.sheet.frame.columns))
    ]
    read: list[str] = []
    for key in (key for key in dict.fromkeys(("action", "realised", "other_action", *stages)) if key in records):
        marks = [*records.labels_for(key), *(mark.upper() for mark in MISSING if mark not in actions)]
        marked = records.holds(key, marks)
        read += [mark for mark, cells in zip(marks, marked, strict=True) if cells.any()]
        records = records.emptied(key, marked.sum(0) > 0)
    for key in (key for key in ("session", "group") if game and key in records):  # 99 may well be a group's number
        records = records.emptied(key, records.blank(key) | (records.coded(key) & ~(records.values(key) >= 0)))
    notes = [f"Read as no move: {listing({mark.casefold(): mark for mark in read}.values())}."] if read else []
    return records, notes + [Caution(f"`missing=` names {listing(map(repr, unmet))}, which no row has.")] * bool(unmet)


def other_columns(records: Records, used: Collection[str]) -> pd.DataFrame:
    """The columns that are not `used`, with every missing value empty, and of the type that these rows give them."""
    for name in records.sheet.frame.columns.difference([*records.found.values(), *used]):
        records = records.emptied(name, records.blank(name) | records.coded(name))
    frame = records.sheet.labelled(for_analysis=True).drop(columns=list(used)).reset_index(drop=True)
    return retyped(frame, frame.columns)


def unmade_notes(blank: Array, late: Array, person: Array, bye: Array, counts: Array) -> list[str]:
    """A note on the `blank` rows that `count`, by kind. Rows are in each person's order of play."""
    if not (blank & counts).any():
        return []
    place = np.arange(len(blank))
    last_choice = pd.Series(np.where(blank, -1, place)).groupby(person).transform("max").to_numpy()
    kinds = {
        "at a timeout": late,
        "after the person's last choice (dropouts)": place > last_choice,
        "in a group in which nobody moved (byes)": bye,
        "amid the person's choices (forfeits)": blank,
    }
    left, parts = blank & counts, []
    for kind, marked in kinds.items():
        parts += [f"{(left & marked).sum():,} {kind}"] if (left & marked).any() else []
        left = left & ~marked
    return [f"Left out {counted((blank & counts).sum(), 'row')} with no move: {', '.join(parts)}."]


def never_whole(person: Array, whole: Array, counts: Array, players: int) -> Array:
    """The rows of people who are never in a `whole` round, if they are too many to be put down to missing play.

    A wrong game, a wrong column of groups or a treatment with smaller groups shows itself in this way.
    """
    never = ~any_in(person, whole) & counts
    people, everyone = (len(np.unique(person[rows])) for rows in (never, counts))
    return never & (people > everyone / 2 or people > max(everyone / 10, 2 * (players - 1)))
