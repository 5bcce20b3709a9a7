"""The options that every function which reads choices takes as keywords."""

from collections.abc import Mapping
from typing import Any, TypedDict

from playfit.data.columns import Columns
from playfit.data.missing import Labels
from playfit.data.reading import Treatments
from playfit.errors import listing


class ReadingOptions(TypedDict, total=False):
    """How choices are read. Those from `table` on are options of `read`."""

    parameters: Mapping[str, object] | None
    """Values in place of the game file's."""
    protocol: Mapping[str, object] | None
    """Entries in place of those of the game file's protocol."""
    columns: Columns | None
    """The data's column for a meaning such as "action", for a parameter or for a chance draw."""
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
    return {name: value for name, value in options.items() if not _is_empty(value)}


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str | Mapping | list | tuple) and not value)
