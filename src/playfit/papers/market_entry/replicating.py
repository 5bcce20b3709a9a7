"""Every table and figure that the published data allow."""

import playfit
from playfit.papers.market_entry import averages, choices, models
from playfit.papers.market_entry.result import MarketEntryReplication
from playfit.papers.market_entry.sources import STUDY, experiment, published
from playfit.papers.replication import Replication

NOTES = (
    "Not reproducible: Table 3, the tests over participants and the people's regularities, which need the single"
    " choices; and the competition itself, whose second set of 40 games is not in the paper.",
    "The figures are the original article's. The journal published a correction (Games 1(3), 221-225) that we have not"
    " been able to read.",
    "Misprints, as we read them: the error variance of block 1's alternation is .00118, not .0018; EWA's lambda is 0.7,"
    " not 7; the initial propensity to enter is ln(.66/.34)/D, not ln(.34/.66)/D; and rho and pi in Table 4 are"
    " uniform up to .4, not 4.",
)


def replicate(*, groups: int | None, seed: int, workers: int | None, progress: bool) -> Replication:
    """Erev, Ert and Roth (2010) beside our figures, with each model at its published values."""
    names = published("table-4")["model"].tolist()
    scores = playfit.score(STUDY, names, groups=groups, seed=seed, workers=workers, progress=progress)
    groups = int(str(scores.settings["groups"]))
    games, isaw = averages.with_equilibria(experiment()), models.isaw_by_game(scores)
    parts = {
        "table-2": averages.table_2(games),
        "table-2-means": averages.table_2_means(games),
        "section-3": averages.section_3(games),
        "figure-1": models.figure_1(isaw, games),
        "regularities": choices.regularities(groups, seed, workers),
        "table-3": choices.table_3(),
        "table-4": models.table_4(scores),
        "table-5": models.table_5(isaw, games),
        "table-5-means": models.table_5_means(isaw, games),
        "footnote-4": models.footnote_4(groups, seed, workers),
    }
    title = "Erev, Ert and Roth (2010): market entry games"
    return MarketEntryReplication.of(title, parts, NOTES, scores.settings)
