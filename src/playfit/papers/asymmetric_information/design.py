"""The experiment's design, its published figures, and the models as the paper names them."""

import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import playfit
from playfit.models import Model
from playfit.models.rules.ba import Ba
from playfit.models.rules.re0 import Re0
from playfit.models.simple.inertia import Inertia
from playfit.models.stationary.nash import Nash

PAIRS = {0.5: 29, 0.34: 32}
"""The number of pairs in each game of the experiment, by p."""
SETS = 100
"""Simulations of the whole experiment."""
BLOCKS = 4
STATISTICS = ["sda1", "brcr"]
CELL = ["p", "statistic", "block"]


@dataclass(frozen=True)
class Effort:
    """How simulations are run."""

    seed: int
    workers: int | None

    def means(
        self, game: playfit.Game, model: Model, pairs: int, blocks: int, conditions: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The rows of `predict` for the paper's two statistics."""
        found = playfit.predict(
            game, model, groups=pairs, blocks=blocks, conditions=conditions, seed=self.seed, workers=self.workers
        ).table
        return found[found["statistic"].isin(STATISTICS)].drop(columns="role")


def game_at(p: float, *, full_memory: bool = False) -> playfit.Game:
    return playfit.load_game("asymmetric-information" + "-full" * full_memory, {"p": p})


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / "published" / f"{name}.csv")


def model_named(name: str, strength: float = 6) -> Model:
    """The model that the paper writes as RE0, BA(lambda,delta), IN(same) or equilibrium."""
    family, _, rest = name.partition("(")
    values = [float(value) for value in rest.rstrip(")").split(",") if value]
    if family == "BA":
        return Ba(lam=values[0], delta=values[1], strength=strength)
    if family == "IN":
        return Inertia(same=values[0])
    return {"RE0": Re0(strength=strength), "equilibrium": Nash()}[family]


def best_replies(model: Model) -> bool:
    return isinstance(model, Ba) and math.isinf(model.lam)
