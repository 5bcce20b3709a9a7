"""Rows that are not play: no-shows, demos, bots, practice, and rounds that were never finished."""

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data import ztree
from playfit.data.columns import Columns, timeout_pages
from playfit.data.keys import any_in, numbered, ranked
from playfit.data.otree import BOT, DEMO, VISITED
from playfit.data.records import Records, counted
from playfit.errors import InputError


def outsiders(records: Records) -> tuple[Array, list[str]]:
    """The rows of no-shows, and of demos and bots unless nobody else chose; and notes that count them."""

    def people(rows: Array, kind: str, kinds: str | None = None) -> str:
        return counted(records.column("subject")[rows].nunique(), kind, kinds)

    out = np.zeros(len(records), dtype=bool)
    notes = []
    if VISITED in records.sheet.frame and (out := ~records.flags(VISITED)).any():
        notes.append(f"Left out {people(out, 'no-show')}.")
    demo = records.flags(DEMO) & ~out
    bot = records.flags(BOT) & ~out & ~demo
    kinds = [(demo, "demo participant"), (bot, "bot")]
    if artificial := " and ".join(people(rows, kind) for rows, kind in kinds if rows.any()):
        if (records.column("action").notna() & ~(out | demo | bot)).any():
            return out | demo | bot, [*notes, f"Left out {artificial}."]
        notes.append(f"Kept {artificial}, since nobody else played.")
    return out, notes


def in_play(records: Records, outsider: Array, passive: bool = False) -> tuple[Array, list[str]]:
    """The rows to go on with, and notes. An outsider's row stays only for its effect on a group of real people.

    In a `passive` game, chance can end a round before anybody moves.
    """
    moment = numbered(*(_ranks(records, key) for key in ("session", "match", "round")))
    group = numbered(moment, _ranks(records, "group")) if "group" in records else np.arange(len(records))
    kept = any_in(group, ~outsider)
    notes = []
    if ztree.SESSION in records.sheet.frame and "Period" in records.sheet.frame:
        if (practice := kept & (records.numbers("Period") < 1)).any():
            notes.append(f"Left out {counted(practice.sum(), 'row')} of z-Tree's practice periods, numbered below 1.")
        kept &= ~practice
    if passive:
        return kept, notes
    if (idle := kept & ~any_in(moment, records.column("action").notna().to_numpy())).any():
        notes.append(f"Left out {counted(idle.sum(), 'row')} of rounds in which nobody has a {records.name('action')}.")
    return kept & ~idle, notes


def finished(records: Records, person: Array, group: Array | None) -> tuple[Array, list[str]]:
    """Of rows in each person's order of play, those with an action and an outcome; and notes.

    An action may be missing after a person's last choice, or at a timeout. A round that it leaves unfinished for a
    group is left out if none of the group plays on.
    """
    blank = records.column("action").isna().to_numpy()
    if not blank.any():
        return ~blank, []
    last_choice = pd.Series(np.where(blank, -1, np.arange(len(blank)))).groupby(person).transform("max").to_numpy()
    plays_on = np.arange(len(blank)) < last_choice
    records.require("action", ~(blank & plays_on & ~records.flags("timed_out")))
    notes = [f"Left out {counted(blank.sum(), 'row')} with no action, after a person's last choice or at a timeout."]
    if group is None:
        return ~blank, notes
    stranded = any_in(group, blank) & ~blank
    records.refuse(
        blank & any_in(group, stranded & plays_on),
        f"{records.name('action')} is empty, though the rest of the group chose and played on,",
        "Fill in the action that the software used for them, and mark it in a timed_out column.",
        ["group"],
    )
    if stranded.any():
        notes.append(f"Left out {counted(stranded.sum(), 'last choice')} in groups that did not finish the round.")
    return ~blank & ~stranded, notes


def require_choices(records: Records, kept: Array) -> None:
    if not kept.any():
        raise InputError(f"nobody who took part has a finished round with a {records.name('action')}. Check --columns.")


def timeouts(records: Records, given: Columns) -> Array:
    """Timeouts by the program's own field, and by PageTimes where the app has only the one page."""
    late = records.flags("timed_out")
    pages = timeout_pages(records.sheet.frame)
    return late | records.flags(pages[0]) if len(pages) == 1 and "timed_out" not in given else late


def _ranks(records: Records, key: str) -> Array:
    return ranked(records.column(key)) if key in records else np.zeros(len(records), dtype=np.int64)
