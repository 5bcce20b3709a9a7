"""Where a file holds the decisions of a game in stages, and each member's position."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.choices import action_indexes
from playfit.data.columns import SEAT, Columns, column_called, has_usual_column
from playfit.data.keys import numbered
from playfit.data.records import Records
from playfit.data.sources.cells import as_text
from playfit.errors import InputError, listing, option
from playfit.games import Game
from playfit.games.staged.rules import Staged
from playfit.games.stages import Stage

POSITIONS = ("position", SEAT, "member", "node")
"""The usual names for a person's place in the group."""


def stage_keys(game: Game) -> list[str]:
    """The further meanings that a column can have in this game. A role's first decision is in `action`."""
    if not (rules := game.rules.in_stages()):
        return []
    later = (stage.name for role in rules.roles for stage in role.stages[1:] if not stage.about_others)
    positions = ["position"] * bool(rules.needs_positions or rules.group.pairwise)
    return list(dict.fromkeys([*later, *(stock.name for stock in rules.stocks), *positions]))


def with_first_decisions(frame: pd.DataFrame, game: Game, given: Columns) -> Columns:
    """`given`, with a role's first decision taken from the column of its stage's name if there is no `action`."""
    if not (rules := game.rules.in_stages()):
        return given
    names, firsts = list(frame.columns), {role.name: role.stages[0] for role in rules.roles}
    of_firsts = {stage.name for stage in firsts.values()} - {"action", *stage_keys(game)}
    rest = {key: name for key, name in given.items() if key not in of_firsts | rules.group.pairwise}
    position = next(filter(None, (column_called(usual, names) for usual in POSITIONS)), None)
    if position and "position" in stage_keys(game) and "position" not in given:
        rest["position"] = position
    if given.keys() & {"action", *firsts} or (has_usual_column("action", frame) and not given.keys() & of_firsts):
        return rest
    columns = {}
    for role, stage in firsts.items():
        name = given.get(stage.name) or stage.name
        columns[role] = column_called(f"{name}_1" if stage.about_others else name, names) or given.get(stage.name)
    if not all(columns.values()):
        return rest
    return rest | (columns if len(set(columns.values())) > 1 else {"action": columns[rules.roles[0].name]})


def one_row_a_round(records: Records, rules: Staged) -> Records:
    """The records with a column for each decision, if they have a row for each, with its `stage` and any `target`."""
    frame, stages = records.sheet.frame, {stage.name for turn in rules.in_order for stage in turn}
    if "stage" not in frame or "stage" in records or not set(frame["stage"]) <= stages:
        return records
    stage, target = frame["stage"].to_numpy(), records.values("target") if "target" in frame else np.zeros(len(frame))
    turn = numbered(*(records.ranks(key) for key in ("session", "subject", "match", "round", "role", "group")))
    name = np.array([f"{each}_{as_text(at)}" if at > 0 else each for each, at in zip(stage, target, strict=True)])
    copy = numbered(turn, pd.factorize(name)[0])
    records.refuse(np.bincount(copy)[copy] > 1, "a decision comes more than once", "Remove the copies.", ["stage"])
    wide = pd.DataFrame({"turn": turn, "name": name, "action": records.column("action")})
    wide = wide.pivot(index="turn", columns="name", values="action")
    firsts = wide.reindex(columns=list(dict.fromkeys(role.stages[0].name for role in rules.roles))).bfill(axis=1)
    records = records.take(np.unique(turn, return_index=True)[1])
    made = {str(each): wide[each].to_numpy() for each in wide} | {records.name("action"): firsts.iloc[:, 0].to_numpy()}
    frame = records.sheet.frame.drop(columns=["stage", "target"], errors="ignore").assign(**made)
    found = {**records.found, **{each: each for each in wide.columns if each in stages - {"action"}}}
    return replace(records, sheet=replace(records.sheet, frame=frame), found=found)


def columns_of(records: Records, rules: Staged, stage: Stage, given: Columns) -> list[str]:
    """The key of a stage's column, or one for each position if it is about each other member."""
    names = [name for name in records.sheet.frame.columns if not name.startswith("(")]  # those are made in reading
    if stage.about_others:
        wanted = [f"{given.get(stage.name) or stage.name}_{seat + 1}" for seat in range(rules.group.size)]
        if None in (found := [column_called(name, names) for name in wanted]):
            raise InputError(
                f"the stage {stage.name} takes a column for each position in the group: {listing(wanted)}. If theirs"
                f" begin otherwise, give that beginning, as in {option('columns', {stage.name: 'points'})}"
            )
        return list(map(str, found))
    if stage is rules.roles[stage.role].stages[0]:
        return ["action"]
    if stage.name not in records:
        raise InputError(
            f"found no column for the stage {stage.name}. The columns are: {listing(names, 80)}. Name it with"
            f" {option('columns', {stage.name: 'COLUMN'})}"
        )
    return [stage.name]


def values_in(records: Records, key: str, stage: Stage, needed: Array) -> Array:
    """A column's amounts, or the places of its listed actions; NaN where it is empty. A range is checked later."""
    if stage.step is not None:
        records.take(needed).numbers(key)
        return records.values(key)
    places = action_indexes(records, key, [stage], np.zeros(len(records), int), needed)
    return np.where(places < 0, np.nan, places)
