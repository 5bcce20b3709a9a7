"""`map`: how well one model forecasts choices at each point of a grid of its parameters."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Unpack, get_args

import numpy as np
import pandas as pd

from playfit import limits
from playfit.api.sources import Data, Reading, load_choices
from playfit.arrays import Array
from playfit.engine.replay import SMALLEST
from playfit.errors import InputError, listing, located, unknown
from playfit.estimation.candidates import Models
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.forecaster import Criterion, Forecaster
from playfit.estimation.likelihood.forecasting.parameter_map import Free, ParameterMap
from playfit.estimation.likelihood.forecasting.traits import Draws
from playfit.estimation.likelihood.scores import scope, simulation_note
from playfit.games import GameLike
from playfit.models import Model
from playfit.models.naming import role_models_of_each
from playfit.models.parameters import FREE
from playfit.notes import Detail
from playfit.results.maps import GridScores
from playfit.runtime.progress import progress_bar

_MOST_POINTS, _AT_ONCE = 100_000, 64


def parameter_map(
    data: Data,
    model: Models,
    *,
    grid: Mapping[str, Sequence[float]],
    game: GameLike | None = None,
    criterion: Criterion = "likelihood",
    from_round: int = 1,
    draws: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    progress: bool = False,
    **reading: Unpack[Reading],
) -> GridScores:
    """Score one model's forecasts at every point of a grid of its parameters, with everyone alike.

    Parameters
    ----------
    data
        Choices, as `load_panel` takes them.
    model
        One model. Parameters that the grid leaves out keep their named or published values.
    grid
        Values by parameter. Every combination is scored, up to 100,000.
    game
        The game in which the choices were made. A `Panel` has its own.
    criterion
        `"likelihood"`, `"msd"` or `"poi"`, as `score` gives them.
    from_round, draws, samples
        Which choices are scored, and how they are forecast, as in `score`.
    seed
        One seed gives one result.
    progress
        Show a progress bar.
    **reading
        The reading options of `load_panel`.

    Returns
    -------
    GridScores
        A row for each point, with its values and the criterion.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> scores = playfit.parameter_map(play, "sfp(w=0.3)", grid={"lam": [0.5, 1.5, 5]}, game="stag-hunt").table
    >>> print(scores["lam"][scores["log_likelihood"].idxmax()])
    1.5
    """
    if criterion not in get_args(Criterion):
        raise unknown("criterion", criterion, get_args(Criterion))
    choices = Choices(load_choices(data, game, reading, "map"), from_round)
    panel, counts = choices.panel, Draws.of(draws, samples)
    role_models, *others = role_models_of_each(model or [], panel.game)
    if others:
        raise InputError("map takes one model at a time.")
    freed = {
        model: model.at(**{name: FREE for name in _usually_held(model) if name in {k.rpartition(".")[2] for k in grid}})
        for model in role_models.models
    }
    role_models = replace(role_models, models=tuple(freed[model] for model in role_models.models))
    parameter_map = ParameterMap.of(role_models, panel.game, choices.roles)
    with located("grid"):
        axes = _axes({each.name: each for each in parameter_map.free}, grid)
    table = pd.DataFrame(itertools.product(*axes.values()), columns=list(axes))
    held = {each.name: each.start for each in parameter_map.free if each.name not in axes}
    points = table.assign(**held)[[each.name for each in parameter_map.free]].to_numpy(float)
    forecaster = Forecaster.of(choices, parameter_map, choices.column("person"), counts, seed, criterion)
    totals = _totals(forecaster, points, progress)
    if not np.isfinite(totals).any():
        raise InputError(
            f"{role_models.label} gives some choice no chance at every point. Widen the grid, or use `criterion='msd'`."
        )
    columns: dict[str, Callable[[], dict[str, Array]]] = {
        "likelihood": lambda: {"log_likelihood": totals},
        "msd": lambda: {"msd": np.sqrt(-totals / choices.legal[choices.scored].sum())},
        "poi": lambda: {"poi": -totals / choices.scored.sum()},
    }
    notes: list[str] = [Detail("These figures are in sample, with the same values for everyone.")]
    notes += [f"Held at published values: {listing(f'{k} = {v:g}' for k, v in held.items())}."] * bool(held)
    return GridScores(
        title=f"{role_models.label} over a grid, on {scope(choices)}",
        table=table.assign(**columns[criterion]()),
        criterion="log_likelihood" if criterion == "likelihood" else criterion,
        notes=(*panel.notes, *notes, *[simulation_note(counts)] * forecaster.simulated),
        settings={"seed": seed, "from_round": from_round, "criterion": criterion, "data_sha256": panel.digest},
    )


def _usually_held(model: Model) -> list[str]:
    return [
        name for name, each in model.parameters.items() if each.fixed and not each.whole and name not in model.named
    ]


def _axes(free: Mapping[str, Free], grid: Mapping[str, Sequence[float]]) -> dict[str, Array]:
    axes = {}
    for name, values in grid.items():
        if name not in free:
            raise unknown("free parameter", name, free)
        scale, axis = free[name].scale, np.unique(pd.to_numeric(np.ravel(values), errors="coerce")).astype(float)
        if not (len(axis) and np.isfinite(axis).all() and scale.low <= axis[0] and axis[-1] <= scale.high):
            raise InputError(f"give {name} one finite value or more, from {scale.low:g} to {scale.high:g}.")
        axes[name] = axis
    if not axes:
        raise InputError(f"it is empty. Give values of any of: {listing(free)}.")
    if lacking := [name for name, each in free.items() if name not in axes and each.start in (None, math.inf)]:
        raise InputError(f"{lacking[0]} has no finite published value. Add it to the grid, or name it in the model.")
    limits.within(math.prod(map(len, axes.values())), _MOST_POINTS, "points", "Use fewer values.")
    return axes


def _totals(forecaster: Forecaster, points: Array, progress: bool) -> Array:
    """Each point's criterion summed over people. The last batch is filled up, so that one shape is compiled."""
    size, totals = min(_AT_ONCE, len(points)) if forecaster.direct else 1, []
    with progress_bar("Replaying", progress, math.ceil(len(points) / size)) as advance:
        for first in range(0, len(points), size):
            batch = np.resize(points[first : first + size], (size, points.shape[1]))
            values = batch[..., None].repeat(forecaster.subjects, -1)
            terms = forecaster.criteria(values)
            totals.append(terms.sum(1))
            for point in np.flatnonzero((terms < np.log(SMALLEST) + 1).any(1) & np.isfinite(terms).all(1)):
                if forecaster.program.criterion == "likelihood":  # which in a search has a floor
                    totals[-1][point] = forecaster.forecasts(values[point]).logs[forecaster.choices.scored].sum()
            advance(1)
    return np.concatenate(totals)[: len(points)]
