"""Files with a column for each decision or for each role, as oTree writes them, made one row a decision."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.data.choices import role_indexes
from playfit.data.columns import USUAL, Columns, column_called
from playfit.data.records import Records
from playfit.data.sources.cells import as_text, plain, typed
from playfit.errors import InputError, listing, option, unknown
from playfit.games import Game

_NUMBERED = re.compile(r"(?:player)?(action|choice|decision)(\d+)")
ACTION, STAGE = "(action)", "(stage)"
"""The columns that are made."""


def decision_columns(frame: pd.DataFrame, game: Game, given: Columns) -> dict[str, list[str]]:
    """Each role's columns in order of play, or nothing if one column holds every action.

    They are given as `action=first+second` for everyone, or as `sender=sent` for a role. In a tree, columns such as
    `choice1` and `choice2` are found by themselves.
    """
    names = list(frame.columns)
    own = {key: given[key] for key in role_keys(game) if given.get(key)}
    shared = _columns(given.get("action") or "", names)
    if "action" not in given and not own and not game.rules.stages:
        shared = _numbered(names)
    if not own and len(shared) < 2:
        return {}
    found = {role.name: _columns(own.get(role.name) or "", names) or shared for role in game.roles}
    if lacking := [name for name, columns in found.items() if not columns]:
        raise InputError(f"no column is named for {listing(lacking)}. Add {option('columns', {lacking[0]: 'COLUMN'})}")
    if game.rules.stages and max(map(len, found.values())) > 1:
        raise InputError(f"in {game.name} each person has one action a round. Name one column for it.")
    return found


def role_keys(game: Game) -> list[str]:
    """The roles' names that `columns=` can take, since they mean nothing else there."""
    return [role.name for role in game.roles if role.name not in (*USUAL, *game.parameters)]


def one_row_a_decision(records: Records, game: Game, columns: dict[str, list[str]]) -> tuple[Records, list[str]]:
    """The records with each row's role's columns stacked as its actions, and notes."""
    if not columns:
        return records, []
    if "stage" in records:
        records = replace(records, found={key: name for key, name in records.found.items() if key != "stage"})
    sheet, lists = records.sheet, list(columns.values())
    role = np.zeros(len(records), np.int64)
    if any(each != lists[0] for each in lists):
        if "role" not in records:
            raise InputError(
                "the roles have their own columns, so add `columns={'role': 'COLUMN'}` to say who has which."
            )
        role = role_indexes(records, game, records.column("role").notna().to_numpy())[0]
    labelled, cells = sheet.labelled(), np.full((len(records), max(map(len, lists))), "", object)
    for index, names in enumerate(lists):
        for place, name in enumerate(names):
            cells[role == index, place] = labelled[name][role == index].map(as_text)
    stages = cells.shape[1]
    records = records.take(np.repeat(np.arange(len(records)), stages))
    made = typed(pd.DataFrame({ACTION: pd.array(cells.ravel(), dtype="str")}))[ACTION].array
    frame, found = records.sheet.frame.assign(**{ACTION: made}), {**records.found, "action": ACTION}
    if not game.rules.stages:
        frame[STAGE], found["stage"] = np.tile(np.arange(stages) + 1, len(cells)), STAGE
    meaning = "; ".join(f"{name} from {' then '.join(names)}" for name, names in columns.items())
    return replace(records, sheet=replace(sheet, frame=frame), found=found), [f"Actions are read for {meaning}."]


def _columns(given: str, names: list[str]) -> list[str]:
    parts = [given] if not given or column_called(given, names) else [part.strip() for part in given.split("+")]
    found = []
    for part in filter(None, parts):
        if not (column := column_called(part, names)):
            raise unknown("column", part, names)
        found.append(column)
    return found


def _numbered(names: list[str]) -> list[str]:
    """Columns numbered as one person's decisions, unless there is also one for all of them."""
    if any(column_called(name, names) for name in ("action", "choice", "decision")):
        return []
    found = [(match[1], int(match[2]), name) for name in names if (match := _NUMBERED.fullmatch(plain(name)))]
    return [name for _, _, name in sorted(found)] if len({stem for stem, _, _ in found}) == 1 else []
