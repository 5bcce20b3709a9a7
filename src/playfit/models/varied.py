"""What a `Population` wraps around a model, so that its people can play."""

from dataclasses import replace
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from jax.scipy.special import ndtri

from playfit.models.axes import ByAction, Key
from playfit.models.layout import Layout
from playfit.models.model import Model, State
from playfit.models.positions import Positions
from playfit.models.scales import Scale
from playfit.models.setting import Feedback, Setting
from playfit.models.wrappers.wrapper import Wrapper


class Settled(Wrapper):
    """Holds what a fit found out about a model. Messages call it by the model's name, and it cannot be fitted again."""

    def __init__(self, inner: Model, **attributes: Any) -> None:
        vars(self).update(attributes)
        super().__init__(inner)

    def __repr__(self) -> str:
        return repr(self.inner)

    def _build_on(self, parts: tuple[Model, ...]) -> None:
        super()._build_on(parts)
        vars(self)["name"] = parts[0].name


class Varied(Settled):
    """Each person draws their own parameters, which are normal on their `scales` with these `centres` and `spreads`."""

    compiled_in = ("positions", "scales")
    arrays = ("centres", "spreads")

    positions: ClassVar[Positions]
    scales: ClassVar[tuple[Scale, ...]]
    centres: ClassVar[jax.Array]
    spreads: ClassVar[jax.Array]

    def start(self, setting: Setting, key: Key) -> State:
        own, inner = jax.random.split(key)
        drawn = self.centres[:, None] + self.spreads[:, None] * ndtri(setting.uniform(own, len(self.scales)))
        values = jnp.stack([scale.natural(row, jnp) for scale, row in zip(self.scales, drawn, strict=True)])
        model, setting = self._person(values, setting)
        return values, model.start(setting, inner)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        model, setting = self._person(state[0], setting)
        return model.choose(state[1], setting, key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        model, setting = self._person(state[0], setting)
        return state[0], model.learn(state[1], feedback, setting)

    def _person(self, values: jax.Array, setting: Setting) -> tuple[Model, Setting]:
        if (first_round := self.positions.probabilities(values)) is not None:
            rows = Layout.of(setting.rules, setting.role).cell_of if self.by_set else slice(None)
            setting = replace(setting, first_round=first_round[rows])
        return self.positions.model(self.inner, values), setting
