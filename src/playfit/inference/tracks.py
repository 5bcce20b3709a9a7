"""A panel laid out for the engine's replay."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np

from playfit.arrays import Array
from playfit.data.panel import Panel
from playfit.engine.players import REVEALED, prepare
from playfit.engine.replay import Track
from playfit.errors import InputError, NotApplicable
from playfit.games import Tree
from playfit.games.protocol import FEEDBACK
from playfit.models import Model
from playfit.models.layout import Layout
from playfit.models.stationary import Stationary


class Places(NamedTuple):
    """Where a role's rows of the panel stand in its track."""

    row: Array
    step: Array
    set: Array
    spell: Array


@dataclass(frozen=True, eq=False)
class Choices:
    """A panel, and which of its rows count: the choices in some rounds of each match."""

    panel: Panel
    from_round: int = 1
    before_round: float = math.inf

    def __post_init__(self) -> None:
        if not self.real.any():
            raise InputError(f"{self.panel.source}: nobody ever has more than one action to choose from.")
        if self.from_round < 1 or not self.scored.any():
            last = self.panel.rows["round"].max()
            raise InputError(f"{self.panel.source}: --from-round is {self.from_round}. Give one from 1 to {last}.")

    @cached_property
    def real(self) -> Array:
        """The rows in which someone chose: no timeouts, and no forced moves."""
        return self.panel.chosen & (self.legal.sum(1) > 1)

    @cached_property
    def scored(self) -> Array:
        return self.real & (self.column("round") >= self.from_round) & (self.column("round") < self.before_round)

    @cached_property
    def roles(self) -> list[int]:
        """Those that the data hold."""
        return sorted(map(int, self.panel.rows["role_index"].unique()))

    @cached_property
    def sets(self) -> Array:
        """Each row's information set."""
        return self.column("set_index") if "set_index" in self.panel.rows else np.zeros(len(self.panel.rows), int)

    @cached_property
    def legal(self) -> Array:
        """[row, action]: the actions that were open."""
        layouts = {role: Layout.of(self.panel.game.rules, role) for role in self.roles}
        legal = np.zeros((len(self.panel.rows), max(each.legal.shape[1] for each in layouts.values())), bool)
        for role, each in layouts.items():
            places = self.places[role]
            legal[places.row, : each.legal.shape[1]] = each.legal[each.cell_of[places.set]]
        return legal

    @cached_property
    def places(self) -> dict[int, Places]:
        places = {}
        for role in self.roles:
            row = np.flatnonzero(self.column("role_index") == role)
            spell = np.unique(self.column("spell")[row], return_inverse=True)[1]
            places[role] = Places(row, self.column("step")[row], self.sets[row], spell)
        return places

    def column(self, name: str) -> Array:
        return self.panel.rows[name].to_numpy()

    def track(self, role: int, model: Model) -> Track:
        """The role's rows with what the model needs of them. Raises `NotApplicable` where they cannot give it."""
        panel, places = self.panel, self.places[role]
        layout = Layout.of(panel.game.rules, role)
        row = np.zeros((places.step.max() + 1, places.spell.max() + 1), int)
        row[places.step, places.spell] = np.arange(len(places.row))
        step = np.minimum(np.arange(len(row))[:, None], np.maximum.reduceat(places.step, _firsts(places.spell)))
        row = np.take_along_axis(row, step, axis=0)
        moves = np.zeros((len(row), len(layout.cell_of), layout.legal.shape[1], row.shape[1]), np.float32)
        moves[places.step, places.set, self.column("action_index")[places.row], places.spell] = places.set >= 0
        scored = np.zeros_like(moves[:, :, 0], bool)
        scored[places.step, places.set, places.spell] = self.scored[places.row]
        condition = self._conditions(role)[1][row]
        steady = bool((condition == condition[0]).all())
        if model.one_game and not steady:
            raise NotApplicable(f"model {model.name} learns about one game, and here its parameters change meanwhile.")
        facts = self.facts(role, model)
        return Track(
            np.take_along_axis(moves, step[:, None, None], axis=0),
            scored,
            self.column("payoff")[places.row][row],
            jax.tree.map(lambda part: np.moveaxis(part[..., row], -2, 0), self._revealed(role, model)),
            condition[:1] if steady else condition,
            facts,
        )

    def facts(self, role: int, model: Model) -> dict[str, Any]:
        if any(isinstance(each, Stationary) for each in model.members) and self.panel.mixes_conditions:
            raise NotApplicable(
                f"model {model.name} solves one game for a whole group, and here parameters differ within groups."
            )
        games = [self.panel.games[index] for index in self._conditions(role)[0]]
        rounds = [game.protocol.matches_per_spell * game.protocol.mean_length(game.scope) for game in games]
        return {"prepared": prepare(model, games, role), "rounds": np.array(rounds)}

    def _conditions(self, role: int) -> tuple[Array, Array]:
        """The conditions that the role meets, and each of its rows' place among them."""
        return np.unique(self.column("condition")[self.places[role].row], return_inverse=True)

    def _revealed(self, role: int, model: Model) -> dict[str, Any]:
        """Arrays [cell, action, row]."""
        level = model.feedback_in(self.panel.game.rules, self.panel.game.protocol)
        names = REVEALED[level]
        if not names:
            return {}
        observed = vars(self.panel.feedback(role))
        if isinstance(self.panel.game.rules, Tree):
            names = ("others",)
        elif model.needs == "full" and observed["forgone"] is None:  # beliefs can do without the chance draws
            names = tuple(name for name in names if name != "forgone")
        if any(observed[name] is None for name in names):
            raise NotApplicable(
                f"model {model.name} needs {FEEDBACK[level]}, which {self.panel.source} cannot give."
                f" {self.panel.missing}"
                + " If people saw only their own payoffs, add --protocol feedback=obtained."
                * (level != model.needs)
            )
        return jax.tree.map(lambda part: part.reshape(-1, *part.shape[-2:]), {name: observed[name] for name in names})  # type: ignore[no-any-return]


def _firsts(spell: Array) -> Array:
    return np.flatnonzero(np.diff(spell, prepend=-1))
