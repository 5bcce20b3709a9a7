from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self, cast

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import InputError, NotApplicable, listing
from playfit.games import Game
from playfit.models.axes import ByAction, ByPerson, Count, Key, Number
from playfit.models.layout import Layout
from playfit.models.model import Model, State
from playfit.models.parameters import Parameter
from playfit.models.setting import Feedback, Setting
from playfit.models.wrappers.side_by_side import SideBySide


class Mixture(SideBySide):
    """Each person follows one of several models throughout.

    Each type has its own parameters, as in `lam[sfp]`, and a share, as in `share[sfp]`. The shares are even unless
    they are fitted or named. Name all but one, and that one takes the rest.
    """

    takes = (2, 64)
    compiled_in = ("labels", "only")

    only: ClassVar[int | None] = None
    """The type of everyone, where a likelihood takes the types one at a time."""

    def __init__(self, *parts: Model, labels: Sequence[str] | None = None, **values: float | str) -> None:
        labels = [repr(part) for part in parts] if labels is None else list(labels)
        vars(self)["labels"] = tuple(
            f"{label}#{labels[: place + 1].count(label)}" if labels.count(label) > 1 else label
            for place, label in enumerate(labels)
        )
        super().__init__(*parts, **values)
        named = {name: value for name, value in self.own_named.items() if name in self._shares}
        if named and (len(named) < len(self._shares) or abs(sum(self._weights) - 1) > 1e-6):
            raise InputError(
                f"model {self.name}: give all of {listing(self._shares)}, or all but one, as numbers that sum to 1."
                " To have a fit estimate them, give none."
            )

    @property
    def own_parameters(self) -> dict[str, Parameter]:
        share = Parameter(1 / max(len(self.labels), 1), 0, 1, is_share=True)
        return dict.fromkeys(self._shares, share) | self.declared()

    @property
    def type_shares(self) -> list[jax.Array]:
        weights = [weight * (weight >= 0) for weight in self._weights]  # with >, a share of 0 would lose its gradient
        return [weight / sum(weights) for weight in weights]

    def label_of(self, owner: Model, name: str) -> str | None:
        """The type to which a parameter belongs, if it is one type's alone."""
        types = zip(self.labels, self.parts, self._shares, strict=True)
        return next((label for label, part, share in types if name == share or owner in part.members), None)

    def of_type(self, index: Count) -> Self:
        return self._copy(only=index)

    def traced(self, values: Mapping[str, Number]) -> Self:
        return super().traced(self._with_the_rest(values, jnp.maximum))

    def check(self, game: Game) -> None:
        super().check(game)
        for part in self.parts:
            if part.keeps_seat:
                raise NotApplicable(f"model {part.name} is of whole groups, so it cannot be one type of person.")

    def start(self, setting: Setting, key: Key) -> State:
        own, *keys = jax.random.split(key, len(self.parts) + 1)
        states = [self._part(place).start(self._setting(setting, place), keys[place]) for place in self._playing]
        return (self.drawn_types(setting, own) if self.only is None else ()), states

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        types, states = state
        found: Number = 0.0
        for place, inner in zip(self._playing, states, strict=True):
            own = self._setting(setting, place)
            own = replace(own, followed=own.followed & (types == place)) if self.only is None else own
            probabilities = self._part(place).choose(inner, own, key)
            if self.by_set != self.parts[place].by_set:
                probabilities = jnp.broadcast_to(probabilities, own.shape)[self._rows(setting, place)]
            found = jnp.where(types == place, probabilities, found) if self.only is None else probabilities
        return cast(ByAction, found)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        (types, states), later = state, []
        for place, inner in zip(self._playing, states, strict=True):
            own, told = self._setting(setting, place), feedback
            if self.by_set != self.parts[place].by_set:
                told = replace(told, chosen=jax.ops.segment_max(told.chosen, self._rows(setting, place), own.shape[0]))
            later.append(self._part(place).learn(inner, told, own))
        return types, later

    def drawn_types(self, setting: Setting, key: Key) -> ByPerson:
        """Each person's type, drawn by the shares."""
        shares = jnp.stack(jnp.broadcast_arrays(*self.type_shares)).reshape(len(self.labels), -1)
        return (setting.uniform(key, 1) >= jnp.cumsum(shares, axis=0)[:-1]).sum(0)

    @property
    def _shares(self) -> list[str]:
        return [f"share[{label}]" for label in self.labels]

    @property
    def _weights(self) -> list[Any]:
        """The shares as given. In a search they need not sum to 1."""
        return [getattr(self, name) for name in self._shares]

    @property
    def _playing(self) -> Sequence[int]:
        return range(len(self.parts)) if self.only is None else [self.only]

    def _part(self, place: int) -> Model:
        """A type's model as it plays."""
        return self.parts[place]

    def _name(self, values: Mapping[str, float | str]) -> None:
        if any(isinstance(values.get(name), str) for name in self._shares):
            raise InputError(f"model {self.name}: give a share as a number. To have a fit estimate them, give none.")
        super()._name(self._with_the_rest(values, max))

    def _with_the_rest(self, values: Mapping[str, Any], maximum: Any) -> dict[str, Any]:
        """Where just one share is not given, it is what the others leave."""
        missing = [name for name in self._shares if name not in values]
        rest = 1 - sum(values.get(name, 0) for name in self._shares)
        return {**values, missing[0]: maximum(rest, 0.0)} if len(missing) == 1 else dict(values)

    def _rows(self, setting: Setting, place: int) -> Array:
        """For each row of this model's arrays, a type's own row. They differ where only the type thinks in cells."""
        if self.by_set == self.parts[place].by_set:
            return np.arange(setting.shape[0])
        return Layout.of(setting.rules, setting.role).cell_of

    def _setting(self, setting: Setting, place: int) -> Setting:
        """The setting as one type would have it alone."""
        first = np.unique(self._rows(setting, place), return_index=True)[1]
        return replace(
            super()._setting(setting, place),
            legal=setting.legal[first],
            first_round=setting.first_round[first],
            action_values=setting.action_values[first],
        )
