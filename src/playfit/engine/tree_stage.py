"""One round of a game tree inside the engine.

Everyone draws an action at each of their information sets, and chance an outcome of each of its moves. The round is
the path that these pick out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array, add_up, once, pick
from playfit.engine.sampling import INVALID, draw, fine_uniforms
from playfit.engine.stage import Outcome
from playfit.errors import located
from playfit.games import Game, Tree
from playfit.games.tree import CHANCE, DECISION


@dataclass(frozen=True)
class TreeStage:
    rules: Tree
    alternates = False

    def statistics(self, role: int) -> list[str]:
        """An action's rate is over the decisions at which it is open, and then set by set."""
        own = self.rules.roles[role]
        by_set = [f"rate_{action} at {each.name}" for each in own.sets for action in each.actions]
        return [*(f"rate_{action}" for action in own.actions), *by_set, *self._named(role)]

    def constants(self, game: Game) -> dict[str, Any]:
        with located(game.source):
            for role in self.rules.seats:  # one draw a set cannot serve a set that is reached twice, so that is refused
                self.rules.actions_taken(role)
        return {"payoffs": self.rules.payoffs(game.scope).T, "chance": self.rules.move_probabilities(game.scope).T}

    def draw_chance(self, constants: dict[str, Any], key: Array, groups: int) -> Array:
        uniforms = fine_uniforms(key, (len(self.rules.chance), groups))
        return draw(constants["chance"][..., None], uniforms)

    def resolve(
        self, constants: dict[str, Any], choices: Sequence[Array], chance: Array, wanted: Sequence[Sequence[str]]
    ) -> list[Outcome]:
        tree = self.rules
        picks = jnp.concatenate(
            [*(choice[:, 0] for choice in choices), chance, jnp.zeros_like(choices[0], shape=(1, chance.shape[-1]))]
        )
        terminal = self._walk(picks)
        moves = [self._moves(index, choice, terminal) for index, choice in enumerate(choices)]
        by_cell = [
            jax.ops.segment_sum(m, role.cell_of, len(role.cells)) for m, role in zip(moves, tree.roles, strict=True)
        ]
        played = jnp.where((picks == INVALID).any(0), INVALID, terminal)[None]
        outcomes = []
        for index in tree.seats:
            payoff = constants["payoffs"][index][terminal][None]
            others = {"others": [counts * (role != index) for role, counts in enumerate(by_cell)]}
            revealed = {name: others[name] for name in wanted[index] if name in others}
            statistics = self._statistics(index, moves[index], payoff, terminal)
            seats = np.array(tree.others_of(index), int)
            on_request: dict[str, Any] = {
                "others_payoffs": lambda at=seats: constants["payoffs"][at][:, None, terminal]
            }
            outcomes.append(Outcome(played, moves[index], payoff, revealed, statistics, on_request))
        return outcomes

    def _walk(self, picks: Array) -> Array:
        """The terminal history of each group."""
        deciders, children = self._tables
        groups = np.arange(picks.shape[1], dtype=np.int32)

        def step(_: Array, node: Array) -> Array:
            slot = pick(picks.ravel(), pick(deciders, node, jnp) * len(groups) + groups, jnp)
            return pick(children.ravel(), node * children.shape[1] + slot.clip(0), jnp)

        node = jax.lax.fori_loop(0, len(self.rules.levels), step, jnp.zeros_like(picks[0]))
        return pick(self.rules.table.set.astype(np.int32), node, jnp)

    def _moves(self, role: int, choices: Array, terminal: Array) -> Array:
        """1 for the choices at the sets on each group's path. One look-up, of a word of bits, serves 32 sets."""
        on_path, sets = self.rules.actions_taken(role) >= 0, len(choices)
        table = np.packbits(np.pad(on_path, ((0, 0), (0, -sets % 32))), axis=1, bitorder="little").view("<u4")
        words = pick(table.T, terminal, jnp)
        bits = (words[:, None] >> np.arange(min(32, sets), dtype=np.uint32)[:, None]) & 1
        slots = np.arange(self.rules.roles[role].width, dtype=np.int32)[:, None]
        taken = (choices == slots) & (bits.reshape(-1, 1, len(terminal))[:sets] > 0)
        return once(taken.astype(jnp.float32))[:, :, None]

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        """The row of `picks` that decides at each node, and its children by slot. A terminal is its own child."""
        tree, table = self.rules, self.rules.table
        first = np.cumsum([0, *(len(role.sets) for role in tree.roles), len(tree.chance)])
        owner = np.select([table.kind == DECISION, table.kind == CHANCE], [table.role, len(tree.roles)], -1)
        children = np.tile(np.arange(len(tree.nodes))[:, None], max(table.children.shape[1], 1))
        for index, node in enumerate(tree.nodes[1:], 1):
            kind, role, where = tree.nodes[node.parent][:3]
            children[node.parent, tree.roles[role].slots[where, node.branch] if kind == DECISION else node.branch] = (
                index
            )
        return (first[owner] + np.where(owner < 0, 0, table.set)).astype(np.int32), children.astype(np.int32)

    def _named(self, role: int) -> dict[str, Array | None]:
        return {"efficiency": None} | {each.name: each.values for each in self.rules.statistics if each.role == role}

    def _statistics(self, role: int, moves: Array, payoff: Array, terminal: Array) -> list[tuple[Array, Array | None]]:
        own = self.rules.roles[role]
        sets, actions = np.nonzero(own.legal)
        moves = moves.astype(jnp.int32)
        taken, open_to = moves[sets, own.slots[sets, actions]], add_up(moves, 1)[sets]
        labels = np.array([own.actions.index(label) for each in own.sets for label in each.actions], int)
        pooled = [jax.ops.segment_sum(part, labels, len(own.actions)) for part in (taken, open_to)]
        statistics: list[tuple[Array, Array | None]] = [(pooled[0], pooled[1]), (taken, open_to)]
        for values in self._named(role).values():
            value = payoff if values is None else jnp.asarray(values)[terminal][None]
            statistics.append((jnp.nan_to_num(value)[None], ~jnp.isnan(value)[None]))
        return statistics
