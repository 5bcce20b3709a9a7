"""Statistics by condition, role and block, divided into figures that stay legible."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import pandas as pd

from playfit.report import charts as draw
from playfit.report.content import ON_THE_PAGE, Chart, joined, labelled, qualified
from playfit.results.amounts import divided

MOST_PANELS, MOST_ROWS, MOST_SERIES = 48, 60, 3
TOGETHER, OVERLAID = 12, 8


def by_block(table: pd.DataFrame, caption: str) -> Iterator[Chart]:
    """Charts of `condition, role, block, statistic, series, value, low, high`: curves, or dots for one block.

    A decision among amounts has its mean first, and its distribution as bars in the next figure.
    """
    table = without_complements(table)
    means, shares, rest = divided(table.assign(named=(labelled(table, "condition") + ": ").replace(": ", "")))
    table = pd.concat([means, rest])
    draw = _curves if table["block"].nunique() > 1 else _dots
    charts = (chart for _, own in table.groupby(at_one_set(table)) for chart in draw(own, caption))
    shown = 0
    for chart in chain(islice(charts, 1), _distributions(shares, caption), charts):
        yield chart._replace(extra=chart.extra or shown >= ON_THE_PAGE)
        shown += not chart.extra


def at_one_set(table: pd.DataFrame) -> pd.Series:
    """Which rows are a tree's choice rates at one information set. They are many, so they come last."""
    return table["statistic"].str.match("rate_.* at ")


def without_complements(table: pd.DataFrame) -> pd.DataFrame:
    """Of a role's two choice rates, the first says nothing more."""
    rates = table[table["statistic"].str.startswith("rate_") & ~at_one_set(table)]
    first = rates.groupby("role")["statistic"].transform(lambda own: own.iloc[0] if own.nunique() == 2 else "")
    return table.drop(rates.index[rates["statistic"] == first])


def with_observed(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """From a table of a check, a series for each model and one for the observations, which the `keys` tell apart."""
    models = table.assign(series=table["model"], value=table["predicted"], low=table["lower"], high=table["upper"])
    seen = table.drop_duplicates(keys)
    return pd.concat([models, seen.assign(series=draw.OBSERVED, value=seen["observed"])], ignore_index=True)


def pages(table: pd.DataFrame, column: str, most: int) -> list[pd.DataFrame]:
    return [own for _, own in table.groupby(pd.factorize(table[column])[0] // most)]


def few_models(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, str]]:
    """A few models at a time, each time with the observed play, and what a caption says of them."""
    observed, models = table[table["series"] == draw.OBSERVED], table[table["series"] != draw.OBSERVED]
    batches = pages(models, "series", MOST_SERIES) or [models]
    for batch in batches:
        yield pd.concat([batch, observed]), f" This figure has {joined(batch['series'].unique())}." * (len(batches) > 1)


def _distributions(shares: pd.DataFrame, caption: str) -> Iterator[Chart]:
    """For each decision, the first block and the last, with a few conditions side by side or else a panel each."""
    shares = shares.assign(what=qualified(shares, "decision", "role"), label=shares["amount"])
    for what, own in shares.groupby("what", sort=False):
        blocks, has_blocks = own.groupby("condition")["block"], own["block"].nunique() > 1
        own = own[(own["block"] == blocks.transform("min")) | (own["block"] == blocks.transform("max"))]
        panel = own["named"] + "block " + own["block"].astype("str") if has_blocks else own["named"].str[:-2]
        own = own.assign(panel=panel, order=pd.factorize(own["condition"])[0])
        if own["series"].nunique() == 1 < own["condition"].nunique() <= MOST_SERIES and _same_amounts(own):
            blocks = own.groupby("condition")["block"]
            when = (own["block"] == blocks.transform("min")).map({True: "first block", False: "last block"})
            own = own.assign(panel=when if has_blocks else "", series=own["condition"])
        ends = " in the first block and in the last" * has_blocks
        for place, (batch, whose) in enumerate(few_models(own)):
            for number, page in enumerate(pages(batch.sort_values(["order", "block", "least"]), "panel", TOGETHER)):
                paint = partial(draw.bars, table=page, across=str(what), up="share of choices")
                yield Chart(f"{caption} Bars show the distribution of choices{ends}.{whose}", paint, place + number > 0)


def _same_amounts(shares: pd.DataFrame) -> bool:
    return bool((shares.groupby("amount")["condition"].nunique() == shares["condition"].nunique()).all())


def _curves(table: pd.DataFrame, caption: str) -> Iterator[Chart]:
    table = table.assign(x=table["block"], what=qualified(table, "statistic", "role"))
    if _can_overlay(table):
        yield from _overlaid(table, caption)
        return
    for place, (batch, whose) in enumerate(few_models(table)):
        for own, up, where in _by_figure(batch):
            for page in pages(own, "panel", MOST_PANELS):
                yield Chart(caption + where + whose, partial(draw.curves, table=page, across="block", up=up), place > 0)


def _can_overlay(table: pd.DataFrame) -> bool:
    """Conditions share a panel if they are few. Several models are set against the observed play one at a time."""
    series = set(table["series"])
    if draw.OBSERVED in series and len(series) > 1:
        return len(series) == 2 and 1 < table["condition"].nunique() <= OVERLAID // 2
    return len(series) <= MOST_SERIES and 1 < table["condition"].nunique() <= OVERLAID


def _overlaid(table: pd.DataFrame, caption: str) -> Iterator[Chart]:
    """A line for each condition, in a panel for each statistic and model."""
    is_observed = table["series"] == draw.OBSERVED
    is_point, models = is_observed & (not is_observed.all()), table["series"][~is_observed].nunique()
    panel = qualified(table, "what", "series") if models > 1 else table["what"]
    panel = table["series"][~is_observed].iloc[0] + ": " + panel if is_point.any() else panel
    table = table.assign(panel=panel, series=table["condition"], scale=table["what"], is_point=is_point)
    for page in pages(table, "what", TOGETHER // max(1, models)):
        yield Chart(caption, partial(draw.curves, table=page, across="block"))


def _by_figure(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, str, str]]:
    """Figures that each show every condition: of one statistic if conditions are many, else of as many as fit."""
    conditions, statistics = table["condition"].nunique(), table["what"].nunique()
    if conditions > statistics and conditions * statistics > TOGETHER:
        for name, own in table.groupby("what", sort=False):
            yield own.assign(panel=own["condition"], scale=""), str(name), " A panel is a condition."
        return
    rates = table["statistic"].str.startswith("rate_") & (conditions * statistics > TOGETHER)
    table = table.assign(panel=table["named"] + table["what"], scale=table["what"].mask(rates, ""))
    for own in pages(table, "what", max(1, MOST_PANELS // conditions)):
        yield own, "", ""


def _dots(table: pd.DataFrame, caption: str) -> Iterator[Chart]:
    table = table.assign(what=qualified(table, "statistic", "role"))
    rates = table["statistic"].str.startswith("rate_")
    if table["what"][rates].nunique() > max(2, table["condition"].nunique()):
        for page in pages(table[rates], "condition", TOGETHER):
            for rows in pages(
                page.assign(panel=page["named"].str.removesuffix(": "), row=page["what"]), "row", 2 * MOST_ROWS
            ):
                yield Chart(caption, partial(draw.dots, table=rows, across="share of choices"))
        table = table[~rates]
    for page in pages(table, "what", TOGETHER):
        single = not table["named"].any()
        for rows in pages(page.assign(panel=page["what"], row="" if single else page["condition"]), "row", MOST_ROWS):
            yield Chart(caption + " A row is a condition." * (not single), partial(draw.dots, table=rows))
