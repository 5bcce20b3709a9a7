"""Decisions against what people had seen: as observed, and under models."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, joined, labelled, number, numbered, qualified, within
from playfit.report.result import Result
from playfit.results.facets import OVERLAID, TOGETHER, few_models, pages, with_observed

FEWEST = 5
_CURVE = ["role", "decision", "seen", "statistic"]


class ResponseCurves(Result):
    """A row for each condition, decision, thing `seen` and value that it was `at`. `level` is that value's mean."""

    def finding(self) -> str:
        if (table := self.table).empty:
            return "These data give no decision against anything that varied and was seen."
        if "model" in table:
            inside = table.groupby("model", sort=False)["inside"]
            held = joined(f"{own.sum():,} of {own.count():,} observed points under {model}" for model, own in inside)
            return f"The 95% bands hold {held}. The check is in sample for any model that was fitted to these data."
        table = table.assign(whose=labelled(table, "condition", "role"))
        own = next(iter(table.groupby(["condition", *_CURVE], sort=False)))[1]
        ends = own[own["n"] >= own["n"].max() / 20].iloc[[0, -1]].to_dict("records")
        first, last = (f"{number(row['value'])} where {row['seen']} is {row['at']}" for row in ends)
        whose, statistic = own.iloc[0][["whose", "statistic"]]
        return f"{f'For {whose}, ' * bool(whose)}{statistic} is {first}, and {last}."

    def charts(self) -> Charts:
        return numbered("responses", self._charts() if len(self.table) else ())

    def _charts(self) -> Iterator[Chart]:
        table = self.table[self.table["n"] >= FEWEST] if self.table["n"].median() >= FEWEST else self.table
        left_out = f" Points of fewer than {FEWEST} decisions are left out." * (len(table) < len(self.table))
        table = table.assign(what=qualified(table, "statistic", "role"), across=table["seen"])
        places = table.groupby("seen")["at"].transform(lambda own: pd.factorize(own)[0])
        table = table.assign(x=table["level"].fillna(places), tick=table["at"].where(table["level"].isna()))
        table = table.assign(scale=table["what"], curve=table.groupby(_CURVE, sort=False).ngroup())
        if "model" in table:
            table["panel"] = qualified(table, "what", "condition")
            table = with_observed(table, ["condition", "curve", "at"])
            caption = "Observed responses against each model's mean, and the band that holds 95% of its copies."
            table = table.assign(curve=table.groupby(["curve", "condition"]).ngroup())
            batches = [(own.sort_values("curve", kind="stable"), caption + whose) for own, whose in few_models(table)]
        else:
            series = labelled(table, "condition").replace("", draw.OBSERVED)
            table = within(table, "value", "std_error").assign(panel=table["what"], series=series)
            caption = "Decisions against what was seen, with two standard errors on each side, clustered on units."
            batches = [(own, caption) for own in pages(table, "series", OVERLAID)]
        for place, (batch, caption) in enumerate(batches):
            for page, own in enumerate(pages(batch, "curve", TOGETHER)):
                yield Chart(caption + left_out, partial(draw.curves, table=own, across=""), place + page > 0)
