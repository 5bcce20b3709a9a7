"""The log-likelihood of choices as a JAX function, for inference of your own."""

from dataclasses import dataclass, field
from typing import Unpack, cast

import jax
import jax.numpy as jnp
import pandas as pd

from playfit.api.sources import Data, Reading, load_choices
from playfit.engine.replaying import exact_criteria
from playfit.errors import InputError, NotApplicable, listing
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.forecaster import Forecaster
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap
from playfit.estimation.likelihood.forecasting.traits import Draws
from playfit.estimation.likelihood.subjects import Subjects
from playfit.games import GameLike
from playfit.models.naming import ModelLike, role_models


@dataclass(frozen=True, eq=False)
class LogLikelihood:
    """Call it with every free parameter, each one number or one a person, to get each person's log-likelihood.

    It can be compiled and differentiated. Values are not checked against the `bounds`.
    """

    bounds: dict[str, tuple[float, float]]
    people: pd.DataFrame = field(repr=False)
    """Who each place of the result is."""
    _forecaster: Forecaster = field(repr=False)

    def __call__(self, **values: jax.Array) -> jax.Array:
        if values.keys() != self.bounds.keys():
            raise InputError(f"give a value of each of {listing(self.bounds)}, and of nothing else.")
        if jnp.zeros(()).dtype != jnp.float64:
            raise InputError('likelihoods take double precision. First run jax.config.update("jax_enable_x64", True).')
        rows = [jnp.broadcast_to(jnp.asarray(values[name], float), len(self.people)) for name in self.bounds]
        own = jnp.array(rows).reshape(1, -1, len(self.people))
        return cast(jax.Array, _compiled(self._forecaster.program, self._forecaster.data, own)[0])


_compiled = jax.jit(exact_criteria, static_argnums=0)


def log_likelihood(
    data: Data, model: ModelLike, *, game: GameLike | None = None, from_round: int = 1, **reading: Unpack[Reading]
) -> LogLikelihood:
    """The exact log-likelihood of choices as a JAX function, for inference of your own.

    Parameters
    ----------
    data
        Choices, as `load_panel` takes them.
    model
        A model that draws nothing at random and solves no equilibrium. Its named parameters are held.
    game
        The game in which the choices were made. A `Panel` has its own.
    from_round
        The first round of each match that is scored. Models still learn from round 1.
    **reading
        The reading options of `load_panel`.

    Returns
    -------
    LogLikelihood
        Call it in double precision with every free parameter, each one number or an array [person], to get an array
        [person]. Its `bounds` lists those parameters, and its `people` says who each place is.

    Examples
    --------
    >>> import jax
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> of_each = playfit.log_likelihood(play, "sfp(w=0.3)", game="stag-hunt")
    >>> with jax.enable_x64(True):
    ...     of_each(lam=1.5).shape
    (48,)
    """
    choices = Choices(load_choices(data, game, reading, "log_likelihood"), from_round)
    parameter_map, subjects = (
        ParameterMap.of(role_models(model, choices.panel.game), choices.panel.game, choices.roles),
        Subjects.of(choices),
    )
    forecaster = Forecaster.of(choices, parameter_map, subjects.of_row, Draws(), seed=0).with_exact_logs()
    if not forecaster.direct:
        raise NotApplicable(
            f"the likelihood of {parameter_map.label} takes random draws or an equilibrium solver, so it is no JAX"
            " function. Use `fit` or `score`."
        )
    return LogLikelihood({f.name: (f.scale.low, f.scale.high) for f in parameter_map.free}, subjects.names, forecaster)
