"""The files that results are written to. Light enough for the command line to check them before any work."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from playfit.errors import InputError

PAGES = (".html", ".htm")
FIGURES = (".pdf", ".svg", ".png")


def ending_in(path: str | os.PathLike[str], endings: Sequence[str]) -> Path:
    """The path, if it has one of the endings. No data file does, so none can be overwritten."""
    if Path(path).suffix.lower() not in endings:
        raise InputError(f"{path}: give a name that ends in {' or '.join(endings)}.")
    return Path(path)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from None
