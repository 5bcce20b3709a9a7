"""A start that was estimated, and the wrappers that give it to a model.

A start has up to two layers of probabilities. The model gets the first as its `first_round`, from which most models
take their initial propensities, so that layer is what lasts. The second, if there is one, is the first choice itself.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeAlias

import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.layout import Layout, matching_options, option_labels
from playfit.models.model import Model, State
from playfit.models.setting import Setting
from playfit.models.varied import Settled
from playfit.models.wrappers.mixture import Mixture

Probabilities: TypeAlias = tuple[tuple[tuple[float, ...], ...], ...]
"""A start's probabilities, by layer, cell and action."""
Condition: TypeAlias = tuple[tuple[str, float | str], ...]
"""A game's parameters, in order of name."""
_ESTIMATED, _FIRST_CHOICE = "estimated first round", "estimated first choice"
"""The keys of the two layers in `setting.prepared`. If `Started` is nested, the inner one holds."""


@dataclass(frozen=True)
class FirstRounds:
    """One role's start, over its `options`: in each condition that the fit saw, and `elsewhere`.

    `estimated` is how many parameters it counts for. With two layers, `types` marks the types of person who make
    their first choice by the second.
    """

    options: tuple[tuple[str, ...], ...]
    estimated: int
    elsewhere: Probabilities
    by_condition: tuple[tuple[Condition, Probabilities], ...] = ()
    types: tuple[bool, ...] = ()

    @classmethod
    def of(
        cls,
        options: Iterable[Iterable[str]],
        estimated: int,
        elsewhere: ArrayLike,
        by_condition: Iterable[tuple[Mapping[str, float | str], ArrayLike]] = (),
        types: Iterable[bool] = (),
    ) -> "FirstRounds":
        """Build it from tables [layer, cell, action]. Those of `by_condition` come with their parameters."""

        def frozen(table: ArrayLike) -> Probabilities:
            return tuple(tuple(map(tuple, layer)) for layer in np.array(table, float).tolist())

        conditions = tuple((tuple(sorted(parameters.items())), frozen(table)) for parameters, table in by_condition)
        return cls(tuple(map(tuple, options)), estimated, frozen(elsewhere), conditions, tuple(types))

    def in_game(self, game: Game, role: int) -> Array:
        """The probabilities [layer, cell, action] for this game's parameters and actions.

        Actions that the fit did not have keep the game's own chances, and the rest share what is left by their odds.
        """
        table = np.array(dict(self.by_condition).get(tuple(sorted(game.parameters.items())), self.elsewhere))
        own, (cell, option) = Layout.of(game.rules, role).first_round, matching_options(game.rules, role, self.options)
        odds = table[:, cell, option] * (known := option >= 0)
        whole = odds.sum(-1, keepdims=True)
        return np.where(known & (whole > 0), odds / whole.clip(1e-300) * (own * known).sum(-1, keepdims=True), own)

    def caution(self, game: Game, role: int) -> str:
        """How this start is changed for a role that has other actions, if it is."""
        labels = option_labels(game.rules, role)
        if set(map(frozenset, labels)) == set(map(frozenset, self.options)):
            return ""
        known = (matching_options(game.rules, role, self.options)[1] >= 0)[Layout.of(game.rules, role).legal]
        if not known.any():
            return "its first round is not used"
        if known.all() and not set(labels[0]) < set(self.options[0]):
            return "its first round is stretched to this range"
        return "its first round is carried over as far as the actions match"


class Started(Settled):
    """A model that starts from estimated `first_rounds`, in place of the game's."""

    compiled_in = ("first_rounds",)
    first_rounds: ClassVar[FirstRounds]

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        rows = Layout.of(game.rules, role).cell_of if self.by_set else slice(None)
        layers = self.first_rounds.in_game(game, role)
        own = {_ESTIMATED: layers[0][rows], _FIRST_CHOICE: np.log(layers[-1].clip(1e-30))}
        return {**own, **super().prepare(game, role)}

    def _for_inner(self, setting: Setting) -> Setting:
        lasting, first = setting.prepared[_ESTIMATED], setting.prepared[_FIRST_CHOICE]
        return replace(setting, first_round=lasting, first_round_estimated=True, first_choice=first)


class FirstChoice(Settled):
    """A model whose choices before any learning are those of `setting.first_choice`."""

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        assert setting.first_choice is not None
        later, is_first = self.inner.choose(state, setting, key), setting.round == 1
        rows = Layout.of(setting.rules, setting.role).cell_of if self.by_set else slice(None)
        first = setting.first_choice[rows].astype(setting.first_round.dtype)
        if (scores := setting.scores_of(later)) is not None:
            return setting.logit(jnp.where(is_first, first, scores))
        return jnp.where(is_first, setting.logit(first), later)


def types_of(model: Model) -> Sequence[Model]:
    """A mixture's types, without any wrappers around it. Any other model is its own one type."""
    if len(model.type_shares) == 1 or model.types_alike:
        return [model]
    if isinstance(model, Mixture):
        return model.parts
    return types_of(model.parts[0]) if len(model.parts) == 1 else [model] * len(model.type_shares)


def with_first_choice(model: Model, types: Sequence[bool]) -> Model:
    """The model with `FirstChoice` around those of its `types_of` that are marked."""
    if len(types) < 2:
        return FirstChoice(model) if any(types) else model
    of_parts = [types if len(part.type_shares) > 1 else [any(types)] for part in model.parts]
    marks = [[each] for each in types] if isinstance(model, Mixture) else of_parts
    return model._copy(parts=tuple(map(with_first_choice, model.parts, marks)))
