"""The papers' search: every combination of a few values of each parameter."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.errors import InputError, located, unknown
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap
from playfit.estimation.moments.problem import Objective, Problem, natural
from playfit.models import Model
from playfit.models.naming import RoleModels
from playfit.models.parameters import Parameter
from playfit.tasks import Work

Grid = Mapping[str, Sequence[float]]

_MOST_POINTS = 100_000
_POINTS_A_TASK = 32


def axes_of(problem: Problem, grid: Grid | None) -> dict[str, list[float]]:
    """The values to try: the free parameters' first, five about its start for any that `grid` leaves out."""
    grid, allowed = grid or {}, _unnamed(problem.parameter_map)
    axes = {
        each.name: np.unique(natural(each.scale, start, np.arange(-2.0, 3.0))).tolist()
        for each, start in zip(problem.parameter_map.free, problem.start, strict=True)
    }
    with located("grid"):
        for name, values in grid.items():
            if name not in allowed:
                raise unknown("parameter to search", name, allowed)
            if isinstance(values, str) or not np.ndim(values) or not len(values):
                raise InputError(f"{name} is {values!r}. Give a list of one number or more.")
            axes[name] = sorted({allowed[name].checked(name, value) for value in values})
            if math.inf in axes[name]:
                raise InputError(f"{name} holds inf. Name that value in the model instead.")
        limits.within(math.prod(map(len, axes.values())), _MOST_POINTS, "points", "Use fewer values, or cmaes.")
    return axes


def search_grid(problem: Problem, axes: Mapping[str, list[float]], work: Work) -> tuple[Array, Array]:
    """The points [point, axis], and each condition's score there, less the noise's expected part."""
    names, size = list(axes), len(problem.parameter_map.free)
    free = np.array(list(itertools.product(*(axes[name] for name in names[:size]))))
    points, tasks = [], []
    for others in itertools.product(*(axes[name] for name in names[size:])):
        held = holding(problem, dict(zip(names[size:], others, strict=True)))
        tasks += [(held, free[first : first + _POINTS_A_TASK]) for first in range(0, len(free), _POINTS_A_TASK)]
        points += [[*point, *others] for point in free]
    return np.array(points), np.concatenate(work.run(losses_at, tasks, "Searching the grid"))


def losses_at(problem: Problem, points: Array) -> Array:
    losses, bias = Objective(problem).losses(points)
    return losses - bias


def holding(problem: Problem, values: Mapping[str, float]) -> Problem:
    """The problem with these values of parameters that are not free, such as whole-number ones."""
    parameter_map, models = problem.parameter_map, {}
    for prefix, model in _prefixed(parameter_map).items():
        models[prefix] = model.at(**{k: values[prefix + k] for k in model.parameters if prefix + k in values})
    by_role = tuple(models[""] if "" in models else models[f"{role.name}."] for role in parameter_map.game.roles)
    return replace(problem, parameter_map=ParameterMap.of(RoleModels(by_role, parameter_map.label), parameter_map.game))


def _prefixed(parameter_map: ParameterMap) -> dict[str, Model]:
    """Each model by what stands before its parameters' names."""
    models = parameter_map.role_models.models
    if all(model is models[0] for model in models):
        return {"": models[0]}
    return {f"{parameter_map.game.roles[index].name}.": model for index, model in enumerate(models)}


def _unnamed(parameter_map: ParameterMap) -> dict[str, Parameter]:
    return {
        prefix + name: each
        for prefix, model in _prefixed(parameter_map).items()
        for name, each in model.parameters.items()
        if name not in model.named
    }
