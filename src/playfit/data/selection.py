"""What `where=` keeps: the rows that pass, and the moves that the rest of their groups made."""

from dataclasses import replace

import numpy as np

from playfit.arrays import Array
from playfit.data.keys import any_in, numbered, over, repeated
from playfit.data.records import Records
from playfit.data.row_formulas import rows_passing
from playfit.data.sources.cells import retyped
from playfit.games import Game


def selected(records: Records, where: str | None, game: Game) -> Records:
    """The rows that pass the formula `where`. Those of the rest of their groups stay, each as an `outsider`.

    Rows are `cut_short` if a match lost its last rounds, so that those kept do not show how long matches were.
    """
    if where is None:
        return replace(records, rows={"outsider": np.zeros(len(records), bool)})
    summary, passed = len(records.notes), rows_passing(records, where)
    person, rounds = records.numbered("session", "subject"), records.values("round")
    if (partners := _partners(records, passed, person, game)).any():
        more = f" The moves in {partners.sum():,} of the others still count for the kept members of their groups."
        records.notes[summary] += more
    if (any_in(person, passed) & ~passed & records.filled("action")).any():
        records.caution(
            "People learn only from their rows that are kept. To learn from early rounds without scoring them, use"
            " `from_round=`."
        )
    play = numbered(person, records.ranks("match"))
    last_kept = over(play, np.where(passed, rounds, np.nan), "max")
    rows = {"outsider": ~passed, "cut_short": any_in(play, rounds > last_kept)}
    # If the file's rounds run on across matches, each match after a person's first keeps the start that it has there.
    if "match" in records and numbered(person, rounds).max() == numbered(play, rounds).max():
        start = over(play, rounds, "min")
        rows["match_start"] = np.where(start > over(person, rounds, "min"), start, 0)
    records = replace(records, rows=rows).take(passed | partners)
    return replace(records, frame=retyped(records.frame, records.found.values()))


def _partners(records: Records, passed: Array, person: Array, game: Game) -> Array:
    """The failed rows that fill the empty places of a kept group. A copy of someone's round fills none."""
    if "group" not in records:
        return np.zeros(len(records), bool)
    group_round = records.numbered("session", "match", "round", "group")
    person_round = numbered(person, records.numbered("match", "round", "role"))
    placed = (records.ranks("group") >= 0) & (records.ranks("subject") >= 0)
    partners = placed & any_in(group_round, passed) & ~any_in(person_round, passed)
    members = over(group_round, np.where(passed | partners, person, np.nan), "nunique")
    copied = repeated(person_round) & game.rules.has_one_choice
    return partners & ((members <= game.players) | bool(game.shaping & records.found.keys())) & ~copied
