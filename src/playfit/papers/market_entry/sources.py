"""The experiment's results, and the published figures that ours are compared with."""

from pathlib import Path

import pandas as pd

import playfit

STUDY = "market-entry"
STATISTICS = [f"{name}_{block}" for name in ("entry", "efficiency", "alternation") for block in (1, 2)]


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / "published" / f"{name}.csv")


def experiment() -> pd.DataFrame:
    """Table 2's parameters and results, by game."""
    study = playfit.load_study(STUDY)
    games = pd.DataFrame(
        [dict(game.parameters) for game in study.games.values()], pd.Index(map(int, study.games), name="game")
    )
    return games.join(pd.DataFrame(study.observed, games.index, [target.name for target in study.targets]))


def beside(paper: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """Two tables with the same labels, as a row for each cell that the paper has."""
    cells = pd.DataFrame({"paper": paper.rename_axis(columns="statistic").stack().dropna()})
    return cells.assign(ours=ours.stack().reindex(cells.index).to_numpy(float)).reset_index()


def summaries(table: int) -> pd.DataFrame:
    """The bottom rows of Table 2 or 5."""
    rows = published("summaries")
    return rows[rows.pop("table") == table].set_index("row")
