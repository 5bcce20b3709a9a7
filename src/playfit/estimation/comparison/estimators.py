"""The ways in which `compare` fits choices. Their items are subjects, and a loss is a negative log-likelihood."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.errors import InputError
from playfit.estimation.comparison.holding_out import Split
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.inference.estimate_table import Reported, reported
from playfit.estimation.likelihood.population.given_people import GivenPeople
from playfit.estimation.likelihood.problem import Estimate, Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.network.training import NetworkProblem
from playfit.estimation.paths import COPIES, path_tables
from playfit.estimation.validation import Outcome
from playfit.models import Rnn
from playfit.models.naming import RoleModels, role_models
from playfit.models.network.inputs import Inputs
from playfit.models.saved.record import EVERYONE

_LARGE = 1_000_000
"""An experiment with more choice probabilities than this gets a quarter as many copies in its whole-path check."""


class Details(NamedTuple):
    """What is reported of one fit. That of a fold has only its `logs`."""

    logs: Array | None = None
    """The log-probability of each row's choice, where it is wanted."""
    in_sample: float = np.nan
    """The mean loss of the choices that were fitted."""
    parameters: int = 0
    heterogeneity: str = "none"
    estimates: Reported | None = None
    x: Array | None = None
    """Where the search ended, if there was one."""


@dataclass(frozen=True, eq=False)
class MaximumLikelihood:
    """With `by_choice`, its details have each choice's log-probability."""

    split: Split
    model: RoleModels
    settings: LikelihoodSettings
    by_choice: bool
    folds_start_afresh = False

    def fit(self, held_out: Array | None, start: Any) -> Outcome:
        split, settings, panel = self.split, self.settings, self.split.choices.panel
        if held_out is not None:
            problem = Problem.of(*split.fitted, self.model, settings, 1.0 - held_out, start.forecaster)
            losses, estimate = problem.held_out(start)
            is_quick = estimate and self.by_choice and not problem.forecaster.simulated
            return Outcome(-losses, details=Details(estimate.forecasts.logs if estimate and is_quick else None))
        whole = (problem := Problem.of(*split.fitted, self.model, settings)).solve()
        estimates, losses = reported(whole), -whole.log_likelihoods()
        in_sample = losses.sum() / problem.subjects.scored.sum()
        details = Details(None, in_sample, whole.parameters, _heterogeneity(whole), estimates, whole.x)
        if split.later is None:
            details = details._replace(logs=whole.logs_by_choice() if self.by_choice else None)
            return Outcome(losses, whole.start if len(whole.x) else None, details)
        people = role_models(whole.populations()[EVERYONE], panel.game)
        given = GivenPeople.of(Choices(panel), people, settings.draw_counts, settings.seed + 1)
        logs = given.forecaster.forecasts(given.values).logs
        return Outcome(split.losses(logs), details=details._replace(logs=logs))


def whole_paths(estimator: MaximumLikelihood, x: Array) -> pd.DataFrame | str:
    """The whole-path check of the fit that ended at `x`, or why there is none."""
    panel, settings = estimator.split.choices.panel, estimator.settings
    people = Problem.of(*estimator.split.fitted, estimator.model, settings).populations(x)[EVERYONE]
    is_large = len(panel.rows) * max(role.slots.size for role in panel.game.roles) > _LARGE
    try:
        copies = COPIES // 4 if is_large else COPIES
        return path_tables(panel, role_models(people, panel.game), settings.blocks, settings.seed, 1, copies)[0]
    except InputError as error:
        return str(error)


def _heterogeneity(estimate: Estimate) -> str:
    problem = estimate.problem
    return "random" if problem.is_random else "traits" if problem.forecaster.has_traits else "none"


@dataclass(frozen=True, eq=False)
class _FittedToRows(ABC):
    """An estimator that can be fitted to any of the panel's rows, and then forecasts them all."""

    split: Split

    @abstractmethod
    def forecast(self, fitted: Array) -> tuple[Array, int]:
        """Each row's log-probability after a fit to the `fitted` rows, and how many numbers were fitted."""

    def fit(self, held_out: Array | None, start: object) -> Outcome:
        fitted = self.split.fitted_rows(held_out)
        logs, parameters = self.forecast(fitted)
        in_sample = -logs[fitted & self.split.choices.scored].mean()
        return Outcome(self.split.losses(logs), True, Details(logs, in_sample, parameters))


@dataclass(frozen=True, eq=False)
class BaseRate(_FittedToRows):
    """Forecasts each action at the fitted people's frequency, by role and information set, with a half added."""

    folds_start_afresh = False

    def forecast(self, fitted: Array) -> tuple[Array, int]:
        choices = self.split.choices
        decision, action = choices.decisions, choices.column("action_index")
        legal = np.zeros((decision.max() + 1, choices.legal.shape[1]), bool)
        np.logical_or.at(legal, decision, choices.legal)
        counts = 0.5 * legal
        np.add.at(counts, (decision, action), choices.scored & fitted)
        logs = np.log(counts[decision, action] / np.einsum("ra,ra->r", counts[decision], choices.legal))
        return logs, int(legal.sum() - len(legal))


@dataclass(frozen=True, eq=False)
class Network(_FittedToRows):
    """Each fold starts from fresh weights, since those of the fit to everyone have learned its held-out choices."""

    network: Rnn
    inputs: dict[int, Inputs]
    seed: int
    folds_start_afresh = True

    @cached_property
    def _problem(self) -> NetworkProblem:
        return NetworkProblem.of(self.split.choices, self.network, self.inputs)

    def forecast(self, fitted: Array) -> tuple[Array, int]:
        trained = self._problem.train(fitted, self.seed)
        return self._problem.logs(trained.networks), trained.size
