"""Average play: predicted, observed, and one against the other."""

from collections.abc import Iterator

import pandas as pd

from playfit.report.charts.curves import OBSERVED
from playfit.report.charts.dots import within
from playfit.report.kinds.facets import at_one_set, by_block, without_complements
from playfit.report.kinds.kind import Charts, Kind, Section, counted, joined, number, numbered
from playfit.report.shown import Shown


def _in_brief(table: pd.DataFrame) -> str:
    """The first role's commonest action (of two, the second) and its efficiency, in the last block."""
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


def _prediction(result: Shown) -> str:
    return f"{_in_brief(result.table)} This is simulated play, not data."


def _prediction_charts(result: Shown) -> Charts:
    table = within(result.table, "value", "mc_error").assign(series=result.table.get("model", ""))
    return numbered("play", by_block(table, "Average simulated play, with two Monte Carlo errors on each side."))


def _description(result: Shown) -> str:
    sections = dict(list(result.table.groupby("section")))
    whole = sections["design"].groupby("statistic")["value"].last().astype(int)
    people = f"{whole['people']:,} {'person' if whole['people'] == 1 else 'people'}"
    design = f"{people} in {counted(whole['units'], 'independent unit')} made {counted(whole['choices'], 'choice')}."
    return f"{design} {_in_brief(sections['statistics'])}"


def _description_charts(result: Shown) -> Charts:
    table = within(result.table[result.table["section"] == "statistics"], "value", "std_error").assign(series=OBSERVED)
    caption = "Observed play, with two standard errors on each side, clustered on independent units."
    return numbered("play", by_block(table, caption))


def _description_sections(result: Shown) -> Iterator[Section]:
    table, section = result.table, result.table["section"]
    design = table[section == "design"].pivot_table("value", ["condition", "role"], "statistic", sort=False)
    yield Section("Design", design.reset_index())
    yield Section("Statistics by block", table[section == "statistics"].drop(columns="section"))
    if len(rest := table[~section.isin(["design", "statistics"])]):
        yield Section("Regularities", rest.dropna(axis=1, how="all").rename(columns={"section": "regularity"}))


def _check(result: Shown) -> str:
    inside = result.table.groupby("model", sort=False)["inside"]
    counts = joined(f"{own.sum():,} of {len(own):,} observed statistics under {model}" for model, own in inside)
    return f"The 95% bands hold {counts}. The check is in sample for any model that was fitted to these data."


def path_charts(table: pd.DataFrame) -> Charts:
    """Of a whole-path check."""
    models = table.assign(series=table["model"], value=table["predicted"], low=table["lower"], high=table["upper"])
    seen = table.drop_duplicates(["condition", "role", "block", "statistic"])
    both = pd.concat([models, seen.assign(series=OBSERVED, value=seen["observed"])], ignore_index=True)
    caption = "Observed play against each model's mean, and the band that holds 95% of its copies of the experiment."
    return numbered("paths", by_block(both, caption))


PREDICTION = Kind(_prediction, _prediction_charts)
DESCRIPTION = Kind(_description, _description_charts, _description_sections)
CHECK = Kind(_check, lambda result: path_charts(result.table))
