"""A criterion over a grid. The table has a column for each parameter, and the criterion last."""

import itertools
from functools import partial

import numpy as np
import pandas as pd

from playfit.report.charts.canvas import Chart
from playfit.report.charts.cells import surface
from playfit.report.charts.curves import curves
from playfit.report.kinds.facets import ON_THE_PAGE
from playfit.report.kinds.kind import Charts, Kind, joined, number, numbered
from playfit.report.shown import Shown


def _loss(table: pd.DataFrame) -> tuple[pd.Series, str]:
    """What is lowest at the best point, by the parameters that vary, and its name."""
    *names, criterion = table.columns
    values = table.set_index([name for name in names if table[name].nunique() > 1] or names)[criterion]
    if criterion == "log_likelihood":
        return values.max() - values, "log-likelihood below the best"
    return values, criterion


def _map(result: Shown) -> str:
    table = result.table
    *names, criterion = table.columns
    best = table.iloc[int(np.nanargmin(_loss(table)[0]))]
    edges = [
        name for name in names if table[name].nunique() > 1 and best[name] in (table[name].min(), table[name].max())
    ]
    point = joined((f"{name} = {number(best[name])}" for name in names), 8)
    edge = f" That is on the grid's edge in {joined(edges)}, so a wider grid may fit better." * bool(edges)
    return f"The best point on the grid has {point}, where {criterion} is {number(best[criterion])} in sample.{edge}"


def map_charts(result: Shown) -> Charts:
    loss, label = _loss(result.table)
    names = [str(name) for name in loss.index.names]
    if len(names) == 1:
        line = pd.DataFrame({"panel": "", "series": "", "x": loss.index, "value": loss.to_numpy()})
        yield "map", Chart("The fit at each value, in sample.", partial(curves, table=line, across=names[0], up=label))
        return
    charts = []
    for place, (across, up) in enumerate(itertools.combinations(names, 2) if len(loss) > 1 else ()):
        best = loss.groupby([up, across]).min().unstack()
        rest = " Each cell is the best over the other parameters." * (len(names) > 2)
        caption = f"The fit over {across} and {up}, in sample. Lighter is better.{rest}"
        charts.append(Chart(caption, partial(surface, loss=best, label=label), place >= ON_THE_PAGE))
    yield from numbered("map", charts)


MAP = Kind(_map, map_charts)
