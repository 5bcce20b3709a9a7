"""Statistics by condition, role and block, divided into figures that stay legible."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from playfit.report import charts as draw
from playfit.report.content import ON_THE_PAGE, Chart, joined, labelled, qualified

MOST_PANELS, MOST_ROWS, MOST_SERIES = 48, 60, 3
_TOGETHER = 12


def by_block(table: pd.DataFrame, caption: str) -> Iterator[Chart]:
    """Charts of `condition, role, block, statistic, series, value, low, high`: curves, or dots for one block."""
    table = without_complements(table)
    table = table.assign(named=(labelled(table, "condition") + ": ").replace(": ", ""))
    draw = _curves if table["block"].nunique() > 1 else _dots
    charts = (chart for _, own in table.groupby(at_one_set(table)) for chart in draw(own, caption))
    for place, chart in enumerate(charts):
        yield chart._replace(extra=chart.extra or place >= ON_THE_PAGE)


def at_one_set(table: pd.DataFrame) -> pd.Series:
    """Which rows are a tree's choice rates at one information set. They are many, so they come last."""
    return table["statistic"].str.match("rate_.* at ")


def without_complements(table: pd.DataFrame) -> pd.DataFrame:
    """Of a role's two choice rates, the first says nothing more."""
    rates = table[table["statistic"].str.startswith("rate_") & ~at_one_set(table)]
    first = rates.groupby("role")["statistic"].transform(lambda own: own.iloc[0] if own.nunique() == 2 else "")
    return table.drop(rates.index[rates["statistic"] == first])


def _pages(table: pd.DataFrame, column: str, most: int) -> list[pd.DataFrame]:
    return [own for _, own in table.groupby(pd.factorize(table[column])[0] // most)]


def _curves(table: pd.DataFrame, caption: str) -> Iterator[Chart]:
    """A few models at a time, each time with the observed play."""
    table = table.assign(x=table["block"], what=qualified(table, "statistic", "role"))
    observed, models = table[table["series"] == draw.OBSERVED], table[table["series"] != draw.OBSERVED]
    batches = _pages(models, "series", MOST_SERIES) or [models]
    for place, batch in enumerate(batches):
        whose = f" This figure has {joined(batch['series'].unique())}." * (len(batches) > 1)
        for own, up, where in _divided(pd.concat([batch, observed])):
            for page in _pages(own, "panel", MOST_PANELS):
                yield Chart(caption + where + whose, partial(draw.curves, table=page, across="block", up=up), place > 0)


def _divided(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, str, str]]:
    """Figures that each show every condition: of one statistic if conditions are many, else of as many as fit."""
    conditions, statistics = table["condition"].nunique(), table["what"].nunique()
    if conditions > statistics and conditions * statistics > _TOGETHER:
        for name, own in table.groupby("what", sort=False):
            yield own.assign(panel=own["condition"], scale=""), str(name), " A panel is a condition."
        return
    rates = table["statistic"].str.startswith("rate_") & (conditions * statistics > _TOGETHER)
    table = table.assign(panel=table["named"] + table["what"], scale=table["what"].mask(rates, ""))
    for own in _pages(table, "what", max(1, MOST_PANELS // conditions)):
        yield own, "", ""


def _dots(table: pd.DataFrame, caption: str) -> Iterator[Chart]:
    table = table.assign(what=qualified(table, "statistic", "role"))
    rates = table["statistic"].str.startswith("rate_")
    if table["what"][rates].nunique() > max(2, table["condition"].nunique()):
        for page in _pages(table[rates], "condition", _TOGETHER):
            for rows in _pages(
                page.assign(panel=page["named"].str.removesuffix(": "), row=page["what"]), "row", 2 * MOST_ROWS
            ):
                yield Chart(caption, partial(draw.dots, table=rows, across="share of choices"))
        table = table[~rates]
    for page in _pages(table, "what", _TOGETHER):
        single = not table["named"].any()
        for rows in _pages(page.assign(panel=page["what"], row="" if single else page["condition"]), "row", MOST_ROWS):
            yield Chart(caption + " A row is a condition." * (not single), partial(draw.dots, table=rows))
