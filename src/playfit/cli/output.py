"""Where a command's result goes."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from playfit.errors import InputError, unknown

if TYPE_CHECKING:
    from playfit.results import Result

_ENDINGS = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}
_NOT_WRITTEN = (".xlsx", ".xls", ".dta", ".parquet", ".toml", ".py")


class Destination:
    """Checked before any work is done, and written only once there is a result."""

    def __init__(self, format: str | None, path: Path | None, inputs: Iterable[str | Path | None] = ()) -> None:
        self.path = path
        self.format = format or _ENDINGS.get(path.suffix.lower() if path else "", "text")
        if path is not None:
            check_writable(path, inputs)
            if path.suffix.lower() in _NOT_WRITTEN:
                raise InputError(f"{path}: results are not written as {path.suffix}. Use .csv, which other tools read.")

    def show(self, result: "Result", part: str | None = None) -> None:
        if part is not None and part not in result.parts:
            raise unknown("part", part, result.parts)
        shown = result if part is None else result.parts[part]
        text = shown.render(self.format)
        if self.path is None:
            print(text, end="", flush=True)
        else:
            write(self.path, text)
        notes = list(dict.fromkeys([*result.notes, *shown.notes]))
        if result.parts and part is None:
            notes.append(f"--part shows more: {', '.join(result.parts)}.")
        if notes:
            print("", *notes, sep="\n", file=sys.stderr)


def check_writable(path: Path, inputs: Iterable[str | Path | None]) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: cannot be written. Name a file in a folder that exists.")
    if path.exists() and any(each and os.path.exists(each) and path.samefile(each) for each in inputs):  # noqa: PTH110
        raise InputError(f"{path}: is an input of this command. Write the result to another file.")


def write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from None


def cache_compiled_code() -> None:
    """Let JAX keep compiled models between runs. Only the command does this: the library leaves its host alone."""
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(user_cache_path("playfit") / "compiled"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
