"""Models in order: at given values, and fitted and held out."""

import re
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from playfit.report.charts.canvas import Chart
from playfit.report.charts.dots import dots, within
from playfit.report.charts.points import scatter
from playfit.report.kinds.kind import Charts, Kind, counted, joined, number
from playfit.report.kinds.play import path_charts
from playfit.report.shown import Shown

_GAP = "Behind the best"
_GIVEN = "Nothing was fitted here, but a score is in sample wherever a model's values came from these data."
_FEWEST_UNITS = 3


def _units(result: Shown) -> int:
    """How many independent units, or conditions of a study, the errors of a ranking rest on."""
    if result.kind == "comparison":
        return int(str(result.settings["units"]))
    part, column = ("units", "unit") if result.kind == "choice scores" else ("predictions", "condition")
    return result.parts[part].table[column].nunique()


def _critical(units: int) -> float:
    """How many standard errors a 95% interval reaches on each side, by Student's t."""
    return float(stdtrit(units - 1, 0.975))


def _verdict(table: pd.DataFrame, score: str, called: str, units: int) -> str:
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
    test = f"at the 5% level (paired Student's t, {counted(units - 1, 'degree')} of freedom)"
    if len(close := finite[finite["gap"] <= _critical(units) * finite["gap_error"]]):
        return f"{lead}, but these data do not separate it from {joined(close['model'])} {test}."
    if (_critical(units) * finite["gap_error"]).hasnans:
        return f"{lead}, {against}. There are too few independent data to say whether the gap is more than chance."
    if finite.empty:
        return f"{lead}. Every other model gave some choice no chance at all."
    return f"{lead}, {against}. Its lead over every other model is significant {test}."


def _ranking(
    table: pd.DataFrame, units: int, first: pd.DataFrame, caption: str, *more: pd.DataFrame
) -> tuple[str, Chart]:
    gaps = within(table, "gap", "gap_error", _critical(units)).assign(panel=_GAP)
    panels = pd.concat([first, *[gaps] * (len(table) > 1), *more])
    paint = partial(dots, table=panels.assign(row=panels["model"]), zero=[_GAP], log=set(panels["panel"]) - {_GAP})
    return "ranking", Chart(f"{caption} Lower is better.", paint)


def _gapped(table: pd.DataFrame) -> pd.DataFrame:
    gaps = dict.fromkeys(["difference", "behind_best"], "gap")
    return table.rename(columns=gaps | dict.fromkeys(["difference_error", "paired_error"], "gap_error"))


def _study(result: Shown) -> str:
    """A study may say itself which models' scores are in sample."""
    sentences = [sentence for note in result.notes for sentence in re.split(r"(?<=\.) (?=[A-Z])", note)]
    said = [each for each in sentences if re.search(r"\bin[ -]sample\b", each) and not each.startswith("Nothing is")]
    return f"{_verdict(_gapped(result.table), 'nmsd', 'score', _units(result))} {' '.join(said) or _GIVEN}"


def _study_charts(result: Shown) -> Charts:
    table = _gapped(result.table)
    yield _ranking(
        table,
        _units(result),
        within(table, "nmsd", "mc_error").assign(panel="Score (nmsd)"),
        "Scores with two simulation errors on each side, and each gap from the best with its 95% interval, paired"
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


def _choices(result: Shown) -> str:
    return f"{_verdict(_losses(result), 'loss', 'mean log loss', _units(result))} {_GIVEN}"


def _choice_charts(result: Shown) -> Charts:
    table = _losses(result)
    yield _ranking(
        table,
        _units(result),
        within(table, "loss", "std_error", _critical(_units(result))).assign(panel="Mean log loss"),
        "The mean negative log-likelihood of a choice, and each paired gap from the best, with 95% intervals"
        " clustered on independent units.",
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
    finding = _verdict(table, "held_out", "held-out score", _units(result))
    if "path_msd" in table and table["path_msd"].count() > 1:
        nearest = table.sort_values("path_msd")["model"].iloc[0]
        finding += f" In sample, the simulated paths of {nearest} come nearest to the observed ones."
    return finding


def _comparison_charts(result: Shown) -> Charts:
    table, units = _gapped(result.table), _units(result)
    first = within(table, "held_out", "std_error", _critical(units)).assign(panel="Held-out score")
    caption = "Held-out scores, and each paired gap from the best, with 95% intervals."
    if "paths" not in result.parts:
        yield _ranking(table, units, first, caption)
        return
    paths = table.assign(value=table["path_msd"], panel="Whole paths, in sample")
    yield _ranking(
        table, units, first, f"{caption} The second ranking is by path_msd, whose error is not estimated.", paths
    )
    yield from path_charts(table[["model"]].merge(result.parts["paths"].table))


STUDY_SCORES = Kind(_study, _study_charts)
CHOICE_SCORES = Kind(_choices, _choice_charts)
COMPARISON = Kind(_comparison, _comparison_charts)
