"""Where the best model of a comparison falls short of the network."""

from functools import partial

from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, joined, number
from playfit.report.result import Result

BY_ROUND, BY_OUTCOME, BY_PERSON = "round", "last outcome", "person"
_LACKING = {
    BY_ROUND: "how play changes over time",
    BY_OUTCOME: "how people react to the last round",
    BY_PERSON: "how people differ",
}
_CONCENTRATED = 1.5
"""A group is named if its gap is at least so many times the gap of all the choices, and significantly above 0."""
_RARE = 0.02
"""The figure leaves out outcomes that precede a smaller share of the choices, since their noise would set its scale."""


class Shortfall(Result):
    """The `gap` in held-out score from the network to `model`, in groups of choices, with 95% intervals."""

    model: str

    def finding(self) -> str:
        table = self.table
        everything = table[table["by"] == BY_ROUND]
        choices = everything["choices"].sum()
        gap = (everything["gap"] * everything["choices"]).sum() / choices
        table = table.assign(excess=(table["gap"] - max(gap, 0)) * table["choices"])
        table = table[(table["by"] != BY_PERSON) | ~table["by"].duplicated()]  # any other fifth stands out by chance
        clear = table[(table["lower"] > 0) & (table["gap"] > _CONCENTRATED * gap)]
        worst = clear.sort_values("excess", ascending=False).drop_duplicates("by")
        places = joined(f"{row['where']} ({number(row['gap'])})" for _, row in worst.iterrows())
        if gap <= 0:
            where = f"only in places, most of all {places}" if places else "in no group of rounds, outcomes or people"
            return f"{self.model} falls clearly short of the network {where}."
        overall = f"{self.model} falls short of the network by {number(gap)} in log loss a choice"
        if worst.empty:
            return f"{overall}, and no group of rounds, outcomes or people stands out."
        return f"{overall}. The gap is widest {places}. Look first at {_LACKING[worst['by'].iloc[0]]}."

    def charts(self) -> Charts:
        table = self.table
        table = table[table["choices"] >= _RARE * table.groupby("by")["choices"].transform("sum")]
        rows = table.assign(panel="By " + table["by"], row=table["where"], value=table["gap"])
        caption = (
            f"How much worse {self.model} forecasts a held-out choice than the network does, with 95% intervals. An"
            " action paid well if it paid more than it does on average. People are ranked on alternate rounds and"
            " measured on the others. Rare outcomes are left to the table."
        )
        rows = rows.assign(low=table["lower"], high=table["upper"])
        yield "shortfall", Chart(caption, partial(draw.stacked_dots, table=rows, across="behind the network"))
