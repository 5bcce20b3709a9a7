"""Equilibria."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from playfit.report.charts.canvas import Chart
from playfit.report.charts.dots import dots
from playfit.report.kinds.kind import Charts, Kind, Section, joined, number, numbered, qualified
from playfit.report.shown import Shown

_PANELS, _ROWS = 12, 110


def _names(table: pd.DataFrame) -> pd.Series:
    """Each row's equilibrium, after its condition if there are several."""
    return qualified(table.assign(name="Equilibrium " + table["equilibrium"].astype(str)), "name", "condition")


def _equilibria(result: Shown) -> str:
    table = result.table
    count = _names(table).nunique()
    payoffs = table.groupby("role", sort=False)["payoff"].agg(["min", "max"])
    paid = joined(f"{role} {' to '.join(dict.fromkeys(map(number, ends)))}" for role, ends in payoffs.iterrows())
    found = "One equilibrium is listed, and it pays" if count == 1 else f"{count:,} equilibria are listed, and they pay"
    more = " Others lie in a continuum with what is listed." * bool(table["continuum"].notna().any())
    return f"{found} {paid} in expectation.{more}"


def _charts(result: Shown) -> Charts:
    table = result.table
    rows = qualified(table, "action", "role", "information_set")
    table = table.assign(row=rows, value=table["probability"], panel=_names(table))
    caption = "Each action's probability." + " A line is its range over a continuum." * bool(table["low"].count())
    pages = table.groupby([table["panel"].factorize()[0] // _PANELS, rows.factorize()[0] // _ROWS])
    charts = [
        Chart(caption, partial(dots, table=page, across="probability", unit=True), place > 0)
        for place, (_, page) in enumerate(pages)
    ]
    return numbered("equilibria", charts)


def _sections(result: Shown) -> Iterator[Section]:
    yield Section("", result.table.dropna(axis=1, how="all"))


EQUILIBRIA = Kind(_equilibria, _charts, _sections)
