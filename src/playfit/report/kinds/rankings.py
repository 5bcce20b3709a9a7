"""Models in order: at given values, and fitted and held out."""

from functools import partial

import numpy as np
import pandas as pd

from playfit.report.charts.canvas import Chart
from playfit.report.charts.dots import dots, within
from playfit.report.charts.points import scatter
from playfit.report.kinds.kind import Charts, Kind, joined, number
from playfit.report.kinds.play import path_charts
from playfit.report.shown import Shown

_GAP = "Behind the best"
_GIVEN = "Nothing was fitted here, but a score is in sample wherever a model's values came from these data."
_FEWEST_UNITS = 3


def _verdict(table: pd.DataFrame, score: str, called: str) -> str:
    """Who leads, and whether the lead is clear of its error. The table is best first, with `gap` and `gap_error`."""
    best, rivals = table.iloc[0], table.iloc[1:]
    if rivals.empty:
        return f"{best['model']} has a {called} of {number(best[score])}."
    if not np.isfinite(best[score]):
        return "Every model gave some choice no chance at all, so their likelihoods do not rank them."
    second = rivals.iloc[0]
    lead = f"{best['model']} has the best {called}, {number(best[score])}"
    against = f"against {number(second[score])} for {second['model']}"
    finite = rivals[np.isfinite(rivals[score])]
    if len(close := finite[finite["gap"] <= 2 * finite["gap_error"]]):
        return (
            f"{lead}, but these data do not separate it from {joined(close['model'])}:"
            f" {'the' if len(close) == 1 else 'each'} gap is within two standard errors."
        )
    if finite["gap_error"].hasnans:
        return f"{lead}, {against}. There are too few independent data to say whether the gap is more than chance."
    if finite.empty:
        return f"{lead}. Every other model gave some choice no chance at all."
    return f"{lead}, {against}. Its lead over every other model is more than two standard errors."


def _ranking(table: pd.DataFrame, first: pd.DataFrame, caption: str, *more: pd.DataFrame) -> tuple[str, Chart]:
    gaps = within(table, "gap", "gap_error").assign(panel=_GAP)
    panels = pd.concat([first, *[gaps] * (len(table) > 1), *more])
    paint = partial(dots, table=panels.assign(row=panels["model"]), zero=[_GAP], log=set(panels["panel"]) - {_GAP})
    return "ranking", Chart(f"{caption} Lower is better.", paint)


def _gapped(table: pd.DataFrame) -> pd.DataFrame:
    gaps = dict.fromkeys(["difference", "behind_best"], "gap")
    return table.rename(columns=gaps | dict.fromkeys(["difference_error", "paired_error"], "gap_error"))


def _study(result: Shown) -> str:
    """A study may say itself which models' scores are in sample."""
    said = [note for note in result.notes if note.endswith("scores are in sample.")] or [_GIVEN]
    return f"{_verdict(_gapped(result.table), 'nmsd', 'score')} {said[0]}"


def _study_charts(result: Shown) -> Charts:
    table = _gapped(result.table)
    yield _ranking(
        table,
        within(table, "nmsd", "mc_error").assign(panel="Score (nmsd)"),
        "Scores with two simulation errors on each side, and each gap from the best with two standard errors, paired"
        " by condition.",
    )
    beside = result.parts["predictions"].table.groupby("model")
    for place, model in enumerate(table["model"]):
        chart = predicted_chart(beside.get_group(model), model)
        yield (f"predicted-{model}", chart._replace(extra=True)) if place else ("predicted", chart)


def predicted_chart(table: pd.DataFrame, model: str) -> Chart:
    """Of one model's `statistic, predicted, observed`."""
    points = table.assign(panel=table["statistic"], x=table["predicted"], y=table["observed"])
    return Chart(
        f"Observed play against the predictions of {model}. A point is a condition; on the line they agree.",
        partial(scatter, table=points, across=f"predicted by {model}", up="observed"),
    )


def _losses(result: Shown) -> pd.DataFrame:
    """Each model's mean negative log-likelihood and its gap from the best, with errors clustered on units."""
    units, models = result.parts["units"].table, result.table["model"]
    losses = -units.pivot(index="unit", columns="model", values="log_likelihood")[models].to_numpy()
    sizes = units.groupby("unit")["n"].first().to_numpy()[:, None]

    def mean_and_error(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means, count = sums.sum(0) / sizes.sum(), len(sizes)
        widening = count / (count - 1) if count >= _FEWEST_UNITS else np.nan
        return means, np.sqrt(widening * ((sums - means * sizes) ** 2).sum(0)) / sizes.sum()

    with np.errstate(invalid="ignore"):
        columns = (*mean_and_error(losses), *mean_and_error(losses - losses[:, :1]))
    return pd.DataFrame(dict(zip(["loss", "std_error", "gap", "gap_error"], columns, strict=True))).assign(model=models)


def _choice_charts(result: Shown) -> Charts:
    table = _losses(result)
    yield _ranking(
        table,
        within(table, "loss", "std_error").assign(panel="Mean log loss"),
        "The mean negative log-likelihood of a choice, and each paired gap from the best, with two standard errors on"
        " each side, clustered on independent units.",
        result.table.assign(value=result.table["msd"], panel="MSD"),
    )
    bins = table[["model"]].merge(result.parts["reliability"].table)
    points = bins.assign(panel=bins["model"], x=bins["forecast"], y=bins["observed"], weight=bins["count"])
    caption = (
        "Reliability: how often an action was taken when it was forecast with each probability. A calibrated model lies"
        " on the line. Larger circles hold more forecasts."
    )
    yield (
        "reliability",
        Chart(caption, partial(scatter, table=points, across="forecast probability", up="frequency", unit=True)),
    )


def _comparison(result: Shown) -> str:
    table = _gapped(result.table)
    finding = _verdict(table, "held_out", "held-out score")
    if "path_msd" in table and table["path_msd"].count() > 1:
        nearest = table.sort_values("path_msd")["model"].iloc[0]
        finding += f" In sample, the simulated paths of {nearest} come nearest to the observed ones."
    return finding


def _comparison_charts(result: Shown) -> Charts:
    table = _gapped(result.table)
    first = within(table, "held_out", "std_error").assign(panel="Held-out score")
    caption = "Held-out scores, and each paired gap from the best, with two standard errors on each side."
    if "paths" not in result.parts:
        yield _ranking(table, first, caption)
        return
    paths = table.assign(value=table["path_msd"], panel="Whole paths, in sample")
    yield _ranking(table, first, f"{caption} The second ranking is by path_msd, whose error is not estimated.", paths)
    yield from path_charts(table[["model"]].merge(result.parts["paths"].table))


STUDY_SCORES = Kind(_study, _study_charts)
CHOICE_SCORES = Kind(lambda result: f"{_verdict(_losses(result), 'loss', 'mean log loss')} {_GIVEN}", _choice_charts)
COMPARISON = Kind(_comparison, _comparison_charts)
