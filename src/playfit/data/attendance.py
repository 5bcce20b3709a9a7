"""Rows that are not play: no-shows, demos, bots, practice, and rounds that nobody played."""

import numpy as np

from playfit.arrays import Array
from playfit.data.columns import Columns, timeout_pages
from playfit.data.keys import any_in, numbered
from playfit.data.records import Records
from playfit.data.sources import ztree
from playfit.data.sources.otree import BOT, DEMO, VISITED
from playfit.errors import InputError, counted


def outsiders(records: Records) -> Array:
    """The rows of no-shows, and of demos and bots unless nobody else chose."""

    def people(rows: Array, kind: str) -> str:
        return counted(records.column("subject")[rows].nunique(), kind)

    if (out := ~records.flags(VISITED) & (VISITED in records.frame)).any():
        records.note(f"Left out {people(out, 'no-show')}.")
    demo = records.flags(DEMO) & ~out
    bot = records.flags(BOT) & ~out & ~demo
    kinds = [(demo, "demo participant"), (bot, "bot")]
    if artificial := " and ".join(people(rows, kind) for rows, kind in kinds if rows.any()):
        if (records.filled("action") & ~(out | demo | bot)).any():
            records.note(f"Left out {artificial}.")
            return out | demo | bot
        records.caution(f"Kept {artificial}, since nobody else played.")
    return out


def in_play(records: Records, passive: bool) -> Records:
    """The rows to go on with. An outsider's row stays only for its effect on a group of real people.

    In a `passive` game, chance can end a round before anybody moves.
    """
    moment = records.numbered("session", "match", "round")
    group = numbered(moment, records.ranks("group")) if "group" in records else np.arange(len(records))
    kept = any_in(group, records.own)
    if ztree.SESSION in records.frame and "Period" in records.frame:
        if (practice := kept & (records.numbers("Period") < 1)).any():
            records.note(f"Left out {counted(practice.sum(), 'row')} of z-Tree's practice periods, numbered below 1.")
        kept &= ~practice
    moved = np.any([records.filled(key) for key in ("action", "other_action") if key in records], axis=0)
    if (idle := kept & ~any_in(moment, moved | passive)).any():
        records.note(f"Left out {counted(idle.sum(), 'row')} of rounds in which nobody moved.")
    return records.take(kept & ~idle)


def require_choices(records: Records, kept: Array) -> None:
    if not kept.any():
        raise InputError(f"nobody who took part made a move in {records.name('action')}. Check `columns=`.")


def timeouts(records: Records, given: Columns) -> Array:
    """Timeouts by the program's own field, and by PageTimes where the app has only the one page."""
    late = records.flags("timed_out")
    pages = timeout_pages(records.frame)
    return late | records.flags(pages[0]) if len(pages) == 1 and "timed_out" not in given else late
