"""The game's parameters and chance draws as the data give them, row by row."""

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.data.keys import numbered, places_by, ranked
from playfit.data.records import Records
from playfit.data.sources.cells import as_text
from playfit.errors import listing
from playfit.games import Game
from playfit.games.normal_form.form import Draw

CONDITIONS = 10_000


def conditions(records: Records, game: Game) -> tuple[Array, tuple[Game, ...], tuple[str, ...]]:
    """Each row's condition, and each condition's game and name. A condition is a distinct set of parameter values."""
    given = pd.DataFrame({name: _parameter(records, game, name) for name in game.parameters if name in records})
    condition = numbered(np.zeros(len(records)), *(ranked(column) for _, column in given.items()))
    limits.within(condition.max() + 1, CONDITIONS, "sets of parameter values", "Is a column named like one by chance?")
    names = None
    if labelled := [name for name in records.sheet.frame.columns if name.casefold() == "condition"]:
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
        source = f"{game.source} with the values of row {records.sheet.frame.index[place][1]}"
        games.append(game.with_parameters(values, source) if values else game)
    return condition, tuple(games), tuple(titles)


def _parameter(records: Records, game: Game, name: str) -> pd.Series:
    records.require(name, records.column(name).notna().to_numpy())
    if (coded := records.coded(name)).any():
        records.refuse(
            coded & ~records.holds(name, [as_text(game.parameters[name])])[0],
            f"{records.name(name)} is missing",
            "Leave those rows out with `where=`. If that is a value here, keep the label to its own column, as in"
            " `missing='action=LABEL'`.",
            [name],
        )
    if isinstance(game.parameters[name], str):
        codes, texts = records.texts(name)
        return pd.Series(pd.array(texts, dtype="str").take(codes))
    values = records.numbers(name)
    records.require(name, ~np.isnan(values))
    return pd.Series(values)


def outsiders_differ(records: Records, game: Game, rows: pd.DataFrame) -> bool:
    """Whether an outsider has other parameters than the rest of their group."""
    if "group_round" not in rows or not rows["outsider"].any():
        return False
    columns = (ranked(records.column(name)) for name in game.parameters if name in records)
    values = pd.Series(numbered(np.zeros(len(rows)), *columns))
    return bool((values.groupby(rows["group_round"]).transform("nunique")[rows["outsider"]] > 1).any())


def unmet_texts(records: Records, game: Game, games: tuple[Game, ...], quoted: set[str]) -> list[str]:
    """A note if formulas test for text that the data never hold, which may be spelled otherwise there."""
    texts = [name for name, value in game.parameters.items() if isinstance(value, str)]
    held = {str(each.parameters[name]).casefold() for each in games for name in texts}
    unmet = sorted(text for text in quoted if text.strip().casefold() not in held)
    if not unmet or not any(name in records for name in texts):
        return []
    return [f"The game tests for {listing(map(repr, unmet))}, but the data hold only {listing(sorted(held))}."]


def chance_draws(records: Records, chance: tuple[Draw, ...], games: tuple[Game, ...], condition: Array) -> pd.DataFrame:
    """The recorded draws, each set to the exact value that it stands for. One that is not recorded is NaN."""
    draws = pd.DataFrame(index=pd.RangeIndex(len(records)))
    for draw in (draw for draw in chance if draw.name in records):
        recorded, exact = records.numbers(draw.name), np.empty(len(records))
        for index, places in places_by(condition):
            values, probabilities = draw.distribution(games[index].scope)
            values = np.unique(values[probabilities > 0])
            exact[places] = values[np.searchsorted((values[1:] + values[:-1]) / 2, recorded[places])]
        records.refuse(
            abs(recorded - exact) > 1e-4 * abs(exact) + 1e-9,
            f"{records.name(draw.name)} is not a value that the game's draw {draw.name} can take",
            "Check the game file and its parameters.",
            [draw.name],
            nearest=exact,
        )
        draws[draw.name] = np.where(np.isnan(recorded), np.nan, exact)
    return draws
