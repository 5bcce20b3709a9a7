"""One model's fit to choices, however people are taken to differ: its problem, its maximum and its folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.errors import InputError, NotApplicable, unknown
from playfit.inference import search
from playfit.inference.curvature import Curvature
from playfit.inference.forecaster import Criterion, Draws, Forecaster
from playfit.inference.members import Members
from playfit.inference.mixture import Mixture, fit_mixture
from playfit.inference.objective import Objective
from playfit.inference.pooled import Pooled
from playfit.inference.population_search import climb, fit_population
from playfit.inference.random_coefficients import Quadrature, RandomCoefficients, Weighed
from playfit.inference.space import Space
from playfit.inference.tracks import Choices
from playfit.models.naming import Cast
from playfit.models.population import Population
from playfit.scoring.criteria import log_probabilities

Heterogeneity = Literal["random", "none"]
LEAST_PEOPLE = 10
"""To estimate how people differ."""
SEARCH_SHARE = Draws(4, 4)
"""A search over a model that draws at random takes one in so many of the draws that its reported scores take."""


@dataclass(frozen=True)
class Method:
    """How to fit. Without a stated `heterogeneity`, coefficients are random wherever they can be."""

    heterogeneity: Heterogeneity | None = None
    criterion: Criterion = "likelihood"
    first_round: bool = False
    starts: int = search.STARTS
    draws: Draws = Draws()  # noqa: RUF009
    seed: int = 0
    workers: int | None = 1
    """Threads within the one fit."""

    def __post_init__(self) -> None:
        if self.heterogeneity not in (None, *get_args(Heterogeneity)):
            raise unknown("heterogeneity", self.heterogeneity, get_args(Heterogeneity))
        if self.criterion not in get_args(Criterion):
            raise unknown("criterion", self.criterion, get_args(Criterion))
        if not 1 <= self.starts <= 64:
            raise InputError(f"starts is {self.starts}. Give a number from 1 to 64.")


@dataclass(frozen=True, eq=False)
class Problem:
    """One cast, or several as the types of a mixture. `pooled_because` is why coefficients are not random."""

    choices: Choices
    members: Members
    method: Method
    types: tuple[Pooled, ...]
    pooled_because: str | None
    early: tuple[Pooled, ...] = ()
    """Where people differ, unscored early choices say who is who. These take those alone, and `types` take all."""

    @classmethod
    def of(cls, choices: Choices, members: Members, casts: Sequence[Cast], method: Method) -> "Problem":
        """Raises `NotApplicable` where a model cannot be fitted to these choices."""
        if len(casts) > 1 and (method.criterion != "likelihood" or len(members.levels) > 1):
            raise InputError(
                "a mixture is fitted by likelihood, to all treatments at once. Leave out --criterion and --by."
            )
        types = tuple(_pooled(choices, members, cast, method) for cast in casts)
        reason = _why_pooled([each.forecaster for each in types], members, method)
        if reason and method.heterogeneity == "random":
            raise NotApplicable(f"coefficients cannot be random here: {reason}. Leave out --heterogeneity.")
        problem, unscored = cls(choices, members, method, types, reason), choices.real & ~choices.scored
        if not (unscored.any() and (problem.is_random or len(casts) > 1)):
            return problem
        if (pd.Series(choices.scored).groupby(members.of_row).cummax() & unscored).any():
            raise InputError(
                "with several matches a person, --from-round cannot be used where people differ."
                " Leave it out, or fit one model with --heterogeneity none."
            )
        parts = Choices(choices.panel), Choices(choices.panel, before_round=choices.from_round)
        whole, early = (tuple(_pooled(part, members, cast, method) for cast in casts) for part in parts)
        return replace(problem, types=whole, early=early)

    @property
    def is_random(self) -> bool:
        return self.method.heterogeneity != "none" and not self.pooled_because and bool(self.types[0].free)

    @property
    def simulated(self) -> bool:
        return any(each.forecaster.simulated for each in self.types)

    def solve(self) -> "Estimate":
        weights, method = np.ones(len(self.members)), self.method
        if len(self.types) > 1:
            mixture = Mixture(self.types, self.early)
            return Estimate(self, mixture, fit_mixture(mixture, weights, method.starts, method.seed))
        x = search.maximise(self.types[0], weights, method.starts)
        if self.is_random:
            return Estimate(self, *fit_population(self.types[0], x, weights, method.starts, *self.early))
        return Estimate(self, self.types[0], x)

    def refit(self, start: "Start", weights: Array) -> "Estimate":
        """The estimate from the members with these weights. Raises `NotConverged` unless it is a maximum."""
        if start.quadrature:
            return Estimate(
                self, *climb(RandomCoefficients(self.types[0], start.quadrature, *self.early), start.x, weights)
            )
        if start.expansions:
            return Estimate(
                self, self.types[0], search.on_quadratic(self.types[0], start.x, *start.expansions, weights)
            )
        x = search.refit(self.types[0], start.x, weights)
        if self.types[0].surface == "exact":
            Curvature.at(self.types[0], x, weights)
        return Estimate(self, self.types[0], x)


class Start(NamedTuple):
    """What a fold takes over from one model's fit to everyone."""

    x: Array
    quadrature: Quadrature | None = None
    expansions: tuple[Array, Array] | None = None
    """Each member's gradient and Hessian, where every further value would take a long simulation."""


