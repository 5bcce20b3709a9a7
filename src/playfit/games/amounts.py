"""Actions that are amounts, as numbers in the tables that users get. Inside playfit an action is its label."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from playfit.games.game import Game

_PLAIN = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]*[1-9])?")


def with_numeric_actions(table: pd.DataFrame, games: Iterable[Game]) -> pd.DataFrame:
    """The table with numbers in each column of actions that holds nothing else, if the games have such decisions."""
    shapes = {game.rules for game in games}
    ranges = {each.actions for rules in shapes for role in rules.roles for each in role.decisions}
    amounts = [number for labels in ranges for number in _numbers(labels)]
    names = {"action", "realised", "other_action", *(stage.name for rules in shapes for stage in rules.stages)}
    converted = {}
    for name in [str(name) for name in table if amounts and {name, str(name).rpartition("_")[0]} & names]:
        places, labels = pd.factorize(table[name])
        if numbers := _numbers(labels):
            column = pd.Series(np.array([*numbers, np.nan])[places], table.index)
            is_whole = all(number.is_integer() for number in (*amounts, *numbers))
            converted[name] = column.astype("Int64" if column.hasnans else "int64") if is_whole else column
    return table.assign(**converted)


def _numbers(labels: Collection[str]) -> list[float]:
    """What the labels stand for; or nothing, if one is no plain number, as 01 is not, or two are the same number."""
    if not all(isinstance(label, str) and _PLAIN.fullmatch(label) for label in labels):
        return []
    numbers = list(map(float, labels))
    return numbers if len(set(numbers)) == len(numbers) else []
