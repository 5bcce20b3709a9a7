"""Rounds of a game tree: their feedback and statistics, whether they were simulated or recorded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from playfit.arrays import AnyArray, Namespace, add_up, loop, once, pick, sum_by
from playfit.games.rules import Outcome
from playfit.games.trees.nodes import Nodes


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeOutcome(Outcome):
    """In data, `played` is -1 where a decision of the round is missing."""

    tree: Nodes
    all_moves: Sequence[AnyArray]
    all_payoffs: AnyArray
    """Every role's `moves`, and `payoff`."""

    @classmethod
    def at(
        cls, tree: Nodes, role: int, terminal: AnyArray, payoffs: AnyArray, moves: Any = None, xp: Namespace = np
    ) -> "TreeOutcome":
        """Rounds that ended in these terminals with these payoffs [role, ...]. Each role's `moves` follow from them."""
        if moves is None:
            in_slot = [np.argsort(np.where(own.legal, own.slots, own.width))[..., None] for own in tree.roles]
            moves = [tree.actions_taken(index)[terminal].T[:, None] == in_slot[index] for index in tree.seats]
        own = {"played": terminal, "moves": moves[role], "payoff": payoffs[role]}
        return cls(tree=tree, role=role, all_moves=moves, all_payoffs=payoffs, xp=xp, **own)

    def others(self) -> tuple[AnyArray, ...]:
        """Each role's moves, as [cell, slot, ...], and zeros for the role itself."""
        return tuple(
            self._if_known(sum_by(moves * np.float32(index != self.role), own.cell_of, len(own.cells), self.xp))
            for index, (moves, own) in enumerate(zip(self.all_moves, self.tree.roles, strict=True))
        )

    def others_payoffs(self) -> AnyArray:
        return self._if_known(self.xp.delete(self.xp.stack(self.all_payoffs), self.role, axis=0))

    def _if_known(self, values: AnyArray) -> AnyArray:
        return np.where(self.played < 0, np.nan, values) if self.xp is np else values

    def statistics(self) -> list[tuple[AnyArray, AnyArray | None]]:
        own, moves, xp = self.tree.roles[self.role], self.moves.astype(np.int32), self.xp
        sets, actions = np.nonzero(own.legal)
        taken, open_to = moves[sets, own.slots[sets, actions]], add_up(moves, 1)[sets]
        labels = np.array([own.actions.index(label) for each in own.sets for label in each.actions], int)
        pooled = [sum_by(part, labels, len(own.actions), xp) for part in (taken, open_to)]
        statistics: list[tuple[AnyArray, AnyArray | None]] = [(pooled[0], pooled[1]), (taken, open_to)]
        for values in self.tree.named_values(self.role).values():
            if values is None:
                statistics.append((self.payoff[None], None))
            else:
                value = xp.asarray(np.append(values, np.nan))[self.played][None]  # NaN at -1
                statistics.append((xp.nan_to_num(value), ~xp.isnan(value)))
        return statistics


def outcomes(tree: Nodes, payoffs: AnyArray, choices: list[AnyArray], chance: AnyArray, xp: Namespace) -> list[Outcome]:
    """`Rules.play`. Each role has chosen at all its sets, as [set, group]. The round is the path that results."""
    picks = xp.concatenate([*choices, chance, xp.zeros_like(choices[0], shape=(1, chance.shape[-1]))])
    (deciders, children), groups = tree.deciders_and_children, np.arange(picks.shape[1], dtype=np.int32)

    def step(_: AnyArray, node: AnyArray) -> AnyArray:
        slot = pick(picks.ravel(), pick(deciders, node, xp) * len(groups) + groups, xp)
        return pick(children.ravel(), node * children.shape[1] + slot.clip(0), xp)

    node = loop(len(tree.levels), step, xp.zeros_like(picks[0]), compiled=xp is not np)
    terminal = pick(tree.table.set.astype(np.int32), node, xp)
    moves = [_on_path(tree, role, own, terminal, xp) for role, own in enumerate(choices)]
    paid = [payoffs[role][terminal][None] for role in tree.seats]
    return [TreeOutcome.at(tree, role, terminal[None], paid, moves, xp) for role in tree.seats]


def _on_path(tree: Nodes, role: int, choices: AnyArray, terminal: AnyArray, xp: Namespace) -> AnyArray:
    """1 for the choices at the sets on each group's path. One look-up, of a word of bits, serves 32 sets."""
    on_path, sets = tree.actions_taken(role) >= 0, len(choices)
    table = np.packbits(np.pad(on_path, ((0, 0), (0, -sets % 32))), axis=1, bitorder="little").view("<u4")
    bits = (pick(table.T, terminal, xp)[:, None] >> np.arange(min(32, sets), dtype=np.uint32)[:, None]) & 1
    slots = np.arange(tree.roles[role].width, dtype=np.int32)[:, None]
    taken = (choices[:, None] == slots) & (bits.reshape(-1, 1, len(terminal))[:sets] > 0)
    return once(taken.astype(np.float32))[:, :, None]
