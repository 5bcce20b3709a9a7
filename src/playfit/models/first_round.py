"""First-round probabilities that were estimated, and a model that starts from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.layout import Layout, option_labels
from playfit.models.model import Model, State
from playfit.models.setting import Feedback, Setting
from playfit.models.varied import Composite

Probabilities: TypeAlias = tuple[tuple[float, ...], ...]
"""[cell][action]"""
Condition: TypeAlias = tuple[tuple[str, float | str], ...]
"""A game's parameters, in order of name."""


@dataclass(frozen=True)
class FirstRounds:
    """One role's probabilities of its `options`: in each condition that the fit saw, and `elsewhere`.

    `estimated` is how many parameters they count for.
    """

    options: tuple[tuple[str, ...], ...]
    estimated: int
    elsewhere: Probabilities
    by_condition: tuple[tuple[Condition, Probabilities], ...] = ()

    @classmethod
    def of(
        cls,
        options: Iterable[Iterable[str]],
        estimated: int,
        elsewhere: Array,
        by_condition: Iterable[tuple[Mapping[str, float | str], Array]] = (),
    ) -> "FirstRounds":
        """From arrays or lists, and each condition's parameters."""

        def frozen(table: Array) -> Probabilities:
            return tuple(map(tuple, np.array(table, float).tolist()))

        conditions = tuple((tuple(sorted(parameters.items())), frozen(table)) for parameters, table in by_condition)
        return cls(tuple(map(tuple, options)), estimated, frozen(elsewhere), conditions)

    def in_game(self, game: Game) -> Array:
        """[cell, action]"""
        return np.array(dict(self.by_condition).get(tuple(sorted(game.parameters.items())), self.elsewhere))

    def starting(self, model: Model, game: Game, role: int) -> Model:
        """The model with this first round; or as it is, if the role's actions are not these."""
        return Started.of(self, (model,)) if self.options == option_labels(game.rules, role) else model


class Started(Composite):
    """One model with another first round than the game's. Its structure is the `FirstRounds`."""

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        first_round = vars(self)["structure"].in_game(game)
        rows = Layout.of(game.rules, role).cell_of if self.by_set else slice(None)
        return {**super().prepare(game, role), "1 first_round": first_round[rows]}  # 0 is the model's own

    def start(self, setting: Setting, key: Array) -> State:
        return self.members[0].start(self._inner(setting), key)

    def choose(self, state: State, setting: Setting, key: Array) -> Array:
        return self.members[0].choose(state, self._inner(setting), key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        return self.members[0].learn(state, feedback, self._inner(setting))

    def _inner(self, setting: Setting) -> Setting:
        first_round = setting.prepared["1 first_round"]
        return replace(self._setting(setting, 0), first_round=first_round, first_round_estimated=True)
