"""What a `Population` wraps around a model, so that its people can play."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from jax.scipy.special import ndtri

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.layout import Layout, matching_options
from playfit.models.model import Model, State
from playfit.models.parameters import Parameter
from playfit.models.positions import Positions
from playfit.models.scales import Scale
from playfit.models.setting import Feedback, Setting
from playfit.models.wrappers.wrapper import Wrapper

_SLOPES = "slopes of the first round"
"""Their key in `setting.prepared`."""


class Settled(Wrapper):
    """Holds what a fit found out about a model. Messages call it by the model's name, and it cannot be fitted again."""

    start_lasts = False
    keeps_means = True

    def __init__(self, inner: Model, **attributes: Any) -> None:
        vars(self).update(attributes)
        super().__init__(inner)

    def __repr__(self) -> str:
        return repr(self.inner)

    def _build_on(self, parts: tuple[Model, ...]) -> None:
        super()._build_on(parts)
        vars(self)["name"] = parts[0].name


class Tilted(Settled):
    """A person's first round depends on their covariates, which are this wrapper's `count` parameters.

    They are measured from their means. `slopes` [covariate, layer, cell, action] are those of the start's
    log-probabilities, over the `options` that they were fitted to.
    """

    compiled_in = ("count", "options")
    arrays = ("slopes",)

    count: ClassVar[int]
    options: ClassVar[tuple[tuple[str, ...], ...]]
    slopes: ClassVar[Array]

    @staticmethod
    def names(count: int) -> list[str]:
        return [f"covariate {place + 1}" for place in range(count)]

    @property
    def own_parameters(self) -> dict[str, Parameter]:
        return dict.fromkeys(self.names(self.count), Parameter(0.0, fixed=True))

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        cell, option = matching_options(game.rules, role, self.options)
        return {_SLOPES: self.slopes[..., cell, option] * (option >= 0), **super().prepare(game, role)}

    def _for_inner(self, setting: Setting) -> Setting:
        slopes = setting.prepared[_SLOPES]
        tilts = jnp.clip(sum(slopes[at] * getattr(self, name) for at, name in enumerate(self.own_parameters)), -30, 30)
        rows = Layout.of(setting.rules, setting.role).cell_of if self.by_set else slice(None)
        weights = setting.first_round * jnp.exp(tilts[0][rows])
        first = None if setting.first_choice is None else setting.first_choice + tilts[-1]
        return replace(setting, first_round=weights / weights.sum(1, keepdims=True), first_choice=first)


class Varied(Settled):
    """Each person draws their own parameters, which are normal on their unbounded `scales`.

    A person first draws a column of `centres` [parameter, row of covariates], by the rows' `cumulative` frequencies.
    `factor` turns independent standard normal numbers into deviations from those. With `own_medians`, the centres are
    the inner model's own values instead, which may differ from person to person.
    """

    compiled_in = ("positions", "scales", "own_medians")
    arrays = ("centres", "cumulative", "factor")

    positions: ClassVar[Positions]
    scales: ClassVar[tuple[Scale, ...]]
    own_medians: ClassVar[bool]
    centres: ClassVar[jax.Array]
    cumulative: ClassVar[jax.Array]
    factor: ClassVar[jax.Array]
    people: ClassVar[Any]
    """The `PlayerType` that made this model. Compiled code does not have it."""

    def about_own_values(self) -> "Varied":
        """The same spreads about the inner model's values."""
        return self._copy(own_medians=True)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        for name in dict(self.positions.parameters).keys() & self.inner.prepares_in(game):
            raise NotApplicable(
                f"in {game.source}, {name} belongs to an equilibrium, so it cannot differ between people."
            )
        return super().prepare(game, role)

    def start(self, setting: Setting, key: Key) -> State:
        own, inner = jax.random.split(key)
        centres = jnp.asarray(self.centres)
        if len(self.cumulative) > 1:
            centres = centres[
                :, jnp.searchsorted(self.cumulative[:-1], setting.uniform(jax.random.fold_in(own, 1), 1)[0])
            ]
        drawn = centres + self.factor @ ndtri(setting.uniform(own, len(self.scales)))
        for name, place in self.positions.parameters * self.own_medians:
            drawn = drawn.at[place].add(self.scales[place].unbounded(self.inner.values[name], jnp) - centres[place])
        values = jnp.stack([scale.natural(row, jnp) for scale, row in zip(self.scales, drawn, strict=True)])
        model, setting = self._person(values, setting)
        return values, model.start(setting, inner)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        model, setting = self._person(state[0], setting)
        setting.note(**{name: state[0][place] for name, place in self.positions.parameters})
        return model.choose(state[1], setting, key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        model, setting = self._person(state[0], setting)
        return state[0], model.learn(state[1], feedback, setting)

    def _person(self, values: jax.Array, setting: Setting) -> tuple[Model, Setting]:
        if (first_round := self.positions.probabilities(values)) is not None:
            rows = Layout.of(setting.rules, setting.role).cell_of if self.by_set else slice(None)
            setting = replace(setting, first_round=first_round[rows])
        return self.positions.model(self.inner, values), setting
