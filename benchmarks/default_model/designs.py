"""The games on which `default` is fitted, each able to predict its own observed values quickly."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import playfit
from playfit.data.conditions import conditions_of
from playfit.engine.parameter_sets import ParameterSets
from playfit.engine.plan import probabilities_a_group
from playfit.engine.simulation import Run
from playfit.estimation.moments.scores import cells_for
from playfit.models import Default, Explorer

SHARED = Path(__file__).parents[3] / "shared"
SUITE = SHARED / "prediction"
CELL = ["role", "block", "statistic"]
CHOICES = 1_500_000
"""About how many choice probabilities are simulated for one game file at one set of values."""
MOST_CONDITIONS = 200
"""Of one game file. Where there are more, an evenly spaced sample stands for them."""


class Design:
    """One game in its conditions. `rows` has a `condition`, a cell and what was `observed` there."""

    def __init__(self, games: Mapping[str, playfit.Game], rows: pd.DataFrame, choices: float = CHOICES) -> None:
        self.games, self.rows, self.game = games, rows.reset_index(drop=True), next(iter(games.values()))
        cells = list(rows[CELL].itertuples(index=False, name=None))
        self.cells, self._known = list(dict.fromkeys(cells)), {}
        self.places = rows["condition"].map(list(games).index).to_numpy(), [self.cells.index(each) for each in cells]
        protocol = self.game.protocol
        rounds = protocol.matches * protocol.mean_length(self.game.scope)
        groups = choices / (len(games) * rounds * probabilities_a_group(self.game.rules))
        self.run = Run(int(np.clip(groups, 24 if rounds > 40 else 64, 1024)), workers=1)

    @cached_property
    def _sets(self) -> ParameterSets:
        return ParameterSets(self.games, int(self.rows["block"].max()), self.cells, self.run)

    @property
    def reads(self) -> list[str]:
        """The values that matter to this game."""
        if not self.game.protocol.reveals("full"):
            return list(Explorer.declared())
        if self.game.protocol.rounds == self.game.protocol.matches == 1:
            return [*Default.prepares_with, "goodwill", "variety", "shadow"]
        return list(Default.declared())

    def play(self, model: playfit.Model) -> np.ndarray:
        """The model's prediction of each row, on the same random numbers every time."""
        return self._sets.averages([[model] * len(self.game.roles)])[0][0][self.places]

    def predict(self, model: Default) -> np.ndarray:
        """`play`, remembered."""
        if (values := tuple(model.values[name] for name in self.reads)) not in self._known:
            self._known[values] = self.play(model)
        return self._known[values]


class OneShot(Design):
    """The first role's choice rates in a matrix game of one round, which are those of its first impression."""

    reads = Default.prepares_with

    def play(self, model: Default) -> np.ndarray:
        chances = np.array([model.prepare(game, 0)["impression"][:, 0, 0].mean(0) for game in self.games.values()])
        actions = [self.game.roles[0].actions.index(name.removeprefix("rate_")) for *_, name in self.cells]
        return chances[:, actions][self.places]


def experiments(most_conditions: int = MOST_CONDITIONS) -> Iterator[Design]:
    """The real experiments. Each family counts alike, each of its game files, and each of their conditions."""
    files = sorted(SUITE.glob("observed*.csv"))
    observed = pd.concat([pd.read_csv(file, dtype={"condition": str}) for file in files], ignore_index=True)
    for name, rows in observed.groupby("game"):
        game, table = playfit.load_game(SUITE / "games" / f"{name}.toml"), SUITE / "games" / f"{name}.csv"
        kept = rows["condition"].unique()
        rows = rows[rows["condition"].isin(kept := kept[:: -(-len(kept) // most_conditions)])]
        games = conditions_of(game, table)[0] if table.exists() else {"all": game}
        files_in_family = observed[observed["family"] == rows["family"].iloc[0]]["game"].nunique()
        weight = 1 / (rows.groupby("condition")["observed"].transform("size") * len(kept) * files_in_family)
        kind = OneShot if name.startswith("once-") else Design
        yield kind({each: _in_lasting_roles(games[each]) for each in kept}, rows.assign(weight=weight))


def _in_lasting_roles(game: playfit.Game) -> playfit.Game:
    """Roles that are drawn anew would take ten times as long to simulate."""
    return replace(game, protocol=replace(game.protocol, redraw_roles="never"))


def entry_games() -> Design:
    """The market entry competition's games. Their weighted squared errors sum to the competition's score."""
    study = playfit.load_study("market-entry")
    rows = [
        (name, *cell, value, 1 / variance / study.observed.size)
        for name, values in zip(study.games, study.observed, strict=True)
        for cell, value, variance in zip(cells_for(study), values, study.variances, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["condition", *CELL, "observed", "weight"])
    return Design(study.games, table.assign(family="entry", game="market-entry"), 3 * CHOICES)
