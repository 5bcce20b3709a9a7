"""Models in order: what `score` and `compare` return."""

from collections.abc import Mapping
from dataclasses import field
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit.errors import counted
from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, joined, number, within
from playfit.report.result import Result
from playfit.results.play import path_charts
from playfit.statistics.ranking import Ranking

_GAP = "Behind the best"
_FEWEST_CHOICES = 5_000
_MOST_OVERFIT = 0.25
"""The network is no ceiling with fewer choices than that, or if it gains this much more on the base rate in sample."""
RESEMBLES = 0.85
_RESEMBLANCE = {
    RESEMBLES: "resembles the data",
    0.6: "resembles the data only in part",
    0.0: "does not resemble the data",
}
"""By the least share of the observed statistics that a model's 95% bands hold."""
_MOST_PATHS = 3
_GIVEN = "Nothing was fitted here, but a score is in sample wherever a model's values came from these data."


class Ranked(Result):
    """A table with a row a model, the best first. `ranking` has the intervals behind its finding and its chart."""

    ranking: Ranking
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why each model or entrant that took part and has no score has none."""

    def finding(self) -> str:
        return " ".join(self.findings())

    @property
    def _contest(self) -> pd.DataFrame:
        """The rows of the ranking that compete for the lead."""
        return self.ranking.table

    def _verdict(self, score: str) -> str:
        """Who leads, and whether the lead is significant. `score` is what to call the score."""
        unscored = f" There is no score for {joined(self.failures)}, so no lead is claimed there."
        return self._lead(score) + unscored * bool(self.failures)

    def _lead(self, score: str) -> str:
        others = "every other model" + " that was scored" * bool(self.failures)
        best, rivals = self._contest.iloc[0], self._contest.iloc[1:]
        if rivals.empty:
            return f"{best['model']} has a {score} of {number(best['score'])}."
        if not np.isfinite(best["score"]):
            return "Every model gave some choice no chance at all, so their likelihoods do not rank them."
        second, finite = rivals.iloc[0], rivals[np.isfinite(rivals["score"])]
        lead = f"{best['model']} has the best {score}, {number(best['score'])}"
        against = f"against {number(second['score'])} for {second['model']}"
        degrees = round(self.ranking.degrees, 1)
        test = f"at the 5% level (paired Student's t, {degrees:g} {'degree' if degrees == 1 else 'degrees'} of freedom)"
        if len(close := finite[finite["gap_low"] <= 0]):
            return f"{lead}, but these data do not separate it from {joined(close['model'])} {test}."
        if finite["gap_low"].hasnans:
            return f"{lead}, {against}. There are too few independent data to say whether the gap is more than chance."
        if finite.empty:
            return f"{lead}. {others.capitalize()} gave some choice no chance at all."
        return f"{lead}, {against}. Its lead over {others} is significant {test}."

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


class StudyScores(Ranked):
    """Models and entrants against a study. The part `predictions` has their statistics beside the observed ones."""

    study_note: str = ""
    """What the study says of itself, such as which models' values were fitted to it."""

    def findings(self) -> list[str]:
        given = "Nothing was fitted here." if "in sample" in self.study_note else _GIVEN
        return [self._verdict("score"), f"{given} {self.study_note}".rstrip()]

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

    def findings(self) -> list[str]:
        return [f"{self._verdict('mean log loss')} {_GIVEN}"]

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


class Ceiling(NamedTuple):
    """What completeness is measured between: the labels of the best `network` and of the `base_rate`."""

    network: str
    base_rate: str
    networks: tuple[str, ...]
    choices: int
    """How many there were to fit."""


