"""The finding and the figures of the replication."""

from functools import partial

import pandas as pd

from playfit.papers.replication import Replication, beside_paper
from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, joined


class AsymmetricInformationReplication(Replication):
    """A figure is named as the part that holds its data."""

    def finding(self) -> str:
        totals = self._totals()
        ours, theirs = (totals.sort_values(whose)["model"].tolist() for whose in ("ours", "paper"))
        paper = "as in the paper" if ours[0] == theirs[0] else f"but {theirs[0]} does in the paper"
        moved = joined(model for model, other in zip(ours, theirs, strict=True) if model != other)
        return (
            f"Of {len(totals)} models, {ours[0]} comes nearest to the experiment's average play, {paper}."
            f"{f' The ranks of {moved} differ from those printed.' * bool(moved)} This is in sample, since our initial"
            " values were fitted to its Table VI. Its scores of single choices need data that are unpublished."
        )

    def charts(self) -> Charts:
        parts, totals = self.parts, self._totals()
        caption = "Table VI: each model's distance from the experiment."
        yield "table-6", beside_paper(totals, caption, "sum of squared deviations")
        seen, paths = parts["figure-3"].table, parts["figure-2"].table
        nash = seen.drop_duplicates("p").assign(sda1=seen["nash_sda1"], brcr=seen["nash_brcr"])
        nash = nash[["p", "sda1", "brcr"]].assign(series="Nash equilibrium", shape=draw.MARK)
        marks = paths[["model", "p"]].drop_duplicates().merge(nash)
        both = pd.concat([paths.assign(series=paths["region"], shape=draw.PATH), marks], ignore_index=True)
        yield "figure-2", _plane(both, f"{parts['figure-2'].title}, by where they start.", both["model"] + " in ")
        both = pd.concat([seen.assign(series="experiment, by block", shape=draw.PATH, step=seen["block"]), nash])
        yield "figure-3", _plane(both, "Figure 3: the experiment's path about the equilibrium.")
        names = {"experiment": "experiment, by block", "nash": "Nash equilibrium", "logit": "logit equilibrium"}
        for name in ("figure-7", "figure-8"):
            table = parts[name].table
            shapes = table["point"].map({"simulation": draw.CLOUD, "experiment": draw.PATH}).fillna(draw.MARK)
            table = table.assign(series=table["point"].replace(names), shape=shapes, step=table["block"])
            yield name, _plane(table, f"{parts[name].title}. A dot is one simulation in one block.")
        grid = parts["figure-9"].table.pivot(index="delta", columns="lam", values="sum")
        below = (totals.set_index("model")["ours"]["RE0"], "better than RE0")
        paint = partial(draw.surface, loss=grid, label="sum of squared deviations", below=below)
        yield "figure-9", Chart(f"{parts['figure-9'].title}. Lighter is better.", paint)

    def _totals(self) -> pd.DataFrame:
        return self.parts["table-6"].table.query("statistic == 'sum'")


def _plane(table: pd.DataFrame, caption: str, prefix: "str | pd.Series" = "") -> Chart:
    table = table.assign(panel=prefix + table["p"].map("G({:g})".format), x=table["sda1"], y=table["brcr"])
    return Chart(caption, partial(draw.planes, table=table, across="sda1", up="brcr"))
