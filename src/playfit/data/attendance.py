"""Rows that are not play: no-shows, demos, bots, practice, and rounds that nobody played."""

import numpy as np

from playfit.arrays import Array
from playfit.data.columns import Columns, timeout_pages
from playfit.data.keys import any_in, numbered
from playfit.data.records import Records
from playfit.data.sources import ztree
from playfit.data.sources.otree import BOT, DEMO, VISITED
from playfit.errors import InputError, counted
from playfit.notes import Caution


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
        notes.append(Caution(f"Kept {artificial}, since nobody else played."))
    return out, notes


def in_play(records: Records, outsider: Array, passive: bool = False) -> tuple[Array, list[str]]:
    """The rows to go on with, and notes. An outsider's row stays only for its effect on a group of real people.

    In a `passive` game, chance can end a round before anybody moves.
    """
    moment = numbered(*(records.ranks(key) for key in ("session", "match", "round")))
    group = numbered(moment, records.ranks("group")) if "group" in records else np.arange(len(records))
    kept = any_in(group, ~outsider)
    notes = []
    if ztree.SESSION in records.sheet.frame and "Period" in records.sheet.frame:
        if (practice := kept & (records.numbers("Period") < 1)).any():
            notes.append(f"Left out {counted(practice.sum(), 'row')} of z-Tree's practice periods, numbered below 1.")
        kept &= ~practice
    if passive:
        return kept, notes
    moved = np.any([records.column(key).notna() for key in ("action", "other_action") if key in records], axis=0)
    if (idle := kept & ~any_in(moment, moved)).any():
        notes.append(f"Left out {counted(idle.sum(), 'row')} of rounds in which nobody moved.")
    return kept & ~idle, notes


def require_choices(records: Records, kept: Array) -> None:
    if not kept.any():
        raise InputError(f"nobody who took part made a move in {records.name('action')}. Check `columns=`.")


def timeouts(records: Records, given: Columns) -> Array:
    """Timeouts by the program's own field, and by PageTimes where the app has only the one page."""
    late = records.flags("timed_out")
    pages = timeout_pages(records.sheet.frame)
    return late | records.flags(pages[0]) if len(pages) == 1 and "timed_out" not in given else late
