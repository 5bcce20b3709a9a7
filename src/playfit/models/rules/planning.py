"""Choice among a tree's whole strategies, by recursion over the role's information sets and never by listing them.

Strategies are reduced: they say nothing where the role's own earlier moves rule a set out. Beliefs are an array
[cell, slot, person] over the cells of all roles, one role after another.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array, once
from playfit.games import Tree
from playfit.games.formula import Scope
from playfit.models.layout import Layout
from playfit.models.setting import Setting, highest, total


class _Paths(NamedTuple):
    others: Array
    """[move, terminal]: where each move of another role stands in the flat beliefs. Padding points past their end."""
    last: Array
    """[terminal]: the role's last move, as set x width + slot; past the last set if it made none."""
    parents: Array
    """[set]: the role's previous move, likewise."""
    depth: int
    """The most moves that the role makes in a round."""


def worth(tree: Tree, role: int, scope: Scope) -> Array:
    """[terminal]: its payoff to the role times its chance probability."""
    return tree.payoffs(scope)[:, role] * tree.chance_probabilities(scope)


def side_by_side(by_role: Sequence[Array]) -> Array:
    """One array [cell, slot, ...] from each role's."""
    width = max(part.shape[1] for part in by_role)
    return jnp.concatenate([jnp.pad(part, ((0, 0), (0, width - part.shape[1]), (0, 0))) for part in by_role])


def initial_beliefs(tree: Tree) -> tuple[Array, Array]:
    """Those that the game gives, and uniform ones."""
    legal = side_by_side([Layout.of(tree, role).legal[..., None] for role in tree.seats]).astype(float)
    return side_by_side([jnp.asarray(role.beliefs[..., None], float) for role in tree.roles]), legal / total(legal)


def reply(tree: Tree, setting: Setting, beliefs: Array, lam: Array | None, tilt: Array = 0.0) -> Array:
    """Probabilities [set, slot, person] of logit choice among strategies; if `lam` is None, among the best ones.

    `tilt` is added to each set's scores.
    """
    paths, (sets, width, _) = _paths(tree, setting.role), setting.shape
    flat = jnp.concatenate([beliefs.reshape(-1, beliefs.shape[-1]), jnp.ones_like(beliefs[0, :1])])
    at_terminals = setting.prepared["worth"]
    for move in paths.others:
        at_terminals = at_terminals * flat[move]

    def by_move(values: Array, moves: Array) -> Array:
        return jax.ops.segment_sum(values, moves, sets * width + 1)[:-1].reshape(sets, width, -1)

    direct = once(by_move(at_terminals, paths.last))
    values, scores = direct, jnp.zeros_like(direct) if lam is None else lam * direct
    # Each pass settles the sets one move further from the end. At infinite precision a score is the log of the number
    # of best continuations.
    for remaining in reversed(range(paths.depth)):
        scores = jnp.where(setting.legal, scores, -jnp.inf)
        if lam is None:
            top = highest(jnp.where(setting.legal, values, -jnp.inf))
            scores = jnp.where(values >= top - setting.slack(setting.prepared["scale"]), scores, -jnp.inf)
            values = direct + by_move(top[:, 0], paths.parents)
        if remaining:
            peak = jax.lax.stop_gradient(highest(scores))  # as in `logsumexp`, whose reductions are slow
            onward = by_move(once(peak + jnp.log(total(jnp.exp(scores - peak))))[:, 0], paths.parents)
            scores = once(onward if lam is None else lam * direct + onward)
    return setting.logit(scores + tilt)


@lru_cache(maxsize=16)
def _paths(tree: Tree, role: int) -> _Paths:
    own, width = tree.roles[role], max(each.width for each in tree.roles)
    first_cell = np.cumsum([0, *(len(each.cells) for each in tree.roles)])
    above: list[tuple[int, ...]] = [()]
    for node in tree.nodes[1:]:
        parent = tree.nodes[node.parent]
        move: tuple[int, ...] = ()
        if parent.role not in (-1, role):
            where = tree.roles[parent.role].sets[parent.set]
            move = ((first_cell[parent.role] + where.cell) * width + where.slots[node.branch],)
        above.append(above[node.parent] + move)
    moves = [above[terminal] for terminal in tree.terminals]
    others = np.full((max(map(len, moves)), len(moves)), first_cell[-1] * width)
    for terminal, path in enumerate(moves):
        others[: len(path), terminal] = path

    def flat(pairs: Array) -> Array:
        sets, actions = pairs.T
        return np.where(sets < 0, own.slots.size, sets * own.width + own.slots[sets, actions])

    depths: list[int] = []
    for each in own.sets:
        depths.append(1 if each.parent is None else depths[each.parent[0]] + 1)
    return _Paths(others, flat(tree.last_moves(role)), flat(own.parents), max(depths))
