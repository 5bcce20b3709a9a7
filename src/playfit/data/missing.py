"""Missing values and moves that were not made: the labels that stand for them, and the notes that count them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.keys import any_in, over
from playfit.data.records import Records
from playfit.data.sources.cells import MISSING, as_text, retyped
from playfit.errors import counted, listing
from playfit.games import Game

Labels: TypeAlias = str | float | Sequence[str | float]

PASSED_OVER = "A model that needs what is unknown of such a round learns nothing from it."


def with_labels(records: Records, missing: Labels | None) -> Records:
    """The records with further labels for a missing value. One written as `COLUMN=LABEL` holds in that column alone."""
    labels = list(records.missing)
    for text in filter(None, map(as_text, np.ravel(np.array(missing, dtype=object)).tolist())):
        name, _, label = map(str.strip, text.partition("="))
        column = label and records.called(name)
        labels.append((column, label) if column else (None, text))
    return replace(records, missing=tuple(labels))


def blanked(records: Records, game: Game | None) -> Records:
    """The records with an empty cell for every action that means no move, and every id that means none.

    Those are the user's labels, and what programs write for an empty cell if there is a game without such an action.
    """
    decisions = [each for role in game.roles for each in role.decisions] if game else []
    actions = {action.strip().casefold() for each in decisions for action in each.actions} if game else set(MISSING)
    stages = [stage.name for stage in game.rules.stages] if game else []
    labelled = {(as_text(value), text) for own in records.labels.values() for value, text in own.items()}
    unmet = [
        label
        for only, label in records.missing
        if not any(label in pair for pair in labelled)
        if not any(records.holds(name, [label]).any() for name in ([only] if only else records.names))
    ]
    read: list[str] = []
    for key in (key for key in dict.fromkeys(("action", "realised", "other_action", *stages)) if key in records):
        marks = [*records.labels_for(key), *(mark.upper() for mark in MISSING if mark not in actions)]
        marked = records.holds(key, marks)
        read += [mark for mark, cells in zip(marks, marked, strict=True) if cells.any()]
        records = records.emptied(key, marked.sum(0) > 0)
    for key in (key for key in ("session", "group") if game and key in records):  # 99 may well be a group's number
        records = records.emptied(key, records.blank(key) | (records.coded(key) & ~(records.values(key) >= 0)))
    if read:
        records.note(f"Read as no move: {listing({mark.casefold(): mark for mark in read}.values())}.")
    if unmet:
        records.caution(f"`missing=` names {listing(map(repr, unmet))}, which no row has.")
    return records


def other_columns(records: Records, used: Collection[str]) -> pd.DataFrame:
    """The columns that are not `used`, with every missing value empty, and of the type that these rows give them."""
    for name in records.frame.columns.difference([*records.found.values(), *used]):
        records = records.emptied(name, records.blank(name) | records.coded(name))
    frame = records.labelled(for_analysis=True).drop(columns=list(used)).reset_index(drop=True)
    return retyped(frame, frame.columns)


def note_unmade(records: Records, bye: Array) -> None:
    """Count the rows that are `unmade`, by kind. Rows are in each person's order of play."""
    blank, place = records.rows["unmade"], np.arange(len(records))
    if not (left := blank & records.own).any():
        return
    last_choice = over(records.rows["person"], np.where(blank, -1, place), "max")
    kinds = {
        "at a timeout": records.rows["timed_out"],
        "after the person's last choice (dropouts)": place > last_choice,
        "in a group in which nobody moved (byes)": bye,
        "amid the person's choices (forfeits)": blank,
    }
    parts = []
    for kind, marked in kinds.items():
        parts += [f"{(left & marked).sum():,} {kind}"] if (left & marked).any() else []
        left = left & ~marked
    records.note(f"Left out {counted((blank & records.own).sum(), 'row')} with no move: {', '.join(parts)}.")


def never_whole(person: Array, whole: Array, counts: Array, players: int) -> Array:
    """The rows of people who are never in a `whole` round, if they are too many to be put down to missing play.

    A wrong game, a wrong column of groups or a treatment with smaller groups shows itself in this way.
    """
    never = ~any_in(person, whole) & counts
    people, everyone = (len(np.unique(person[rows])) for rows in (never, counts))
    return never & (people > everyone / 2 or people > max(everyone / 10, 2 * (players - 1)))
