"""Moves that were not made: the labels that stand for them, and the notes that count them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.cells import MISSING, as_text
from playfit.data.keys import any_in
from playfit.data.records import Records, counted
from playfit.errors import listing
from playfit.games import Game

Labels: TypeAlias = str | float | Sequence[str | float]

PASSED_OVER = "A model that needs what is unknown of such a round learns nothing from it."


def blanked(records: Records, game: Game | None, missing: Labels) -> tuple[Records, list[str]]:
    """The records with an empty cell for every action that means no move; and notes.

    Those are the `missing` labels, and what programs write for an empty cell if there is a game without such an action.
    """
    labels = [as_text(each) for each in ([missing] if isinstance(missing, str | int | float | np.number) else missing)]
    labels = [label for label in labels if label]
    actions = (
        {a.strip().casefold() for role in game.roles for each in role.decisions for a in each.actions}
        if game
        else set(MISSING)
    )
    marks = [*labels, *(mark for mark in MISSING if mark not in actions)]
    frame, met = records.sheet.frame, set()
    stages = (
        [decision.name for role in game.roles for decision in role.decisions] if game and game.rules.in_stages() else []
    )
    for key in (key for key in dict.fromkeys(("action", "realised", "other_action", *stages)) if key in records):
        codes, texts = records.texts(key)
        words = np.array([text.casefold() for text in texts])
        numbers = records.values(key)[np.unique(codes, return_index=True)[1]]
        marked = np.array([(words == each.casefold()) | (numbers == pd.to_numeric(each, "coerce")) for each in marks])
        met |= {mark for mark, found in zip(marks, marked, strict=True) if found.any()}
        if (blank := np.asarray(marked.any(0))[codes]).any():
            frame = frame.assign(**{records.name(key): frame[records.name(key)].mask(blank)})
    notes = []
    if read := [mark for mark in dict.fromkeys(marks) if mark in met]:
        notes.append(f"Read as no move: {listing(each if each in labels else each.upper() for each in read)}.")
    if unmet := [label for label in labels if label not in met]:
        notes.append(f"`missing=` names {listing(map(repr, unmet))}, which no row has in {records.name('action')}.")
    return replace(records, sheet=replace(records.sheet, frame=frame)), notes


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
