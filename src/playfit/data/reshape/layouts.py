"""From a table in any layout to the rows that the loader takes, with the meanings of their columns."""

from dataclasses import replace

from playfit.data.choices import label_places
from playfit.data.columns import (
    POSITIONS,
    SEAT,
    USUAL,
    Columns,
    NoColumn,
    column_called,
    find_columns,
    refuse_near_misses,
    usual_column,
)
from playfit.data.missing import Labels, blanked, with_labels
from playfit.data.records import Records
from playfit.data.reshape.decisions import decision_columns, one_row_a_decision, role_keys, with_first_decisions
from playfit.data.reshape.gathering import gathered
from playfit.data.reshape.hints import caution_if_half_read, layout_hint
from playfit.data.reshape.row_order import rounds_in_order
from playfit.data.reshape.stacking import PLAYER
from playfit.data.rounds.others import TOTALS, with_total
from playfit.data.selection import selected
from playfit.data.sources.sheets import Sheet
from playfit.errors import InputError
from playfit.games import Game

ROW_ORDER = "(order of rows)"
"""The column of rounds that is made for a file which has none."""


def laid_out(sheet: Sheet, game: Game, given: Columns, missing: Labels | None, where: str | None) -> Records:
    """The rows that pass `where`: one for each person and round or, in a tree, for each decision."""
    try:
        records = _with_meanings(sheet, game, given, missing, where)
    except NoColumn as error:
        hint = layout_hint(Records.of(sheet, {}), game, given)
        raise InputError(f"{hint}Otherwise: {error}" if hint else str(error)) from None
    return gathered(selected(blanked(records, game), where, game), game, given)


def _with_meanings(sheet: Sheet, game: Game, given: Columns, missing: Labels | None, where: str | None) -> Records:
    """The sheet with its rounds and its actions each in one column."""
    names = [*game.parameters, *(draw.name for draw in game.rules.chance), *game.rules.file_columns]
    given = with_first_decisions(sheet.frame, game, given)
    decisions = decision_columns(sheet.frame, game, given)
    if decisions:  # any one of them stands for the action until they are stacked
        given = {key: name for key, name in given.items() if key not in decisions.keys() - names - USUAL.keys()}
        given["action"] = next(iter(decisions.values()))[0]
    if "position" in names and "position" not in given:
        positions = (column_called(usual, sheet.names) for usual in POSITIONS)
        given = {**given, "position": next(filter(None, positions), None)}
    if in_row_order := _rounds_follow_rows(sheet, game, given):
        sheet, given = replace(sheet, frame=sheet.frame.assign(**{ROW_ORDER: 0})), {**given, "round": ROW_ORDER}
    further = [*TOTALS, *role_keys(game), "stage", *["target"] * bool(game.rules.about_others)]
    found = find_columns(sheet.frame, names, given, further)
    if "realised" in found and "realised" not in names and not game.rules.stages:
        raise InputError(
            f"{found['realised']} would give moves changed by noise, which a game tree has only as moves of chance. Add"
            " those to the tree, or ignore the column with `columns={'realised': ''}`."
        )
    if len(game.roles) > 1 and "role" not in found and "role" not in given and (seat := _roles(sheet, game)):
        found["role"] = seat
    records = with_labels(with_total(Records.of(sheet, found), game, given), missing)
    refuse_near_misses(sheet.frame, game.parameters, records.found, given)
    if in_row_order:
        unnumbered = replace(records, found={key: name for key, name in records.found.items() if key != "round"})
        records = records.with_columns({ROW_ORDER: rounds_in_order(unnumbered, where, game.protocol.rounds)})
    else:
        caution_if_half_read(records)
    return one_row_a_decision(records, game, decisions) if decisions else records


def _roles(sheet: Sheet, game: Game) -> str | None:
    """Players whose columns are marked with words have the roles so named. Otherwise their seats give their roles."""
    marks = sheet.frame[PLAYER].astype("str").unique().tolist() if PLAYER in sheet.frame else []
    if marks and (lone := column_called("role1", sheet.names) or column_called("p1_role", sheet.names)):
        raise InputError(f"{lone} gives the role of one player only. Add a column like it for each, with `derive=`.")
    are_roles = label_places(marks, [role.name for role in game.roles]) >= 0
    if marks and (are_roles.all() or any(len(mark) > 1 and not mark.isdecimal() for mark in marks)):
        return PLAYER
    return column_called(SEAT, sheet.names)


def _rounds_follow_rows(sheet: Sheet, game: Game, given: Columns) -> bool:
    """Whether each row is its person's next round: as `columns={'round': None}` says, or as in hBayesDM's files."""
    if "round" in given:
        return not given["round"] and bool(game.rules.stages)
    if game.players > 1 or not game.rules.stages or "subjID" not in sheet.frame:
        return False
    return not usual_column("round", sheet.names)
