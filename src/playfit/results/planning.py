"""What a planned design can recover and detect."""

from functools import partial

import pandas as pd

from playfit.errors import counted
from playfit.report import charts as draw
from playfit.report import tables
from playfit.report.content import Chart, Charts, labelled, qualified, within
from playfit.report.result import Result

_MOST_CURVES = 6


class Recovery(Result):
    """Each parameter's bias and coverage. With several models, the part `confusion` has how often each one wins."""

    replications: int
    coverage_errors: pd.Series
    """For each row, the Monte Carlo error of its coverage if the true coverage is 95%."""

    def _body(self) -> str:
        if confusion := self.parts.get("confusion"):
            return f"{super()._body()}\n{confusion.title}\n\n{tables.render(confusion.table, 'text')}"
        return super()._body()

    def finding(self) -> str:
        coverage = self.table["coverage"].dropna()
        held = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (coverage.min(), coverage.max())))
        found = (
            f"95% intervals held the truth in {held} of the fits that gave one"
            if len(coverage)
            else "no fit gave an interval"
        )
        biased = (self.table["bias"].abs() > 2 * self.table["bias_error"]).sum()
        return (
            f"Over {self.replications} simulated experiments a model, {found}. The bias is more than two"
            f" standard errors for {biased} of {counted(len(self.table), 'parameter')}."
        )

    def charts(self) -> Charts:
        table = self.table.assign(row=qualified(self.table, "parameter", "model"))
        scaled = table.assign(bias=table["bias"] / table["rmse"], bias_error=table["bias_error"] / table["rmse"])
        titles = ["Bias, as a share of the RMSE", "Coverage, less 0.95"]
        missed = table.assign(missed=table["coverage"] - 0.95, error=self.coverage_errors)
        panels = [within(scaled, "bias", "bias_error"), within(missed, "missed", "error")]
        both = pd.concat([each.assign(panel=title) for each, title in zip(panels, titles, strict=True)])
        caption = "Both are 0 where a parameter is recovered well. Lines reach two Monte Carlo errors on each side."
        yield "recovery", Chart(caption, partial(draw.dots, table=both, zero=titles))
        if confusion := self.parts.get("confusion"):
            matrix = confusion.table.set_index("truth")
            paint = partial(draw.shares, matrix=matrix, across="lowest BIC", up="true model")
            yield "confusion", Chart("How often each model has the lowest BIC, under each true model.", paint)


def _lengths(table: pd.DataFrame) -> pd.Series:
    lengths = table["rounds"].map("{:g} rounds".format, na_action="ignore")
    return lengths.astype("str").fillna("matches of random length")


class Power(Result):
    """The power of a test in designs of several sizes. `target` is the power wanted."""

    target: float

    def finding(self) -> str:
        table, target = self.table.assign(length=_lengths(self.table)), self.target
        row = table.sort_values(["smallest", "power"]).iloc[-1]
        design = (
            f"{row['groups']:,} groups a condition ({row['people_in_all']:,} people in all) playing {row['length']}"
        )
        verdict = "That is the smallest design found that reaches" if row["smallest"] else "No design tried reaches"
        return f"If people follow this model, {design} give a power of {row['power']:.2f}. {verdict} {target}."

    def charts(self) -> Charts:
        table = within(self.table, "power", "mc_error").assign(series=_lengths(self.table))
        table[["low", "high"]] = table[["low", "high"]].clip(0, 1)
        caption = "The chance of a significant difference, with two Monte Carlo errors on each side."
        yield _power_curves(table, self.target, caption)


def _power_curves(table: pd.DataFrame, target: float, caption: str) -> tuple[str, Chart]:
    lines = table.assign(panel="", x=table["groups"], value=table["power"])
    paint = partial(draw.curves, table=lines, across="groups a condition", up="power", level=target, log=True)
    return "power", Chart(caption, paint)


class Separation(Result):
    """Designs ranked by how well they tell two models apart. `target` is the wanted chance of being right."""

    target: float

    def finding(self) -> str:
        table = self.table.assign(length=_lengths(self.table))
        best = table.iloc[0]
        if pd.isna(best["groups_needed"]):
            return "In the simulations, no condition tells these two models apart."
        name = self.condition_names.get(best["condition"], best["condition"])
        return (
            f"With both models fitted, condition {name} with {best['length']} told them apart best in"
            f" the simulations: {counted(int(best['groups_needed']), 'group')} would pick the true one with a chance of"
            f" {self.target} or more."
        )

    def charts(self) -> Charts:
        table = self.table.assign(
            rounds=_lengths(self.table),
            condition=self.table["condition"].str.replace(r"^(?=\d+$)", "condition ", regex=True),
        )
        table = table.assign(row=labelled(table, "condition", "rounds"), series=labelled(table, "condition", "rounds"))
        once = table.drop_duplicates("row").head(60).assign(series="", panel="", value=table["separation"])
        caption = "The designs that best tell the models apart: a unit's mean evidence for the truth over its SD."
        yield "separation", Chart(caption, partial(draw.dots, table=once, across="separation", zero=[""]))
        if table["groups"].nunique() > 1:
            best = table[table["row"].isin(once["row"].head(_MOST_CURVES))]
            caption = "The chance that the true model has the lower BIC, in the best designs."
            yield _power_curves(best, self.target, caption)