class Comparison(Ranked):
    """Fitted models, ranked on held-out data. On choices it has the parts `estimates` and, usually, `paths`.

    With the network it also has a `ceiling`, the column `completeness` and the part `shortfall`.
    """

    ceiling: Ceiling | None = None

    def findings(self) -> list[str]:
        verdict = "Leaving the network aside, " * bool(self.ceiling) + self._verdict("held-out score")
        shortfall = self.parts["shortfall"].finding() if "shortfall" in self.parts else ""
        return list(filter(None, [verdict, self._completeness(), self._resemblance(), shortfall]))

    def charts(self) -> Charts:
        scores, more = self._scores("Held-out score"), []
        caption = "Held-out scores, and each paired gap from the best, with 95% intervals."
        if "paths" in self.parts:
            more.append(self.table.assign(value=self.table["path_msd"], panel="Whole paths, in sample"))
            caption += " The second ranking is by path_msd, whose error is not estimated."
        yield self._chart(caption, scores, *more)
        if self.ceiling and self.table["completeness"].notna().any():
            yield "completeness", self._completeness_chart(self.ceiling)
        if "shortfall" in self.parts:
            yield from self.parts["shortfall"].charts()
        if "paths" in self.parts:
            checked = self.table.dropna(subset="path_msd")
            shown = [checked["model"].iloc[0], self._nearest, *checked["model"]]
            models = pd.DataFrame({"model": list(dict.fromkeys(shown))[:_MOST_PATHS]})
            yield from path_charts(models.merge(self.parts["paths"].table))

    @property
    def _contest(self) -> pd.DataFrame:
        table = self.ranking.table
        return table[~table["model"].isin(self.ceiling.networks)] if self.ceiling else table

    @property
    def _leader(self) -> str:
        return str(self._contest["model"].iloc[0])

    @property
    def _nearest(self) -> str:
        return str(self.table.sort_values("path_msd")["model"].iloc[0])

    def _completeness(self) -> str:
        """How complete the leader is, and any reason to doubt that the network is a ceiling."""
        if not self.ceiling:
            return ""
        rows = self.table.set_index("model").to_dict("index")
        leader, network, base = (rows[each] for each in (self._leader, self.ceiling.network, self.ceiling.base_rate))
        share, lower, upper = (leader[f"completeness{end}"] for end in ("", "_lower", "_upper"))
        if np.isnan(share):
            return (
                "The network forecasts no better than the base rate, so completeness is undefined: these data are too"
                " few for it to be a ceiling, or hold nothing more to predict."
            )
        interval = "" if np.isnan(lower) else f" (95% interval {lower:.0%} to {upper:.0%})"
        text = f"It is {share:.0%} complete{interval}, where the base rate is 0% and the network 100%."
        overfit = (network["held_out"] - network["in_sample"]) / (base["held_out"] - network["held_out"])
        doubts = {
            f"it has fewer than {_FEWEST_CHOICES:,} choices to fit": self.ceiling.choices < _FEWEST_CHOICES,
            "it is not clearly better than the base rate": self.table["completeness_lower"].isna().all(),
            "it does much better in sample than held out": overfit > _MOST_OVERFIT,
        }
        if doubt := next((words for words, holds in doubts.items() if holds), ""):
            beaten = "it beats the network: " * (share > 1)
            too_few = f"these data are too few for the network to be a ceiling ({doubt})"
            return f"{text} But {beaten}{too_few}, so more may be left to explain."
        if share > 1:
            return f"{text} It beats the network, which is therefore no ceiling here: more may be left to explain."
        return text

    def _resemblance(self) -> str:
        """Whether the leader, left to play by itself, plays as people did; and whose play comes nearest."""
        if "paths" not in self.parts:
            return ""
        paths, sentences = self.parts["paths"].table, []
        if len(inside := paths["inside"][paths["model"] == self._leader].dropna()):
            verdict = next(words for least, words in _RESEMBLANCE.items() if inside.mean() >= least)
            held = f"its 95% bands hold {inside.sum():,} of {counted(len(inside), 'observed statistic')}"
            sentences.append(f"Its own simulated play {verdict}: {held}.")
        if self.table["path_msd"].count() > 1:
            sentences.append(f"In sample, the simulated paths of {self._nearest} come nearest to the observed ones.")
        return " ".join(sentences)

    def _completeness_chart(self, ceiling: Ceiling) -> Chart:
        table = self.table[~self.table["model"].isin([ceiling.network, ceiling.base_rate])]
        shares = {"value": "completeness", "low": "completeness_lower", "high": "completeness_upper"}
        rows = table.assign(panel="", row=table["model"], **{name: 100 * table[k] for name, k in shares.items()})
        return Chart(
            "Completeness: each model's share of the way from the base rate to the network, held out, with its 95%"
            " interval. Higher is better.",
            partial(draw.stacked_dots, table=rows, across="% of the way to the network", marks=(0, 100)),
        )


def predicted_chart(table: pd.DataFrame, model: str) -> Chart:
    """Observed against predicted, from one model's `statistic, predicted, observed`."""
    points = table.assign(panel=table["statistic"], x=table["predicted"], y=table["observed"])
    return Chart(
        f"Observed play against the predictions of {model}. A point is a condition; on the line they agree.",
        partial(draw.scatter, table=points, across=f"predicted by {model}", up="observed"),
    )
