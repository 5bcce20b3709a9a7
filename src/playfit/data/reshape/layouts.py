"""Finds a table's layout and the meanings of its columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.data.columns import SEAT, USUAL, Columns, column_called, find_columns, has_usual_column, refuse_near_misses
from playfit.data.records import Records
from playfit.data.reshape.decision_columns import decision_columns, one_row_a_decision, role_keys
from playfit.data.reshape.stage_columns import with_first_decisions
from playfit.data.rounds.others import TOTALS, with_total
from playfit.data.sources.tables import Sheet
from playfit.errors import InputError
from playfit.games import Game

ROW_ORDER = "(order of rows)"
"""The column of rounds that is made for a file which has none."""


def laid_out(sheet: Sheet, game: Game, given: Columns) -> tuple[Records, list[str]]:
    """The sheet with its columns' meanings, with its rounds and actions each in one column; and notes."""
    names = [*game.parameters, *(draw.name for draw in game.rules.chance), *game.rules.file_columns]
    given = with_first_decisions(sheet.frame, game, given)
    decisions = decision_columns(sheet.frame, game, given)
    if decisions:  # any one of them stands for the action until they are stacked
        given = {key: name for key, name in given.items() if key not in decisions.keys() - names - USUAL.keys()}
        given["action"] = next(iter(decisions.values()))[0]
    if in_row_order := _rounds_follow_rows(sheet, game, given):
        sheet, given = replace(sheet, frame=sheet.frame.assign(**{ROW_ORDER: 0})), {**given, "round": ROW_ORDER}
    found = find_columns(sheet.frame, names, given, [*TOTALS, *role_keys(game)])
    if "realised" in found and "realised" not in names and not game.rules.stages:
        raise InputError(
            f"{found['realised']} would give moves changed by noise, which a game tree has only as moves of chance. Add"
            " those to the tree, or ignore the column with `columns={'realised': ''}`."
        )
    roleless = len(game.roles) > 1 and "role" not in found and "role" not in given
    if roleless and (seat := column_called(SEAT, list(sheet.frame.columns))):
        found["role"] = seat
    records = with_total(Records(sheet, found), game, given)
    refuse_near_misses(sheet.frame, game.parameters, records.found, given)
    if not in_row_order:
        return one_row_a_decision(records, game, decisions)
    keys = [records.ranks(key) for key in ("session", "subject", "match")]
    rounds = pd.Series(np.zeros(len(records))).groupby(keys).cumcount().to_numpy() + 1
    records = replace(records, sheet=replace(sheet, frame=sheet.frame.assign(**{ROW_ORDER: rounds})))
    records, notes = one_row_a_decision(records, game, decisions)
    return records, ["There is no column of rounds, so each person's rows are taken to be in order of play.", *notes]


def _rounds_follow_rows(sheet: Sheet, game: Game, given: Columns) -> bool:
    """Whether each row is its person's next round: as `columns={'round': None}` says, or as in hBayesDM's files."""
    if "round" in given:
        return not given["round"] and bool(game.rules.stages)
    if game.players > 1 or not game.rules.stages or "subjID" not in sheet.frame:
        return False
    return not has_usual_column("round", sheet.frame)
