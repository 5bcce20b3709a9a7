"""The models' play in the 40 games: Tables 4 and 5, Figure 1 and footnote 4."""

import pandas as pd

import playfit
from playfit import Result
from playfit.papers.market_entry.sources import STATISTICS, STUDY, beside, published, summaries
from playfit.papers.replication import Part

IN_SAMPLE = "The paper fitted the models' values to these games, so its scores and ours are in sample."


def table_4(scores: Result) -> Part:
    ours = scores.table.set_index("model").rename(columns={"nmsd": "mean"})
    table = beside(published("table-4").set_index("model"), ours)
    noise = ours[["mc_error", "mc_bias"]].max()
    return Part(
        title="Table 4: normalised mean squared deviations",
        table=table,
        notes=(
            IN_SAMPLE,
            "The error variances are derived from the paper's pure row, so agreement in that row is no check.",
            f"Simulation gives our means a standard error of at most {noise['mc_error']:.2g}, and raises them by at"
            f" most about {noise['mc_bias']:.2g}. The paper's have simulation error too, which it does not state.",
        ),
    )


def footnote_4(groups: int, seed: int, workers: int | None) -> Part:
    """A search simulates the games more than a hundred times, so it takes a small share of the `groups`."""
    fit = playfit.fit(STUDY, "saw(identical=1)", groups=max(64, groups // 32), bootstrap=0, seed=seed, workers=workers)
    nfp = published("table-4").set_index("model")["mean"]["nfp"]
    row = {"model": "saw(identical=1)", "paper": nfp, "ours": fit.statistics["nmsd"], "note": "the paper's is NFP's"}
    estimates = ", ".join(f"{name} = {value:.2g}" for name, value in fit.estimates.items())
    return Part(
        title="Footnote 4: SAW with identical players, refitted",
        table=pd.DataFrame([row]),
        notes=(
            "The paper prints no score, and says that the fit falls to the level of NFP's. Ours is in sample, with a"
            f" simulation error of {fit.statistics['mc_error']:.2g}, at {estimates} and samples of 3.",
        ),
    )


def isaw_by_game(scores: Result) -> pd.DataFrame:
    rows = scores.parts["predictions"].table.query("model == 'isaw'")
    wide = rows.assign(game=rows["condition"].astype(int)).pivot(index="game", columns="statistic", values="predicted")
    return wide[STATISTICS]


def table_5(isaw: pd.DataFrame, games: pd.DataFrame) -> Part:
    cells = beside(published("table-5").set_index("game"), isaw)
    gaps, rate = (cells["ours"] - cells["paper"]).abs(), ~cells["statistic"].str.startswith("efficiency")
    return Part(
        title="Table 5: I-SAW's predictions",
        table=cells.assign(observed=games[STATISTICS].to_numpy().ravel()),
        comparison=cells,
        notes=(
            f"Ours are within {gaps[rate].max():.3f} of every printed rate,"
            f" and {gaps[~rate].max():.3f} of every efficiency.",
        ),
    )


def table_5_means(isaw: pd.DataFrame, games: pd.DataFrame) -> Part:
    ours = {"mean": isaw.mean(), "correlation with the experiment": isaw.corrwith(games[STATISTICS])}
    table = beside(summaries(5), pd.DataFrame(ours).T)
    return Part(title="Table 5's means and correlations", table=table)


def figure_1(isaw: pd.DataFrame, games: pd.DataFrame) -> Part:
    blocks = ["alternation_1", "alternation_2"]
    table = games[["ph"]].assign(experiment=games[blocks].mean(axis=1), isaw=isaw[blocks].mean(axis=1))
    outlier = {"statistic": "alternation in game 3, the outlier", "paper": 0.08, "ours": table["experiment"][3]}
    return Part(
        title="Figure 1: the alternation rate against ph",
        table=table.reset_index(),
        comparison=pd.DataFrame([outlier]),
        notes=("Each rate is the mean of the two blocks'. The paper's figure has the experiment alone.",),
    )
