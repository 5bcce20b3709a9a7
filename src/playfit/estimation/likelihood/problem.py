"""One model's fit to choices, whether or not people differ: the search and the estimate."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.errors import InputError, NotApplicable
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.first_round import FirstRound, Freedom, roles_to_estimate
from playfit.estimation.likelihood.forecasting.forecaster import Forecaster, Forecasts
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap, PayoffSize
from playfit.estimation.likelihood.population.design import Design
from playfit.estimation.likelihood.population.node_table import NodeTable
from playfit.estimation.likelihood.population.population_search import (
    Found,
    fit_population,
    refit_population,
    without_spreads,
)
from playfit.estimation.likelihood.population.random_coefficients import Quadrature, RandomCoefficients
from playfit.estimation.likelihood.population.regression import BATCH, Regression
from playfit.estimation.likelihood.search import local
from playfit.estimation.likelihood.search.curvature import Curvature
from playfit.estimation.likelihood.search.multistart import coarse_maximum, first_maximum, maximise
from playfit.estimation.likelihood.search.objective import Objective
from playfit.estimation.likelihood.search.pooled import Pooled
from playfit.estimation.likelihood.search.shares import evened_out, inseparable
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.models import Model
from playfit.models.first_round import types_of
from playfit.models.game_facts import payoff_range, payoff_ranges
from playfit.models.naming import RoleModels
from playfit.models.population import Population

LEAST_PEOPLE = 10
"""With fewer people than this, coefficients are not random by default."""
FOLD_TOLERANCE = 1e-8
"""A fold's search stops at a step that gains less than this share. Smaller ones only creep along a ridge."""
WORTH_NEW_DRAWS = 0.1
"""After a search that gains more log-likelihood a subject than this, the draws of traits are placed anew."""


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
    models: RoleModels
    settings: LikelihoodSettings
    weights: Array
    plain: Forecaster
    """The model's forecaster without an estimated start."""
    pooled: Pooled
    design: Design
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
        known: Forecaster | None = None,
    ) -> "Problem":
        """Raises `NotApplicable` where the model cannot be fitted to these choices.

        `weights` are 1 for each subject to be fitted and 0 for one held out, whose first choices are not looked at.
        `known` is the `plain` forecaster of the same problem under other weights, which spares making it again.
        """
        if models.is_mixture and (settings.criterion != "likelihood" or settings.by_person):
            raise InputError(
                "a mixture is fitted by likelihood, to many people. Leave out `criterion=` and `by='person'`."
            )
        weights = np.ones(len(subjects)) if weights is None else weights
        plain = known or _forecaster(choices, subjects, models, settings)
        pooled = _pooled(plain, subjects, settings, weights)
        reason = _why_pooled(pooled.forecaster, subjects, settings)
        if reason and settings.asks_for_random:
            asked = "`random=`" if settings.random else "`correlated=`" if settings.correlated else "`heterogeneity=`"
            raise NotApplicable(f"coefficients cannot be random here: {reason}. Leave out {asked}.")
        design = Design.of(pooled.forecaster.parameter_map, subjects, settings.covariates, settings.differ, weights)
        if design.regressors and pooled.forecaster.prepares:
            raise NotApplicable(
                f"the parameters of {models.label} belong to an equilibrium, not to a person, so they take no"
                " covariates. To give each treatment its own, use `by=`."
            )
        if settings.heterogeneity != "none" and not reason:
            design = design.with_random(settings.random, settings.correlated)
        problem = cls(choices, subjects, models, settings, weights, plain, pooled, design, reason)
        unscored = choices.real & ~choices.scored
        if not (unscored.any() and (problem.is_random or models.is_mixture)):
            return problem
        if (pd.Series(choices.scored).groupby(subjects.of_row).cummax() & unscored).any():
            raise InputError(
                "with several matches a person, `from_round=` cannot be used where people differ."
                " Leave it out, or fit a model that is no mixture, with `heterogeneity='none'`."
            )
        parts = Choices(choices.panel), Choices(choices.panel, before_round=choices.from_round)
        whole, early = (
            _pooled(_forecaster(part, subjects, models, settings), subjects, settings, weights) for part in parts
        )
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
        return 0 if not self.pooled.free else 1 if self.pooled.smoothness == "noisy" else self.settings.starts

    @property
    def is_random(self) -> bool:
        return bool(self.design.random)

    def populations(self, x: Array) -> dict[str, Population]:
        """Each treatment's people, at the end `x` of a search."""
        objective: Objective = self.pooled if self.design.is_plain else Regression(self.pooled, self.design)
        if self.is_random:
            objective = RandomCoefficients(self.pooled, self.design, Quadrature(np.ones(len(self.design.random))))
        label, payoffs = f"fitted {self.parameter_map.label}", payoff_ranges(self.choices.panel.games)
        treatments = enumerate(self.subjects.treatments)
        return {name: Population(label, objective.player_types(x, at), payoffs) for at, name in treatments}

    def only(self, subject: int) -> "Problem":
        """A copy whose objective covers one subject alone, and counts its own evaluations."""
        forecaster = self.forecaster.only(subject)
        assert isinstance(forecaster, CountingForecaster)
        return replace(self, pooled=Pooled(replace(forecaster, tried=set()), np.zeros(1, int)))

    def solve(self) -> "Estimate":
        if self.forecaster.integral.adapts and self.pooled.free:
            return self._over_traits()
        pooled, weights, settings = self.pooled, self.weights, self.settings
        if settings.begin and pooled.free:
            x = local.refine(pooled, local.ascend(pooled, np.array(settings.begin), weights), weights)
        else:
            x = first_maximum(pooled, weights) if settings.searches_once else maximise(pooled, weights, settings.starts)
        return self._with_exact_logs().solve() if self.pooled.underflows(x) else self._from_pooled(x)

    def _over_traits(self) -> "Estimate":
        """Search on draws placed evenly, and then on draws placed where each subject's traits are likely."""
        pooled, weights = self.pooled, self.weights
        x = coarse_maximum(pooled, weights)
        for _ in range(4):
            pooled, before = pooled.adapted(x), x
            x = local.refine(pooled, local.sweep(pooled, x, weights) if pooled.has_plateaus else x, weights)
            if local.total(pooled.values(x) - pooled.values(before), weights) < WORTH_NEW_DRAWS * weights.sum():
                break
        return replace(self, pooled=pooled)._from_pooled(x)

    def _from_pooled(self, x: Array) -> "Estimate":
        """The estimate, from the maximum of the pooled objective."""
        weights, settings, pooled = self.weights, self.settings, self.pooled
        if self.parameter_map.mixtures:
            x = np.ravel([self.parameter_map.in_order(values) for values in pooled.by_treatment(x)])
        design = self.design
        if not self.is_random:
            return self._alike(pooled.by_treatment(x))
        vector = design.vector(pooled.by_treatment(x))
        if not design.is_plain:
            alike = self._alike(pooled.by_treatment(x))
            vector = design.vector(alike.medians, alike.x[design.alike.is_slope])
        objective, x = fit_population(pooled, design, vector, weights, settings.starts, self.early)
        differing, same = Estimate(self, objective, x), without_spreads(objective, vector)
        if differing.log_likelihoods().sum() < objective.placed(same, BATCH).log_likelihoods(same).sum() + 0.01:
            return Estimate(self, objective.placed(same, objective.quadrature.count), same)
        return differing

    def held_out(self, start: "Start") -> tuple[Array, "Estimate | None"]:
        """Each subject's log-likelihood at a fold's estimate, which is searched from the fit to everyone; and that
        estimate, unless coefficients are random."""
        weights, pooled = self.weights, self.pooled
        if pooled.underflows(self.design.medians(start.x[: len(self.design.free)]).ravel()):
            return self._with_exact_logs().held_out(start)
        if start.quadrature:
            people = RandomCoefficients(pooled, self.design, start.quadrature, self.early)
            people, x = refit_population(Found(people, start.x), weights)
            return people.log_likelihoods(x), None
        objective = pooled if self.design.is_plain else Regression(pooled, self.design)
        if start.expansions:
            x = local.on_quadratic(objective, start.x, *start.expansions, weights)
        else:
            x, is_maximum = local.by_newton(objective, start.x, start.inverse, weights)
            if not is_maximum:
                near, x = objective.values(x), local.refit(objective, x, weights, tolerance=FOLD_TOLERANCE)
                if start.inverse is None or not local.total(objective.values(x) - near, weights) <= local.SETTLED:
                    x = local.settle(objective, x, weights)
        estimate = Estimate(self, objective, x)
        return estimate.log_likelihoods(), estimate

    def _alike(self, by_treatment: Array) -> "Estimate":
        """The estimate without random coefficients, from each treatment's own without covariates."""
        pooled, x = self.pooled, by_treatment.ravel()
        if not self.design.is_plain:
            objective = Regression(pooled, self.design.alike)
            return Estimate(
                replace(self, design=objective.design), objective, objective.maximum(by_treatment, self.weights)
            )
        pooled.summed = inseparable(pooled, x)
        return Estimate(self, pooled, evened_out(pooled, x, pooled.summed) if pooled.summed else x)

    def _with_exact_logs(self) -> "Problem":
        def exact(each: Pooled) -> Pooled:
            return Pooled(
                each.forecaster.with_exact_logs(), each.treatment, each.workers, each.given and exact(each.given)
            )

        return replace(self, pooled=exact(self.pooled), early=self.early and exact(self.early))


