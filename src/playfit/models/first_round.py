"""First-round probabilities that were estimated, and a model that starts from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Array
from playfit.games import Game
from playfit.games.roles import padded
from playfit.models.axes import ByAction, Key
from playfit.models.layout import Layout, nearest_options, option_labels
from playfit.models.model import Model, State
from playfit.models.setting import Feedback, Setting
from playfit.models.varied import Settled

Probabilities: TypeAlias = tuple[tuple[float, ...], ...]
"""First-round probabilities, by cell and then by action."""
Condition: TypeAlias = tuple[tuple[str, float | str], ...]
"""A game's parameters, in order of name."""
_ESTIMATED = "estimated first round"
"""The key of the estimated first round in `setting.prepared`. If `Started` is nested, the inner one holds."""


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
        elsewhere: ArrayLike,
        by_condition: Iterable[tuple[Mapping[str, float | str], ArrayLike]] = (),
    ) -> "FirstRounds":
        """Build it from tables [cell, action]. Each table of `by_condition` comes with its condition's parameters."""

        def frozen(table: ArrayLike) -> Probabilities:
            return tuple(map(tuple, np.array(table, float).tolist()))

        conditions = tuple((tuple(sorted(parameters.items())), frozen(table)) for parameters, table in by_condition)
        return cls(tuple(map(tuple, options)), estimated, frozen(elsewhere), conditions)

    def in_game(self, game: Game, role: int) -> Array:
        """The probabilities [cell, action] for this game's parameters, stretched to its range if that is another."""
        table = np.array(dict(self.by_condition).get(tuple(sorted(game.parameters.items())), self.elsewhere))
        if self.options == option_labels(game.rules, role):
            return table
        layout, legal = (
            Layout.of(game.rules, role),
            padded([[True] * len(each) for each in self.options], table.shape[1], False),
        )
        if len(legal) != len(layout.legal):
            return layout.first_round
        table = np.take_along_axis(table, nearest_options(layout.legal, legal), 1) * layout.legal
        return np.asarray(table / table.sum(1, keepdims=True))

    def starting(self, model: Model, game: Game, role: int) -> Model:
        """The model with this first round; or as it is, if the role's actions are not these."""
        return Started(model, first_rounds=self) if self.options == option_labels(game.rules, role) else model


class Started(Settled):
    """A model that starts from estimated `first_rounds`, in place of the game's."""

    compiled_in = ("first_rounds",)
    first_rounds: ClassVar[FirstRounds]

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        rows = Layout.of(game.rules, role).cell_of if self.by_set else slice(None)
        return {_ESTIMATED: self.first_rounds.in_game(game, role)[rows], **super().prepare(game, role)}

    def start(self, setting: Setting, key: Key) -> State:
        return self.inner.start(_started(setting), key)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        return self.inner.choose(state, _started(setting), key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        return self.inner.learn(state, feedback, _started(setting))


def _started(setting: Setting) -> Setting:
    return replace(setting, first_round=setting.prepared[_ESTIMATED], first_round_estimated=True)
