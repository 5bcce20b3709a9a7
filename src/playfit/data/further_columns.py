"""The columns of a panel and of its file that an analysis names, such as a treatment or a covariate."""

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.columns import column_called
from playfit.data.conditions import column_named
from playfit.data.panel import Panel
from playfit.data.records import to_fill_in
from playfit.data.sources.cells import as_text
from playfit.errors import InputError, counted, located, unknown


def columns_in(panel: Panel) -> pd.DataFrame:
    """The columns of the panel and of the file. `condition`, if neither has one, is the game."""
    table = panel.to_frame()
    table = table.join(panel.extra.drop(columns=table.columns, errors="ignore"))
    if column_named(table, "condition") is None:
        table["condition"] = np.array(panel.condition_names)[panel.rows["condition"]]
    return table


def column_of(panel: Panel, name: str) -> pd.Series:
    """Each row's value in one of the `columns_in` the data."""
    table = columns_in(panel)
    with located(panel.source):
        if (found := column_called(name, list(table.columns))) is None:
            raise unknown("column", name, table.columns)
        if (blank := table[found].isna()).any():
            people = counted(len(set(panel.rows["person"][blank])), "person", "people")
            raise InputError(f"{found} is blank in {blank.sum():,} rows, of {people}. {to_fill_in(found)}")
    return table[found]


def numbers_in(panel: Panel, name: str, role: int) -> Array:
    """A column's numbers in one role's rows. Where it names the role's actions, they are those actions' values."""
    own = panel.game.roles[role]
    column = column_of(panel, name)[panel.rows["role_index"] == role]
    named = column.map(as_text).map(dict(zip(own.cells[0].slots, own.action_values[0], strict=False)))
    if (numbers := pd.to_numeric(column, errors="coerce") if named.hasnans else named).hasnans:
        raise InputError(f"{panel.source}: {name} holds neither numbers nor actions. Code it with `derive=`.")
    return numbers.to_numpy(float)


def levels_of(column: pd.Series) -> tuple[Array, tuple[str, ...]]:
    """Each cell's level, and the levels in order. Texts that differ only in case are one level."""
    level = pd.factorize(column if column.dtype != "str" else column.str.casefold(), sort=True)[0]
    return level, tuple(as_text(value) for value in column.iloc[np.unique(level, return_index=True)[1]])
