"""Table II and Figure 3: the equilibria, and the experiment's path about them."""

from functools import cache

import pandas as pd

from playfit.equilibrium import solve
from playfit.papers.asymmetric_information.design import PAIRS, STATISTICS, game_at, published
from playfit.papers.replication import Part
from playfit.statistics.polar import polar


@cache
def equilibrium(p: float, lam: float | None = None) -> pd.DataFrame:
    """Each statistic's and payoff's `value`, `low` and `high` in Nash equilibrium or, at `lam`, logit equilibrium."""
    solution = solve(game_at(p, full_memory=True), qre=lam)
    found = solution.statistics.set_index("statistic")[["value", "low", "high"]]
    payoffs = solution.table.groupby("role")["payoff"].first().add_prefix("payoff_")
    return pd.concat([found, pd.DataFrame(dict.fromkeys(found.columns, payoffs))])


def centre(p: float, lam: float | None = None) -> tuple[float, float]:
    sda1, brcr = equilibrium(p, lam).loc[STATISTICS, "value"]
    return sda1, brcr


def brcr_range(p: float) -> tuple[float, float]:
    """The paper's range for brcr: that of its two parts where they form a continuum, and else its one value."""
    found = equilibrium(p)
    after = found.loc[["brcr_after_a", "brcr_after_b"]]
    if (after["high"] > after["low"]).any():
        return after["low"].min(), after["high"].max()
    return centre(p)[1], centre(p)[1]


def table_2() -> Part:
    ours = pd.concat({p: equilibrium(p) for p in PAIRS}, names=["p", "statistic"])[["low", "high"]]
    printed = published("table-2").set_index(["p", "statistic"])
    both = printed.add_prefix("paper_").join(ours.add_prefix("ours_")).reset_index()
    ends = [
        both[["p", "statistic"]].assign(end=end, paper=both[f"paper_{end}"], ours=both[f"ours_{end}"])
        for end in ("low", "high")
    ]
    return Part(
        title="Table II: Nash equilibria, as the lowest and highest value of each figure",
        table=both,
        comparison=pd.concat(ends).sort_index(kind="stable", ignore_index=True),
        notes=(
            "In G(.5) the paper gives brcr the range of its two parts. They sum to 1.5, so against Player 1's"
            " equilibrium play it is .75.",
        ),
    )


def figure_3() -> Part:
    paths = []
    for p in PAIRS:
        path = published("table-3").pivot(index=["p", "block"], columns="statistic", values="frequency").loc[p]
        about = polar(path["sda1"].to_numpy(), path["brcr"].to_numpy(), centre(p))
        nash = dict(zip(("nash_sda1", "nash_brcr"), centre(p), strict=True))
        paths.append(path[STATISTICS].assign(p=p, **nash, **about._asdict()))
    table = pd.concat(paths).reset_index().set_index(["p", "block"]).rename_axis(columns=None)
    printed = table[STATISTICS].melt(var_name="statistic", value_name="paper", ignore_index=False)
    derived = table.drop(columns=STATISTICS).melt(var_name="statistic", value_name="ours", ignore_index=False)
    return Part(
        title="Figure 3: the experiment's play by block (Table III), in polar coordinates about our equilibrium",
        table=table.reset_index(),
        comparison=pd.concat([printed, derived]).reset_index(),
        notes=(
            "sda1 and brcr are the paper's. Angles are in radians, anticlockwise from straight below the equilibrium.",
            "Its tests of r and theta need each pair's choices, which are unpublished. `dynamics` runs them on yours.",
        ),
    )
