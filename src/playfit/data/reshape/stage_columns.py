"""Where a file holds the decisions of a game in stages, and each member's position."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.columns import SEAT, Columns, column_called, has_usual_column
from playfit.data.keys import numbered
from playfit.data.records import Records
from playfit.data.sources.cells import as_text
from playfit.games import Game, Rules

POSITIONS = ("position", SEAT, "member", "node")
"""The usual names for a person's place in the group."""


def with_first_decisions(frame: pd.DataFrame, game: Game, given: Columns) -> Columns:
    """`given`, with a role's first decision taken from the column of its stage's name if there is no `action`."""
    rules = game.rules
    if not rules.stages:
        return given
    names, firsts = list(frame.columns), {role.name: role.stages[0] for role in rules.roles}
    of_firsts = {stage.name for stage in firsts.values()} - {"action", *rules.file_columns}
    rest = {
        key: name
        for key, name in given.items()
        if key not in of_firsts | {each.name for each in rules.stages if each.about_others}
    }
    position = next(filter(None, (column_called(usual, names) for usual in POSITIONS)), None)
    if position and "position" in rules.file_columns and "position" not in given:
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


def one_row_a_round(records: Records, rules: Rules) -> tuple[Records, Array]:
    """The records with a column for each decision, if they have a row for each, with its `stage` and any `target`; and
    the place of each new row among the old."""
    frame, stages = records.sheet.frame, {stage.name for stage in rules.stages}
    if "stage" not in frame or "stage" in records or not set(frame["stage"]) <= stages:
        return records, np.arange(len(records))
    stage, target = frame["stage"].to_numpy(), records.values("target") if "target" in frame else np.zeros(len(frame))
    person_round = numbered(*(records.ranks(key) for key in ("session", "subject", "match", "round", "role", "group")))
    name = np.array([f"{each}_{as_text(at)}" if at > 0 else each for each, at in zip(stage, target, strict=True)])
    copy = numbered(person_round, pd.factorize(name)[0])
    records.refuse(np.bincount(copy)[copy] > 1, "a decision comes more than once", "Remove the copies.", ["stage"])
    wide = pd.DataFrame({"person_round": person_round, "name": name, "action": records.column("action")})
    wide = wide.pivot(index="person_round", columns="name", values="action")
    positions = range(1, int(np.nanmax([*target, len(rules.seats)])) + 1)
    targeted = {f"{each.name}_{at}" for each in rules.stages if each.about_others for at in positions}
    wide = wide.reindex(columns=[*wide.columns, *sorted(targeted - set(wide.columns))])
    firsts = wide.reindex(columns=list(dict.fromkeys(role.stages[0].name for role in rules.roles))).bfill(axis=1)
    records = records.take(places := np.unique(person_round, return_index=True)[1])
    made = {str(each): wide[each].to_numpy() for each in wide} | {records.name("action"): firsts.iloc[:, 0].to_numpy()}
    frame = records.sheet.frame.drop(columns=["stage", "target"], errors="ignore").assign(**made)
    found = {**records.found, **{each: each for each in wide.columns if each in stages - {"action"}}}
    return replace(records, sheet=replace(records.sheet, frame=frame), found=found), places
