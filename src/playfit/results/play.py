"""Average play: as observed, and against what models predict."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from playfit.report import charts as draw
from playfit.report.content import Charts, Section, as_text, counted, joined, number, numbered, within
from playfit.report.result import Result
from playfit.results.facets import at_one_set, by_block, without_complements


def in_brief(table: pd.DataFrame) -> str:
    """A sentence on the first role in the last block: its efficiency, and the rate of one action.

    That action is the commonest, or the second of two.
    """
    table = without_complements(table[~at_one_set(table)])
    last = table[(table["block"] == table["block"].max()) & (table["role"] == table["role"].iloc[0])]
    values = last.groupby("statistic", sort=False)["value"]
    rates = values.mean()[lambda means: means.index.str.startswith("rate_")]
    names = [rates.idxmax() if len(rates) else last["statistic"].iloc[0], "efficiency"]
    phrases = []
    for name in dict.fromkeys(name for name in names if name in values.groups):
        low, high = number(values.min()[name]), number(values.max()[name])
        phrases.append(f"{name} is {low}" if low == high else f"{name} runs from {low} to {high}")
    whose = f" for {table['role'].iloc[0]}" * (table["role"].nunique() > 1)
    over = [
        counted(last[name].nunique(), name)
        for name in ("condition", "model")
        if name in last and last[name].nunique() > 1
    ]
    when = "In the last block" if table["block"].nunique() > 1 else "Over all rounds"
    return f"{when}{whose}, {joined(phrases)}{f' across {joined(over)}' * bool(over)}."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Description(Result):
    """The `design`, `statistics` by block and `regularities` of a panel. The table stacks all three."""

    design: pd.DataFrame
    """The table of the experiment's design. Its last row counts the whole panel."""
    statistics: pd.DataFrame
    regularities: pd.DataFrame
    unit_name: str

    def finding(self) -> str:
        people, units, choices = self.design[["people", "units", "choices"]].iloc[-1]
        who = f"{people:,} {'person' if people == 1 else 'people'} in {counted(units, 'independent unit')}"
        return f"{who} made {counted(choices, 'choice')}. {in_brief(self.statistics)}"

    def charts(self) -> Charts:
        table = within(self.statistics, "value", "std_error").assign(series=draw.OBSERVED)
        caption = "Observed play, with two standard errors on each side, clustered on independent units."
        return numbered("play", by_block(table, caption))

    def sections(self) -> Iterator[Section]:
        titled = {
            f"Design (units are {self.unit_name})": self.design,
            "Statistics by block (errors clustered on units)": self.statistics,
            "Regularities": self.regularities,
        }
        for title, table in titled.items():
            constant = [name for name in ("condition", "block") if name in table and table[name].nunique() == 1]
            if len(table):
                yield Section(title, table.drop(columns=constant))

    def _body(self) -> str:
        return as_text(self.sections())


class Check(Result):
    """Observed statistics by block, against the band that holds 95% of each model's copies of the experiment."""

    def finding(self) -> str:
        inside = self.table.groupby("model", sort=False)["inside"]
        counts = joined(f"{own.sum():,} of {len(own):,} observed statistics under {model}" for model, own in inside)
        return f"The 95% bands hold {counts}. The check is in sample for any model that was fitted to these data."

    def charts(self) -> Charts:
        return path_charts(self.table)


def path_charts(table: pd.DataFrame) -> Charts:
    """Observed paths and each model's bands, from the table of a `Check`."""
    models = table.assign(series=table["model"], value=table["predicted"], low=table["lower"], high=table["upper"])
    seen = table.drop_duplicates(["condition", "role", "block", "statistic"])
    both = pd.concat([models, seen.assign(series=draw.OBSERVED, value=seen["observed"])], ignore_index=True)
    caption = "Observed play against each model's mean, and the band that holds 95% of its copies of the experiment."
    return numbered("paths", by_block(both, caption))