class Start(NamedTuple):
    """What a fold takes over from one model's fit to everyone."""

    forecaster: Forecaster
    x: Array
    quadrature: Quadrature | None = None
    expansions: tuple[Array, Array] | None = None
    """Each subject's gradient and Hessian, where every further value would take a long simulation."""
    inverse: Array | None = None
    """The inverse of the negative Hessian, where that is exact."""


def _forecaster(
    choices: Choices, subjects: Subjects, role_models: RoleModels, settings: LikelihoodSettings
) -> Forecaster:
    parameter_map = ParameterMap.of(role_models, choices.panel.game, choices.roles, _payoff_size(choices))
    forecaster = CountingForecaster.of(
        choices, parameter_map, subjects.of_row, settings.draw_counts.for_search, settings.seed, settings.criterion
    )
    is_repeated = settings.is_repeated or settings.by_person or settings.bootstrap
    return (forecaster if is_repeated else forecaster.for_one_fit()).with_tallies()


def _pooled(forecaster: Forecaster, subjects: Subjects, settings: LikelihoodSettings, weights: Array) -> Pooled:
    """The pooled objective. The first round is estimated only for a role whose model makes use of it."""
    choices, role_models = forecaster.choices, forecaster.parameter_map.role_models
    freedom: Freedom = "contrasts" if forecaster.has_gradients and settings.criterion == "likelihood" else "pattern"
    treatment, fitted = subjects.treatment[subjects.of_row], weights[subjects.of_row] > 0
    first_rounds = {}
    for role in roles_to_estimate(choices, settings.first_round):
        if any(types := forecaster.reading_first_round[role]):
            lasts = _start_lasts(role_models.models[role], types) and bool(choices.places[role].step.any())
            own: Freedom = freedom if not settings.by_person else "pattern" if lasts else "none"
            first_rounds[role] = FirstRound.of(choices, role, treatment, fitted, own, types * lasts)
    shares = 1 / np.maximum(np.bincount(subjects.treatment, weights), 1)[subjects.treatment]
    forecaster = replace(
        forecaster.with_first_rounds(first_rounds), adapts=False, penalty_shares=None if settings.by_person else shares
    )
    workers = 1 if forecaster.program.is_small else settings.workers  # threads would only wait for one another
    return Pooled(forecaster, subjects.treatment, workers)


