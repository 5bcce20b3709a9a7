"""Where a command's result goes."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from playfit import files
from playfit.cli.offers import check_offered
from playfit.errors import Caution, InputError, listing, unknown
from playfit.shell import as_flags, quoted

if TYPE_CHECKING:
    from playfit.report.result import Result

_ENDINGS = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}
_NOT_WRITTEN = (".xlsx", ".xls", ".dta", ".parquet", ".toml", ".py")
_ILLUSTRATIONS = dict.fromkeys(files.PAGES, "--report") | dict.fromkeys(files.FIGURES, "--figure")


@dataclass(frozen=True)
class Outputs:
    """The options of output, by their names. They are checked before the work, and written once there is a result."""

    part: str | None
    format: str | None
    output: Path | None
    report: Path | None
    figure: Path | None
    plot: str | None
    keep_labels: bool | None
    save: Path | None

    def check(self, command: str) -> None:
        if self.plot is not None and self.figure is None:
            raise InputError("--plot names a figure. Add --figure FILE.pdf, to say where it goes.")
        check_offered(command, self.part, self.figure is not None, self.plot)
        if self.output:
            ending = self.output.suffix.lower()
            if ending in _NOT_WRITTEN:
                raise InputError(
                    f"{self.output}: results are not written as {ending}. Use .csv, which other tools read."
                )
            if ending in _ILLUSTRATIONS:
                raise InputError(f"{self.output}: -o writes tables. Use {_ILLUSTRATIONS[ending]} {quoted(self.output)}")
            files.reserve(self.output)
        if self.report:
            files.reserve(files.ending_in(self.report, files.PAGES))
        if self.figure:
            files.reserve(files.ending_in(self.figure, files.FIGURES))
        if self.save:
            files.reserve(files.ending_in(self.save, [".json"]), fit=True)

    def write(self, result: "Result", command: list[str] | None) -> None:
        """One output that fails does not cost the others. The failures are raised together at the end."""
        failures, keep_labels = [], bool(self.keep_labels)

        def attempt(step: Callable[[], object]) -> None:
            try:
                step()
            except InputError as error:
                failures.append(str(error))

        if self.save:
            attempt(lambda: result.save(self.save, keep_labels=keep_labels))  # type: ignore[attr-defined]
        try:
            attempt(lambda: self._show(result))
        finally:  # which a pipe that closes early would otherwise cost
            if report := self.report:
                attempt(lambda: result.report(report, command=command, keep_labels=keep_labels))
            if figure := self.figure:
                attempt(lambda: self._draw(result, figure))
        if failures:
            raise InputError("\n".join(failures))

    def _show(self, result: "Result") -> None:
        """A table that cannot go where it should is printed, and a missing part gives way to the main table."""
        shown = result.parts.get(self.part or "", result)
        missing = self.part is not None and shown is result
        text = shown.render(self.format or _ENDINGS.get(self.output.suffix.lower() if self.output else "", "text"))
        notes = list(dict.fromkeys([*result.notes, *shown.notes]))
        if result.parts and self.part is None:
            notes.append(f"--part shows more: {', '.join(result.parts)}.")
        if cautions := [note for note in notes if isinstance(note, Caution)]:
            print(*map(as_flags, cautions), "", sep="\n", file=sys.stderr, flush=True)
            notes = [note for note in notes if note not in cautions]
        try:
            if self.output and not missing:
                files.write(self.output, text)
                text = ""
        finally:
            print(text, end="", flush=True)
            if notes:
                print("", *map(as_flags, notes), sep="\n", file=sys.stderr)
        if missing:
            raise unknown("part", self.part, result.parts)

    def _draw(self, result: "Result", path: Path) -> None:
        """The figure is the one named, else the part's own, else the main one."""
        names = list(result.figures)
        name = self.plot or (self.part if self.part in names else None)
        result.plot(name, keep_labels=bool(self.keep_labels)).savefig(path)
        if len(names) > 1 and not self.plot:
            print(f"--plot draws any of: {listing(map(quoted, names))}.", file=sys.stderr)


def check_writable(path: Path, inputs: Iterable[str]) -> None:
    """For a command whose library function writes its one output."""
    files.reserve(path)
    for each in filter(os.path.isfile, inputs):
        files.protect(each)


def spare_idle_threads() -> None:
    """Keep NumPy's linear algebra on one thread. Its matrices here are small, and its other threads would spin on the
    cores that fits need. This takes effect only before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def collect_garbage_seldom() -> None:
    """Importing and tracing make millions of lasting objects, which Python's collector would search time and again."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # which spares the last searches too


def cache_compiled_code() -> None:
    """Let JAX keep compiled models between runs. Only the command does this: the library leaves its host alone."""
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(user_cache_path("playfit") / "compiled"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
    os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")  # only a profiler reads those
