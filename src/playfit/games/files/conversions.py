"""Any game as a full table of expected payoffs, or as a tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, product

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games.formulas.formula import Scope
from playfit.games.normal_form.form import NormalForm
from playfit.games.normal_form.noise import chance_of_change, through_noise
from playfit.games.roles import Seated, TreeRole
from playfit.games.rules import Rules
from playfit.games.staged.knowledge import set_names, telling_facts
from playfit.games.staged.listing import Listing, stage_of
from playfit.games.staged.structure import Structure
from playfit.games.strategic.form import Mover
from playfit.games.trees.assembly import Assembly, Decision
from playfit.games.trees.nodes import ChanceMove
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
    return (
        _of_normal_form(rules.normal_form(), scope) if rules.has_normal_form else _of_tree(tree_of(rules, scope), scope)
    )


def tree_of(rules: Rules, scope: Scope) -> Tree:
    if isinstance(rules, Tree):
        return rules
    assert isinstance(rules, Structure)
    return _in_turn(table_of(rules, scope)) if rules.has_normal_form else _of_plays(rules, scope)


def _of_plays(rules: Structure, scope: Scope) -> Tree:
    """A player for each seat, and a node for each decision or draw that can go more than one way."""
    rules.require_same_rounds()
    if rules.is_noisy:
        raise NotApplicable("here `noise` cannot be written as a tree. Write it as a draw for each player.")
    listed = Listing.of(rules, scope)
    limits.within(len(listed.chance), limits.TREE_NODES, "ways to play a round", "Use fewer players or actions.")
    nodes = [list(_nodes(rules, move, *table)) for move, table in zip(listed.moves, listed.tables, strict=True)]
    assembly, branches = Assembly(_players(rules)), np.transpose(listed.branches)
    shared = np.append(0, (branches[1:] != branches[:-1]).argmax(1) + 1)  # the nodes that the play before has passed
    for places, first, paid in zip(np.transpose(listed.places), shared, np.transpose(listed.payoffs()), strict=True):
        for node in filter(None, (own[place] for own, place in zip(nodes[first:], places[first:], strict=True))):
            assembly.add(node)
        assembly.add(None, tuple(paid.tolist()))
    return assembly.tree()


def _nodes(
    rules: Structure, move: Mover | str, known: Array, weights: Array, facts: list[str]
) -> Iterator[Decision | ChanceMove | None]:
    """What stands at each place of one of a listing's moves, or None where it has one branch."""
    if isinstance(move, str):
        for values, chances in zip(known, weights, strict=True):
            labels = tuple(f"{value:.10g}" for value in values[chances > 0])
            labels = tuple(label + "'" * labels[:place].count(label) for place, label in enumerate(labels))
            yield ChanceMove(move, labels, tuple(chances[chances > 0].tolist())) if len(labels) > 1 else None
        return
    stage, is_free = stage_of(rules, move), weights.sum(1) > 1
    names = iter(set_names(rules, move, telling_facts(known[:, is_free], facts)))
    for is_open in weights:
        labels = tuple(compress(stage.actions, is_open))
        name = next(names) if len(labels) > 1 else ""
        yield Decision(move.seat, name, labels, name, tuple(zip(labels, labels, strict=True))) if name else None


def _players(rules: Seated) -> list[str]:
    return [f"{r.name} {n + 1}" if r.count > 1 else r.name for r in rules.roles for n in range(r.count)]


def _in_turn(table: PayoffTable) -> Tree:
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
        own[...] = rules.expected_against(role, scope, others).reshape(own.shape)
    for seat, each in enumerate(seats):
        by_action = np.moveaxis(payoffs, seat, 0)
        by_action[...] = through_noise(by_action, chance_of_change(each, scope))
    return PayoffTable(_players(rules), [role.actions for role in seats], payoffs)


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