def _start_lasts(model: Model, reading: Sequence[bool]) -> bool:
    """Whether it does in any of the types that read the first round."""
    members = (each for own in compress(types_of(model), reading) for each in own.members)
    return any(type(each).start_lasts for each in members)


def _payoff_size(choices: Choices) -> PayoffSize:
    """The mean and spread of the payoffs obtained or, if those do not vary, of the ends of the game's range."""
    payoffs = choices.panel.rows["payoff"].dropna().to_numpy()
    if not (len(payoffs) and np.ptp(payoffs)):
        with suppress(NotApplicable):
            payoffs = np.array(payoff_range(choices.panel.games[0]))
    return PayoffSize(payoffs.mean(), payoffs.std()) if len(payoffs) and np.ptp(payoffs) else PayoffSize(0.0, 1.0)


def _why_pooled(forecaster: Forecaster, subjects: Subjects, settings: LikelihoodSettings) -> str | None:
    by_default = settings.heterogeneity is None and not settings.asks_for_random
    if forecaster.parameter_map.role_models.is_mixture and by_default:
        return "in a mixture, people differ by type alone unless you give `heterogeneity='random'`"
    if settings.criterion != "likelihood":
        return "random coefficients are fitted by likelihood alone"
    if forecaster.has_traits:
        return "this model draws each person's traits itself, and its parameters describe their distribution"
    if forecaster.prepares or (by_default and any(each.model.is_contingent for each in forecaster.data)):
        return "this model's parameters belong to an equilibrium, not to a person"
    if forecaster.has_noise and by_default:
        return "this model's forecasts are simulated, which makes random coefficients slow unless they are asked for"
    if (subjects.scored > 0).sum() < LEAST_PEOPLE and by_default:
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
        design = self.problem.design
        return design.parameters + len(self.x) - len(design.free) + self._hidden_parameters

    @property
    def start_parameters(self) -> int:
        """How many of those describe the first round, and how much of it lasts."""
        return sum(each.of_first_round for each in self.problem.design.free) + self._hidden_parameters

    @property
    def _hidden_parameters(self) -> int:
        return sum(each.hidden_parameters for each in self.problem.design.parameter_map.first_rounds.values())

    @property
    def start(self) -> Start:
        objective = self.objective
        if isinstance(objective, RandomCoefficients):
            return Start(self.problem.plain, self.x, objective.quadrature)
        if objective.smoothness == "exact" and len(self.x):
            return Start(self.problem.plain, self.x, inverse=Curvature.at(objective, self.x).inverse)
        if objective.smoothness != "noisy" or not len(self.x):
            return Start(self.problem.plain, self.x)
        hessians = objective.hessians(self.x)
        return Start(self.problem.plain, self.x, expansions=(objective.scores(self.x)[1], hessians))

    @cached_property
    def _on_new_nodes(self) -> RandomCoefficients:
        assert isinstance(self.objective, RandomCoefficients)
        return Found(self.objective, self.x).for_scores()

    @property
    def posteriors(self) -> NodeTable:
        """Each subject's weighted nodes under random coefficients."""
        return self._on_new_nodes.tables(self.x)[0]

    def log_likelihoods(self) -> Array:
        """Each subject's log-likelihood, from fresh draws if the model has any; -inf if a choice is impossible."""
        found = self._scored[0]  # which also checks that the model gives probabilities
        if isinstance(self.objective, RandomCoefficients):
            return self._on_new_nodes.log_likelihoods(self.x)
        return found

    @cached_property
    def _scored(self) -> tuple[Array, float]:
        """Each subject's log-likelihood, given any earlier choices that are not scored, and its error."""
        values, settings = self.objective.by_subject(self.x), self.problem.settings
        own = self._for_scores
        found, error = own.log_likelihoods(values) if own.sums_at_draws else own.summed(self.forecasts)
        if given := self.problem.pooled.given:
            found = (
                found - given.forecaster.for_scores(settings.draw_counts, settings.seed + 1).log_likelihoods(values)[0]
            )
        return found, error

    @property
    def _for_scores(self) -> Forecaster:
        """It takes all the draws, and new ones, so that a score does not profit from the noise that its search saw."""
        settings = self.problem.settings
        return self.problem.forecaster.for_scores(settings.draw_counts, settings.seed + 1)

    @property
    def integration_error(self) -> float | None:
        """The log-likelihood's integration error."""
        if not isinstance(self.objective, RandomCoefficients):
            return self._scored[1] if self.problem.forecaster.simulated else None
        return self._on_new_nodes.error(self.x)

    @property
    def medians(self) -> Array:
        """[treatment, free parameter]: the estimates, for a median person whose covariates are at their means."""
        return self.problem.design.medians(self.x[: len(self.problem.design.free)])

    @cached_property
    def forecasts(self) -> Forecasts:
        """The forecasts with everyone at their estimates or medians."""
        return self._for_scores.forecasts(self.objective.by_subject(self.x))

    def logs_by_choice(self) -> Array:
        """The log-probability of each row's choice, given the subject's earlier ones.

        With random coefficients it is rough, since it rests on some of the nodes, placed for all the choices.
        """
        if not isinstance(self.objective, RandomCoefficients):
            return self.forecasts.logs
        table, problem, subject = self.posteriors, self.problem, self.problem.subjects.of_row
        nodes = np.linspace(0, table.whitened.shape[1] - 1, 4 * BATCH).astype(int)
        before = after = np.full(len(subject), -np.inf)
        for values, weights in zip(
            problem.design.values(table.people.at(table.whitened[:, nodes])), table.log_weights.T[nodes], strict=True
        ):
            logs = np.where(problem.choices.real, problem.forecaster.forecasts(values.T).logs.clip(-50), 0.0)
            prior = weights - np.bincount(subject, logs)
            so_far = prior[subject] + pd.Series(logs).groupby(subject).cumsum().to_numpy()
            before, after = np.logaddexp(before, so_far - logs), np.logaddexp(after, so_far)
        return cast(Array, after - before)

    def type_probabilities(self) -> Array:
        """The probability of each of a mixture's types given all of a subject's choices, as [type, subject]."""
        if not isinstance(self.objective, RandomCoefficients):
            return self.forecasts.types
        table, levels = self.posteriors, (np.arange(BATCH) + 0.5) / BATCH  # nodes drawn by their weights
        drawn = np.array([np.searchsorted(each, levels) for each in table.weights.cumsum(1)])
        values = self.problem.design.values(table.people.at(np.take_along_axis(table.whitened, drawn[..., None], 1)))
        return cast(Array, np.mean([self.problem.forecaster.forecasts(each.T).types for each in values], axis=0))

    def populations(self) -> dict[str, Population]:
        return self.problem.populations(self.x)
