"""Estimates: of one fit, of each person, and of several fits side by side."""

from functools import partial

import pandas as pd

from playfit.report.charts.canvas import Chart
from playfit.report.charts.dots import dots
from playfit.report.charts.points import histograms
from playfit.report.journal import is_first_round
from playfit.report.kinds.kind import Charts, Kind, counted, joined, labelled, number
from playfit.report.kinds.maps import map_charts
from playfit.report.shown import Shown


def _by_person(result: Shown) -> bool:
    return result.settings.get("by") == "person"


def _own(table: pd.DataFrame) -> pd.DataFrame:
    """The estimates of the model's own parameters; or the first round's, if it has no others."""
    starts = is_first_round(table)
    return table if starts.all() else table[~starts]


def _fit(result: Shown) -> str:
    table = _own(result.table)
    if table.empty:
        return "This model has nothing to estimate. Its score below is at the values given."
    if _by_person(result):
        estimates = table.dropna(subset="estimate").groupby("parameter", sort=False)["estimate"]
        medians = joined(f"{name} is {number(value)}" for name, value in estimates.median().items())
        return f"Among the {estimates.size().max():,} people who have estimates, the median {medians}, in sample."
    if "p_value" in table and table["p_value"].count():
        tests = table.dropna(subset="p_value")
        clear = joined(
            f"{row['parameter']} ({row['treatment']})" for _, row in tests[tests["p_value"] < 0.05].iterrows()
        )
        found = f"{(tests['p_value'] < 0.05).sum()} of {counted(len(tests), 'difference')} between treatments"
        return (
            f"At the 5% level, with no correction for their number, {found} stand out{f': {clear}' * bool(clear)}."
            " The fit is in sample."
        )
    if "treatment" in table:
        return "The fit is in sample, and has estimates for each treatment but no test of a difference between them."
    rows = table[~table["parameter"].str.contains("sd(", regex=False)]
    whose = " for the median person" * (len(rows) < len(table))
    return f"Fitted in sample{whose}, {joined(_estimate(row) for _, row in rows.iterrows())}."


def _estimate(row: pd.Series) -> str:
    text = f"{row['parameter']} is {number(row['estimate'])}"
    if row.get("status"):
        return f"{text} ({'not determined by these data' if row['status'] == 'flat' else row['status']})"
    if pd.isna(row["lower"]):
        return f"{text} (no interval)"
    return f"{text} (95% interval {number(row['lower'])} to {number(row['upper'])})"


def _intervals(table: pd.DataFrame) -> Charts:
    if table.empty:
        return
    whose = labelled(table.fillna({"treatment": ""}), "model", "treatment").str.removesuffix(": ")
    rows = table.assign(whose=whose, value=table["estimate"], low=table["lower"], high=table["upper"])
    starts = is_first_round(table)
    if len(own := rows[~starts]):
        paint = partial(dots, table=own.assign(panel=own["parameter"], row=own["whose"]))
        yield "estimates", Chart("Estimates, with 95% intervals where there are any.", paint)
    if len(first := rows[starts]):
        paint = partial(dots, table=first.assign(panel=first["whose"], row=first["parameter"]), across="probability")
        yield "first-round", Chart("First-round probabilities, with any 95% intervals.", paint, extra=len(own) > 0)


def _people(table: pd.DataFrame, caption: str) -> tuple[str, Chart]:
    return "people", Chart(caption, partial(histograms, table=table, across="", up="people"))


def _fit_charts(result: Shown) -> Charts:
    table = result.table
    if _by_person(result):
        own = _own(table).assign(panel=lambda rows: rows["parameter"], value=lambda rows: rows["estimate"])
        yield _people(own, "Each person's own estimates. Their noise makes people look more different than they are.")
        return
    if "grid" in result.parts:
        yield from map_charts(result.parts["grid"])
    yield from _intervals(table)
    if "people" in result.parts:
        people = result.parts["people"].table
        values = people.drop(columns=["session", "subject"], errors="ignore").select_dtypes("float")
        values = values.drop(columns=[f"{name}_sd" for name in values], errors="ignore")
        caption = (
            "Each person's posterior mean. These are shrunk towards the middle, so people differ more than this."
            if result.settings.get("heterogeneity") == "random"
            else "Each person's probability of being of each type."
        )
        values = _own(values.melt(var_name="parameter"))
        yield _people(values.assign(panel=values["parameter"]), caption)


def _estimates(result: Shown) -> str:
    fits = result.parts["statistics"].table if "statistics" in result.parts else result.table
    return f"The estimates of {joined(fits['model'].unique(), 8)}, each fitted in sample."


FIT = Kind(_fit, _fit_charts)
ESTIMATES = Kind(_estimates, lambda result: _intervals(result.table))
