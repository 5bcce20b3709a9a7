"""The game's parameters as the data give them, row by row."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.data.keys import numbered, over, ranked
from playfit.data.records import Records
from playfit.data.sources.cells import as_text
from playfit.errors import listing
from playfit.games import Game, Rules
from playfit.games.formulas.formula import text_code

CONDITIONS = 10_000


def conditions(records: Records, game: Game) -> tuple[Array, tuple[Game, ...], tuple[str, ...]]:
    """Each row's condition, and each condition's game and name. A condition is a distinct set of parameter values."""
    given = pd.DataFrame({name: _parameter(records, game, name) for name in game.parameters if name in records})
    condition = numbered(np.zeros(len(records)), *(ranked(column) for _, column in given.items()))
    limits.within(condition.max() + 1, CONDITIONS, "sets of parameter values", "Is a column named like one by chance?")
    names = None
    if labelled := [name for name in records.names if name.casefold() == "condition"]:
        label = ranked(records.column(labelled[0]))
        if label.min() >= 0 and label.max() == condition.max() == numbered(condition, label).max():
            condition, names = label, records.column(labelled[0])
    first = np.unique(condition, return_index=True)[1]
    varying = [name for name, column in given.items() if ranked(column).max() > 0]
    games, titles = [], []
    for place in first:
        values = {str(name): column.iloc[place] for name, column in given.items()}
        setting = ", ".join(f"{name}={as_text(value)}" for name, value in values.items() if name in varying)
        titles.append((setting or "1") if names is None else as_text(names.iloc[place]))
        source = f"{game.source} with the values of row {records.frame.index[place][1]}"
        games.append(game.with_parameters(values, source) if values else game)
    return condition, tuple(games), tuple(titles)


def _parameter(records: Records, game: Game, name: str) -> pd.Series:
    records.require(name, records.filled(name))
    if (coded := records.coded(name)).any():
        records.refuse(
            coded & ~records.holds(name, [as_text(game.parameters[name])])[0],
            f"{records.name(name)} is missing",
            "Leave those rows out with `where=`. If that is a value here, keep the label to its own column, as in"
            " `missing='action=LABEL'`.",
            [name],
        )
    if isinstance(game.parameters[name], str):
        return pd.Series(records.each(name), dtype="str")
    values = records.numbers(name)
    records.require(name, ~np.isnan(values))
    return pd.Series(values)


def shapes_of(records: Records, game: Game) -> tuple[Game, tuple[Rules, ...], Array]:
    """The game in the largest shape that the rows have, such as a size of group; their rules; and each row's."""
    found = {name: records.name(name) for name in game.shaping if name in records}
    shape, filled = np.zeros(len(records), np.int64), has_parameters(records, found)
    if not found or not filled.any():
        return game, (game.rules,), shape
    condition, games, _ = conditions(Records.of(records, found).take(filled), game)
    of_game, shapes = pd.factorize(pd.Series([each.rules for each in games]))
    shape[filled] = of_game[condition]
    largest = max(games, key=lambda each: (sum(role.legal.sum() for role in each.roles), each.players))
    return game.with_parameters({name: largest.parameters[name] for name in found}), tuple(shapes), shape


def has_parameters(records: Records, names: Iterable[str]) -> Array:
    """Whether each row gives all of these parameters that have a column."""
    filled = (records.filled(name) for name in names if name in records)
    return reduce(np.logical_and, filled, np.ones(len(records), bool))


def scope_by_row(records: Records, game: Game) -> dict[str, Array]:
    """The parameters as formulas take them. They are unchecked, and NaN where a row does not give them."""
    scope = {name: np.full(len(records), value, float) for name, value in game.scope.items()}
    for name in (name for name in scope if name in records):
        if isinstance(game.parameters[name], str):
            scope[name] = records.each(name, lambda text: text_code(text) if text else np.nan, float)
        else:
            values = records.values(name)
            scope[name] = np.where(records.coded(name) & (values != scope[name]), np.nan, values)
    return scope


def outsiders_differ(records: Records, game: Game) -> bool:
    """Whether an outsider has other parameters than the rest of their group."""
    if records.own.all():
        return False
    columns = (ranked(records.column(name)) for name in game.parameters if name in records)
    kinds = over(records.rows["group_round"], numbered(np.zeros(len(records)), *columns), "nunique")
    return bool((kinds[~records.own] > 1).any())


def caution_of_unmet_texts(records: Records, games: tuple[Game, ...], quoted: set[str]) -> None:
    """Formulas may test for text that the data never hold, since it is spelled otherwise there."""
    texts = [name for name, value in games[0].parameters.items() if isinstance(value, str)]
    held = sorted({str(each.parameters[name]).casefold() for each in games for name in texts})
    unmet = sorted(text for text in quoted if text.strip().casefold() not in held)
    if unmet and any(name in records for name in texts):
        records.caution(f"The game tests for {listing(map(repr, unmet))}, but the data hold only {listing(held)}.")
