"""Average play: as observed, as models predict it, and one against the other."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import pandas as pd

from playfit.errors import counted
from playfit.report import charts as draw
from playfit.report.content import Charts, Section, as_text, joined, number, numbered, within
from playfit.report.result import Result
from playfit.results.amounts import divided, sections_of
from playfit.results.facets import at_one_set, by_block, with_observed, without_complements


def in_brief(table: pd.DataFrame) -> str:
    """A sentence on the first role in the last block: its efficiency, and the rate of one action.

    That action is the commonest, or the second of two. Of amounts it gives the mean, in the first block too.
    """
    means = divided(table)[0]
    table = without_complements(table[~at_one_set(table)])
    role, has_blocks = table["role"].iloc[0], table["block"].nunique() > 1
    last = table[(table["block"] == table["block"].max()) & (table["role"] == role)]
    means, rates = means[means["role"] == role], last[last["statistic"].str.startswith("rate_")]
    if len(means) or rates.empty:
        leading = (means if len(means) else last)["statistic"].iloc[0]
    else:
        leading = rates.groupby("statistic", sort=False)["value"].mean().idxmax()
    phrases = [_span(last, name) for name in dict.fromkeys([leading, "efficiency"]) if name in set(last["statistic"])]
    whose = f" for {role}" * (table["role"].nunique() > 1)
    over = [
        counted(last[name].nunique(), name)
        for name in ("condition", "model")
        if name in last and last[name].nunique() > 1
    ]
    across = f" across {joined(over)}" * bool(over)
    if len(means) and has_blocks:
        first = _span(means[means["block"] == means["block"].min()], leading)
        return f"In the first block{whose}, {first}{across}. In the last, {joined(phrases)}."
    return f"{'In the last block' if has_blocks else 'Over all rounds'}{whose}, {joined(phrases)}{across}."


def _span(table: pd.DataFrame, statistic: str) -> str:
    values = table.loc[table["statistic"] == statistic, "value"]
    low, high = number(values.min()), number(values.max())
    return f"{statistic} is {low}" if low == high else f"{statistic} runs from {low} to {high}"


class Description(Result):
    """The `design`, `statistics` by block and `regularities` of a panel. The table stacks all three."""

    design: pd.DataFrame
    """The table of the experiment's design. Its last row counts the whole panel."""
    statistics: pd.DataFrame
    differences: pd.DataFrame
    """Tests between the treatments of `by`."""
    regularities: pd.DataFrame
    unit_name: str

    def finding(self) -> str:
        people, units, choices = self.design[["people", "units", "choices"]].iloc[-1]
        who = f"{people:,} {'person' if people == 1 else 'people'} in {counted(units, 'independent unit')}"
        return f"{who} made {counted(choices, 'choice')}. {in_brief(self.statistics)}"

    def findings(self) -> list[str]:
        tests = self.differences[self.differences["block"].isna()].dropna(subset="p_value")
        if tests.empty:
            return [self.finding()]
        role, statistic = tests.iloc[0][["role", "statistic"]]
        gaps = joined(
            f"{number(abs(row['difference']))} {'lower' if row['difference'] < 0 else 'higher'} in {row['condition']}"
            f" than in {row['against']} (p = {row['p_value']:.2g})"
            for _, row in tests[(tests["role"] == role) & (tests["statistic"] == statistic)].iterrows()
        )
        whose = f" for {role}" * (self.statistics["role"].nunique() > 1)
        return [self.finding(), f"By t tests on independent units, over all rounds, {statistic}{whose} is {gaps}."]

    def charts(self) -> Charts:
        table = within(self.statistics, "value", "std_error").assign(series=draw.OBSERVED)
        caption = "Observed play, with two standard errors on each side, clustered on independent units."
        yield from numbered("play", by_block(table, caption))
        yield from self.parts["responses"].charts()

    def sections(self) -> Iterator[Section]:
        parts = {
            f"Design (units are {self.unit_name})": self.design,
            "Statistics by block (errors clustered on units)": self.statistics,
            "Differences (each independent unit counts once)": self.differences,
            "Regularities": self.regularities,
        }
        for title, table in parts.items():
            constant = [name for name in ("condition", "block") if name in table and table[name].nunique() == 1]
            if table is self.differences:
                constant = ["block"] * bool(table["block"].isna().all())
            for each in sections_of(table, title, ["value"]) if table is self.statistics else [Section(title, table)]:
                if len(each.table):
                    yield each._replace(table=each.table.drop(columns=constant, errors="ignore"))

    def _body(self) -> str:
        return as_text(self.sections())


class AveragePlay(Result):
    """Statistics by block. Where they are of amounts, the text and the page give the means and the distributions."""

    shares: ClassVar[Sequence[str]] = ("value",)
    """The columns that a distribution shows."""

    def sections(self) -> Iterator[Section]:
        yield from sections_of(self.table, "", self.shares)
        yield from self._sections_of_parts()

    def _body(self) -> str:
        sections = list(sections_of(self.table, "", self.shares))
        return as_text(sections) if len(sections) > 1 else super()._body()


class Prediction(AveragePlay):
    """The average play of simulated groups."""

    def finding(self) -> str:
        return f"{in_brief(self.table)} This is simulated play, not data."

    def charts(self) -> Charts:
        table = within(self.table, "value", "mc_error").assign(series=self.table.get("model", ""))
        caption = "Average simulated play, with two Monte Carlo errors on each side."
        if "range_low" in table:
            # Beside a range, a narrow interval of Monte Carlo errors would make an untested statistic look certain.
            has_range = table.groupby(["series", "condition"])["range_low"].transform("count") > 0
            low, high = (table[end].mask(has_range, table[f"range_{end}"]) for end in ("low", "high"))
            table = table.assign(low=low, high=high)
            caption = "Average simulated play, with the range that default's held-out errors give for some statistics."
            if not has_range.all():
                caption += " Other models, and untested games, have two Monte Carlo errors on each side instead."
        return numbered("play", by_block(table, caption))


class Check(AveragePlay):
    """Observed statistics by block, against the band that holds 95% of each model's copies of the experiment."""

    shares = ("observed", "predicted")

    def finding(self) -> str:
        def held(table: pd.DataFrame, what: str) -> str:
            inside = table.groupby("model", sort=False)["inside"]
            return joined(f"{own.sum():,} of {own.count():,} observed {what} under {model}" for model, own in inside)

        means = divided(self.table)[0]
        counts = f"{held(means, 'means')}; and in all " * bool(len(means)) + held(self.table, "statistics")
        return f"The 95% bands hold {counts}. The check is in sample for any model that was fitted to these data."

    def charts(self) -> Charts:
        yield from path_charts(self.table)
        yield from self.parts["responses"].charts() if self.parts else ()


def path_charts(table: pd.DataFrame) -> Charts:
    """Observed paths and each model's bands, from the table of a `Check`."""
    both = with_observed(table, ["condition", "role", "block", "statistic"])
    caption = "Observed play against each model's mean, and the band that holds 95% of its copies of the experiment."
    return numbered("paths", by_block(both, caption))
