"""How well a game tells two models apart, when each is fitted to the play of the other.

Both are fitted to one large simulated experiment. What a unit then adds to the true model's lead, and how much that
varies, give the chance that it has the lower BIC in an experiment of any size.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from playfit.arrays import AnyArray, Array
from playfit.engine.choices import expected_rows
from playfit.engine.simulation import Run
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.games import Game
from playfit.models.naming import RoleModels
from playfit.planning.detection import MOST_UNITS
from playfit.planning.experiments import simulated_panel
from playfit.statistics.ranking import FEWEST_CLUSTERS

_CHOICES, _POOLS = 60_000, (200, 4_000)
"""The large experiment has about so many choices, in a number of units between these."""


def penalty(parameters: AnyArray, of_start: AnyArray, choices: float) -> AnyArray:
    """What BIC adds to -2 ln L, but with AIC's 2 for each of the parameters that are of the start.

    Those are no part of a learning rule, and only early choices bear on them. At BIC's rate a rule whose start can last
    would lose to one that forgets it, whichever was true.
    """
    return (parameters - of_start) * np.log(choices) + 2 * of_start


class Evidence(NamedTuple):
    """Arrays have an entry for each model as the truth."""

    mean: Array
    deviation: Array
    """The mean and the standard deviation of a unit's log-likelihood ratio in favour of the truth."""
    more_parameters: Array
    more_of_start: Array
    """How many more the true model has than its rival: in all, and for the first round."""
    choices: float
    """Of a unit."""

    @property
    def separation(self) -> float:
        return float((self.mean / np.maximum(self.deviation, 1e-9)).min())

    def chance_correct(self, units: int) -> float:
        """That the true model has the lower BIC, under the truth that is harder to recognise.

        Each parameter also gains half a chi-square by fitting noise.
        """
        charged = penalty(self.more_parameters, self.more_of_start, units * self.choices)
        lead = units * self.mean + (self.more_parameters - charged) / 2
        variance = units * self.deviation**2 + np.maximum(abs(self.more_parameters), 1) / 2
        return float(norm.cdf(lead / np.sqrt(variance)).min())

    def units_needed(self, target: float) -> float:
        sizes = range(FEWEST_CLUSTERS, MOST_UNITS + 1)
        return next((units for units in sizes if self.chance_correct(units) >= target), np.nan)


def evidence(
    name: str, game: Game, truths: Sequence[RoleModels], fitted: Sequence[RoleModels], settings: LikelihoodSettings
) -> Evidence:
    """`fitted` are the two `truths` with their parameters free."""
    ratios, more, of_start, sizes, size = [], [], [], [], game.protocol.groups_per_pool
    pools = int(np.clip(_CHOICES / expected_rows({name: game}, Run(size, 0, 1)), *_POOLS))
    for truth, both in zip(truths, (fitted, fitted[::-1]), strict=True):
        choices = Choices(simulated_panel({name: game}, truth, pools * size, settings.seed))
        subjects = Subjects.of(choices, cluster_by="session")
        own, rival = (Problem.of(choices, subjects, each, settings).solve() for each in both)
        more.append(own.parameters - rival.parameters)
        of_start.append(own.start_parameters - rival.start_parameters)
        ratios.append(
            np.bincount(subjects.unit, own.log_likelihoods() - rival.log_likelihoods()) - more[-1] / 2 / pools
        )
        sizes.append(choices.scored.sum() / pools)
    mean, deviation = np.mean(ratios, 1).clip(0), np.std(ratios, 1, ddof=1)
    return Evidence(mean, deviation, np.array(more), np.array(of_start), float(np.mean(sizes)))
