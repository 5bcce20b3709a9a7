"""A result's figures by name."""

from functools import partial

from playfit.errors import InputError, unknown
from playfit.report.charts import WIDE, Plot, drawn
from playfit.report.content import Charts
from playfit.report.result import OnRequest


class Figures(OnRequest[Plot]):
    """The main figure comes first. Each is drawn when it is asked for."""

    def __init__(self, charts: Charts) -> None:
        self.charts = dict(charts)
        super().__init__({name: partial(self.draw, name) for name in self.charts})

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {chart.caption}" for name, chart in self.charts.items())

    def draw(self, name: str | None = None, width: float | None = None) -> Plot:
        if not self.charts:
            raise InputError("this result is a table, and has no figure. `predict` and `describe` draw average play.")
        if name is not None and name not in self.charts:
            raise unknown("figure", name, self.charts)
        if width is not None and not 3 <= width <= 30:
            raise InputError(f"width is {width}. Give from 3 to 30 inches.")
        return drawn(self.charts[name or next(iter(self.charts))].paint, width or WIDE)
