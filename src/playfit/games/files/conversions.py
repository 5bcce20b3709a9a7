"""Any game as a full table of expected payoffs, and such a table as a tree."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.games.formulas.formula import Scope
from playfit.games.normal_form.form import NormalForm
from playfit.games.normal_form.noise import chance_of_change, through_noise
from playfit.games.roles import TreeRole
from playfit.games.rules import Rules
from playfit.games.trees.assembly import Assembly, Decision
from playfit.games.trees.tree import Tree

Plan = tuple[tuple[int, int], ...]
"""A reduced strategy: the (set, action) at each set that the role's own moves do not rule out."""


@dataclass(frozen=True, eq=False)
class PayoffTable:
    """`payoffs` has one axis for each player's strategy, and a last one for who is paid."""

    players: list[str]
    strategies: list[tuple[str, ...]]
    payoffs: Array


def table_of(rules: Rules, scope: Scope) -> PayoffTable:
    if isinstance(rules, Tree):
        return _of_tree(rules, scope)
    return _of_normal_form(
        rules.normal_form("only a game tree or one choice each, made at once, can be written so."), scope
    )


def tree_of(table: PayoffTable) -> Tree:
    """The players move in turn, and none sees an earlier move."""
    moves = [
        Decision(player, "start", labels, "start", tuple(zip(labels, labels, strict=True)))
        for player, labels in enumerate(table.strategies)
    ]
    assembly = Assembly(table.players)
    for cell in np.ndindex(table.payoffs.shape[:-1]):
        for move in moves[max((player + 1 for player, action in enumerate(cell) if action), default=0) :]:
            assembly.add(move)
        assembly.add(None, tuple(table.payoffs[cell].tolist()))
    return assembly.tree()


def _of_normal_form(rules: NormalForm, scope: Scope) -> PayoffTable:
    seats = [rules.roles[role] for role in rules.seats]
    shape = [len(role.actions) for role in seats]
    limits.within(len(shape), limits.TREE_PLAYERS, "players in a Gambit file", "Use fewer players.")
    limits.within(math.prod(shape), limits.MATRIX_CELLS, "cells", "Use fewer players or actions.")
    profiles = np.indices(shape).reshape(len(shape), -1)
    payoffs = np.zeros((*shape, len(shape)))
    for seat, role in enumerate(rules.seats):
        others = np.delete(profiles[:, profiles[seat] == 0], seat, axis=0)
        own = np.moveaxis(payoffs[..., seat], seat, 0)
        own[...] = rules.expected_payoffs(role, scope, rules.facing(role, others)).reshape(own.shape)
    for seat, each in enumerate(seats):
        by_action = np.moveaxis(payoffs, seat, 0)
        by_action[...] = through_noise(by_action, chance_of_change(each, scope))
    players = [f"{r.name} {n + 1}" if r.count > 1 else r.name for r in rules.roles for n in range(r.count)]
    return PayoffTable(players, [role.actions for role in seats], payoffs)


def _of_tree(tree: Tree, scope: Scope) -> PayoffTable:
    tree.require_recall("A table of reduced strategies")
    plans = [_plans(role) for role in tree.roles]
    limits.within(math.prod(map(len, plans)), limits.MATRIX_CELLS, "cells", "Write the tree as an .efg file.")
    making: list[dict[tuple[int, ...], list[int]]] = [{} for _ in plans]
    for own, makers in zip(plans, making, strict=True):
        for number, plan in enumerate(own):
            for move in ((-1, -1), *plan):
                makers.setdefault(move, []).append(number)
    payoffs = np.zeros((*map(len, plans), len(plans)))
    last = [tree.last_moves(role).tolist() for role in range(len(plans))]
    for paid, *moves in zip(tree.payoffs(scope) * tree.chance_probabilities(scope)[:, None], *last, strict=True):
        payoffs[np.ix_(*(makers[tuple(move)] for makers, move in zip(making, moves, strict=True)))] += paid
    labels = [
        tuple("; ".join(f"{role.sets[at].name}: {role.sets[at].actions[a]}" for at, a in sorted(plan)) for plan in own)
        for role, own in zip(tree.roles, plans, strict=True)
    ]
    return PayoffTable([role.name for role in tree.roles], labels, payoffs)


def _plans(role: TreeRole) -> list[Plan]:
    after: dict[tuple[int, int] | None, list[Plan]] = {}
    for index, each in reversed(list(enumerate(role.sets))):
        here = [((index, a), *rest) for a in range(len(each.actions)) for rest in after.pop((index, a), [()])]
        beside = after.get(each.parent, [()])
        limits.within(len(here) * len(beside), limits.ACTIONS, f"strategies of {role.name}", "Write an .efg file.")
        after[each.parent] = [first + second for first, second in product(here, beside)]
    return after.get(None, [()])
