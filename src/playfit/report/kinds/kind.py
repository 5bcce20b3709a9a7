"""What a report needs to know of each kind of result, and the wording that findings share."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

import pandas as pd

from playfit.report.charts.canvas import Chart
from playfit.report.journal import is_first_round, journal
from playfit.report.shown import Shown
from playfit.report.tables import Grid

Charts: TypeAlias = Iterator[tuple[str, Chart]]


class Section(NamedTuple):
    """A table of the page, shown as `grid` if it has one. `part` is its name to `--part`."""

    title: str
    table: pd.DataFrame
    grid: Grid | None = None
    notes: tuple[str, ...] = ()
    part: str = ""


def with_parts(result: Shown) -> Iterator[Section]:
    """The result's table and then its parts'. A journal table holds the statistics already."""
    grid = journal(result)
    if grid:
        yield Section("Estimates, with standard errors beneath", result.table.iloc[:0], grid)
        starts = is_first_round(result.table)
        yield Section("With 95% intervals", result.table[~starts])
        if starts.any():
            yield Section("First-round probabilities", result.table[starts])
    else:
        yield Section("", result.table)
    for name, part in result.parts.items():
        if not (grid and name == "statistics"):
            own = journal(part)
            notes = tuple(note for note in part.notes if note not in result.notes)
            yield Section(part.title, part.table.iloc[:0] if own else part.table, own, notes, name)


class Kind(NamedTuple):
    finding: Callable[[Shown], str]
    charts: Callable[[Shown], Iterable[tuple[str, Chart]]] = lambda _: ()
    sections: Callable[[Shown], Iterable[Section]] = with_parts


def number(value: float) -> str:
    """Three digits, or all those before the point."""
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{0 if abs(value) < 1e-12 else value:.3g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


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
