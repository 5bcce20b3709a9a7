"""The options that every function which reads choices takes as keywords."""

from collections.abc import Mapping
from typing import Any, TypedDict

from playfit.data.columns import Columns
from playfit.data.missing import Labels
from playfit.data.reading import Treatments
from playfit.data.reshape.tidying import Derived, derivations
from playfit.errors import InputError, listing
from playfit.games import Game


class ReadingOptions(TypedDict, total=False):
    """How choices are read. Those from `table` on are options of `read`."""

    parameters: Mapping[str, object] | None
    """Values in place of the game file's."""
    protocol: Mapping[str, object] | None
    """Entries in place of those of the game file's protocol."""
    columns: Columns | None
    """The data's column for a meaning such as "action", for a parameter or for a chance draw."""
    derive: Derived | None
    """Further columns, each from a formula over the data's."""
    where: str | None
    """A formula over the data's columns. Only the rows that pass are kept."""
    missing: Labels | None
    """Labels for a missing value, such as a move that was not made."""
    table: str | None
    treatment: Treatments
    app: str | None
    encoding: str | None


def given_options(options: ReadingOptions) -> dict[str, Any]:
    """Those that say something. A misspelt one is an error, as in any call."""
    if unexpected := options.keys() - ReadingOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword arguments: {listing(sorted(unexpected))}")
    if not isinstance(columns := options.get("columns") or {}, Mapping):
        raise InputError(f"columns is {columns!r:.60}. Give a mapping, as in columns={{'action': 'choice'}}.")
    return {name: value for name, value in options.items() if not _is_empty(value)}


def over_the_games(options: ReadingOptions, game: Game) -> tuple[dict[str, Any], list[str]]:
    """The options together with those of the game file, and the names of the latter that count.

    One that is given replaces the file's, even by being empty. Columns and derived columns do so name by name.
    """
    own, given = game.data.model_dump(exclude_none=True), given_options(options)
    own = {name: value for name, value in own.items() if name in ("columns", "derive") or options.get(name) is None}
    columns, derived = given.get("columns", {}), derivations(given.get("derive"))
    replaced = {name for name, column in columns.items() if column != name}
    theirs = [(name, dict(derived).get(name, formula)) for name, formula in derivations(own.get("derive"))]
    merged = [*(each for each in theirs if each[0] not in replaced), *(each for each in derived if each not in theirs)]
    given |= {"columns": own.get("columns", {}) | dict(columns), "derive": [f"{name}={text}" for name, text in merged]}
    return own | given, list(own)


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str | Mapping | list | tuple) and not value)
