"""One model's fit to choices, whether or not people differ: the settings, the search and the estimate."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, cast, get_args

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.errors import InputError, NotApplicable, unknown
from playfit.estimation.likelihood import search
from playfit.estimation.likelihood.choices import Choices
from playfit.estimation.likelihood.curvature import Curvature
from playfit.estimation.likelihood.first_round import FirstRound, Freedom, roles_to_estimate
from playfit.estimation.likelihood.forecaster import Criterion, Draws, Forecaster, Forecasts
from playfit.estimation.likelihood.global_search import STARTS, maximise
from playfit.estimation.likelihood.objective import Objective
from playfit.estimation.likelihood.pooled import Pooled
from playfit.estimation.likelihood.population_search import checked_climb, fit_population
from playfit.estimation.likelihood.random_coefficients import (
    BATCH,
    Quadrature,
    RandomCoefficients,
    Weighed,
    without_spreads,
)
from playfit.estimation.likelihood.shares import evened_out, inseparable
from playfit.estimation.likelihood.subjects import BY_PERSON, Subjects
from playfit.estimation.parameter_map import ParameterMap, PayoffSize
from playfit.estimation.paths import BLOCKS
from playfit.models.game_facts import payoff_range
from playfit.models.naming import RoleModels
from playfit.models.population import Population

Heterogeneity = Literal["random", "none"]
HoldOut = Literal["units", "games"]
LEAST_PEOPLE = 10
"""With fewer people than this, coefficients are not random by default."""
SEARCH_SHARE = Draws(4, 4)
"""A search over a model that draws at random takes one in so many of the draws that its reported scores take."""


@dataclass(frozen=True)
class LikelihoodSettings:
    """The keywords of `fit` and `compare` that apply to choices, with their defaults."""

    heterogeneity: Heterogeneity | None = None
    """By default, coefficients are random wherever they can be."""
    criterion: Criterion = "likelihood"
    first_round: bool | None = None
    """Whether to estimate the first round's probabilities. By default they are, unless the game sets them."""
    from_round: int = 1
    by: str | None = None
    types: int = 1
    profile: bool = False
    bootstrap: int = 0
    cluster_by: str | None = None
    folds: int = 5
    hold_out: HoldOut = "units"
    blocks: int = BLOCKS
    starts: int = STARTS
    draws: int | None = None
    samples: int | None = None
    seed: int = 0
    workers: int | None = 1
    """Threads within the one fit."""

    def __post_init__(self) -> None:
        for name, allowed in {"heterogeneity": Heterogeneity, "criterion": Criterion, "hold_out": HoldOut}.items():
            if getattr(self, name) not in (None, *get_args(allowed)):
                raise unknown(name, getattr(self, name), get_args(allowed))
        for name, most in {"types": 8, "starts": 64}.items():
            if not 1 <= getattr(self, name) <= most:
                raise InputError(f"{name} is {getattr(self, name)}. Give a number from 1 to {most}.")
        if self.bootstrap and not 20 <= self.bootstrap <= 100_000:
            raise InputError(
                f"bootstrap is {self.bootstrap}. Give from 20 to 100,000 resamples; 200 or more for a paper."
            )
        if self.bootstrap and (self.profile or self.by_person):
            raise InputError("`bootstrap=` resamples people, so leave out `profile=` and `by='person'`.")
        if self.by_person and self.heterogeneity == "random":
            raise InputError("`by='person'` fits each person alone, so leave out `heterogeneity=`.")

    @property
    def by_person(self) -> bool:
        return self.by in BY_PERSON

    @property
    def draw_counts(self) -> Draws:
        return Draws.of(self.draws, self.samples)


@dataclass(frozen=True, eq=False)
class CountingForecaster(Forecaster):
    """Remembers the parameter values at which it has replayed the data. Its copies share that memory."""

    tried: set[int] = field(default_factory=set)
    """The hashes of those values. A set gives the same count however threads interleave."""

    def criteria(self, values: Array) -> Array:
        self.tried.update(hash(each.tobytes()) for each in values)
        return super().criteria(values)

    def gradients(self, values: Array) -> tuple[Array, Array]:
        self.tried.update(hash(each.tobytes()) for each in values)
        return super().gradients(values)


