"""Tables of conditions: one game a row."""

import os
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from playfit import limits
from playfit.data.columns import NEAR_MISS
from playfit.data.sources.cells import as_text, plain
from playfit.data.sources.tables import TableLike, read_sheet
from playfit.errors import InputError, listing, located
from playfit.games import Game
from playfit.games.schema import ProtocolTable

Conditions: TypeAlias = TableLike | Mapping[str, Any]
"""A table with one game a row, or its columns by name."""

STUDIES = Path(__file__).parent / "studies"
PROTOCOL_KEYS = tuple(ProtocolTable.model_fields)
_NAMING = ("condition", "game")
_SUMMARIES = ("mean", "means", "average", "averages", "avg", "total", "totals", "sum")
_MOST_CONDITIONS = 10_000


def conditions_of(
    game: Game, conditions: Conditions | None, set_already: Collection[str] = ()
) -> tuple[dict[str, Game], list[str], list[str]]:
    """The game in each condition, the parameters that the table sets, and notes. Without a table there is one."""
    if conditions is None:
        return {"1": game}, [], []
    if isinstance(conditions, Mapping):
        conditions = _from_columns(conditions)
    if not isinstance(conditions, str | os.PathLike | pd.DataFrame):
        raise InputError(f"conditions is {conditions!r:.60}. Give a file, a DataFrame or a mapping of columns.")
    source = "conditions" if isinstance(conditions, pd.DataFrame) else os.fspath(conditions)
    built_in = {path.stem: path for path in STUDIES.glob("*.csv")}
    sheet = read_sheet(built_in.get(source, conditions), expected=game.parameters)
    table = sheet.labelled().reset_index(drop=True)
    games, columns = games_in(table, game, source, PROTOCOL_KEYS)
    if both := [name for name in set_already if name in columns]:
        by = "`parameters=` or `search=`" if both[0] in game.parameters else "`rounds=` or `pools=`"
        raise InputError(f"{source}: {listing(both)} is set both by a column and by {by}. Remove one of them.")
    unused = [name for name in table if name not in columns.values() and str(name).casefold() not in _NAMING]
    notes = [f"{source}: these columns name no parameter: {listing(unused)}."] if unused else []
    return games, [name for name in columns if name in game.parameters], [*sheet.notes, *notes]


def changed(game: Game, values: Mapping[str, object], source: str | None = None) -> Game:
    """The game with other values of its parameters and of its protocol's keys. A name that is both is a parameter."""
    protocol = {key: value for key, value in values.items() if key in PROTOCOL_KEYS and key not in game.parameters}
    game = game.with_parameters({name: value for name, value in values.items() if name not in protocol}, source)
    return game.with_protocol(protocol) if protocol else game


def settings_of(games: Mapping[str, Game]) -> pd.DataFrame:
    """A row for each condition, with its parameters and the entries of its protocol."""
    rows = {}
    for name, game in games.items():
        entries = {key: game.protocol.written.get(key) for key in PROTOCOL_KEYS if key not in game.parameters}
        rows[name] = {**game.parameters, **{k: listing(v) if isinstance(v, list) else v for k, v in entries.items()}}
    return pd.DataFrame(list(rows.values()), list(rows), dtype=object).dropna(axis=1, how="all")


def named_by_values(games: Mapping[str, Game]) -> dict[str, str]:
    """For conditions that are only numbered, names such as "k=5, h=70" from the parameters that differ among them.

    There are none where conditions are alike, or where many have long names, as the forty entry games would.
    """
    values = settings_of(games)
    values = values.loc[:, values.nunique(dropna=False) > 1].fillna("none")
    is_unwieldy = len(games) > 12 and len(values.columns) > 2
    if is_unwieldy or not all(name.isdecimal() for name in games):
        return {}
    shown = values.map(lambda value: f"{value:.6g}" if isinstance(value, float) and value % 1 else as_text(value))
    names = [", ".join(f"{name}={value}" for name, value in row.items()) for row in shown.to_dict("records")]
    return dict(zip(games, names, strict=True)) if len(set(names)) == len(games) > 1 else {}