def _pooled(choices: Choices, members: Members, cast: Cast, method: Method) -> Pooled:
    """First-round probabilities are estimated only for a model that uses them."""
    fewer = Draws(*(max(1, count // share) for count, share in zip(method.draws, SEARCH_SHARE, strict=True)))
    space = Space.of(cast, choices.panel.game, choices.roles, method.first_round)
    forecaster = Forecaster.of(choices, space, members.of_row, fewer, method.seed, method.criterion)
    if method.first_round and not forecaster.reads_first_round:
        return _pooled(choices, members, cast, replace(method, first_round=False))
    return Pooled(forecaster, members.level, method.workers)


def _why_pooled(forecasters: list[Forecaster], members: Members, method: Method) -> str | None:
    if len(forecasters) > 1:
        return "in a mixture, people differ by type alone"
    if method.criterion != "likelihood":
        return "random coefficients are fitted by likelihood alone"
    if forecasters[0].has_traits:
        return "this model draws each person's traits itself, and its parameters describe their distribution"
    if forecasters[0].prepares:
        return "this model's parameters belong to an equilibrium, not to a person"
    if forecasters[0].has_noise and method.heterogeneity is None:
        return "this model's forecasts are simulated, which makes random coefficients slow unless they are asked for"
    if (members.scored > 0).sum() < LEAST_PEOPLE and method.heterogeneity is None:
        return f"with fewer than {LEAST_PEOPLE} people, how they differ cannot be estimated"
    return None


@dataclass(frozen=True, eq=False)
class Estimate:
    problem: Problem
    objective: Objective
    x: Array

    @property
    def start(self) -> Start:
        objective = self.objective
        if isinstance(objective, RandomCoefficients):
            return Start(self.x, objective.quadrature)
        if objective.surface != "noisy" or not len(self.x):
            return Start(self.x)
        hessians = objective.differences(lambda near: objective.scores(near)[1], self.x)
        return Start(self.x, expansions=(objective.scores(self.x)[1], hessians))

    @cached_property
    def posteriors(self) -> Weighed:
        """Of random coefficients: on more nodes than the search used, and other ones."""
        assert isinstance(self.objective, RandomCoefficients)
        return self.objective.weighed(self.x, 4 * self.objective.quadrature.count)

    def log_likelihoods(self) -> Array:
        """Each member's, from fresh draws if the model has any. An impossible choice makes it minus infinity."""
        problem, objective = self.problem, self.objective
        if isinstance(objective, RandomCoefficients):
            self.forecasts()  # which checks that the model gives probabilities
            return self.posteriors.values
        if isinstance(objective, Mixture):
            types, early = ([_afresh(each, problem.method) for each in part] for part in (problem.types, problem.early))
            return Mixture(types, early).values(self.x)
        logs = log_probabilities(self.forecasts(), problem.choices.column("action_index"))
        return np.bincount(problem.members.of_row, np.where(problem.choices.scored, logs, 0.0))

    def forecasts(self) -> Array:
        """[row, action] of the first type, with everyone at their treatment's estimates or medians."""
        pooled = _afresh(self.problem.types[0], self.problem.method)
        medians = np.array([self.objective.kinds(self.x, level)[0].medians for level in range(pooled.levels)])
        return pooled.forecaster.forecasts(medians[pooled.level].T)[0]

    def populations(self) -> dict[str, Population]:
        label = " + ".join(each.forecaster.space.cast.label for each in self.problem.types)
        levels = enumerate(self.problem.members.levels)
        return {name: Population(f"fitted {label}", self.objective.kinds(self.x, level)) for level, name in levels}


def _afresh(pooled: Pooled, method: Method) -> Pooled:
    """With all the draws, and new ones, so that a score does not profit from the noise that its search saw."""
    return Pooled(pooled.forecaster.with_draws(method.draws, method.seed + 1), pooled.level)
