"""A criterion over a grid of parameter values."""

import itertools
from functools import partial

import numpy as np
import pandas as pd

from playfit.report import charts as draw
from playfit.report.content import ON_THE_PAGE, Chart, Charts, joined, number, numbered
from playfit.report.result import Result


class GridScores(Result):
    """A row for each point of a grid: a column for each parameter, and the column named `criterion`."""

    criterion: str

    def finding(self) -> str:
        table, criterion, names = self.table, self.criterion, self.table.columns.drop(self.criterion)
        best = table.iloc[int(np.nanargmin(self._loss()[0]))]
        edges = [
            name for name in names if table[name].nunique() > 1 and best[name] in (table[name].min(), table[name].max())
        ]
        point = joined((f"{name} = {number(best[name])}" for name in names), 8)
        edge = f" That is on the grid's edge in {joined(edges)}, so a wider grid may fit better." * bool(edges)
        value = number(best[criterion])
        return f"The best point on the grid has {point}, where {criterion} is {value} in sample.{edge}"

    def charts(self) -> Charts:
        loss, label = self._loss()
        names = [str(name) for name in loss.index.names]
        if len(names) == 1:
            line = pd.DataFrame({"panel": "", "series": "", "x": loss.index, "value": loss.to_numpy()})
            paint = partial(draw.curves, table=line, across=names[0], up=label)
            yield "map", Chart("The fit at each value, in sample.", paint)
            return
        charts = []
        for place, (across, up) in enumerate(itertools.combinations(names, 2) if len(loss) > 1 else ()):
            best = loss.groupby([up, across]).min().unstack()
            rest = " Each cell is the best over the other parameters." * (len(names) > 2)
            caption = f"The fit over {across} and {up}, in sample. Lighter is better.{rest}"
            charts.append(Chart(caption, partial(draw.surface, loss=best, label=label), place >= ON_THE_PAGE))
        yield from numbered("map", charts)

    def _loss(self) -> tuple[pd.Series, str]:
        """The criterion as a loss, indexed by the parameters that vary; and what to call it."""
        table, criterion, names = self.table, self.criterion, list(self.table.columns.drop(self.criterion))
        values = table.set_index([name for name in names if table[name].nunique() > 1] or names)[criterion]
        if criterion == "log_likelihood":
            return values.max() - values, "log-likelihood below the best"
        return values, criterion