@dataclass(frozen=True, eq=False)
class Problem:
    """A model to be fitted to choices. `pooled_because` is why its coefficients are not random."""

    choices: Choices
    subjects: Subjects
    settings: LikelihoodSettings
    weights: Array
    pooled: Pooled
    pooled_because: str | None
    early: Pooled | None = None
    """The likelihood of the choices before `from_round` alone. With random coefficients, that of the scored choices is
    conditional on them: `pooled`, which then takes all choices, less this."""

    @classmethod
    def of(
        cls,
        choices: Choices,
        subjects: Subjects,
        models: RoleModels,
        settings: LikelihoodSettings,
        weights: Array | None = None,
    ) -> "Problem":
        """Raises `NotApplicable` where the model cannot be fitted to these choices.

        `weights` are 1 for each subject to be fitted and 0 for one held out, whose first choices are not looked at.
        """
        if models.is_mixture and (settings.criterion != "likelihood" or settings.by_person):
            raise InputError(
                "a mixture is fitted by likelihood, to many people. Leave out `criterion=` and `by='person'`."
            )
        weights = np.ones(len(subjects)) if weights is None else weights
        pooled = _pooled(choices, subjects, models, settings, weights)
        reason = _why_pooled(pooled.forecaster, subjects, settings)
        if reason and settings.heterogeneity == "random":
            raise NotApplicable(f"coefficients cannot be random here: {reason}. Leave out `heterogeneity=`.")
        problem, unscored = cls(choices, subjects, settings, weights, pooled, reason), choices.real & ~choices.scored
        if not (unscored.any() and (problem.is_random or models.is_mixture)):
            return problem
        if (pd.Series(choices.scored).groupby(subjects.of_row).cummax() & unscored).any():
            raise InputError(
                "with several matches a person, `from_round=` cannot be used where people differ."
                " Leave it out, or fit one model with `heterogeneity='none'`."
            )
        parts = Choices(choices.panel), Choices(choices.panel, before_round=choices.from_round)
        whole, early = (_pooled(part, subjects, models, settings, weights) for part in parts)
        early = Pooled(replace(early.forecaster, penalty_shares=None), early.treatment)
        if not problem.is_random:
            return replace(problem, pooled=Pooled(whole.forecaster, whole.treatment, whole.workers, given=early))
        return replace(problem, pooled=whole, early=early)

    @property
    def forecaster(self) -> Forecaster:
        return self.pooled.forecaster

    @property
    def parameter_map(self) -> ParameterMap:
        return self.forecaster.parameter_map

    @property
    def evaluations(self) -> int:
        """At how many sets of parameter values the data have been replayed so far."""
        assert isinstance(self.forecaster, CountingForecaster)
        return len(self.forecaster.tried)

    @property
    def starts(self) -> int:
        """From how many scattered points the search begins. A simulated likelihood is too slow for more than one."""
        return 0 if not self.pooled.free else 1 if self.pooled.surface == "noisy" else self.settings.starts

    @property
    def is_random(self) -> bool:
        return self.settings.heterogeneity != "none" and not self.pooled_because and bool(self.parameter_map.varying)

    def only(self, subject: int) -> "Problem":
        """A copy whose objective covers one subject alone, and counts its own evaluations."""
        forecaster = self.forecaster.only(subject)
        assert isinstance(forecaster, CountingForecaster)
        return replace(self, pooled=Pooled(replace(forecaster, tried=set()), np.zeros(1, int)))

    def solve(self) -> "Estimate":
        weights, settings, pooled = self.weights, self.settings, self.pooled
        x = maximise(pooled, weights, settings.starts)
        if pooled.underflows(x):
            return self._with_exact_logs().solve()
        if self.parameter_map.mixtures:
            x = np.ravel([self.parameter_map.in_order(values) for values in pooled.by_treatment(x)])
        if not self.is_random:
            pooled.summed = inseparable(pooled, x)
            return Estimate(self, pooled, evened_out(pooled, x, pooled.summed) if pooled.summed else x)
        objective, varied = fit_population(pooled, x, weights, settings.starts, self.early)
        alike = without_spreads(pooled, x)
        differing, same = Estimate(self, objective, varied), Estimate(self, objective.by(anchor=alike), alike)
        if differing.posteriors.values.sum() < same.without_penalty.weighed(alike, BATCH).values.sum():
            return same
        return differing

    def refit(self, start: "Start") -> "Estimate":
        """A fold's estimate, searched from the fit to everyone. Raises `NotConverged` unless it is a maximum."""
        weights, pooled = self.weights, self.pooled
        if start.quadrature:
            fewer = replace(start.quadrature, count=max(BATCH, start.quadrature.count // 2))
            objective, x = checked_climb(RandomCoefficients(pooled, fewer, self.early), start.x, weights)
            return Estimate(self, objective.by(count=start.quadrature.count), x)
        if pooled.underflows(start.x):
            return self._with_exact_logs().refit(start)
        if start.expansions:
            return Estimate(self, pooled, search.on_quadratic(pooled, start.x, *start.expansions, weights))
        x = search.refit(pooled, start.x, weights)
        if pooled.surface == "exact":
            Curvature.at(pooled, x, weights)
        return Estimate(self, pooled, x)

    def _with_exact_logs(self) -> "Problem":
        def exact(each: Pooled) -> Pooled:
            return Pooled(
                each.forecaster.with_exact_logs(), each.treatment, each.workers, each.given and exact(each.given)
            )

        return replace(self, pooled=exact(self.pooled), early=self.early and exact(self.early))


class Start(NamedTuple):
    """What a fold takes over from one model's fit to everyone."""

    x: Array
    quadrature: Quadrature | None = None
    expansions: tuple[Array, Array] | None = None
    """Each subject's gradient and Hessian, where every further value would take a long simulation."""


def _pooled(
    choices: Choices, subjects: Subjects, role_models: RoleModels, settings: LikelihoodSettings, weights: Array
) -> Pooled:
    """The pooled objective. The first round is estimated only for a role whose model makes use of it."""
    fewer = Draws(*(max(1, count // share) for count, share in zip(settings.draw_counts, SEARCH_SHARE, strict=True)))
    parameter_map = ParameterMap.of(role_models, choices.panel.game, choices.roles, _payoff_size(choices))
    forecaster = CountingForecaster.of(
        choices, parameter_map, subjects.of_row, fewer, settings.seed, settings.criterion
    )
    freedom: Freedom = "contrasts" if forecaster.exact and settings.criterion == "likelihood" else "pattern"
    treatment, fitted = subjects.treatment[subjects.of_row], weights[subjects.of_row] > 0
    first_rounds = {
        role: FirstRound.of(choices, role, treatment, fitted, "none" if settings.by_person else freedom)
        for role in roles_to_estimate(choices, settings.first_round)
        if role in forecaster.reading_first_round
    }
    shares = 1 / np.maximum(np.bincount(subjects.treatment, weights), 1)[subjects.treatment]
    forecaster = replace(
        forecaster.with_first_rounds(first_rounds), penalty_shares=None if settings.by_person else shares
    )
    return Pooled(forecaster, subjects.treatment, settings.workers)


def _payoff_size(choices: Choices) -> PayoffSize:
    """The mean and spread of the payoffs obtained or, if those do not vary, of the ends of the game's range."""
    payoffs = choices.panel.rows["payoff"].dropna().to_numpy()
    if not (len(payoffs) and np.ptp(payoffs)):
        with suppress(NotApplicable):
            payoffs = np.array(payoff_range(choices.panel.games[0]))
    return PayoffSize(payoffs.mean(), payoffs.std()) if len(payoffs) and np.ptp(payoffs) else PayoffSize(0.0, 1.0)


def _why_pooled(forecaster: Forecaster, subjects: Subjects, settings: LikelihoodSettings) -> str | None:
    if forecaster.parameter_map.role_models.is_mixture and settings.heterogeneity is None:
        return "in a mixture, people differ by type alone unless you give `heterogeneity='random'`"
    if settings.criterion != "likelihood":
        return "random coefficients are fitted by likelihood alone"
    if forecaster.has_traits:
        return "this model draws each person's traits itself, and its parameters describe their distribution"
    if forecaster.prepares:
        return "this model's parameters belong to an equilibrium, not to a person"
    if forecaster.has_noise and settings.heterogeneity is None:
        return "this model's forecasts are simulated, which makes random coefficients slow unless they are asked for"
    if (subjects.scored > 0).sum() < LEAST_PEOPLE and settings.heterogeneity is None:
        return f"with fewer than {LEAST_PEOPLE} people, how they differ cannot be estimated"
    return None


@dataclass(frozen=True, eq=False)
class Estimate:
    """The maximum `x` of a problem's `objective`, and what follows from it."""

    problem: Problem
    objective: Objective
    x: Array

    @property
    def parameters(self) -> int:
        """How many numbers were estimated. Smoothed first choices count for as many as their fit is worth."""
        parameter_map, treatments = self.problem.parameter_map, self.problem.pooled.treatments
        hidden = sum(each.hidden_parameters for each in parameter_map.first_rounds.values())
        return len(self.x) + hidden - treatments * len(parameter_map.mixtures)

    @property
    def start(self) -> Start:
        objective = self.objective
        if isinstance(objective, RandomCoefficients):
            return Start(self.x, objective.quadrature)
        if objective.surface != "noisy" or not len(self.x):
            return Start(self.x)
        hessians = objective.differences(lambda near: objective.scores(near)[1], self.x)
        return Start(self.x, expansions=(objective.scores(self.x)[1], hessians))

    @property
    def without_penalty(self) -> RandomCoefficients:
        """The random-coefficients objective without its penalty, which is the log-likelihood alone."""
        objective = self.objective
        assert isinstance(objective, RandomCoefficients)
        forecaster = replace(objective.pooled.forecaster, penalty_shares=None)
        pooled = Pooled(forecaster, objective.pooled.treatment, objective.pooled.workers)
        return RandomCoefficients(pooled, objective.quadrature, objective.early)

    @cached_property
    def posteriors(self) -> Weighed:
        """Each subject's posterior under random coefficients, on new nodes, twice as many as the search used."""
        objective = self.without_penalty
        return objective.weighed(self.x, 2 * objective.quadrature.count)

    def log_likelihoods(self) -> Array:
        """Each subject's log-likelihood, from fresh draws if the model has any; -inf if a choice is impossible."""
        problem, objective = self.problem, self.objective
        if isinstance(objective, RandomCoefficients):
            _ = self.forecasts  # which checks that the model gives probabilities
            return self.posteriors.values
        return np.bincount(problem.subjects.of_row, np.where(problem.choices.scored, self.forecasts.logs, 0.0))

    @property
    def integration_error(self) -> float | None:
        """The log-likelihood's integration error, from how far two independent sets of nodes disagree."""
        if not isinstance(self.objective, RandomCoefficients):
            return None
        return float(np.linalg.norm(self.posteriors.values - self.objective.values(self.x)) / 1.7)

    @property
    def medians(self) -> Array:
        """[treatment, free parameter]: the estimates, or with random coefficients the median person's."""
        x = self.objective.medians(self.x) if isinstance(self.objective, RandomCoefficients) else self.x
        return self.problem.pooled.by_treatment(x)

    @cached_property
    def forecasts(self) -> Forecasts:
        """The forecasts with everyone at their treatment's estimates or medians.

        They take all the draws, and new ones, so that a score does not profit from the noise that its search saw.
        """
        pooled, settings = self.problem.pooled, self.problem.settings
        return pooled.forecaster.for_scores(settings.draw_counts, settings.seed + 1).forecasts(
            pooled.by_subject(self.medians)
        )

    def type_probabilities(self) -> Array:
        """The probability of each of a mixture's types given all of a subject's choices, as [type, subject]."""
        objective = self.objective
        if not isinstance(objective, RandomCoefficients):
            return self.forecasts.types
        forecaster, (nodes, *_), weights = self.problem.forecaster, self.posteriors, self.posteriors.weights
        values, size = self.problem.pooled.by_subject(objective.medians(self.x)), len(objective.varying)
        found = []
        for level in (np.arange(BATCH) + 0.5) / BATCH:  # nodes drawn by their weights
            node = (weights.cumsum(1) < level).sum(1).clip(max=weights.shape[1] - 1)
            values[:size] = objective.natural(nodes[np.arange(len(nodes)), node])
            found.append(forecaster.forecasts(values).types)
        return cast(Array, np.mean(found, axis=0))

    def populations(self) -> dict[str, Population]:
        label, treatments = f"fitted {self.problem.parameter_map.label}", enumerate(self.problem.subjects.treatments)
        return {name: Population(label, self.objective.player_types(self.x, place)) for place, name in treatments}
