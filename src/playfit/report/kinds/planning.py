"""What a planned design can recover and detect."""

from functools import partial

import numpy as np
import pandas as pd

from playfit.report.charts.canvas import Chart
from playfit.report.charts.cells import shares
from playfit.report.charts.curves import curves
from playfit.report.charts.dots import dots, within
from playfit.report.kinds.kind import Charts, Kind, counted, labelled, qualified
from playfit.report.shown import Shown

_MOST_CURVES = 6


def _confusion(result: Shown) -> pd.DataFrame:
    return result.parts["confusion"].table.set_index("truth")


def _recovery(result: Shown) -> str:
    coverage = result.table["coverage"].dropna()
    held = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (coverage.min(), coverage.max())))
    found = (
        f"95% intervals held the truth in {held} of the fits that gave one"
        if len(coverage)
        else "no fit gave an interval"
    )
    biased = (result.table["bias"].abs() > 2 * result.table["bias_error"]).sum()
    return (
        f"Over {result.settings['replications']} simulated experiments a model, {found}. The bias is more than two"
        f" standard errors for {biased} of {counted(len(result.table), 'parameter')}."
    )


def _recovery_charts(result: Shown) -> Charts:
    table = result.table.assign(row=qualified(result.table, "parameter", "model"))
    error = np.sqrt(0.95 * 0.05 / (table["intervals"] * float(str(result.settings["replications"]))))
    scaled = table.assign(bias=table["bias"] / table["rmse"], bias_error=table["bias_error"] / table["rmse"])
    titles = ["Bias, as a share of the RMSE", "Coverage, less 0.95"]
    missed = table.assign(missed=table["coverage"] - 0.95, error=error)
    panels = [within(scaled, "bias", "bias_error"), within(missed, "missed", "error")]
    both = pd.concat([each.assign(panel=title) for each, title in zip(panels, titles, strict=True)])
    caption = "Both are 0 where a parameter is recovered well. Lines reach two Monte Carlo errors on each side."
    yield "recovery", Chart(caption, partial(dots, table=both, zero=titles))
    if "confusion" in result.parts:
        paint = partial(shares, matrix=_confusion(result), across="lowest BIC", up="true model")
        yield "confusion", Chart("How often each model has the lowest BIC, under each true model.", paint)


def _lengths(table: pd.DataFrame) -> pd.Series:
    return (
        table["rounds"].map("{:g} rounds".format, na_action="ignore").astype("str").fillna("matches of random length")
    )


def _power(result: Shown) -> str:
    table, target = result.table.assign(length=_lengths(result.table)), result.settings["target"]
    row = table.sort_values(["smallest", "power"]).iloc[-1]
    design = f"{row['groups']:,} groups a condition ({row['people']:,} people) playing {row['length']}"
    verdict = "That is the smallest design found that reaches" if row["smallest"] else "No design tried reaches"
    return f"If people follow this model, {design} give a power of {row['power']:.2f}. {verdict} {target}."


def _power_curves(table: pd.DataFrame, result: Shown, caption: str) -> tuple[str, Chart]:
    lines = table.assign(panel="", x=table["groups"], value=table["power"])
    target = float(str(result.settings["target"]))
    return "power", Chart(
        caption, partial(curves, table=lines, across="groups a condition", up="power", level=target, log=True)
    )


def _power_charts(result: Shown) -> Charts:
    table = within(result.table, "power", "mc_error").assign(series=_lengths(result.table))
    table[["low", "high"]] = table[["low", "high"]].clip(0, 1)
    yield _power_curves(
        table, result, "The chance of a significant difference, with two Monte Carlo errors on each side."
    )


def _separation(result: Shown) -> str:
    table = result.table.assign(length=_lengths(result.table))
    best = table.iloc[0]
    if pd.isna(best["groups_needed"]):
        return "In the simulations, no condition tells these two models apart."
    return (
        f"At the models' given values, condition {best['condition']} with {best['length']} told them apart best in the"
        f" simulations: {counted(int(best['groups_needed']), 'group')} would pick the true one with a chance of"
        f" {result.settings['target']} or more."
    )


def _separation_charts(result: Shown) -> Charts:
    table = result.table.assign(rounds=_lengths(result.table), condition="condition " + result.table["condition"])
    table = table.assign(row=labelled(table, "condition", "rounds"), series=labelled(table, "condition", "rounds"))
    once = table.drop_duplicates("row").head(60).assign(series="", panel="", value=table["separation"])
    caption = "The designs that best tell the models apart: a unit's mean evidence for the truth over its deviation."
    yield "separation", Chart(caption, partial(dots, table=once, across="separation", zero=[""]))
    if table["groups"].nunique() > 1:
        best = table[table["row"].isin(once["row"].head(_MOST_CURVES))]
        yield _power_curves(
            best, result, "The chance that the true model has the higher likelihood, in the best designs."
        )


RECOVERY = Kind(_recovery, _recovery_charts)
POWER = Kind(_power, _power_charts)
SEPARATION = Kind(_separation, _separation_charts)
