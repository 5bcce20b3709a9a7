"""Models made of others, which let a `Population` play."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtri

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game, Protocol
from playfit.games.protocol import FEEDBACK
from playfit.models.layout import Layout
from playfit.models.model import Model, State
from playfit.models.setting import Feedback, Setting


class Composite(Model):
    """`structure` is compiled in, and `parts` holds models and numbers. It needs what its models need."""

    smooth = False

    @classmethod
    def of(cls, structure: Any, parts: Any) -> Self:
        model = object.__new__(cls)
        model.__dict__.update(structure=structure, parts=tuple(parts))
        inner = model.members
        model.__dict__.update(
            name=" or ".join(each.name for each in inner),
            needs=max((each.needs for each in inner), key=list(FEEDBACK).index),
            uses=max((each.uses or each.needs for each in inner), key=list(FEEDBACK).index),
            by_set=any(each.by_set for each in inner),
            one_game=any(each.one_game for each in inner),
            first_round_note=max(each.first_round_note for each in inner),
        )
        return model

    @property
    def members(self) -> list[Model]:
        return [each for each in jax.tree.leaves(vars(self)["parts"], _is_model) if _is_model(each)]

    def at(self, **values: float | str) -> Self:
        return self  # it has no parameters of its own

    def traced(self, values: Mapping[str, Array]) -> Self:
        return self

    def check(self, game: Game) -> None:
        for each in self.members:
            each.check(game)
            if each.keeps_seat:
                raise NotApplicable(f"model {each.name} is of whole groups, so it cannot be one type of person.")

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        prepared = [each.prepare(game, role) for each in self.members]
        return {f"{place} {name}": part for place, parts in enumerate(prepared) for name, part in parts.items()}

    def _setting(self, setting: Setting, place: int) -> Setting:
        named = (name.split(" ", 1) for name in setting.prepared)
        prepared = {name: setting.prepared[f"{owner} {name}"] for owner, name in named if int(owner) == place}
        level = self.members[place].feedback_in(setting.rules, Protocol(feedback=setting.feedback))
        return replace(setting, prepared=prepared, feedback=level)

    def _flatten(self) -> tuple[list[Any], tuple[Any, ...]]:
        return list(vars(self)["parts"]), vars(self)["structure"]

    @classmethod
    def _unflatten(cls, structure: tuple[Any, ...], rest: Any) -> Self:
        return cls.of(structure, rest)


def _is_model(part: Any) -> bool:
    return isinstance(part, Model)


class Varied(Composite):
    """One model whose free parameters each person draws."""

    def start(self, setting: Setting, key: Array) -> State:
        (_, scales), (_, centres, spreads) = vars(self)["structure"], vars(self)["parts"]
        own, inner = jax.random.split(key)
        drawn = centres[:, None] + spreads[:, None] * ndtri(setting.uniform(own, len(scales)))
        values = jnp.stack([scale.natural(row, jnp) for scale, row in zip(scales, drawn, strict=True)])
        model, setting = self._person(values, setting)
        return values, model.start(setting, inner)

    def choose(self, state: State, setting: Setting, key: Array) -> Array:
        model, setting = self._person(state[0], setting)
        return model.choose(state[1], setting, key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        model, setting = self._person(state[0], setting)
        return state[0], model.learn(state[1], feedback, setting)

    def _person(self, values: Array, setting: Setting) -> tuple[Model, Setting]:
        positions, setting = vars(self)["structure"][0], self._setting(setting, 0)
        if (first_round := positions.probabilities(values)) is not None:
            rows = Layout.of(setting.rules, setting.role).cell_of if self.by_set else slice(None)
            setting = replace(setting, first_round=first_round[rows])
        return positions.model(self.members[0], values), setting


class Mixed(Composite):
    """Each person follows one of several models. Parts: the models, and their shares."""

    def start(self, setting: Setting, key: Array) -> State:
        own, *keys = jax.random.split(key, len(self.members) + 1)
        kind = (setting.uniform(own, 1) >= jnp.cumsum(vars(self)["parts"][1])[:-1, None]).sum(0)
        return kind, [each.start(self._setting(setting, place), keys[place]) for place, each in enumerate(self.members)]

    def choose(self, state: State, setting: Setting, key: Array) -> Array:
        kind, states = state
        chosen: Array = 0.0
        for place, each in enumerate(self.members):
            own = self._setting(setting, place)
            probabilities = jnp.broadcast_to(each.choose(states[place], own, key), own.shape)
            chosen = jnp.where(kind == place, probabilities[self._rows(setting, place)], chosen)
        return chosen

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        kind, states = state
        later = []
        for place, each in enumerate(self.members):
            own = self._setting(setting, place)
            chosen = jax.ops.segment_max(feedback.chosen, self._rows(setting, place), own.shape[0])
            later.append(each.learn(states[place], replace(feedback, chosen=chosen), own))
        return kind, later

    def _rows(self, setting: Setting, place: int) -> Array:
        """For each row of this model's arrays, the member's own row: they differ if only it thinks in cells."""
        if self.by_set == self.members[place].by_set:
            return np.arange(setting.shape[0])
        return Layout.of(setting.rules, setting.role).cell_of

    def _setting(self, setting: Setting, place: int) -> Setting:
        first = np.unique(self._rows(setting, place), return_index=True)[1]
        setting = super()._setting(setting, place)
        return replace(setting, legal=setting.legal[first], first_round=setting.first_round[first])
