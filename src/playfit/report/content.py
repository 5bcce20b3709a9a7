"""The charts and tables that a result gives to its page, and the wording that findings and labels share."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import pandas as pd

from playfit.report.tables import Grid, render

if TYPE_CHECKING:
    from playfit.report.charts import Canvas

ON_THE_PAGE = 4
"""Of a long series of figures, the page shows this many."""


class Chart(NamedTuple):
    """A figure that is yet to be drawn. An `extra` one is left out of the page."""

    caption: str
    paint: "Callable[[Canvas], None]"
    extra: bool = False


Charts: TypeAlias = Iterator[tuple[str, Chart]]
"""Charts with their names, the main one first."""


class Section(NamedTuple):
    """A table of the page, laid out as `grid` if it has one. `part` is its key in the result's `parts`."""

    title: str
    table: pd.DataFrame
    grid: Grid | None = None
    notes: tuple[str, ...] = ()
    part: str = ""


def in_text(table: pd.DataFrame) -> str:
    """The table without a column that only says that there is one condition."""
    is_idle = "condition" in table and len(table.columns) > 1 and bool(table["condition"].isin(["1"]).all())
    return render(table.drop(columns="condition") if is_idle else table, "text")


def as_text(sections: Iterable[Section]) -> str:
    return "\n".join(f"{each.title}\n{in_text(each.table)}" for each in sections)


def within(table: pd.DataFrame, value: str, error: str) -> pd.DataFrame:
    """The table with the columns that a chart of intervals takes: `value`, and `low` and `high` two errors from it."""
    return table.assign(value=table[value], low=table[value] - 2 * table[error], high=table[value] + 2 * table[error])


def number(value: float) -> str:
    """The value to three significant digits, or as a whole number if it is 1,000 or more."""
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{0 if abs(value) < 1e-12 else value:.3g}"


def joined(items: Iterable[object], most: int = 4) -> str:
    """As in "a, b and c", counting those past the first `most`."""
    texts = [str(item) for item in items]
    texts = [*texts[:most], f"{len(texts) - most} more"] if len(texts) > most else texts
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def labelled(table: pd.DataFrame, *columns: str) -> pd.Series:
    """Each row's name, from those of the columns that the table has and that vary in it."""
    varying = [name for name in columns if name in table and table[name].nunique() > 1]
    names = [": ".join(map(str, row)) for row in table[varying].to_numpy()] if varying else ""
    return pd.Series(names, table.index, dtype="str")


def qualified(table: pd.DataFrame, name: str, *by: str) -> pd.Series:
    """The column `name`, each entry after its label by the other columns, if it has one."""
    return (labelled(table, *by) + ": ").replace(": ", "") + table[name].astype("str")


def numbered(name: str, charts: Iterable[Chart]) -> Charts:
    """The charts as name, name-2 and so on."""
    for place, chart in enumerate(charts, 1):
        yield name if place == 1 else f"{name}-{place}", chart
