"""A model's inner quantities at each choice, such as attractions and prediction errors, for use as regressors."""

from collections.abc import Iterator

import jax
import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.engine import replaying
from playfit.engine.replay import Replay
from playfit.engine.replaying import RoleData
from playfit.estimation.likelihood.forecasting.forecast_table import choice_table
from playfit.estimation.likelihood.forecasting.forecaster import Forecaster
from playfit.estimation.likelihood.population.given_people import GivenPeople
from playfit.models import Mixture
from playfit.models.positions import Positions
from playfit.models.user_files import blaming_files
from playfit.notes import Caution
from playfit.report.result import Result
from playfit.runtime.xla import on_cpu

_OWN = Caution(
    "Each person's parameters, traits and type are estimated from all their choices, later ones too. So these values"
    " describe those choices, and are no forecasts of them."
)
_TIMING = (
    "Values are as they stood when the person chose. What the round taught, such as a prediction error, is in that"
    " round's row, and is empty where the data lack what the model learns from."
)
_NONE = Caution("This model plays a fixed strategy here, so it has no inner values. The main table has its forecasts.")
_OPTIONS = (
    "Columns are of the learner's options, such as shares of an amount, in the situation nearest to the person's."
    " The main table has the probabilities of the actions that were open."
)


def inner_values(given: GivenPeople) -> Result:
    """A row a choice. A quantity that each action has takes a column for each, such as `attraction_stag`."""
    own, columns = given.at_own_means(), dict[str, Array]()
    forecaster, types = own.forecaster, given.forecaster.forecasts(given.values).types
    values = np.concatenate([forecaster.parameter_map.for_models(own.values), forecaster.likely_traits(own.values)])

    def fill(name: str, rows: Array, found: Array) -> None:
        columns.setdefault(name, np.full(len(own.subject), np.nan))[rows] = found

    for prepared, serves in forecaster.prepared(own.values):
        for role, data in zip(forecaster.program.roles, prepared, strict=True):
            rows = forecaster.order[data.places[0]]
            count = len(forecaster.parameter_map.role_models.models[role[0].role].type_shares)
            mixture = next((each for each in data.model.members if isinstance(each, Mixture) and count > 1), None)
            for index, label in enumerate([f"[{label}]" for label in mixture.labels] if mixture else [""]):
                if mixture:
                    fill(f"p_type{label}", rows, types[index, own.subject[rows]])
                typed = data._replace(model=data.model.of_type(index))
                for name, where, found in _of_type(forecaster, role, typed, values, label):
                    fill(name, rows[applies := where & serves[own.subject[rows]]], found[applies])
    is_own = own.values.any() or own.forecaster is not given.forecaster or forecaster.has_traits or len(types) > 1
    has_options = bool(columns) and any(each.replay_data.choice_sets for each in forecaster.data)
    return Result(
        title=f"{forecaster.choices.panel.source}: the inner values of {forecaster.parameter_map.label}",
        table=pd.concat([choice_table(forecaster.choices), pd.DataFrame(columns)], axis=1),
        notes=(*[_OWN] * bool(is_own), _TIMING if columns else _NONE, *[_OPTIONS] * has_options),
    )


def _of_type(
    forecaster: Forecaster, role: tuple[Replay, Positions], data: RoleData, values: Array, label: str
) -> Iterator[tuple[str, Array, Array]]:
    """Each column's name, which of the role's rows have it, and its values in all of them."""
    with blaming_files([data.model]), on_cpu():
        found = replaying.inner_values(role, data, values, jax.random.key(forecaster.seed))
    parameters, usual, choosing, learning = jax.tree.map(np.asarray, found)
    row, time, sets, sequence = map(np.asarray, data.places)
    cells, choices = role[0].rules.roles[role[0].role].cells, forecaster.choices
    is_choice = ((choices.sets >= 0) & (choices.legal.sum(1) > 1))[forecaster.order[row]]
    cell = choices.column("cell")[forecaster.order[row]].clip(0)
    usual = {name + label: each for name, each in usual.items()}
    for name, each in {**parameters, **usual, **choosing, **learning}.items():
        each = each[:, None, None] if each.ndim == 2 else each[:, None] if each.ndim == 3 else each
        where = is_choice & (np.asarray(data.teaches) | (name not in learning))
        place = (time, cell if each.shape[1] == len(cells) else sets, sequence)
        step, own, person = (np.minimum(at, each.shape[axis] - 1) for at, axis in zip(place, (0, 1, 3), strict=True))
        by_option = each[step, own, :, person]
        if each.shape[2] == 1:
            yield name, where, by_option[:, 0]
            continue
        for index in np.unique(cell):
            for slot, action in enumerate(cells[index].slots):
                yield f"{name}_{action}", where & (cell == index), by_option[:, slot]