def _from_columns(columns: Mapping[str, Any]) -> pd.DataFrame:
    try:
        return pd.DataFrame(dict(columns))
    except (ValueError, TypeError):
        raise InputError("conditions: give each column as a list, all of one length, as in {'k': [2, 4]}.") from None


def games_in(
    table: pd.DataFrame, game: Game, source: str, keys: Collection[str] = ()
) -> tuple[dict[str, Game], dict[str, str]]:
    """The game in each row by the row's name, and the column of each parameter or protocol's key that has one.

    Only the `keys` given are looked for, and a blank one stays as the game has it.
    """
    with located(source):
        if not len(table):
            raise InputError("has no rows. Add one for each condition.")
        limits.within(len(table), _MOST_CONDITIONS, "conditions", "Split the table.")
        columns = _parameter_columns(table, game.parameters, keys)
        refuse_summary(table, columns.values())
        names = _names(table)
        for name, column in columns.items():
            if name in game.parameters and (blank := table[column].isna()).any():
                raise InputError(f"condition {names[int(blank.argmax())]} has no value of {column}. Fill it in.")
    games = {}
    for row, name in enumerate(names):
        cells = {key: table[column].iloc[row] for key, column in columns.items() if table[column].notna().iloc[row]}
        games[name] = changed(game, {key: _plain(cell) for key, cell in cells.items()}, f"{source}, condition {name}")
    return games, columns


def column_named(table: pd.DataFrame, name: str) -> str | None:
    """The column of this name, or failing that the one whose name differs only in case, spaces and punctuation."""
    alike = [column for column in table.columns if column.casefold() == name.casefold()]
    alike = alike or [column for column in table.columns if plain(column) == plain(name)]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def _parameter_columns(table: pd.DataFrame, parameters: Collection[str], keys: Collection[str]) -> dict[str, str]:
    found = {name: column_named(table, name) for name in parameters}
    found |= {key: column for key in keys if (column := column_named(table, key)) not in (None, *found.values())}
    columns = {name: column for name, column in found.items() if column and (column == name or column not in found)}
    spare = {column.casefold(): column for column in table.columns if column not in columns.values()}
    for name in sorted({*parameters, *keys} - columns.keys()):
        for close in get_close_matches(name.casefold(), spare.keys() - set(_NAMING), n=1, cutoff=NEAR_MISS):
            raise InputError(
                f"the column {spare[close]!r} names no parameter but looks like {name!r}. Rename it, or remove it."
            )
    if not columns and len(table) > 1:
        raise InputError(
            f"no column ({listing(table.columns)}) is named like a parameter ({listing(parameters) or 'none'}),"
            " so every condition would be the same game. Rename the columns."
        )
    return columns


def refuse_summary(table: pd.DataFrame, of_parameters: Collection[str]) -> None:
    """Stop at a last row that sums up the others, as papers' tables have. Its name is where any row's would be."""
    if len(table) < 2:
        return
    for column in filter(None, (table.columns[0], *(column_named(table, name) for name in _NAMING))):
        name = as_text(table[column].iloc[-1])
        if column not in of_parameters and plain(name).rstrip(":") in _SUMMARIES:
            raise InputError(
                f"the last row, {name!r}, looks like a summary of the others. Remove it, or rename it if it is a"
                " condition."
            )


def _names(table: pd.DataFrame) -> list[str]:
    column = next(filter(None, (column_named(table, name) for name in _NAMING)), None)
    if column is None:
        return [str(row + 1) for row in range(len(table))]
    names = table[column].map(_plain).astype(str)
    if (bad := table[column].isna() | names.duplicated()).any():
        raise InputError(
            f"the {column} of row {bad.argmax() + 1} under the header is blank or used before. Give each its own name."
        )
    return list(names)


def _plain(value: object) -> object:
    """A whole number without the decimal point that a column of floats gives it."""
    value = value.item() if isinstance(value, np.generic) else value
    return int(value) if isinstance(value, float) and value.is_integer() else value
