"""Models in order: what `score` and `compare` return."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, counted, joined, number, within
from playfit.report.result import Result
from playfit.results.play import path_charts
from playfit.statistics.ranking import Ranking

_GAP = "Behind the best"
_GIVEN = "Nothing was fitted here, but a score is in sample wherever a model's values came from these data."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranked(Result):
    """A table with a row a model, the best first. `ranking` has the intervals behind its finding and its chart."""

    ranking: Ranking

    def _verdict(self, score: str) -> str:
        """Who leads, and whether the lead is significant. `score` is what to call the score."""
        best, rivals = self.ranking.table.iloc[0], self.ranking.table.iloc[1:]
        if rivals.empty:
            return f"{best['model']} has a {score} of {number(best['score'])}."
        if not np.isfinite(best["score"]):
            return "Every model gave some choice no chance at all, so their likelihoods do not rank them."
        second, finite = rivals.iloc[0], rivals[np.isfinite(rivals["score"])]
        lead = f"{best['model']} has the best {score}, {number(best['score'])}"
        against = f"against {number(second['score'])} for {second['model']}"
        test = f"at the 5% level (paired Student's t, {counted(self.ranking.degrees, 'degree')} of freedom)"
        if len(close := finite[finite["gap_low"] <= 0]):
            return f"{lead}, but these data do not separate it from {joined(close['model'])} {test}."
        if finite["gap_low"].hasnans:
            return f"{lead}, {against}. There are too few independent data to say whether the gap is more than chance."
        if finite.empty:
            return f"{lead}. Every other model gave some choice no chance at all."
        return f"{lead}, {against}. Its lead over every other model is significant {test}."

    def _chart(self, caption: str, scores: pd.DataFrame, *more: pd.DataFrame) -> tuple[str, Chart]:
        """A panel of scores, one of the gaps from the best, and any more. Each has `model`, `panel` and `value`."""
        table = self.ranking.table
        gaps = table.assign(panel=_GAP, value=table["gap"], low=table["gap_low"], high=table["gap_high"])
        panels = pd.concat([scores, *[gaps] * (len(table) > 1), *more])
        paint = partial(
            draw.dots, table=panels.assign(row=panels["model"]), zero=[_GAP], log={*panels["panel"]} - {_GAP}
        )
        return "ranking", Chart(f"{caption} Lower is better.", paint)

    def _scores(self, panel: str) -> pd.DataFrame:
        return self.ranking.table.assign(panel=panel, value=self.ranking.table["score"])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyScores(Ranked):
    """Models and entrants against a study. The part `predictions` has their statistics beside the observed ones."""

    failures: Mapping[str, str]
    """Why each entrant that is not ranked is not."""
    study_note: str = ""
    """What the study says of itself, such as which models' values were fitted to it."""

    def finding(self) -> str:
        return f"{self._verdict('score')} {_GIVEN} {self.study_note}".rstrip()

    def charts(self) -> Charts:
        yield self._chart(
            "Scores with two simulation errors on each side, and each gap from the best with its 95% interval, paired"
            " by condition.",
            within(self.table, "nmsd", "mc_error").assign(panel="Score (nmsd)"),
        )
        beside = self.parts["predictions"].table.groupby("model")
        for place, model in enumerate(self.table["model"]):
            chart = predicted_chart(beside.get_group(model), model)
            yield (f"predicted-{model}", chart._replace(extra=True)) if place else ("predicted", chart)


class ChoiceScores(Ranked):
    """Models' one-step forecasts of choices, with the parts `reliability` and `units`."""

    def finding(self) -> str:
        return f"{self._verdict('mean log loss')} {_GIVEN}"

    def charts(self) -> Charts:
        yield self._chart(
            "The mean negative log-likelihood of a choice, and each paired gap from the best, with 95% intervals"
            " clustered on independent units.",
            self._scores("Mean log loss"),
            self.table.assign(value=self.table["msd"], panel="MSD"),
        )
        bins = self.table[["model"]].merge(self.parts["reliability"].table)
        points = bins.assign(panel=bins["model"], x=bins["forecast"], y=bins["observed"], weight=bins["count"])
        caption = (
            "Reliability: how often an action was taken when it was forecast with each probability. A calibrated model"
            " lies on the line. Larger circles hold more forecasts."
        )
        paint = partial(draw.scatter, table=points, across="forecast probability", up="frequency", unit=True)
        yield "reliability", Chart(caption, paint)


class Comparison(Ranked):
    """Fitted models, ranked on held-out data. On choices it has the parts `estimates` and, usually, `paths`."""

    def finding(self) -> str:
        finding = self._verdict("held-out score")
        if "paths" in self.parts and self.table["path_msd"].count() > 1:
            nearest = self.table.sort_values("path_msd")["model"].iloc[0]
            finding += f" In sample, the simulated paths of {nearest} come nearest to the observed ones."
        return finding

    def charts(self) -> Charts:
        scores = self._scores("Held-out score")
        caption = "Held-out scores, and each paired gap from the best, with 95% intervals."
        if "paths" not in self.parts:
            yield self._chart(caption, scores)
            return
        paths = self.table.assign(value=self.table["path_msd"], panel="Whole paths, in sample")
        yield self._chart(f"{caption} The second ranking is by path_msd, whose error is not estimated.", scores, paths)
        yield from path_charts(self.table[["model"]].merge(self.parts["paths"].table))


def predicted_chart(table: pd.DataFrame, model: str) -> Chart:
    """Observed against predicted, from one model's `statistic, predicted, observed`."""
    points = table.assign(panel=table["statistic"], x=table["predicted"], y=table["observed"])
    return Chart(
        f"Observed play against the predictions of {model}. A point is a condition; on the line they agree.",
        partial(draw.scatter, table=points, across=f"predicted by {model}", up="observed"),
    )
