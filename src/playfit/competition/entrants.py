"""Who takes part in a competition, and how their predictions are collected."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

from playfit.arrays import Array
from playfit.competition.programs import run_program, words_of
from playfit.competition.submissions import submitted
from playfit.data.sources.tables import TableLike, read_table
from playfit.data.study import Study
from playfit.errors import InputError

TIME_LIMIT = 60.0
"""Seconds for one program."""

Tables: TypeAlias = TableLike | Iterable[TableLike] | Mapping[str, TableLike]
Commands: TypeAlias = str | Iterable[str] | Mapping[str, str]

_NAMED = re.compile(r"(?P<name>\w[\w-]*)=(?P<rest>.+)", re.DOTALL)


@dataclass(frozen=True)
class Entrants:
    """Tables of predictions and commands, by the entrant's name."""

    tables: Mapping[str, TableLike]
    programs: Mapping[str, str]
    time_limit: float

    @classmethod
    def of(cls, tables: Tables | None, programs: Commands | None, time_limit: float | None = None) -> "Entrants":
        """Each is one entry, a list, or a mapping from names. Text may start with `NAME=`."""
        if time_limit is not None and not 0 < time_limit <= 1e6:
            raise InputError(f"the time limit is {time_limit}. Give seconds, more than 0 and at most 1,000,000.")
        files, commands = _named(tables), _named(programs)
        names = [name for name, _ in files + commands]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two entrants are called {twice[0]}. Name each, as in NAME=FILE or 'NAME=COMMAND'.")
        for _, command in commands:
            words_of(str(command))
        return cls(dict(files), {name: str(command) for name, command in commands}, time_limit or TIME_LIMIT)

    @property
    def names(self) -> list[str]:
        return [*self.tables, *self.programs]

    def predictions(self, study: Study) -> tuple[dict[str, Array], dict[str, str]]:
        """Each entrant's predictions [condition, target], or else why it has none.

        Programs run one after another, so that none is slowed by another against its limit.
        """
        found, failures = {}, {}
        for name in self.names:
            try:
                if name in self.tables:
                    table = read_table(self.tables[name])
                else:
                    table = run_program(self.programs[name], study.conditions(), self.time_limit)
                found[name] = submitted(table, study)
            except InputError as reason:
                failures[name] = str(reason)
        return found, failures


def _named(entries: Tables | None) -> list[tuple[str, TableLike]]:
    if entries is None or isinstance(entries, Mapping):
        return list((entries or {}).items())
    listed = [entries] if isinstance(entries, str | os.PathLike | pd.DataFrame) else list(entries)
    return [_with_name(entry, number) for number, entry in enumerate(listed, 1)]


def _with_name(entry: TableLike, number: int) -> tuple[str, TableLike]:
    if isinstance(entry, pd.DataFrame):
        return f"table {number}", entry
    text = os.fspath(entry)
    if isinstance(entry, str) and (parts := _NAMED.fullmatch(text)) and not os.path.isfile(text):  # noqa: PTH113
        return parts["name"], parts["rest"]
    return text, entry
