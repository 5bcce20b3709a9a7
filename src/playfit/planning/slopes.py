"""Simulated people whose parameters depend on a covariate, to plan a study of its slopes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.engine.drawn_schedules import needs_schedule
from playfit.engine.plan import Plan
from playfit.engine.simulation import by_shape
from playfit.errors import InputError, NotApplicable, unknown
from playfit.games import Game
from playfit.models import Model
from playfit.models.naming import RoleModels
from playfit.models.scales import Scale
from playfit.models.varied import Varied

CovariateOf = Literal["person", "unit"]
COLUMN = "covariate"


@dataclass(frozen=True)
class Slopes:
    """By parameter, its slope on the unbounded scale in a standard normal covariate `of` each person or unit."""

    by_parameter: Mapping[str, float]
    of: CovariateOf

    @classmethod
    def checked(
        cls, slopes: Mapping[str, float] | None, of: CovariateOf | None, players: list[RoleModels]
    ) -> "Slopes | None":
        """None if there are no slopes. Each of the `players` must have every parameter that is given one."""
        if not slopes:
            if of:
                raise InputError("`covariate_of=` describes the covariate of `slopes=`. Give a slope, or leave it out.")
            return None
        if of not in (None, *get_args(CovariateOf)):
            raise unknown("owner of the covariate", of, get_args(CovariateOf))
        for each in players:
            if each.estimated is not None:
                raise InputError(f"{each.label} is a population already. To give it slopes, name its model and values.")
            for name, slope in slopes.items():
                having = [model for model in each.models if name in _that_can_vary(model)]
                if not having:
                    raise unknown(
                        f"parameter of {each.label} that can have a slope", name, _that_can_vary(each.models[0])
                    )
                if not abs(slope) <= 10:
                    raise InputError(f"the slope of {name} is {slope}. Give one from -10 to 10.")
                for model in having:
                    model.check_complete()
                    if not model.parameters[name].low < model.values[name] < model.parameters[name].high:
                        raise InputError(f"{name} is on a bound, about which it cannot vary. Give a value inside.")
        return cls(dict(slopes), of or "person")

    @property
    def formulas(self) -> dict[str, str]:
        """The `covariates` of a fit that estimates these slopes."""
        return dict.fromkeys(self.by_parameter, COLUMN)

    def drawn(self, games: Mapping[str, Game], seed: int) -> Array:
        """The covariate of everyone in one of the engine's batches, as [place in a pool, pool]."""
        listed, rng = list(games.values()), np.random.default_rng([seed, 1])
        if needs_schedule(listed[0]) or len(list(by_shape(games))) > 1:
            raise NotApplicable(
                "`slopes=` cannot be simulated where conditions differ in size or length, or where roles are redrawn,"
                " feedback is withheld in some rounds or people sit on a network. Plan with a simpler design."
            )
        plan = Plan.of(listed, 1)
        people = listed[0].players * plan.protocol.groups_per_pool
        return np.broadcast_to(
            rng.normal(size=(people if self.of == "person" else 1, plan.pools)), (people, plan.pools)
        )

    def models(self, role_models: RoleModels, game: Game, covariate: Array) -> RoleModels:
        """The models with a value of each parameter for every person in a batch."""
        ends = np.cumsum([role.count for role in game.roles]) * game.protocol.groups_per_pool
        by_role = zip(role_models.models, np.split(covariate, ends[:-1]), strict=True)
        return replace(role_models, models=tuple(self._shifted(model, own.ravel()) for model, own in by_role))

    def column(self, play: pd.DataFrame, covariate: Array, pools: int) -> Array:
        """The covariate of each row of simulated play, which has so many pools in each condition."""
        people, batch = covariate.shape
        return np.asarray(covariate[(play["subject"] - 1) % people, (play["session"] - 1) % pools % batch])

    def _shifted(self, model: Model, covariate: Array) -> Model:
        values = {}
        for name in self.by_parameter.keys() & _that_can_vary(model):
            scale = Scale(model.parameters[name].low, model.parameters[name].high)
            values[name] = scale.natural(scale.unbounded(model.values[name]) + self.by_parameter[name] * covariate)
        return (model.about_own_values() if isinstance(model, Varied) else model).traced(values)


def _that_can_vary(model: Model) -> list[str]:
    own = model.parameters.items()
    return [
        name for name, each in own if not (each.whole or each.fixed or each.is_share or name in model.prepares_with)
    ]
