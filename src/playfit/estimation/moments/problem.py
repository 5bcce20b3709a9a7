"""What a fit to studies minimises: a weighted sum of their scores in simulated play."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from playfit.arrays import Array
from playfit.data.study import Study
from playfit.engine.parameter_sets import ParameterSets
from playfit.engine.simulation import Run, check_playable
from playfit.errors import InputError, listing
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap
from playfit.estimation.moments.scores import cells_for, check_arises, naive_score
from playfit.models import Model
from playfit.models.naming import RoleModels
from playfit.models.scales import Scale
from playfit.notes import Detail

SEARCH_GROUPS = (256, 10_240, 2_048)
"""The default groups of a search: the least for a condition, the total to share out, and the most for one."""
ANGLE, LOG = 0.2, 0.5
"""A search's first step: an angle for a parameter with two bounds, and a logarithm for one with one."""
FRESH = 8
"""A reported score takes this many times the groups of the search, on other random numbers."""


@dataclass(frozen=True, eq=False)
class Problem:
    """A model and the studies to fit it to. `weights` and `groups` have an entry for each study."""

    studies: tuple[Study, ...]
    weights: tuple[float, ...]
    groups: tuple[int, ...]
    parameter_map: ParameterMap
    seed: int

    @classmethod
    def of(
        cls, studies: Sequence[Study], weights: Sequence[float], role_models: RoleModels, groups: int | None, seed: int
    ) -> "Problem":
        """Raises `NotApplicable` where the model cannot play one of the studies."""
        least, shared, most = SEARCH_GROUPS
        sizes = [min(max(shared // len(each.games), least), most) if groups is None else groups for each in studies]
        problem = cls(tuple(studies), tuple(weights), tuple(sizes), ParameterMap.of(role_models, studies[0].game), seed)
        for study in studies:
            check_playable(problem.models(problem.start, study), study.games)
        return problem

    @property
    def start(self) -> Array:
        """Published values, or failing those the middle of each parameter's scale."""
        return np.array(
            [each.scale.natural(0.0) if each.start is None else each.start for each in self.parameter_map.free]
        )

    @property
    def sizes(self) -> list[int]:
        """Each study's number of conditions."""
        return [len(study.games) for study in self.studies]

    @property
    def shares(self) -> Array:
        """Each condition's weight in the score, study after study."""
        return np.repeat(np.divide(self.weights, self.sizes), self.sizes)

    def models(self, values: Array, study: Study) -> tuple[Model, ...]:
        """Each role's model in a study."""
        given, models = self.parameter_map.role_models.models, self.parameter_map.models(values)
        if all(model is given[0] for model in given):
            return models[:1] * len(study.game.roles)
        if [role.name for role in study.game.roles] != [role.name for role in self.parameter_map.game.roles]:
            raise InputError(f"{study.source}: its roles are not those of {self.parameter_map.label}. Give one model.")
        return models

    def moved(self, start: Array, steps: Array) -> Array:
        """Points [point, parameter] from `steps` in the search's units: alike for all, and never past a bound."""
        columns = zip(self.parameter_map.free, start, steps.T, strict=True)
        return np.column_stack([natural(each.scale, value, step) for each, value, step in columns])

    def fresh(self) -> "Problem":
        """This problem with more groups, and random numbers that no search has seen."""
        return replace(self, groups=tuple(FRESH * groups for groups in self.groups), seed=fresh_seed(self.seed))


class Objective:
    """Simulates a problem. `counts` says how often each condition counts, as in a fold or a resample."""

    def __init__(self, problem: Problem, counts: Array | None = None, workers: int | None = 1) -> None:
        self.problem = problem
        counts = np.ones(len(problem.shares)) if counts is None else counts
        self.shares = (problem.shares * counts)[counts > 0]
        self._parts = []
        by_study = np.split(counts, np.cumsum(problem.sizes)[:-1])
        for study, groups, own in zip(problem.studies, problem.groups, by_study, strict=True):
            if own.any():
                part = study.only(name for name, count in zip(study.games, own, strict=True) if count)
                run = Run(groups, problem.seed, workers)
                self._parts.append((part, ParameterSets(part.games, part.blocks, cells_for(part), run)))
        targets = [len(study.targets) for study, _ in self._parts for _ in study.games]
        self.condition = np.repeat(np.arange(len(targets)), targets)
        """The condition of each deviation, numbered among the conditions that count."""

    def deviations(self, points: Array) -> tuple[Array, Array]:
        """Deviations [point, observation], whose squares sum to each condition's score; and their noise's variances."""
        gaps, noise = [], []
        for study, simulator in self._parts:
            means, variances = simulator.averages([self.problem.models(point, study) for point in points])
            check_arises(study, means, self.problem.parameter_map.label)
            scale = study.variances * len(study.targets)
            gaps.append(((means - study.observed) / np.sqrt(scale)).reshape(len(points), -1))
            noise.append((variances / scale).reshape(len(points), -1))
        return np.concatenate(gaps, axis=1), np.concatenate(noise, axis=1)

    def losses(self, points: Array) -> tuple[Array, Array]:
        """Each condition's score [point, condition], and how much of it simulation noise is expected to be."""
        gaps, noise = self.deviations(points)
        starts = np.flatnonzero(np.diff(self.condition, prepend=-1))
        return np.add.reduceat(gaps**2, starts, axis=1), np.add.reduceat(noise, starts, axis=1)

    def scores(self, points: Array) -> tuple[Array, Array]:
        """Each point's score less the noise's expected part, which would favour quiet play; and that part."""
        losses, bias = self.losses(points)
        return (losses - bias) @ self.shares, bias @ self.shares


def natural(scale: Scale, start: float, step: Array) -> Array:
    """The value `step` units from `start`. Between two bounds it follows a sine, so a bound is a smooth optimum."""
    if scale.sides == 2:
        angle = math.asin(math.sqrt((start - scale.low) / (scale.high - scale.low))) + ANGLE * step
        return cast(Array, np.clip(scale.low + (scale.high - scale.low) * np.sin(angle) ** 2, scale.low, scale.high))
    if scale.sides == 1:
        return cast(Array, scale.natural(np.minimum(max(scale.unbounded(start), -5.0) + LOG * step, 20.0)))
    return np.clip(start + LOG * max(abs(start), 0.2) * step, -1e9, 1e9)


def fresh_seed(seed: int) -> int:
    return int.from_bytes(hashlib.blake2b(f"after {seed}".encode(), digest_size=4).digest()) >> 1


def study_weights(
    studies: Sequence[Study], given: Sequence[float] | None, workers: int | None
) -> tuple[tuple[float, ...], list[str]]:
    """What multiplies each study's score in a joint one, and a note that says so."""
    sources = [study.source for study in studies]
    if not studies or len(set(sources)) < len(sources):
        raise InputError(f"the studies are: {listing(sources) or 'none'}. Give at least one, and each once.")
    if given is not None:
        if len(given) != len(studies) or not all(0 < weight < np.inf for weight in given):
            raise InputError(f"weights are {listing(given)}. Give a positive number for each of {listing(sources)}.")
        weights, reason = [float(weight) for weight in given], "as given"
    elif len(studies) == 1:
        return (1.0,), []
    elif all(study.normalised for study in studies):
        weights = [study.observed.size / sum(each.observed.size for each in studies) for study in studies]
        reason = "so that every observed statistic counts alike"
    else:
        weights = [1 / (len(studies) * naive_score(study, workers)) for study in studies]
        reason = "which is the mean of each score over that of uniform play"
    terms = " + ".join(f"{weight:.4g} x {source}" for weight, source in zip(weights, sources, strict=True))
    return tuple(weights), [f"The joint score is {terms}, {reason}."]


def study_settings(problem: Problem) -> Mapping[str, object]:
    """What reproduces a result on these studies."""
    digests = [study.digest for study in problem.studies]
    return {
        "seed": problem.seed,
        "fresh_seed": fresh_seed(problem.seed),
        "groups": list(problem.groups),
        "weights": list(problem.weights),
        "data_sha256": digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest(),
    }


def study_notes(studies: Sequence[Study]) -> list[str]:
    """Which built-in values already came from these data, and whose the data are."""
    return [
        *(f"{each.source}: " * (len(studies) > 1) + each.note for each in studies if each.note),
        *(Detail(f"Data: {each.credit}.") for each in studies if each.credit),
    ]
