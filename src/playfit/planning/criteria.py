"""What an experiment is for. Every criterion gives curves of power, which serve both its table and a search."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from scipy import special, stats

from playfit.describing.contrasts import Arm
from playfit.engine.choices import person_rounds
from playfit.engine.scheduled_batches import scheduled_rounds
from playfit.engine.simulation import Run
from playfit.errors import InputError, NotConverged
from playfit.models.naming import RoleModels, role_models_of_each
from playfit.planning.experiments import Experiment
from playfit.tasks import Work


@dataclass(frozen=True)
class Criterion(ABC):
    """Each of its tests has the level `alpha`, and should have the `target` power."""

    alpha: float
    target: float
    spreads: Mapping[str, float] | None

    @abstractmethod
    def curves(self, truth: RoleModels, experiment: Experiment, seed: int, effort: float) -> list["Curve"]:
        """One for each test, if people follow `truth`. An `effort` below 1 simulates that much less."""

    @property
    @abstractmethod
    def aim(self) -> str:
        """In the words that follow "power to"."""

    @abstractmethod
    def notes(self, experiment: Experiment, truths: list[RoleModels]) -> list[str]:
        """The method, and what it assumes."""

    def people(self, truth: RoleModels, experiment: Experiment) -> RoleModels:
        spreads = {k: v for k, v in (self.spreads or {}).items() if any(k in own.parameters for own in truth.models)}
        return role_models_of_each(truth, experiment.game, spreads)[0]

    def needed_for(self, effect: float, error: float) -> float:
        """The size by the normal approximation, where `error` is that at size 1."""
        reach = special.ndtri(self.target) - special.ndtri(self.alpha / 2)
        return float((reach * error / effect) ** 2) if effect else math.inf

    def detectable(self, error: float, degrees: float) -> float:
        """The smallest effect that a two-sided t test finds with the target power."""
        return error * float(special.nctdtrinc(degrees, 1 - self.target, stats.t.isf(self.alpha / 2, degrees)))


@dataclass(frozen=True)
class Curve(ABC):
    """The power of one test under one model."""

    criterion: Criterion
    experiment: Experiment

    @abstractmethod
    def needed(self) -> float:
        """Roughly the size that reaches the target. It may be a fraction, or infinite."""

    @abstractmethod
    def at(self, size: int) -> dict[str, object]:
        """The `power` at this size, and the other columns of its row."""


class Outlook(NamedTuple):
    """What an experiment promises under one model, and the `points` that a person earns in each arm."""

    model: str
    curves: Sequence[Curve]
    points: Mapping[Arm, float]


def outlooks(
    criterion: Criterion, truths: list[RoleModels], work: Work, effort: float, experiments: list[Experiment], seed: int
) -> list[list[Outlook]]:
    """[experiment, model]."""
    arguments = [(criterion, truth, each, seed, effort) for each in experiments for truth in truths]
    found = work.run(outlook, arguments, "Searching" if effort < 1 else "Simulating")
    return [found[start : start + len(truths)] for start in range(0, len(found), len(truths))]


def outlook(criterion: Criterion, truth: RoleModels, experiment: Experiment, seed: int, effort: float) -> Outlook:
    """Points are those of a thousand people in each arm. A search does without them."""
    try:
        curves, points = criterion.curves(truth, experiment, seed, effort), {}
    except (InputError, NotConverged):
        if effort == 1:
            raise
        return Outlook(truth.label, [], {})  # a search passes over such a game
    for arm in experiment.arms if effort == 1 else ():
        games, models = [experiment.games[name] for name in arm], criterion.people(truth, experiment).models
        run = Run(max(1_000 // games[0].players, 1), seed, workers=1)
        play = scheduled_rounds(models, {"": games}, run) if games[1:] else person_rounds(models, {"": games[0]}, run)
        points[arm] = float(pd.concat(rounds for _, rounds in play).groupby("subject")["payoff"].sum().mean())
    return Outlook(truth.label, curves, points)
