"""Files with a column for each role's action, or for each decision in a tree, as oTree writes them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.data.choices import role_indexes
from playfit.data.columns import USUAL, Columns, NoColumn, column_called, no_such_column, usual_column
from playfit.data.records import Records, naming
from playfit.data.reshape.gathering import target_columns
from playfit.data.sources.cells import typed
from playfit.data.sources.usual_names import ACTION as ACTIONS
from playfit.errors import InputError, listing
from playfit.games import Game

ACTION, STAGE = "(action)", "(stage)"
"""The columns that are made."""


def with_first_decisions(frame: pd.DataFrame, game: Game, given: Columns) -> Columns:
    """`given`, with a role's first decision taken from the column of its stage's name if there is no `action`."""
    rules = game.rules
    if not rules.stages:
        return given
    names, mover = list(frame.columns), rules.roles[rules.moving_seats[0]]
    firsts = {role.name: (role if role.width > 1 else mover).stages[0] for role in rules.roles}
    for stage in (stage for stage in rules.stages if stage.plans and given.get(stage.name)):
        pattern = str(given[stage.name]) + "_{target}" * ("{target}" not in str(given[stage.name]))
        plans = {key: pattern.replace("{target}", key[len(stage.name) + 1 :]) for key in stage.columns}
        given = plans | {key: name for key, name in given.items() if key != stage.name}
    of_firsts = {stage.name for stage in firsts.values()} - {"action", *rules.file_columns}
    rest = {key: name for key, name in given.items() if key not in of_firsts | rules.about_others}
    if given.keys() & {"action", *firsts} or (usual_column("action", names) and not given.keys() & of_firsts):
        return rest
    columns = {}
    for role, stage in firsts.items():
        name = given.get(stage.columns[0]) or stage.columns[0]
        several = target_columns(name, names).values() if stage.about_others else ()
        one = column_called(name.removesuffix(".{target}"), names) or given.get(stage.name)
        columns[role] = next(iter(several), one)
    if not all(columns.values()):
        return rest
    return rest | (columns if len(set(columns.values())) > 1 else {"action": columns[rules.roles[0].name]})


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
        raise InputError(f"no column is named for {listing(lacking)}. Add {naming(lacking[0])}")
    if game.rules.stages and max(map(len, found.values())) > 1:
        raise InputError(f"in {game.name} each person has one action a round. Name one column for it.")
    return found


def role_keys(game: Game) -> list[str]:
    """The roles' names that `columns=` can take, since they mean nothing else there."""
    return [role.name for role in game.roles if role.name not in (*USUAL, *game.parameters)]


def one_row_a_decision(records: Records, game: Game, columns: dict[str, list[str]]) -> Records:
    """The records with each row's role's columns stacked as its actions."""
    lists, role = list(columns.values()), np.zeros(len(records), np.int64)
    if any(each != lists[0] for each in lists):
        if "role" not in records:
            raise NoColumn(f"the roles have their own columns, so add {naming('role')} to say who has which.")
        role = role_indexes(replace(records, notes=[]), game, records.filled("role"))
    names, stages = list(dict.fromkeys(name for own in lists for name in own)), max(map(len, lists))
    cells = records.labelled()[names].assign(**{STAGE: np.nan}).to_numpy(object)
    places = np.array([[*map(names.index, own), *[-1] * (stages - len(own))] for own in [*lists, []]])[role]
    made = typed(pd.DataFrame({ACTION: np.take_along_axis(cells, places, 1).ravel()}))
    meaning = "; ".join(f"{name} from {' then '.join(names)}" for name, names in columns.items())
    records.note(f"Actions are read for {meaning}.")
    records = records.take(np.arange(len(records)).repeat(stages)).with_columns(made, action=ACTION)
    if game.rules.stages:
        return records
    return records.with_columns({STAGE: np.arange(len(records)) % stages + 1}, stage=STAGE)


def _columns(given: str, names: list[str]) -> list[str]:
    parts = [given] if not given or column_called(given, names) else [part.strip() for part in given.split("+")]
    found = []
    for part in filter(None, parts):
        if not (column := column_called(part, names)):
            raise no_such_column("action", part, names)
        found.append(column)
    return found


def _numbered(names: list[str]) -> list[str]:
    """Columns numbered as one person's decisions, unless there is also one for all of them."""
    found = [own for stem in ACTIONS if (own := target_columns(stem, names) or target_columns(f"player_{stem}", names))]
    if len(found) != 1 or any(column_called(stem, names) for stem in ACTIONS):
        return []
    return [name for _, name in sorted(found[0].items())]
