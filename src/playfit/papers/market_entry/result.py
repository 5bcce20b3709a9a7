"""The finding and the figures of the replication."""

from functools import partial

import pandas as pd

from playfit.papers.replication import Replication, beside_paper
from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, number
from playfit.results.rankings import predicted_chart


class MarketEntryReplication(Replication):
    """A figure is named as the part that holds its data."""

    def finding(self) -> str:
        means = self._means()
        best, gap = means.sort_values("ours").iloc[0], (means["ours"] / means["paper"] - 1).abs().max()
        same = (means["ours"].rank() == means["paper"].rank()).all()
        return (
            f"Our mean scores of the paper's {len(means)} models differ from its own by at most {gap:.1%}, and rank"
            f" them in {'the same' if same else 'another'} order. The best is {best['model']}, at"
            f" {number(best['ours'])} against the paper's {number(best['paper'])}. Like the paper's,"
            " these scores are in sample."
        )

    def charts(self) -> Charts:
        caption = "Table 4: each model's mean score, in sample. Lower is better."
        yield "table-4", beside_paper(self._means(), caption, "nMSD")
        table = self.parts["table-5"].table
        yield "table-5", predicted_chart(table.assign(predicted=table["ours"]), "I-SAW")
        rates = self.parts["figure-1"].table.melt("ph", ["experiment", "isaw"], var_name="series", value_name="y")
        points = rates.assign(panel="", x=rates["ph"])
        paint = partial(draw.scatter, table=points, across="ph", up="alternation", diagonal=False)
        yield "figure-1", Chart("Figure 1: each game's alternation rate, with our simulation of I-SAW added.", paint)

    def _means(self) -> pd.DataFrame:
        return self.parts["table-4"].table.query("statistic == 'mean'")
