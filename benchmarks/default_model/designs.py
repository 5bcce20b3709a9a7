"""The games on which `default` is fitted, each able to predict its own observed values quickly."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cached_property
from pathlib import Path

import jax
import numpy as np
import pandas as pd

import playfit
from benchmarks.default_model import stylised
from playfit.data.conditions import conditions_of
from playfit.engine.parameter_sets import ParameterSets
from playfit.engine.players import Players, prepare
from playfit.engine.simulation import Run
from playfit.estimation.moments.scores import cells_for
from playfit.models import Default, Explorer
from playfit.models.default.first_impression import FirstImpression
from playfit.models.default.reduced_game import is_thought_through, reduced_game

SUITE = Path(__file__).parents[3] / "shared" / "prediction"
CELL = ["role", "block", "statistic"]
CHOICES = 1_000_000
"""About how many choice probabilities are simulated for one game at one set of values."""


class Design:
    """One game in its conditions. `rows` has a `condition`, a cell and what was `observed` there."""

    def __init__(self, games: Mapping[str, playfit.Game], rows: pd.DataFrame) -> None:
        self.games, self.rows, self.game = games, rows.reset_index(drop=True), next(iter(games.values()))
        self.cells = list(dict.fromkeys(rows[CELL].itertuples(index=False, name=None)))
        places = {name: place for place, name in enumerate(games)}
        self.places = (
            rows["condition"].map(places).to_numpy(),
            np.array([self.cells.index(cell) for cell in rows[CELL].itertuples(index=False, name=None)]),
        )
        protocol, self._known = self.game.protocol, {}
        rounds = protocol.matches * protocol.mean_length(self.game.scope)
        groups = CHOICES / (len(games) * rounds * self.game.players * self.game.roles[0].width)
        self.run = Run(int(np.clip(groups, 32 if rounds > 500 else 384, 2048)), workers=1)

    @cached_property
    def _sets(self) -> ParameterSets:
        return ParameterSets(self.games, int(self.rows["block"].max()), self.cells, self.run)

    def play(self, model: playfit.Model) -> np.ndarray:
        """The model's prediction of each row, on the same random numbers every time."""
        return self._sets.averages([[model] * len(self.game.roles)])[0][0][self.places]

    def predict(self, model: Default) -> np.ndarray:
        """`play`, remembered by the values that matter to this game."""
        reasons = is_thought_through(self.game.rules, self.game.protocol)
        values = tuple(model.values[name] for name in (Default if reasons else Explorer).declared())
        if values not in self._known:
            self._known[values] = self.play(model)
        return self._known[values]


class OneShot(Design):
    """The first role's choice rates in a game of one round. They are worked out exactly, all conditions at once."""

    @cached_property
    def _reduced_games(self) -> list:
        return [reduced_game(game) for game in self.games.values()]

    @cached_property
    def _prepared(self) -> dict[tuple, dict]:
        return {(): prepare(Default(), list(self.games.values()), 0)}

    def play(self, model: Default) -> np.ndarray:
        values = tuple(model.values[each.name] for each in fields(FirstImpression))
        if values not in self._prepared:
            impressions = np.array([FirstImpression(*values).of(reduced, 0) for reduced in self._reduced_games]).T
            self._prepared[values] = {**self._prepared[()], "impression": impressions}
        actions = [self.game.roles[0].actions.index(name.removeprefix("rate_")) for *_, name in self.cells]
        return np.asarray(self._first_choices(model, self._prepared[values]))[actions].T[self.places]

    @cached_property
    def _first_choices(self):
        def choose(model: Default, prepared: dict) -> jax.Array:
            facts = {"feedback": "forgone", "people": len(self.games), "horizon": 1, "rounds": 1, "prepared": prepared}
            setting = Players.of(model, self.game.rules, 0, None, False, **facts).at(1)
            key = jax.random.key(0)
            return model.choose(model.start(setting, key), setting, key)[0]

        return jax.jit(choose)


def experiments() -> Iterator[Design]:
    """The real experiments. Each family counts alike, and each of its conditions."""
    observed = pd.read_csv(SUITE / "observed.csv", dtype={"condition": str})
    for name, rows in _weighted(observed).assign(source="experiments").groupby("game"):
        game, table = playfit.load_game(SUITE / "games" / f"{name}.toml"), SUITE / "games" / f"{name}.csv"
        games = conditions_of(game, table)[0] if table.exists() else {"all": game}
        exact = game.protocol.rounds == 1 and rows["statistic"].str.startswith("rate_").all()
        yield (OneShot if exact else Design)(games, rows)


def entry_games() -> Design:
    """The market entry competition's games. Their weighted squared errors sum to the competition's score."""
    study = playfit.load_study("market-entry")
    rows = [
        (name, *cell, value, 1 / variance / study.observed.size)
        for name, values in zip(study.games, study.observed, strict=True)
        for cell, value, variance in zip(cells_for(study), values, study.variances, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["condition", *CELL, "observed", "weight"])
    return Design(study.games, table.assign(source="entry", family="entry", game="market-entry"))


def stylised_facts() -> Iterator[Design]:
    """The prior: `stylised.facts`, and the play of `stylised.specialists`."""
    facts = list(stylised.facts())
    for family, name, game, conditions, model, blocks in stylised.specialists():
        table = pd.DataFrame(conditions, columns=list(game.parameters))
        played = playfit.predict(game, model, conditions=table, blocks=blocks, groups=1001, workers=1).table
        levels = played.query("statistic == 'level'")["value"].to_numpy().reshape(len(conditions), -1)
        facts.append((family, name, game, dict(zip(conditions, levels, strict=True))))
    rows, games = [], {}
    for family, name, game, targets in facts:
        games[name] = {
            str(each): game.with_parameters(dict(zip(game.parameters, each, strict=True))) for each in targets
        }
        for condition, levels in targets.items():
            for role, own in zip(game.roles, np.reshape(levels, (len(game.roles), -1)), strict=True):
                rows += [(family, name, str(condition), role.name, at + 1, "level", x) for at, x in enumerate(own)]
    table = pd.DataFrame(rows, columns=["family", "game", "condition", *CELL, "observed"]).dropna()
    table = _weighted(table.astype({"observed": float}))
    for name, own in table.assign(source="stylised").groupby("game", sort=False):
        yield Design(games[name], own)


def _weighted(rows: pd.DataFrame) -> pd.DataFrame:
    """With weights that sum to 1 in each family, and are shared equally among its conditions."""
    share = 1 / rows.groupby(["game", "condition"])["observed"].transform("size")
    return rows.assign(weight=share / share.groupby(rows["family"]).transform("sum"))
