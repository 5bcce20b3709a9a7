from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import InputError, listing
from playfit.games import Game, Rules
from playfit.models.axes import ByAction, Count, Key
from playfit.models.model import Model, State
from playfit.models.setting import Feedback, Setting
from playfit.models.wrappers.side_by_side import SideBySide


class ByStage(SideBySide):
    """One role's models, each for the stage that its label names. One labelled by the role has all its other stages.

    Each learns from whole rounds, as it would alone, and makes only the choices of its own stages.
    """

    name = "by_stage"
    takes = (1, 64)

    def __init__(self, *parts: Model, labels: Sequence[str]) -> None:
        vars(self)["labels"] = tuple(labels)
        super().__init__(*parts)

    @property
    def type_shares(self) -> list[Any]:
        mixed = [part.type_shares for part in self.parts if len(part.type_shares) > 1]
        return mixed[0] if len(mixed) == 1 else [1.0]

    def of_type(self, index: Count) -> Self:
        count = len(self.type_shares)
        return self._copy(parts=tuple(p.of_type(index) if len(p.type_shares) == count else p for p in self.parts))

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        self._choosers(game.rules, role)
        return super().prepare(game, role)

    def start(self, setting: Setting, key: Key) -> State:
        keys = jax.random.split(key, len(self.parts))
        return [part.start(self._setting(setting, place), keys[place]) for place, part in enumerate(self.parts)]

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        choosers, keys = self._choosers(setting.rules, setting.role), jax.random.split(key, len(self.parts))
        by_stage = choosers[[cells.start for _, cells in setting.rules.roles[setting.role].with_cells()], None]
        settings = [self._setting(setting, place) for place in range(len(self.parts))]
        own = [replace(each, followed=each.followed & (by_stage == place)) for place, each in enumerate(settings)]
        found, *others = (part.choose(state[place], own[place], keys[place]) for place, part in enumerate(self.parts))
        for place, probabilities in enumerate(others, 1):
            found = jnp.where(choosers[:, None, None] == place, probabilities, found)
        return found

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        return [part.learn(state[at], feedback, self._setting(setting, at)) for at, part in enumerate(self.parts)]

    def __repr__(self) -> str:
        return ", ".join(f"{label}={part!r}" for label, part in zip(self.labels, self.parts, strict=True))

    def _choosers(self, rules: Rules, role: int) -> Array:
        """For each cell, the place of the part that chooses there."""
        own = rules.roles[role]
        names = [stage.name if stage.name in self.labels else own.name for stage in own.stages]
        if not names or set(names) - set(self.labels):
            raise InputError(f"the models are for {listing(self.labels)}, which are not the stages of {own.name} here.")
        return np.repeat(list(map(self.labels.index, names)), [stage.cells for stage in own.stages])
