"""What follows from the games and their average results alone: Table 2 and the statistics of section 3."""

import numpy as np
import pandas as pd
from scipy import stats

import playfit
from playfit.equilibrium.listing import SHARES
from playfit.papers.market_entry.sources import STATISTICS, STUDY, beside, published, summaries
from playfit.papers.replication import Part


def with_equilibria(games: pd.DataFrame) -> pd.DataFrame:
    """Entry rates in equilibrium. With the gamble's mean at 0, as the paper takes it, they depend on k alone."""
    rates = {}
    for k in games["k"].unique():
        table = playfit.solve(STUDY, parameters={"k": k, "h": 0, "l": 0}).table
        entry = table[table["action"] == "enter"]
        mixed = (entry["kind"] != SHARES) & (entry["probability"] % 1 > 0)
        pure = entry[~mixed].sort_values("payoff")["probability"].iloc[-1]
        rates[k] = {"pure": pure, "symmetric": entry["probability"][entry["kind"] != SHARES].item()}
    return games.join(pd.DataFrame(rates).T, on="k")


def table_2(games: pd.DataFrame) -> Part:
    printed = published("table-2-equilibria").set_index("game")
    table = games.astype(dict.fromkeys("khls", int)).join(printed.add_suffix("_paper"))
    columns = ["k", "ph", "h", "l", "s", "pure_paper", "pure", "symmetric_paper", "symmetric", *STATISTICS]
    return Part(
        title="Table 2: the games, their equilibria, and the experiment's results",
        table=table[columns].reset_index(),
        comparison=beside(printed, games),
        notes=(
            "pure and symmetric are ours; the results are the paper's. At k = 5 one or two may enter in a pure"
            " equilibrium, and like the paper we take the one that pays more in total.",
        ),
    )


def table_2_means(games: pd.DataFrame) -> Part:
    rate = games["pure"]
    pure = pd.DataFrame({"entry": rate, "efficiency": rate * (10 - 4 * rate * games["k"]), "alternation": 0})
    squares = ((games[STATISTICS] - pure.to_numpy().repeat(2, axis=1)) ** 2).mean()
    implied = squares / published("table-4").set_index("model").loc["pure", STATISTICS]
    table = beside(summaries(2), pd.DataFrame({"mean": games.mean(), "error variance": implied}).T)
    return Part(
        title="Table 2's means and error variances",
        table=table,
        notes=(
            "Our means are of the table's rounded cells. Our error variances are those that Table 4's pure row implies:"
            " that equilibrium's mean squared deviation over its printed score. So the printed .0018 is a misprint.",
        ),
    )


def section_3(games: pd.DataFrame) -> Part:
    entry = games[["entry_1", "entry_2"]].mean(axis=1)
    deviation = np.sqrt(games["ph"] * (1 - games["ph"])) * (games["h"] - games["l"])
    error, late_error = ((rate - games["symmetric"]).abs() for rate in (entry, games["entry_2"]))
    ours = {
        **{
            f"paired t of {name} between blocks": abs(stats.ttest_rel(games[f"{name}_1"], games[f"{name}_2"]).statistic)
            for name in ("entry", "efficiency", "alternation")
        },
        **{
            f"correlation of late entry with the {name} equilibrium": games["entry_2"].corr(games[name])
            for name in ("symmetric", "pure")
        },
        "correlation of the symmetric one's error with the gamble's deviation": error.corr(deviation),
        **{f"correlation of entry with {name}": entry.corr(games[name]) for name in ("ph", "h", "l")},
        **{f"correlation of ph with {name}": games["ph"].corr(games[name]) for name in ("h", "l")},
    }
    table = published("section-3").join(pd.Series(ours, name="ours"), on="statistic")
    return Part(
        title="Section 3: tests and correlations over the 40 games",
        table=table,
        notes=(
            "Ours are from Table 2's rounded cells. The paper does not define the symmetric equilibrium's error. We"
            f" take its distance from the mean entry rate; block 2's alone gives {late_error.corr(deviation):.2f}.",
        ),
    )
