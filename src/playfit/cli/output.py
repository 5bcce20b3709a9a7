"""Where a command's result goes."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from playfit.errors import InputError, listing, unknown
from playfit.report import files

if TYPE_CHECKING:
    from playfit.results import Result

_ENDINGS = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}
_NOT_WRITTEN = (".xlsx", ".xls", ".dta", ".parquet", ".toml", ".py")
_ILLUSTRATIONS = dict.fromkeys(files.PAGES, "--report") | dict.fromkeys(files.FIGURES, "--figure")


class Destination:
    """Checked before any work is done, and written only once there is a result."""

    def __init__(self, format: str | None, path: Path | None, inputs: Iterable[str | Path | None] = ()) -> None:
        self.path = path
        self.format = format or _ENDINGS.get(path.suffix.lower() if path else "", "text")
        if path is not None:
            check_writable(path, inputs)
            if path.suffix.lower() in _NOT_WRITTEN:
                raise InputError(f"{path}: results are not written as {path.suffix}. Use .csv, which other tools read.")
            if flag := _ILLUSTRATIONS.get(path.suffix.lower()):
                raise InputError(f"{path}: -o writes tables. Use {flag} {path}.")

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


class Illustration:
    """The page and the figure that were asked for, checked before any work is done."""

    def __init__(self, report: Path | None, figure: Path | None, plot: str | None, inputs: Sequence[str]) -> None:
        self.report, self.figure, self.plot = report, figure, plot
        if plot is not None and figure is None:
            raise InputError("--plot names a figure. Add --figure FILE.pdf, to say where it goes.")
        for path, endings in ((report, files.PAGES), (figure, files.FIGURES)):
            if path is not None:
                check_writable(path, inputs)
                files.ending_in(path, endings)

    def write(self, result: "Result", part: str | None, command: str | None) -> None:
        """The page has the whole result. The figure is the one named, else the part's own, else the main one."""
        if self.report:
            result.report(self.report, command=command)
        if self.figure:
            figure = result.plot(self.plot or (part if part in result.figures else None))
            with files.writing(self.figure):
                figure.savefig(self.figure)
            if len(result.figures) > 1 and not self.plot:
                print(f"--plot draws any of: {listing(result.figures)}.", file=sys.stderr)


def check_writable(path: Path, inputs: Iterable[str | Path | None]) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: cannot be written. Name a file in a folder that exists.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path}: you may not write there. Choose another place.")
    if path.exists() and any(each and os.path.exists(each) and path.samefile(each) for each in inputs):  # noqa: PTH110
        raise InputError(f"{path}: is an input of this command. Write the result to another file.")


def write(path: Path, text: str) -> None:
    with files.writing(path):
        path.write_text(text, encoding="utf-8")


def cache_compiled_code() -> None:
    """Let JAX keep compiled models between runs. Only the command does this: the library leaves its host alone."""
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(user_cache_path("playfit") / "compiled"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
