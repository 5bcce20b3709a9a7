"""Table VI and Figures 7 to 9: simulated play by block against the experiment's."""

import itertools

import numpy as np
import pandas as pd

from playfit import Model
from playfit.models.rules.ba import Ba
from playfit.papers.asymmetric_information.design import (
    BLOCKS,
    CELL,
    PAIRS,
    SETS,
    STATISTICS,
    Effort,
    model_named,
    published,
)
from playfit.papers.asymmetric_information.equilibria import brcr_range, centre
from playfit.papers.asymmetric_information.starts import started
from playfit.papers.replication import Part

FITTED = (
    "The paper prints no initial values. Ours were fitted to its Table VI, so agreement is in sample and no independent"
    " confirmation."
)
LAMBDAS = (4.0, 5.0, 6.0, 6.5, 7.0, 8.0, 9.0, 10.0)
DELTAS = (-0.15, -0.1, -0.06, -0.03, 0.01, 0.05)


def deviations(model: Model, effort: Effort) -> pd.DataFrame:
    """For each of Table III's cells, the `experiment`'s frequency, the model's `mean` and their squared deviation."""
    means = {p: effort.means(*started(p, model), SETS * pairs, BLOCKS) for p, pairs in PAIRS.items()}
    cells = pd.concat(means, names=["p"]).reset_index(0)[[*CELL, "value", "mc_error"]]
    return _squared(_experiment().merge(cells.rename(columns={"value": "mean"}), on=CELL))


def _experiment() -> pd.DataFrame:
    return published("table-3").rename(columns={"frequency": "experiment"})


def _squared(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.assign(ours=(cells["mean"] - cells["experiment"]) ** 2)


def _of_equilibrium() -> pd.DataFrame:
    """As in the paper, a frequency within the range of equilibrium values is no deviation."""
    cells = _experiment()
    ranges = [brcr_range(p) if name == "brcr" else (centre(p)[0],) * 2 for p, name in cells[["p", "statistic"]].values]
    low, high = np.transpose(ranges)
    return _squared(cells.assign(mean=cells["experiment"].clip(low, high)))


def table_6(effort: Effort) -> Part:
    totals = published("table-6-totals").rename(columns={"total": "paper"})
    found = {
        name: _of_equilibrium() if name == "equilibrium" else deviations(model_named(name), effort)
        for name in totals["model"]
    }
    cells = pd.concat(found, names=["model"]).reset_index(0)
    cells = cells.merge(published("table-6").rename(columns={"squared_deviation": "paper"}), "left", ["model", *CELL])
    totals = totals.join(cells.groupby("model")["ours"].sum(), on="model").assign(statistic="sum")
    table = pd.concat([cells, totals.sort_values("paper")], ignore_index=True).astype({"block": "Int64"})
    return Part(
        title="Table VI: squared deviations of simulated means from the experiment's",
        table=table[["model", *CELL, "experiment", "mean", "mc_error", "paper", "ours"]],
        comparison=table[["model", *CELL, "paper", "ours"]],
        notes=(
            FITTED,
            "BA(inf,0) and BA(6.50,0.01), whose sum is in the paper's text, had no part in that fit.",
            *_reversals(totals),
        ),
    )


def _reversals(totals: pd.DataFrame) -> list[str]:
    pairs = itertools.combinations(totals.sort_values("paper")[["model", "ours"]].to_numpy(), 2)
    return [f"Not reproduced: in the paper {a} beats {b}, and here it does not." for (a, x), (b, y) in pairs if x >= y]


def scatter(number: int, name: str, effort: Effort) -> Part:
    """Figure 7 or 8: the model's mean play in each simulation of the whole experiment."""
    model, parts = model_named(name), []
    for p, pairs in PAIRS.items():
        sets = effort.means(*started(p, model), pairs, BLOCKS, pd.DataFrame({"p": [p] * SETS}))
        sets = sets.assign(set=sets["condition"].astype(int))
        observed = _experiment().groupby("p").get_group(p)
        marks = {"nash": centre(p)} | ({"logit": centre(p, model.lam)} if isinstance(model, Ba) else {})
        points = {
            "simulation": sets.pivot(index=["block", "set"], columns="statistic", values="value").reset_index(),
            "experiment": observed.pivot(index="block", columns="statistic", values="experiment").reset_index(),
            **{kind: pd.DataFrame([point], columns=STATISTICS) for kind, point in marks.items()},
        }
        parts += [each.assign(p=p, point=kind) for kind, each in points.items()]
    table = pd.concat(parts, ignore_index=True).astype({"block": "Int64", "set": "Int64"})
    table = table[["p", "point", "block", "set", *STATISTICS]].rename_axis(columns=None)
    long = table[table["point"] == "simulation"].melt(["p", "block"], STATISTICS, var_name="statistic")
    spread = long.groupby(CELL)["value"].agg(ours="mean", deviation="std")
    cells = published("table-3").rename(columns={"frequency": "paper"}).join(spread, on=CELL)
    notes = cells.pop("deviation").map("experiment against the mean set; sets have a deviation of {:.3f}".format)
    return Part(
        title=f"Figure {number}: the experiment and {SETS} simulations of it by {name}",
        table=table,
        comparison=cells.assign(note=notes),
        notes=(FITTED,),
    )


def figure_9(effort: Effort) -> Part:
    def total(model: Model) -> float:
        return float(deviations(model, effort)["ours"].sum())

    grid = pd.DataFrame(itertools.product(LAMBDAS, DELTAS), columns=["lam", "delta"])
    grid["sum"] = [total(Ba(lam=lam, delta=delta)) for lam, delta in grid.to_numpy().tolist()]
    benchmark, printed = total(model_named("RE0")), published("table-6-totals").set_index("model")["total"]
    compared = {
        "RE0": (printed["RE0"], benchmark),
        "the best BA": (printed["BA(6.67,-0.030)"], grid["sum"].min()),
        "the best BA with delta above 0": (printed["BA(6.50,0.01)"], grid["sum"][grid["delta"] > 0].min()),
    }
    return Part(
        title="Figure 9: where BA's sum of squared deviations is below RE0's",
        table=grid.assign(beats_re0=grid["sum"] < benchmark),
        comparison=pd.DataFrame([(k, *v) for k, v in compared.items()], columns=["model", "paper", "ours"]).assign(
            note=["", *["ours is the best on the grid"] * 2]
        ),
        notes=(
            f"RE0's sum is {benchmark:.4f}. {FITTED}",
            "The paper sets initial beliefs anew for each lambda, from first-round play that it does not print. Here"
            " they are the same throughout.",
        ),
    )
