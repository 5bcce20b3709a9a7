"""What `solve` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from playfit.report import charts as draw
from playfit.report import tables
from playfit.report.content import Chart, Charts, Section, joined, labelled, number, numbered, qualified
from playfit.report.result import Result

_PANELS, _ROWS = 12, 40
_MOST_LINES = 40
"""Text stops at the end of the last equilibrium that fits in so many rows."""
_MOST_NAMED = 6
"""Of a longer mixture, text names the likeliest actions."""
_NEVER = 1e-12


def _names(table: pd.DataFrame) -> pd.Series:
    """Each row's equilibrium, after its condition if there are several."""
    return qualified(table.assign(name="Equilibrium " + table["equilibrium"].astype(str)), "name", "condition")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solution(Result):
    """Equilibria, one row an action. `statistics` has the expected value of each statistic that a tree records."""

    statistics: pd.DataFrame = field(default_factory=pd.DataFrame)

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
        table = self.table.assign(value=self.table["probability"], panel=_names(self.table))
        table["row"] = qualified(table, "action", "role", "information_set")
        pages = table.groupby(table["panel"].factorize()[0] // _PANELS)
        charts = [chart for _, page in pages for chart in _charts(page)]
        return numbered("equilibria", (chart._replace(extra=place > 0) for place, chart in enumerate(charts)))

    def sections(self) -> Iterator[Section]:
        yield Section("", self._in_brief(len(self.table)))
        yield Section("Every action", self.table.dropna(axis=1, how="all"))

    def _body(self) -> str:
        brief, statistics = self._in_brief(_MOST_LINES), self.statistics.dropna(axis=1, how="all")
        text = tables.render(brief, "text")
        if left_out := _names(self.table).nunique() - _names(brief).nunique():
            text += f"The csv format has {left_out:,} more.\n"
        if self.table["continuum"].isna().all():
            statistics = statistics.drop(columns=["low", "high"], errors="ignore")
        return f"{text}\n{tables.render(statistics, 'text')}" if len(statistics) else text

    def _in_brief(self, most: int) -> pd.DataFrame:
        """A row for each role and information set, of as many equilibria as fit in `most` rows, and at least one."""
        table, equilibrium = self.table, _names(self.table).factorize()[0]
        keys = [name for name in ("condition", "equilibrium", "role", "information_set") if name in table]
        rows = np.bincount(equilibrium[~table.duplicated(keys)]).cumsum()
        table = table[equilibrium < max(1, (rows <= most).sum())]
        brief = table.drop_duplicates(keys)[[*keys, "payoff", "regret", "kind", "continuum"]]
        brief["plays"] = [_plays(own) for _, own in table.groupby(keys, sort=False)]
        idle = {
            "information_set": not brief.duplicated(keys[:-1]).any(),
            "regret": not brief["kind"].str.endswith("logit").any(),
            "continuum": brief["continuum"].isna().all(),
        }
        return brief.drop(columns=[name for name, is_idle in idle.items() if is_idle])


def _plays(rows: pd.DataFrame) -> str:
    """The actions taken at one information set, with their probabilities and any ranges, as in "a: 0.2, b: 0.8"."""
    rows = rows[(rows["probability"] > _NEVER) | (rows["high"] > _NEVER)]
    if len(rows) == 1:
        return _label(rows["action"].iloc[0])
    named = rows if len(rows) <= _MOST_NAMED + 1 else rows.nlargest(_MOST_NAMED, "probability").sort_index()
    texts = [
        f"{_label(action)}: {number(chance)}" + f" ({number(low)} to {number(high)})" * bool(high - low > _NEVER)
        for action, chance, low, high in named[["action", "probability", "low", "high"]].to_numpy(object)
    ]
    if len(named) < len(rows):
        mean = f"; mean {number(rows['action'] @ rows['probability'])}" if is_numeric_dtype(rows["action"]) else ""
        texts.append(f"and {len(rows) - len(named):,} more{mean}")
    return ", ".join(texts)


def _label(action: object) -> str:
    return str(action).removesuffix(".0") if isinstance(action, float) else str(action)


def _charts(table: pd.DataFrame) -> Iterator[Chart]:
    """Dots for the actions that some equilibrium takes; or curves, where those are many amounts."""
    taken = table[table[["probability", "high"]].max(axis=1).groupby(table["row"]).transform("max") > _NEVER]
    caption = "Each action's probability."
    if taken["row"].nunique() > _ROWS / 2 and is_numeric_dtype(table["action"]):
        lines = table.assign(x=table["action"], series=labelled(table, "role", "information_set"))
        if lines["series"].nunique() <= _MOST_NAMED:
            yield Chart(caption, partial(draw.curves, table=lines, across="action", up="probability", markers=False))
            return
    caption += " Those that are never taken are left out." * (len(taken) < len(table))
    caption += " A line is its range over a continuum." * bool(table["low"].count())
    for _, page in taken.groupby(taken["row"].factorize()[0] // _ROWS):
        yield Chart(caption, partial(draw.dots, table=page, across="probability", unit=True))
