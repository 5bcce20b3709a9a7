"""Rounds as people imagine them: what everyone would get from each option of a decision, given how the rest play.

One choice each, in a small game, is listed exactly. Any other round is sampled, always from the same random numbers.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from playfit.arrays import Array
from playfit.games import Game
from playfit.games.roles import padded
from playfit.games.staged.whole_groups import WholeGroups
from playfit.games.stages import ChoiceSet, Stage

MOST_NUMBERS, FEWEST_ROUNDS, MOST_ROUNDS = 700_000, 16, 1024
"""A decision is imagined in as many rounds as keep the work within so many numbers."""
MOST_OTHERS = 15
"""In a larger group, the payoffs of so many others stand for them all."""
FOCUS = 4
"""A round counts towards a level of what is seen by its nearness to that level, raised to this power."""
SLIGHT = 0.01
"""Differences below this share of the payoffs' standard deviation are hardly told apart."""

Strategies = Sequence[Array]
"""For each role, probabilities [cell, option]."""


def is_told_the_rules(game: Game) -> bool:
    """Whether feedback is full, or a list of terms of the rules."""
    return game.protocol.reveals("full") or bool(game.rules.shown)


class Decision(NamedTuple):
    """Some cells of a role. It `answers` if the person knows something of another's earlier move."""

    order: int
    role: int
    answers: bool
    cells: tuple[int, ...]
    options: int

    @property
    def place(self) -> tuple[list[int], slice]:
        """In an array [cell, option] of the role."""
        return list(self.cells), slice(self.options)


class Rounds(NamedTuple):
    """`paid` is [person, option, round], with the one who decides first. `roles` are those people's."""

    paid: Array
    roles: Array
    weights: Array
    """[cell, round]: the chance of the round, if it comes to that cell."""

    def mean(self, values: Array) -> Array:
        """From [..., option, round] to [..., cell, option]. A cell that is never reached takes the mean of all."""
        weights = self.weights + 1e-12
        found: Array = (weights / weights.sum(1, keepdims=True)) @ values.swapaxes(-1, -2)
        return found

    def best(self, values: Array) -> Array:
        """From [option, round] to the most that each option can bring, as [cell, option]."""
        counts = self.weights >= self.weights.max(1, keepdims=True) / 2
        return np.array([values[:, own].max(1) for own in counts])


_Trial = tuple[Decision, Array, Array, Callable[[int], Array]]
"""A decision, the option forced in each sampled round, the seats whose payoffs are wanted, and uniform numbers."""


