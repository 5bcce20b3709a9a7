"""What `solve` returns."""

from collections.abc import Iterator
from dataclasses import field
from functools import partial

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from playfit.arrays import Array
from playfit.report import charts as draw
from playfit.report import tables
from playfit.report.content import Chart, Charts, Section, joined, labelled, number, numbered, qualified
from playfit.report.result import Result

_PANELS, _ROWS = 12, 40
_MOST_LINES = 40
"""Text stops at the end of the last equilibrium that fits in so many rows."""
_MOST_NAMED = 6
"""Of a longer mixture, text names the likeliest actions."""
_MOST_SETS = 12
"""Of a stage with more information sets, text has so many, evenly spaced."""
_NEVER = 1e-12
_KEYS = ("condition", "equilibrium", "role", "information_set")


def _names(table: pd.DataFrame) -> pd.Series:
    """Each row's equilibrium, after its condition if there are several."""
    return qualified(table.assign(name="Equilibrium " + table["equilibrium"].astype(str)), "name", "condition")


class Solution(Result):
    """Equilibria, one row an action.

    `statistics` has the expected value of each statistic that a tree records,
    or in a game in stages the mean of each decision.
    """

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
        if "seen" in table:
            curves = table[table["seen"].notna()].groupby(["role", "stage", "sees"], sort=False)
            yield from numbered("strategies", (_curve(own) for _, own in curves))
            table = table[table["seen"].isna()]
        table["row"] = qualified(table, "action", "role", "information_set")
        pages = table.groupby(table["panel"].factorize()[0] // _PANELS)
        charts = [chart for _, page in pages for chart in _charts(page)]
        yield from numbered("equilibria", (chart._replace(extra=place > 0) for place, chart in enumerate(charts)))

    def sections(self) -> Iterator[Section]:
        yield Section("", self._in_brief(len(self.table)))
        yield Section("Every action", self.table.dropna(axis=1, how="all"))

    def _body(self) -> str:
        brief, statistics = self._in_brief(_MOST_LINES), self.statistics.dropna(axis=1, how="all")
        text = tables.render(brief, "text")
        if left_out := _names(self.table).nunique() - _names(brief).nunique():
            text += f"The csv format has {left_out:,} more.\n"
        elif len(brief) < (sets := len(self.table.filter(_KEYS).drop_duplicates())):
            text += f"These are {len(brief):,} of {sets:,} information sets. The csv format has them all.\n"
        if self.table["continuum"].isna().all():
            statistics = statistics.drop(columns=["low", "high"], errors="ignore")
        return f"{text}\n{tables.render(statistics, 'text')}" if len(statistics) else text

    def _in_brief(self, most: int) -> pd.DataFrame:
        """A row for each role and information set, of as many equilibria as fit in `most` rows, and at least one."""
        table, equilibrium = self.table, _names(self.table).factorize()[0]
        keys = [name for name in _KEYS if name in table]
        rows = np.bincount(equilibrium[~table.duplicated(keys)]).cumsum()
        table = table[equilibrium < max(1, (rows <= most).sum())]
        if "seen" in table:
            sets = table.groupby([*keys[:-1], "stage"], sort=False)["information_set"]
            table = table[sets.transform(lambda own: _thinned(own.factorize()[0])).astype(bool)]
        brief = table.drop_duplicates(keys)[[*keys, "payoff", "regret", "kind", "continuum"]]
        brief["plays"] = [_plays(own) for _, own in table.groupby(keys, sort=False)]
        idle = {
            "information_set": not brief.duplicated(keys[:-1]).any(),
            "regret": not brief["kind"].str.endswith(("logit", "approximate")).any(),
            "continuum": brief["continuum"].isna().all(),
        }
        return brief.drop(columns=[name for name, is_idle in idle.items() if is_idle])


def _thinned(sets: Array) -> Array:
    return np.asarray((sets % (sets.max() // _MOST_SETS + 1) == 0) | (sets == sets.max()))


def _curve(table: pd.DataFrame) -> Chart:
    """One stage's strategy over what is seen: the mean of amounts, or else each action's probability."""
    role, stage, sees = table[["role", "stage", "sees"]].iloc[0]
    amounts = pd.to_numeric(table["action"], errors="coerce")
    table = table.assign(x=table["seen"], weight=table["probability"] * (table["reach"] + _NEVER))
    weights = table["weight"] / table.groupby(["panel", "x"])["weight"].transform("sum")
    if amounts.notna().all():
        table, up = table.assign(series=role, value=weights * amounts), f"mean {stage}"
    else:
        table, up = table.assign(series=table["action"], value=weights), "probability"
    lines = table.groupby(["panel", "series", "x"], as_index=False, sort=False)[["value"]].sum()
    caption = f"The {role}'s {stage} at each {sees}."
    return Chart(caption, partial(draw.curves, table=lines, across=sees, up=up, markers=False))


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
