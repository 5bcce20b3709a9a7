"""What a planned design can recover and detect."""

from functools import partial
from typing import Any, Self

import pandas as pd

from playfit.errors import counted
from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, joined, labelled, qualified, within
from playfit.report.result import Result
from playfit.statistics.ranking import FEWEST_CLUSTERS

_MOST_CURVES = 8
_CURVE = ["model", "test", "condition", "rounds", "pool"]
"""The columns that tell one curve of power from another."""


class Recovery(Result):
    """Each parameter's bias and coverage. With several models, the part `confusion` has how often each one wins."""

    replications: int

    def _body(self) -> str:
        return "\n".join([super()._body(), *(part.render() for part in self.parts.values())])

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
        error = (0.95 * 0.05 / (table["intervals"].astype(float) * self.replications)) ** 0.5
        missed = table.assign(missed=table["coverage"] - 0.95, error=error)
        panels = [within(scaled, "bias", "bias_error"), within(missed, "missed", "error")]
        both = pd.concat([each.assign(panel=title) for each, title in zip(panels, titles, strict=True)])
        caption = "Both are 0 where a parameter is recovered well. Lines reach two Monte Carlo errors on each side."
        yield "recovery", Chart(caption, partial(draw.dots, table=both, zero=titles))
        if confusion := self.parts.get("confusion"):
            matrix = confusion.table.set_index("truth")
            paint = partial(draw.shares, matrix=matrix, across="lowest BIC", up="true model")
            yield "confusion", Chart("How often each model has the lowest BIC, under each true model.", paint)


class Power(Result):
    """The power of designs of several sizes. `target` is the power wanted."""

    target: float
    same_people: bool = False

    def findings(self) -> list[str]:
        table, found = self.table, [self.finding()]
        if search := self.parts.get("search"):
            best = joined((f"{name}={table[name][0]:g}" for name in search.table.columns[:-1]), 6)
            found.insert(0, f"The search found {best}. The figures are from fresh simulations of that game.")
        if "best_for_budget" in table:
            rows = table[table["best_for_budget"]]
            found.append(f"Within the budget, {self._in_words(rows) if len(rows) else 'no design can be run'}.")
        return found

    def finding(self) -> str:
        table, target = self.table, self.target
        if len(rows := table[table["smallest"]]):
            found = f"That is the smallest design found that reaches {target}."
        else:
            designs = labelled(table, "rounds", "pool")
            largest = table[table["groups"] == table.groupby(designs)["groups"].transform("max")]
            powers = largest.groupby(designs)["power"]
            rows, found = largest[powers.ngroup() == powers.min().argmax()], f"No design tried reaches {target}."
            if "detectable" in (row := rows.sort_values("power").iloc[0]) and "difference" in row:
                least = f"{row['detectable']:.2g}".replace("inf", "none: fits leave the parameter undetermined")
                found += f" The effect is {row['difference']:.2g}, and this size detects {least}."
        # One model that sees almost no effect can ask for thousands of people, so the others are heard too.
        needs = rows["groups_needed"].set_axis(labelled(rows, "model", "test")).dropna()
        needs = needs[needs < rows["groups"].max() if rows["smallest"].any() else needs > 0]
        others = joined(f"{groups:,g} under {name}" for name, groups in needs.items())
        return f"{self._in_words(rows)}. {found}{f' The groups needed are {others}.' * bool(others)}"

    def _in_words(self, rows: pd.DataFrame) -> str:
        """A design with its weakest power, and the model and the test that have it."""
        cases = rows.assign(length=_lengths(rows), case=labelled(rows, "model", "test"))
        row = cases.sort_values("power").iloc[0]
        pools, case = f" in pools of {row.get('pool')}" * ("pool" in row), f" under {row['case']}, the hardest case"
        return (
            f"{row['groups']:,} groups{' a condition' * (not self.same_people)}{pools} ({row['people_in_all']:,} people"
            f" in all) playing {row['length']} give a power of {row['power']:.2f}{case * bool(row['case'])}"
        )

    def charts(self) -> Charts:
        table = self.table.assign(rounds=_lengths(self.table), mc_error=self.table.get("mc_error", 0.0))
        table = within(table, "power", "mc_error").assign(series=labelled(table, *_CURVE), panel="", x=table["groups"])
        table[["low", "high"]] = table[["low", "high"]].clip(0, 1)
        table = table[table["series"].isin(table["series"].unique()[:_MOST_CURVES])]
        across = "groups in all" if self.same_people else "groups a condition"
        paint = partial(draw.curves, table=table, across=across, up="power", level=self.target, log=True)
        yield "power", Chart("The power of each size, with two of any Monte Carlo errors on each side.", paint)


class Separation(Power):
    """Designs ranked by how well they tell two models apart. `target` is the wanted chance of being right."""

    @classmethod
    def ranked(cls, table: pd.DataFrame, **fields: Any) -> Self:
        """From a row for each true model, of which the harder counts."""
        sizes = table.groupby([table["groups"], labelled(table, "condition", "rounds", "pool")])
        table = table.assign(**sizes[["power", "separation", "evidence"]].transform("min"))
        table["groups_needed"] = sizes["groups_needed"].transform("max", skipna=False)
        table = table[sizes.cumcount() == 0].drop(columns=["model", "smallest"])
        return cls(table=table.sort_values("separation", ascending=False, kind="stable", ignore_index=True), **fields)

    def finding(self) -> str:
        best = self.table.assign(length=_lengths(self.table)).iloc[0]
        if pd.isna(best["groups_needed"]):
            return "In the simulations, no condition tells these two models apart."
        name, needed = self.condition_names.get(best["condition"], best["condition"]), int(best["groups_needed"])
        which = f"condition {name} with {best['length']} told them apart best in the simulations: "
        fewest = FEWEST_CLUSTERS * int(best["groups"] // best["units"])
        return (
            f"With both models fitted, {which * (labelled(self.table, *_CURVE).nunique() > 1)}"
            f"{counted(needed, 'group')} would pick the true one with a chance of {self.target} or more."
            + f" Take at least {fewest}, since standard errors take {FEWEST_CLUSTERS} independent units."
            * (needed < fewest)
        )

    def charts(self) -> Charts:
        table = self.table.assign(
            rounds=_lengths(self.table),
            condition=self.table["condition"].str.replace(r"^(?=\d+$)", "condition ", regex=True),
        )
        once = table.assign(row=labelled(table, *_CURVE), series="", panel="", value=table["separation"])
        caption = "The designs that best tell the models apart: a unit's mean evidence for the truth over its SD."
        paint = partial(draw.dots, table=once.drop_duplicates("row").head(60), across="separation", zero=[""])
        yield "separation", Chart(caption, paint)
        if table["groups"].nunique() > 1:
            yield from super().charts()


def _lengths(table: pd.DataFrame) -> pd.Series:
    lengths = table["rounds"].map("{:g} rounds".format, na_action="ignore")
    return lengths.astype("str").fillna("matches of varying length")
