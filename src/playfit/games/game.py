"""A game: its rules, its protocol and the values of its parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType

from playfit import limits
from playfit.errors import InputError, located, unknown
from playfit.games.checks import check_payoffs
from playfit.games.formula import Formula, text_code
from playfit.games.protocol import Protocol
from playfit.games.simultaneous import Role, Simultaneous


@dataclass(frozen=True, eq=False)
class Game:
    """What is played and how. A `Game` that exists has passed its checks.

    `rules` and `protocol` are hashable and hold no parameter's value, so the engine compiles once for all values.
    `source` names the game in messages. `solve_at` holds parameters that equilibria take at other values than play.
    """

    name: str
    rules: Simultaneous = field(repr=False)
    protocol: Protocol = field(repr=False)
    parameters: Mapping[str, float | str] = field(default_factory=dict)
    source: str = "game"
    solve_at: tuple[tuple[str, Formula], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", MappingProxyType(dict(self.parameters)))
        with located(self.source):
            with located("protocol"):
                self.protocol.check(self.players, self.scope)
            people = self.protocol.groups_per_pool * sum(role.count * len(role.actions) for role in self.roles)
            size = people * self.protocol.matches * self.protocol.mean_length(self.scope)
            limits.within(size, limits.POOL_SIZE, "people in a pool x rounds x actions", "Reduce one of them.")
            check_payoffs(self.rules, self.scope)

    @property
    def roles(self) -> tuple[Role, ...]:
        return self.rules.roles

    @property
    def players(self) -> int:
        """People in a group."""
        return sum(role.count for role in self.roles)

    @property
    def scope(self) -> dict[str, float]:
        """The parameters as formulas take them."""
        return {name: text_code(value) if isinstance(value, str) else value for name, value in self.parameters.items()}

    def role_index(self, name: str) -> int:
        names = [role.name for role in self.roles]
        if name not in names:
            raise unknown("role", name, names)
        return names.index(name)

    def with_parameters(self, values: Mapping[str, object], source: str | None = None) -> "Game":
        """This game with some parameters changed. Numbers may be given as text."""
        with located(source or self.source):
            changed = {name: self._parameter(name, value) for name, value in values.items()}
        return replace(self, parameters={**self.parameters, **changed}, source=source or self.source)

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
            number = float({"true": "1", "false": "0"}.get(text, text))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"the parameter {name} is {value!r}. Give a number, such as {self.parameters[name]:g}.")
        return number