class Imagination:
    """The first round of one game, with payoffs counted from their mean under even play, in standard deviations."""

    def __init__(self, game: Game) -> None:
        self.rules: Any = game.rules
        self.scope, self._listed = game.scope, dict[int, tuple[Array, Array]]()
        self.legal = [np.arange(own.width) < [[len(cell.slots)] for cell in own.cells] for own in game.roles]
        self.even = [each / each.sum(1, keepdims=True) for each in self.legal]
        self.zero, self.unit, self._extremes = 0.0, 1.0, dict[Decision, Rounds]()
        paid = self.rounds(self.decisions[0], self.even).paid
        self.zero, self.unit = paid.mean(), paid.std() if paid.std() > 1e-12 * abs(paid).max() else 1.0

    @cached_property
    def decisions(self) -> list[Decision]:
        """In order of play."""
        found: dict[tuple[int, int, bool], list[int]] = {}
        for role, own in enumerate(self.rules.roles):
            for stage, cells in own.with_cells():
                earlier = (each.role for each in self.rules.stages if each.order < stage.order)
                follows = any(each != role or own.count > 1 for each in earlier)
                found[stage.order, role, follows and bool(stage.formulas)] = list(range(cells.start, cells.stop))
        if not found:
            moves = self.rules.decisions
            moves = moves.assign(cell=[self.rules.roles[r].cell_of[s] for r, s in moves[["role", "set"]].to_numpy()])
            moves["order"] = moves.groupby("terminal").cumcount()
            for (role, cell), own in moves.groupby(["role", "cell"]):
                answers = (own["order"] >= own["stage"]).any() and len(own) < len(self.rules.terminals)
                found.setdefault((own["order"].max(), role, bool(answers)), []).append(cell)
        return sorted(Decision(*key, tuple(own), self.legal[key[1]][own].sum(1).max()) for key, own in found.items())

    def thought_through(self, beliefs: Strategies, steps: int) -> Iterator[tuple[int, Decision, Rounds]]:
        """Each decision's rounds, in the order in which one reasons, under `beliefs` that the caller keeps revising.

        Answers come first, as step 0, from the last back and after any history. Those that several give at once are
        taken twice. All other decisions are then taken together, in so many `steps`.
        """
        for order in sorted({each.order for each in self.decisions if each.answers}, reverse=True):
            together = [each for each in self.decisions if each.answers and each.order == order]
            for _ in range(min(sum(self.rules.roles[each.role].count for each in together), 2)):
                yield from [(0, each, self.after_any_history(each, beliefs)) for each in together]
        for step in range(1, steps + 1):
            yield from [(step, each, self.rounds(each, beliefs)) for each in self.decisions if not each.answers]

    def after_any_history(self, decision: Decision, strategies: Strategies) -> Rounds:
        strategies = [each.copy() for each in strategies]
        for each in (each for each in self.decisions if each.order < decision.order):
            strategies[each.role][each.place] = self.even[each.role][each.place]
        return self.rounds(decision, strategies)

    def extremes(self, decision: Decision) -> Rounds:
        """Rounds of even play that take in the best and the worst, even in a large group."""
        if decision not in self._extremes:
            self._extremes[decision] = self.rounds(decision, self.even, alike=2)
        return self._extremes[decision]

    def rounds(self, decision: Decision, beliefs: Strategies, alike: int = 0) -> Rounds:
        """If `alike`, those who move at once all have the same luck. At 2, half of it is at one end or the other."""
        rules, seat = self.rules, self.rules.first_seat(decision.role)
        others = np.delete(np.arange(len(rules.seats)), seat)
        people = np.append(seat, others[np.linspace(0, len(others) - 1, min(len(others), MOST_OTHERS), dtype=int)])
        options, stages = decision.options, [(role.count, each) for role in rules.roles for each in role.stages]
        work = sum(count * each.targets * (each.cells + len(each.options) * each.has_shares) for count, each in stages)
        work = work + len(rules.seats) * len(people) * (not rules.aggregates) if rules.stages else 4 * len(rules.levels)
        count = int(np.clip(MOST_NUMBERS // (options * work), FEWEST_ROUNDS, MOST_ROUNDS))
        random, sizes = np.random.default_rng(0), [rules.roles[rules.seats[each]].width for each in others]

        def uniform(rows: int) -> Array:
            """[row, option x round]: each row is spread evenly, and is the same for every option."""
            numbers = random.permuted(np.tile((np.arange(count) + 0.5) / count, (rows, 1)), axis=1)
            return np.tile(numbers, options)

        if rules.aggregates and not rules.chance and math.prod(sizes) <= count:
            paid, weights = self._all_rounds(seat, sizes, beliefs, people)
        else:
            trial = decision, np.arange(options).repeat(count), people, uniform
            paid, weights = self._in_stages(trial, beliefs, alike) if rules.stages else self._in_tree(trial, beliefs)
            paid, weights = paid.reshape(len(people), options, count), weights[:, :count] / count
        # A large game's payoffs are checked only as they arise in play, so some that are imagined may be undefined.
        if not (defined := np.isfinite(paid)).all():
            paid = np.where(defined, paid, paid[defined].min() if defined.any() else 0.0)
        return Rounds((paid - self.zero) / self.unit, np.take(rules.seats, people), np.nan_to_num(weights))

    def _all_rounds(self, seat: int, sizes: list[int], strategies: Strategies, people: Array) -> tuple[Array, Array]:
        role = self.rules.seats[seat]
        if seat not in self._listed:
            actions = np.indices((self.rules.roles[role].width, *sizes)).reshape(len(sizes) + 1, -1)
            paid = self._paid(np.insert(actions[1:], seat, actions[0], 0), self.scope)[people]
            self._listed[seat] = paid.reshape(len(people), -1, math.prod(sizes)), actions[1:, : math.prod(sizes)]
        paid, actions = self._listed[seat]
        chances = [strategies[other][0, own] for other, own in zip(self.rules.others_of(role), actions, strict=True)]
        return paid, np.prod([np.ones(paid.shape[-1]), *chances], 0)[None]

    def _paid(self, actions: Array, scope: Any) -> Array:
        """[seat, round], in a game of aggregates."""
        form, group = self.rules.aggregates, self.rules.by_role(actions)
        with np.errstate(all="ignore"):
            faced = enumerate(zip(group, form.summarise(group), strict=True))
            return np.concatenate([form.payoff(role, scope, own, others) + 0.0 * own for role, (own, others) in faced])

    def _in_stages(self, trial: _Trial, strategies: Strategies, alike: int) -> tuple[Array, Array]:
        decision, forced, people, uniform = trial
        rules, size, actions = self.rules, len(self.rules.seats), []
        known = {name: np.array([value], float) for name, value in {**self.scope, "round": 1, "match": 1}.items()}
        play = WholeGroups(rules.group, len(forced), known, np)
        for stock in rules.stocks:
            play.set(stock.name, stock.level(stock.start, play.view()))
        play.draw(rules.chance, -1, lambda _: uniform(size))
        for order, stages in enumerate(rules.in_order):
            shared = np.clip(alike * (uniform(1) - 0.5) + 0.5, 1e-6, 1 - 1e-6)
            for stage in stages:
                own, view = rules.roles[stage.role], play.view(stage.role)
                faced, shape = stage.asked(view), (stage.targets, own.count, len(forced))
                first = dict(own.with_cells())[stage].start
                cell = first + (faced.near.cumsum(0)[:-1] < uniform(1)).sum(0)
                luck = np.broadcast_to(shared, shape) if alike else uniform(math.prod(shape[:2])).reshape(shape)
                option = _drawn(strategies[stage.role], cell, luck)
                if (order, stage.role) == decision[:2]:
                    # Of a decision about each other member, each round varies that about one of them.
                    targets = stage.about_others or 1
                    is_varied = np.arange(targets)[:, None] == (uniform(1) * targets).astype(int)
                    option[:, 0], here = np.where(is_varied, forced, option[:, 0]), stage.choice_set(view)
                    weights = ((here.near**FOCUS * here.is_made * (here.count > 1))[:, :, 0] * is_varied).sum(1)
                actions.append(_action(stage, faced, option, uniform(1)))
                play.record(stage, faced, actions[-1])
            play.draw(rules.chance, order, lambda _: uniform(size))
        if rules.aggregates:
            draws = {each.name: play.known[each.name][0] for each in rules.chance}
            return self._paid(np.concatenate(actions, 1)[0].astype(int), self.scope | draws)[people], weights
        paid = np.zeros((len(people), len(forced)))
        for role in set(roles := np.take(rules.seats, people)):
            paid[roles == role] = replace(play.view(role), seat=people[roles == role, None])(rules.payoffs[role])
        return paid, weights

    def _in_tree(self, trial: _Trial, strategies: Strategies) -> tuple[Array, Array]:
        decision, forced, people, uniform = trial
        tree, node, reached = self.rules, 0 * forced, 0 * forced - 1
        deciders, children = tree.deciders_and_children
        rows = [row for own, table in zip(tree.roles, strategies, strict=True) for row in table[own.cell_of]]
        table = padded([*rows, *tree.move_probabilities(self.scope), [1]], children.shape[1], 0.0)
        by_set = [np.where(role == decision.role, own.cell_of, -1) for role, own in enumerate(tree.roles)]
        cells = np.concatenate([*by_set, np.full(len(tree.chance) + 1, -1)])
        last = self.legal[decision.role].sum(1) - 1
        for numbers in uniform(len(tree.levels)):
            cell = cells[deciders[node]]
            is_here = np.isin(cell, decision.cells)
            slot = np.where(is_here, np.minimum(forced, last[cell]), _drawn(table, deciders[node], numbers))
            node, reached = children[node, slot], np.where(is_here, cell, reached)
        return tree.payoffs(self.scope)[tree.table.set[node]].T[people], 1.0 * np.equal.outer(decision.cells, reached)


def logit(scores: Array, legal: Array | bool) -> Array:
    """Along the last axis."""
    scores = np.where(legal, scores, -np.inf)
    weights: Array = np.exp(scores - scores.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return weights


def _drawn(table: Array, row: Array, uniform: Array) -> Array:
    """A column of each `row` of a table of probabilities."""
    edges = (table.cumsum(1).clip(max=1) + np.arange(len(table))[:, None]).ravel()
    return np.asarray(np.searchsorted(edges, row + uniform) - row * table.shape[1])


def _action(stage: Stage, faced: ChoiceSet, option: Array, uniform: Array) -> Array:
    """An open action that each option covers."""
    action = 1.0 * option
    if stage.has_shares:
        low, high = (np.take_along_axis(stage.edges(faced, np), option[None] + end, 0)[0] for end in (0, 1))
        action = np.floor(low + uniform * (high - low))
    return np.asarray(np.clip(action, faced.first, faced.first + faced.count - 1))
