"""How well a game tells two models apart, when each is fitted to the play of the other.

Both are fitted to one large simulated experiment. What a unit then adds to the true model's lead, and how much that
varies, give the chance that it has the lower BIC in an experiment of any size.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import norm

from playfit.arrays import AnyArray
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.models.naming import RoleModels
from playfit.planning.criteria import Criterion, Curve
from playfit.planning.experiments import Experiment, simulated_panel
from playfit.planning.recovery import freed, penalty


@dataclass(frozen=True)
class TellingApart(Criterion):
    """That the true one of two `models` has the lower BIC."""

    models: list[RoleModels]
    settings: LikelihoodSettings
    aim = "tell the true model from the other"

    def notes(self, *_: object) -> list[str]:
        return [
            "power is the chance that the true model has the lower BIC when both are fitted, under whichever truth is"
            " harder to recognise. evidence is the mean log-likelihood ratio of a choice, and separation an independent"
            f" unit's mean ratio over its standard deviation. groups_needed reaches a power of {self.target:g}."
            " `recover` confirms it.",
            "To plan a test of a treatment under both models instead, give `statistic=`.",
        ]

    def curves(self, truth: RoleModels, experiment: Experiment, seed: int, effort: float) -> list[Curve]:
        units, settings = experiment.large_size(effort), replace(self.settings, seed=seed)
        choices = Choices(
            simulated_panel(experiment.games, self.people(truth, experiment), units * experiment.pool, seed)
        )
        subjects = Subjects.of(choices, cluster_by="session")
        both = sorted(self.models, key=lambda each: each.label != truth.label)
        own, rival = (Problem.of(choices, subjects, freed(each, experiment.game), settings).solve() for each in both)
        more, of_start = own.parameters - rival.parameters, own.start_parameters - rival.start_parameters
        ratios = np.bincount(subjects.unit, own.log_likelihoods() - rival.log_likelihoods()) - more / 2 / units
        mean, size = max(ratios.mean(), 0.0), choices.scored.sum() / units
        return [_Evidence(self, experiment, mean, ratios.std(ddof=1), more, of_start, size)]


@dataclass(frozen=True)
class _Evidence(Curve):
    mean: float
    deviation: float
    """The mean and the standard deviation of a unit's log-likelihood ratio in favour of the truth."""
    more_parameters: int
    more_of_start: int
    """How many more the true model has than its rival: in all, and for the first round."""
    choices: float
    """Of a unit."""

    def needed(self) -> float:
        sizes = np.geomspace(1e6, 0.05, 1_000)
        return float(sizes[np.cumprod(self._chance(sizes) >= self.criterion.target) > 0].min(initial=np.inf))

    def at(self, size: int) -> dict[str, object]:
        separation = self.mean / max(self.deviation, 1e-9)
        return {"power": self._chance(size), "separation": separation, "evidence": self.mean / self.choices}

    def _chance(self, units: AnyArray) -> AnyArray:
        """Each parameter also gains half a chi-square by fitting noise."""
        charged = penalty(self.more_parameters, self.more_of_start, units * self.choices)
        lead = units * self.mean + (self.more_parameters - charged) / 2
        return norm.cdf(lead / np.sqrt(units * self.deviation**2 + max(abs(self.more_parameters), 1) / 2))
