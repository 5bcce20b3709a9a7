"""An entrant's table of predictions, checked against a study."""

import pandas as pd

from playfit.arrays import Array
from playfit.data.conditions import column_named
from playfit.data.study import Study, Target, values_in
from playfit.errors import InputError, listing

_PREDICTED = ("role", "block", "statistic", "value")
"""The columns by which the output of `predict` is known."""


def submitted(table: pd.DataFrame, study: Study) -> Array:
    """Predictions [condition, target] from a table with a row a condition, or from the output of `predict`."""
    column = column_named(table, "condition") or column_named(table, "game")
    if column is None:
        raise InputError(f"has no column `condition`, only {listing(table.columns)}. Add one that names each game.")
    names = table[column].map(_name)
    if all(name in table for name in _PREDICTED):
        if (blocks := table["block"].nunique()) != study.blocks:
            raise InputError(f"has {blocks} blocks and the study {study.blocks}. Predict with `blocks={study.blocks}`.")
        parts = {each.name: _of_target(table.set_index(names), each) for each in study.targets}
        table = pd.DataFrame({name: _once_each(part, study, name) for name, part in parts.items()})
    else:
        table = table.iloc[_once_each(pd.Series(range(len(table)), names), study, "prediction").to_numpy()]
    return values_in(table, study.targets, [f"condition {name}" for name in study.games])


def _name(value: object) -> str:
    """A condition's name, the same whether a table's reader took it for text or for a number."""
    try:
        return f"{float(str(value)):.15g}"
    except ValueError:
        return str(value)


def _of_target(table: pd.DataFrame, target: Target) -> pd.Series:
    own = (table["statistic"] == target.statistic) & (table["block"] == target.block)
    return table["value"][own if target.role is None else own & (table["role"].map(_name) == _name(target.role))]


def _once_each(values: pd.Series, study: Study, what: str) -> pd.Series:
    """The entry of each of the study's conditions, in its order. Those of other conditions are passed over."""
    counts = values.index.value_counts()
    if missing := [name for name in study.games if _name(name) not in counts]:
        raise InputError(f"has no {what} for condition {listing(missing)}. Predict every one.")
    if repeated := [name for name in study.games if counts[_name(name)] > 1]:
        raise InputError(f"has more than one {what} for condition {listing(repeated)}. Give one.")
    return values.loc[[_name(name) for name in study.games]]
