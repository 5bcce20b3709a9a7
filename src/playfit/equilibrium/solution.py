"""What `solve` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from playfit.report import charts as draw
from playfit.report import tables
from playfit.report.content import Chart, Charts, Section, joined, number, numbered, qualified
from playfit.report.result import Result

_PANELS, _ROWS = 12, 110


def _names(table: pd.DataFrame) -> pd.Series:
    """Each row's equilibrium, after its condition if there are several."""
    return qualified(table.assign(name="Equilibrium " + table["equilibrium"].astype(str)), "name", "condition")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solution(Result):
    """Equilibria, one row an action. `statistics` has the expected value of each statistic that a tree records."""

    statistics: pd.DataFrame = field(default_factory=pd.DataFrame)

    def _body(self) -> str:
        parts = [part.dropna(axis=1, how="all") for part in (self.table, self.statistics) if len(part)]
        if self.table["continuum"].isna().all():
            parts = [part.drop(columns=["low", "high"], errors="ignore") for part in parts]
        return "\n".join(tables.render(part, "text") for part in parts)

    def finding(self) -> str:
        table = self.table
        count = _names(table).nunique()
        payoffs = table.groupby("role", sort=False)["payoff"].agg(["min", "max"])
        paid = joined(f"{role} {' to '.join(dict.fromkeys(map(number, ends)))}" for role, ends in payoffs.iterrows())
        found = (
            "One equilibrium is listed, and it pays" if count == 1 else f"{count:,} equilibria are listed, and they pay"
        )
        more = " Others lie in a continuum with what is listed." * bool(table["continuum"].notna().any())
        return f"{found} {paid} in expectation.{more}"

    def charts(self) -> Charts:
        table = self.table
        rows = qualified(table, "action", "role", "information_set")
        table = table.assign(row=rows, value=table["probability"], panel=_names(table))
        caption = "Each action's probability." + " A line is its range over a continuum." * bool(table["low"].count())
        pages = table.groupby([table["panel"].factorize()[0] // _PANELS, rows.factorize()[0] // _ROWS])
        charts = [
            Chart(caption, partial(draw.dots, table=page, across="probability", unit=True), place > 0)
            for place, (_, page) in enumerate(pages)
        ]
        return numbered("equilibria", charts)

    def sections(self) -> Iterator[Section]:
        yield Section("", self.table.dropna(axis=1, how="all"))
