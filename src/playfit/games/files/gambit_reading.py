"""Read Gambit's .efg (tree) and .nfg (matrix) files."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import numpy as np

from playfit import limits
from playfit.errors import InputError, listing, located
from playfit.games.files.gambit_tokens import Labels, Tokens, distinct
from playfit.games.game import DEFAULT_PROTOCOL, Game
from playfit.games.normal_form.form import Matrix, NormalForm
from playfit.games.roles import Role
from playfit.games.rules import Rules
from playfit.games.staged.simultaneous import rules_of
from playfit.games.stages import Stage
from playfit.games.trees.assembly import Assembly, Decision
from playfit.games.trees.nodes import ChanceMove
from playfit.games.trees.tree import Tree
from playfit.settings_files import read_text

SUFFIXES = (".efg", ".nfg")

_DOUBLE_PRECISION = Fraction(1, 10**14)
"""What a sum can be off by when a program has printed its floating-point numbers in full."""

T = TypeVar("T")


def read_gambit(path: Path) -> Game:
    """The game in a Gambit file, under `DEFAULT_PROTOCOL`."""
    with located(path):
        text = read_text(path)
    return parse_gambit(text, str(path))


def parse_gambit(text: str, source: str = "game") -> Game:
    tokens = Tokens(text)
    try:
        is_tree = tokens.word("EFG", "NFG") == "EFG"
        tokens.word("2" if is_tree else "1")
        tokens.word("R", "D")
        title = tokens.text("the title")
        labels = tokens.braced(lambda: tokens.text("a player's name"), limits.TREE_PLAYERS, "players")
        players = list(distinct(labels, "player"))
        rules = _TreeReader(tokens, players).read() if is_tree else _matrix(tokens, players)
    except InputError as error:
        raise InputError(f"{source}, line {tokens.line}: {error}") from None
    return Game(title or source, rules, DEFAULT_PROTOCOL, source=source)


def _actions(tokens: Tokens) -> tuple[str, ...]:
    return tuple(tokens.braced(lambda: tokens.text("an action's label"), limits.ACTIONS, "actions"))


def _skip_comment(tokens: Tokens) -> None:
    if tokens.at_text:
        tokens.text("a comment")


def _matrix(tokens: Tokens, players: list[str]) -> Rules:
    def strategies() -> tuple[str, ...]:
        if tokens.next == "{":
            return _actions(tokens)
        count = tokens.whole("a number of strategies")
        limits.within(count, limits.ACTIONS, "actions", "Use a smaller game.")
        return ("",) * count

    actions = [tuple(distinct(labels)) for labels in tokens.braced(strategies, limits.TREE_PLAYERS, "players")]
    shape = [len(labels) for labels in actions]
    if len(shape) != len(players) or not all(shape):
        raise InputError(f"{len(players)} players have {listing(shape)} strategies. Give each player at least one.")
    limits.within(math.prod(shape), limits.MATRIX_CELLS, "cells", "Use a smaller game.")
    _skip_comment(tokens)
    table = np.array(_cells(tokens, len(players), math.prod(shape)), dtype=float)
    tokens.end(f"all {len(table):,} cells")
    cells = (np.moveaxis(own.reshape(shape, order="F"), seat, 0).ravel() for seat, own in enumerate(table.T))
    roles = (
        Role(name, 1, (Stage("action", place, 0, labels, tuple(map(float, range(len(labels))))),))
        for place, (name, labels) in enumerate(zip(players, actions, strict=True))
    )
    return rules_of(NormalForm(tuple(roles), (), Matrix(tuple(tuple(own.tolist()) for own in cells))))


def _cells(tokens: Tokens, players: int, count: int) -> list[tuple[Fraction, ...]]:
    """The payoffs in each cell, from a flat list or from outcomes and their numbers."""
    if not tokens.skip("{"):
        wanted = f"one of {count * players:,} payoffs"
        return [tuple(tokens.number(wanted) for _ in range(players)) for _ in range(count)]
    outcomes = [(Fraction(0),) * players]
    while tokens.word("{", "}") == "{":
        tokens.text("an outcome's label")
        outcomes.append(tokens.payoffs(players))
    cells = []
    for _ in range(count):
        if (number := tokens.whole(f"the outcome of one of {count:,} cells")) >= len(outcomes):
            raise InputError(f"there is no outcome {number}. Give a number from 0 to {len(outcomes) - 1}.")
        cells.append(outcomes[number])
    return cells


@dataclass
class _TreeReader:
    """A set or an outcome is known by its number. Its description may be left out after the first time."""

    tokens: Tokens
    players: list[str]
    descriptions: dict[str, object] = field(default_factory=dict)
    decisions: dict[str, Decision] = field(default_factory=dict)
    draws: dict[str, ChanceMove] = field(default_factory=dict)
    outcomes: dict[str, tuple[float, ...]] = field(default_factory=dict)
    names: dict[int, Labels] = field(default_factory=dict)

    def read(self) -> Tree:
        _skip_comment(self.tokens)
        assembly = Assembly(self.players)
        while not assembly.is_complete:
            kind = self.tokens.word("p", "c", "t")
            self.tokens.text("the node's name")
            move = self._decision() if kind == "p" else self._chance() if kind == "c" else None
            assembly.add(move, self._outcome())
        self.tokens.end("the last node of a complete tree")
        return assembly.tree()

    def _is_new(self, key: str, description: object) -> bool:
        is_new = key not in self.descriptions
        if self.descriptions.setdefault(key, description) != description:
            raise InputError(f"{key} differs from its first description. Make them agree, or give it a new number.")
        return is_new

    def _decision(self) -> Decision:
        player = self.tokens.whole("a player")
        if not 1 <= player <= len(self.players):
            raise InputError(f"there is no player {player}. Give a number from 1 to {len(self.players)}.")
        number = self.tokens.whole("an information set")
        key = f"player {player}'s information set {number}"
        if self.tokens.at_text:
            label, labels = self.tokens.text("its label"), _actions(self.tokens)
            if self._is_new(key, (label, labels)):
                name = self.names.setdefault(player, Labels()).name(label, str(number))
                actions = tuple(distinct(labels))
                self.decisions[key] = Decision(player - 1, name, actions, name, tuple((a, a) for a in actions))
        return _described(self.decisions, key)

    def _chance(self) -> ChanceMove:
        tokens = self.tokens
        key = f"chance's information set {tokens.whole('an information set')}"
        if tokens.at_text:
            label = tokens.text("its label")
            entries = tokens.braced(
                lambda: (tokens.text("an outcome's label"), *tokens.probability()), limits.ACTIONS, "actions"
            )
            if self._is_new(key, (label, [entry[:2] for entry in entries])):
                labels, written, roundings = zip(*entries, strict=True)
                chances = _summing_to_one(written, roundings)
                self.draws[key] = ChanceMove(label or "chance", tuple(distinct(labels)), tuple(map(float, chances)))
        return _described(self.draws, key)

    def _outcome(self) -> tuple[float, ...]:
        number = self.tokens.whole("an outcome")
        key = f"outcome {number}"
        if self.tokens.at_text:
            if not number:
                raise InputError("outcome 0 stands for no payoffs, yet is described. Give it a number from 1.")
            label, _ = self.tokens.text("its label"), self.tokens.word("{")
            if self._is_new(key, (label, payoffs := self.tokens.payoffs(len(self.players)))):
                self.outcomes[key] = tuple(map(float, payoffs))
        return _described(self.outcomes, key) if number else ()


def _summing_to_one(chances: Sequence[Fraction], roundings: Sequence[Fraction]) -> list[Fraction]:
    """Chance's probabilities, scaled to a sum of 1 if their rounding explains why they miss it."""
    limits.within(len(str(max(p.denominator for p in chances))), 40, "digits in a probability", "Round it.")
    # Zeros at the end are often dropped, so 0.5 beside 0.167 is taken to be 0.500. Tenths alone are taken as exact.
    inexact = [rounding for rounding in roundings if rounding]
    finest = min(inexact, default=Fraction(1))
    slack = sum(each if each < 0.001 else finest for each in inexact) if finest < 0.01 else 0
    total = sum(chances, Fraction(0))
    if min(chances) < 0 or not total or abs(total - 1) > max(slack, _DOUBLE_PRECISION):
        raise InputError(
            f"chance has the probabilities {listing(f'{float(p):.10g}' for p in chances)}. Make each at least 0 and"
            " their sum 1; a fraction can be written as 1/3."
        )
    return [chance / total for chance in chances]


def _described(known: dict[str, T], key: str) -> T:
    if key not in known:
        raise InputError(f"{key} is used before it is described. Add its label and its list in braces.")
    return known[key]
