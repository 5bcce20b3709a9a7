"""What `where=` keeps: the rows that pass, and the moves that the rest of their groups made."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.keys import any_in, numbered
from playfit.data.records import Records
from playfit.data.row_formulas import rows_passing
from playfit.data.sources.cells import retyped
from playfit.games import Game
from playfit.notes import Caution


class Selection(NamedTuple):
    records: Records
    """The rows that pass, and those of the rest of their groups."""
    failed: Array
    """Which of those rows failed the test, and are kept only for their group."""
    cut_short: bool
    """Whether a match lost its last rounds, so that the kept rows do not show how long matches were."""
    notes: list[str]


def selected(records: Records, where: str | None, game: Game) -> Selection:
    """Apply the formula `where` to the rows."""
    if where is None:
        return Selection(records, np.zeros(len(records), bool), False, [])
    passed, (summary, *notes) = rows_passing(records, where)
    person = numbered(records.ranks("session"), records.ranks("subject"))
    partners = _partners(records, passed, person, game)
    if partners.any():
        summary += f" The moves in {partners.sum():,} of the others still count for the kept members of their groups."
    chose = records.column("action").notna().to_numpy()
    if (any_in(person, passed) & ~passed & chose).any():
        notes.append(
            Caution(
                "People learn only from their rows that are kept. To learn from early rounds without scoring them, use"
                " `from_round=`."
            )
        )
    kept = passed | partners
    rounds = pd.Series(records.values("round"))
    last_kept = rounds.where(passed).groupby([person, records.ranks("match")]).transform("max")
    records = replace(records, match_starts=_match_starts(records, person))
    records = records.take(kept)
    records = replace(records, sheet=replace(records.sheet, frame=retyped(records.sheet.frame, records.found.values())))
    return Selection(records, ~passed[kept], bool((rounds > last_kept).any()), [summary, *notes])


def _partners(records: Records, passed: Array, person: Array, game: Game) -> Array:
    """The failed rows that fill the empty places of a kept group. A copy of someone's round fills none."""
    if "group" not in records:
        return np.zeros(len(records), bool)
    group_round = numbered(*(records.ranks(key) for key in ("session", "match", "round", "group")))
    person_round = numbered(person, *(records.ranks(key) for key in ("match", "round", "role")))
    placed = (records.ranks("group") >= 0) & (records.ranks("subject") >= 0)
    partners = placed & any_in(group_round, passed) & ~any_in(person_round, passed)
    members = pd.Series(person).where(passed | partners).groupby(group_round).transform("nunique").to_numpy()
    copied = (np.bincount(person_round)[person_round] > 1) & game.rules.has_one_choice
    return partners & ((members <= game.players) | bool(game.shaping & records.found.keys())) & ~copied


def _match_starts(records: Records, person: Array) -> Array | None:
    """Where the file's round numbers run on across matches, the first of each match but a person's first, else NaN."""
    rounds, match = pd.Series(records.values("round")), records.ranks("match")
    played = pd.DataFrame({"person": person, "match": match, "round": rounds}).drop_duplicates()
    if "match" not in records or played.duplicated(["person", "round"]).any():
        return None
    start = rounds.groupby([person, match]).transform("min")
    return start.where(start > rounds.groupby(person).transform("min")).to_numpy()
