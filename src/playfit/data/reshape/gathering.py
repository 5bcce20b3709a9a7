"""Rows of single decisions made into one for each person and round, with a column for each stage and target."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.columns import Columns, column_called
from playfit.data.keys import any_in, numbered, repeated
from playfit.data.records import Records, naming
from playfit.data.reshape.fields import entries, holds_json
from playfit.data.reshape.patterns import Family, families_in, matching
from playfit.data.reshape.stacking import stacked
from playfit.data.reshape.targets import VALUE, by_position
from playfit.data.sources.cells import typed
from playfit.errors import InputError, listing, option
from playfit.games import Game

_WHOSE = ("session", "subject", "match", "round", "role", "group")


def target_columns(name: str, names: Sequence[str]) -> Family:
    """The columns of a decision about each other member, from their pattern or from how their names begin."""
    family = matching(pattern := name + "{target}" * ("{target}" not in name), "target", names).get(pattern, {})
    return {key: column for key, column in family.items() if "{target}" in name or isinstance(key, int)}


def gathered(records: Records, game: Game, given: Columns) -> Records:
    """The records with a row for each person and round."""
    rules, names, stage = game.rules, records.names, _stages(records, game, given)
    if stage is None and not rules.about_others:
        return records
    target = records.found.get("target") if "target" not in game.parameters else None
    wanted = {name: given.get(name) or name for name in sorted(rules.about_others)}
    is_wide = any("{target}" in name or target_columns(name, names) for name in wanted.values())
    if "target" not in {*given, *game.parameters} and (stage is not None or not is_wide):
        target = column_called("target", names)
    rows, whose = records, records.numbered(*_WHOSE)
    if stage is not None or target:
        records = _one_row_each(records, game, whose, stage)
    for name, source in wanted.items():
        if not target:
            records = _in_columns(records, game, name, source)
            continue
        if not (column := rows.name("action") if stage is not None else column_called(source, names)):
            raise InputError(f"found no column for the stage {name}. Add {naming(name)}")
        own = (~rows.blank(target) & ~rows.coded(target)) | (np.nan_to_num(rows.values(column)) > 0)
        own &= True if stage is None else stage == name
        part = replace(rows, found={**rows.found, "target": target, VALUE: column}).take(own)
        records = by_position(records, game, name, part, whose[own], np.zeros(len(records), bool), {})
    return records


def _stages(records: Records, game: Game, given: Columns) -> Array | None:
    """Each row's stage, if a column names them."""
    names = {name.casefold(): name for stage in game.rules.stages for name in stage.columns}
    column = (named := given.get("stage", "stage")) and column_called(named, records.names)
    if not column or not names or "stage" in (*game.parameters, *game.rules.file_columns):
        return None
    stage = records.each(column, lambda text: names.get(text.casefold(), ""), str)
    remedy = f"The game's are: {listing(names.values())}. Rename them with `derive=`, or select rows with `where=`."
    records.refuse((stage == "") & ("stage" in given), f"{column} is not a stage", remedy, [column])
    return None if (stage == "").any() else stage


def _one_row_each(records: Records, game: Game, whose: Array, stage: Array | None) -> Records:
    """What is said of a whole round may be in any or all of its rows."""
    rules, made, found, places = game.rules, {}, {}, np.unique(whose, return_index=True)[1]
    is_aimed = {name: name in rules.about_others for each in rules.stages for name in each.columns}
    firsts = [s.columns[0] for s in sorted((role.stages[0] for role in rules.roles), key=lambda each: each.order)]
    of_rows = {*_WHOSE, "stage", "target", "timed_out", *["action"] * (stage is not None or is_aimed[firsts[0]])}
    for key in records.found.keys() - (of_rows - game.parameters.keys()):
        cells = records.column(key).mask(records.blank(key)).groupby(whose)
        problem = f"a person's rows of one round differ in {records.name(key)}"
        records.refuse((cells.nunique() > 1).to_numpy()[whose], problem, "Correct them.", [key])
        made[records.name(key)] = cells.first()
    if "timed_out" in records:
        made[records.name("timed_out")] = pd.Series(any_in(whose, records.flags("timed_out"))[places])
    if stage is not None:
        copied = repeated(whose, pd.factorize(stage)[0]) & ~np.isin(stage, list(rules.about_others))
        records.refuse(copied, "a decision comes more than once", "Remove the copies.")
        action = records.labelled()[records.name("action")].reset_index(drop=True)
        decided = typed(pd.DataFrame({name: action.where(stage == name).groupby(whose).first() for name in is_aimed}))
        later = {name: f"({name})" for name in is_aimed if name in rules.file_columns}
        made |= {column: decided[name] for name, column in later.items()}
        made["(action)"] = decided[firsts].astype(object).bfill(axis=1).iloc[:, 0]
        found = {**later, "action": "(action)"}
    return records.take(places).with_columns(typed(pd.DataFrame(made)), **found)


def _in_columns(records: Records, game: Game, stage: str, source: str) -> Records:
    """`by_position`, from a column for each target, or from one of JSON."""
    names, aimed = records.names, replace(records, found={**records.found, "target": "(target)"})
    column, family = column_called(source.removesuffix(".{target}"), names), target_columns(source, names)
    if family:
        part = stacked(aimed, {VALUE: family}, list(family), set(names) - set(records.found.values()))
        part = part.with_columns({"(target)": np.tile(list(family), len(records))})
        everyone = np.arange(len(records))
        return by_position(records, game, stage, part, everyone.repeat(len(family)), everyone < 0, family)
    if column and holds_json(records.column(column)):
        found = entries(records, column)
        part = aimed.take(row := found["row"].to_numpy())
        part = part.with_columns({VALUE: typed(found[["value"]])["value"], "(target)": found["key"]})
        return by_position(records, game, stage, part, row, ~records.blank(column) & ~records.coded(column), {})
    whose = records.numbered(*_WHOSE)
    if column and whose.max() + 1 < len(records):
        free = (name for name in names if name not in (column, *records.found.values()))
        apart = (name for name in free if numbered(whose, records.texts(name)[0]).max() + 1 == len(records))
        example = option("columns", {"target": next(apart, "COLUMN")})
        raise InputError(
            "the same person and round come more than once. If there is a row for each member whom they decide about,"
            f" name the column of that member's position or id, as in {example}"
        )
    likely = [pattern for pattern, own in families_in(names, "target").items() if len(own) >= game.players - 1]
    raise InputError(
        f"the stage {stage} takes a column for each position in the group, and none fits {source}. Give their pattern,"
        f" as in {option('columns', {stage: next(iter(likely), 'points_{target}')})}, or name a column of targets with"
        " `columns={'target': 'COLUMN'}`."
    )
