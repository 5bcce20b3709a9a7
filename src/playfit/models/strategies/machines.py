"""A strategy as a table of states, and the files that hold such tables."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, PlainValidator

from playfit import limits
from playfit.errors import InputError, located, unknown
from playfit.settings_files import Table, read_toml, validated

OUTCOMES = ("cc", "cd", "dc", "dd")
"""One's own move comes first, and c is to cooperate."""
MOST_STATES = 200


def _chance(value: Any) -> float | str:
    if isinstance(value, str) and value.isidentifier() and value.islower() and not value.startswith("_"):
        return value
    if type(value) in (int, float) and 0 <= value <= 1:
        return float(value)
    raise ValueError(f'give a chance from 0 to 1, or a name in lower case to estimate, as in "p". It is {value!r:.60}.')


class _StateTable(Table):
    cooperate: Annotated[float | str, PlainValidator(_chance)]
    cc: str | None = None
    cd: str | None = None
    dc: str | None = None
    dd: str | None = None


class _MachineTable(Table):
    rule: str = "An automaton of one's own"
    states: Annotated[dict[str, _StateTable], Field(min_length=1)]


class MachineState(NamedTuple):
    name: str
    cooperate: float | str
    """The chance of cooperating, or the name of the parameter that is that chance."""
    after: tuple[int, ...]
    """The place of the next state after each of the `OUTCOMES`."""


@dataclass(frozen=True)
class Machine:
    """Every match starts in the first of the `states`. `rule` says in words what the strategy does."""

    name: str
    rule: str
    states: tuple[MachineState, ...]

    @classmethod
    def of(cls, name: str, table: Mapping[str, Any]) -> "Machine":
        """From the tables of its file. After an outcome that a state does not mention, the machine stays there."""
        given = validated(_MachineTable, table)
        limits.within(len(given.states), MOST_STATES, "states", "Use fewer.")
        places, states = {label: place for place, label in enumerate(given.states)}, []
        for label, state in given.states.items():
            targets = [getattr(state, outcome) or label for outcome in OUTCOMES]
            for target in set(targets) - places.keys():
                with located(f"states.{label}"):
                    raise unknown("state", target, places)
            states.append(MachineState(label, state.cooperate, tuple(places[target] for target in targets)))
        return cls(name, given.rule, tuple(states))

    @classmethod
    def read(cls, path: Path) -> "Machine":
        """From a TOML file, whose name it takes."""
        with located(path):
            if "states" not in (table := read_toml(path)):
                raise InputError("has no `states`, so it is no automaton. A game's file goes in place of the game.")
            return cls.of(path.stem, table)

    @property
    def chances(self) -> list[str]:
        """The names of the chances that are parameters."""
        return list(dict.fromkeys(each.cooperate for each in self.states if isinstance(each.cooperate, str)))

    @property
    def trembles(self) -> bool:
        """Whether some state prescribes one action, from which a tremble can depart."""
        return any(each.cooperate in (0, 1) for each in self.states)

    def table(self) -> dict[str, Any]:
        """The tables from which `of` builds it again."""
        names = [each.name for each in self.states]
        states = {
            each.name: {
                "cooperate": each.cooperate,
                **{k: names[to] for k, to in zip(OUTCOMES, each.after, strict=True)},
            }
            for each in self.states
        }
        return {"rule": self.rule, "states": states}


@cache
def standard_machines() -> dict[str, Machine]:
    """The built-in automata by name."""
    tables = tomllib.loads(files(__package__).joinpath("standard.toml").read_text(encoding="utf-8"))
    return {name: Machine.of(name, table) for name, table in tables.items()}
