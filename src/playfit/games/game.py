"""A game: its rules, its protocol and the values of its parameters."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from playfit import limits
from playfit.errors import InputError, NotApplicable, located, unknown
from playfit.games.formulas.formula import Formula
from playfit.games.formulas.vocabulary import Vocabulary
from playfit.games.protocol import Protocol, read_protocol
from playfit.games.roles import Initial, Role, TreeRole
from playfit.games.rules import Rules
from playfit.games.schema import DataTable, GameFile

DEFAULT_PROTOCOL = Protocol(rounds=50, written={"rounds": 50, "feedback": "full"})
"""Of a Gambit file or a built tree that is given no other."""


@dataclass(frozen=True, eq=False)
class Design:
    """A game file, from which the rules are built anew when one of its `shaping` parameters changes."""

    file: GameFile
    read_rules: Callable[[GameFile, Vocabulary], Rules]
    shaping: frozenset[str]


@dataclass(frozen=True, eq=False)
class Game:
    """What is played and how. A `Game` that exists has passed its checks.

    `rules` and `protocol` are hashable. They hold the game's `shape`, such as the size of a group, and no other
    parameter's value, so the engine compiles once for all values that give the same shape.
    `source` names the game in messages. `solve_at` holds parameters that equilibria take at other values than play.

    Examples
    --------
    Get one from `load_game` or `build_tree`.

    >>> game = playfit.load_game("stag-hunt")
    >>> game.players, game.roles[0].actions
    (2, ('hare', 'stag'))
    """

    name: str
    rules: Rules = field(repr=False)
    protocol: Protocol = field(repr=False)
    parameters: Mapping[str, float | str] = field(default_factory=dict)
    source: str = "game"
    solve_at: tuple[tuple[str, Formula], ...] = field(default=(), repr=False)
    design: Design | None = field(default=None, repr=False)
    """The game file, if there is one."""
    data: DataTable = field(default=DataTable(), repr=False)
    """The options with which the game file says that its data are read."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", MappingProxyType(dict(self.parameters)))
        with located(self.source):
            with located("protocol"):
                self.protocol.check(self.players, self.scope)
            people = self.protocol.groups_per_pool * sum(role.count * int(role.legal.sum()) for role in self.roles)
            size = people * self.protocol.matches * self.protocol.mean_length(self.scope)
            limits.within(size, limits.POOL_SIZE, "people in a pool x rounds x actions", "Reduce one of them.")
            self.rules.check(self.scope, self.protocol)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"parameters": dict(self.parameters)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, parameters=MappingProxyType(state["parameters"]))

    @property
    def roles(self) -> tuple[Role | TreeRole, ...]:
        return self.rules.roles

    @property
    def players(self) -> int:
        """People in a group."""
        return sum(role.count for role in self.roles)

    @property
    def is_solitary(self) -> bool:
        """Whether people play alone, whatever the parameters."""
        counts = [role.count for role in self.design.file.roles.values()] if self.design else []
        return self.players == 1 and not any(isinstance(count, str) for count in counts)

    @property
    def scope(self) -> dict[str, float]:
        """The parameters as formulas take them."""
        return Vocabulary(self.parameters).scope

    @cached_property
    def withholds_feedback(self) -> bool:
        """Whether `feedback_if` fails in some round that can be played."""
        protocol = self.protocol
        longest = protocol.rounds or round(30 * protocol.mean_length(self.scope))
        match, rounds = np.ogrid[1 : protocol.matches + 1, 1 : longest + 1]
        with located(self.source):
            return not protocol.gives_feedback(self.scope, match, rounds).all()

    @property
    def shape(self) -> Hashable:
        """What is compiled in. Conditions that differ in it are simulated apart."""
        return self.rules, self.protocol, self.withholds_feedback

    @property
    def shaping(self) -> frozenset[str]:
        """The parameters on which the rules depend, such as the size of a group."""
        return self.design.shaping if self.design else frozenset()

    @property
    def signals(self) -> dict[str, float]:
        """What players are shown before they choose: the parameters that are numbers."""
        return {name: value for name, value in self.parameters.items() if not isinstance(value, str)}

    def role_index(self, name: str) -> int:
        """A role's place in `roles`.

        Parameters
        ----------
        name
            The role's name.
        """
        names = [role.name for role in self.roles]
        if name not in names:
            raise unknown("role", name, names)
        return names.index(name)

    def with_parameters(self, values: Mapping[str, object], source: str | None = None) -> "Game":
        """This game with some parameters changed. Numbers may be given as text.

        Parameters
        ----------
        values
            The new values, by parameter.
        source
            What messages call the new game. By default, what they call this one.

        Examples
        --------
        >>> playfit.load_game("stag-hunt").with_parameters({"stag": 8}).parameters["stag"]
        8.0
        """
        with located(source or self.source):
            changed = {name: self._parameter(name, value) for name, value in values.items()}
            words, rules, protocol = Vocabulary({**self.parameters, **changed}), self.rules, self.protocol
            if self.design and any(words.parameters[name] != self.parameters[name] for name in self.shaping):
                rules = self.design.read_rules(self.design.file, words)
            counts = [protocol.written.get(key) for key in ("rounds", "matches", "pool")]
            if protocol.network or any(isinstance(count, str) for count in counts):
                with located("protocol"):
                    protocol = read_protocol(protocol.written, words, len(rules.seats))
        return replace(self, rules=rules, protocol=protocol, parameters=words.parameters, source=source or self.source)

    def with_protocol(self, values: Mapping[str, object]) -> "Game":
        """This game with some keys of its protocol changed. Values may be given as text.

        `rounds` and `continuation` replace one another, and `pool` is dropped once nobody is rematched.

        Parameters
        ----------
        values
            The new entries, as in the table `[protocol]` of a game file.

        Examples
        --------
        >>> playfit.load_game("stag-hunt").with_protocol({"matching": "fixed"}).protocol.matching
        'fixed'
        """
        written = dict(self.protocol.written)
        if values.keys() & {"rounds", "continuation"}:
            written |= {"rounds": None, "continuation": None}
        written |= {key: _setting(value) for key, value in values.items()}
        with located(self.source), located("protocol"):
            new = read_protocol(written, Vocabulary(self.parameters), self.players)
            if not new.rematches and "pool" not in values:
                new = read_protocol(written | {"pool": None}, Vocabulary(self.parameters), self.players)
        return replace(self, protocol=new)

    def with_initial(
        self, *, first_round: Mapping[str, Initial] | None = None, beliefs: Mapping[str, Initial] | None = None
    ) -> "Game":
        """This tree with other initial probabilities.

        Parameters
        ----------
        first_round
            For each role named, its own probabilities: by cell, as in `{"Left": [0.9, 0.1]}`, or by slot, as in
            `{"sda1": 0.9}`.
        beliefs
            In the same form, what the others believe of that role. Beliefs that were never set follow `first_round`.

        Examples
        --------
        >>> game = playfit.load_game("asymmetric-information").with_initial(first_round={"player1": {"sda1": 0.9}})
        """
        if self.rules.stages:
            raise NotApplicable(f"{self.source} is not a game tree. Set `first_round` in its game file.")
        tree = cast(Any, self.rules)
        roles, first_round, beliefs = list(tree.roles), first_round or {}, beliefs or {}
        with located(self.source):
            for name in {**first_round, **beliefs}:
                index = self.role_index(name)
                with located(name):
                    roles[index] = roles[index].with_initial(first_round.get(name, {}), beliefs.get(name, {}))
        return replace(self, rules=replace(tree, roles=tuple(roles)))

    def as_solved(self) -> "Game":
        """The game whose equilibria stand for this one's."""
        if not self.solve_at:
            return self
        values = {name: float(formula(self.scope)) for name, formula in self.solve_at}
        return replace(self, solve_at=()).with_parameters(values)

    def _parameter(self, name: str, value: object) -> float | str:
        if name not in self.parameters:
            raise unknown("game parameter", name, self.parameters)
        if isinstance(self.parameters[name], str):
            return str(value).strip()
        text = str(value).strip().casefold()
        try:
            number = float(Fraction(text) if "/" in text else {"true": "1", "false": "0"}.get(text, text))
        except (ValueError, ArithmeticError):
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"the parameter {name} is {value!r}. Give a number, such as {self.parameters[name]:g}.")
        return number


def _setting(value: object) -> object:
    """A protocol's value, from the text that a command line gives."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    return int(text) if text.isdecimal() and len(text) < 19 else {"true": True, "false": False}.get(text.lower(), text)
