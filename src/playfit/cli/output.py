"""Where a command's result goes."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from playfit import files
from playfit.cli.commands import Command
from playfit.errors import InputError, listing, unknown
from playfit.notes import Caution, foremost
from playfit.shell import as_flags, quoted

if TYPE_CHECKING:
    from playfit.report.result import Result

_ENDINGS = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}
_NOT_WRITTEN = (".xlsx", ".xls", ".dta", ".parquet", ".toml", ".py")
_ILLUSTRATIONS = dict.fromkeys(files.PAGES, "--report") | dict.fromkeys(files.FIGURES, "--figure")
_NOTES = "notes"
"""The part that every result has."""


@dataclass(frozen=True)
class Outputs:
    """The options of output, by their names. They are checked before the work, and written once there is a result."""

    part: str | None
    format: str | None
    output: str | None
    report: str | None
    figure: str | None
    plot: str | None
    keep_labels: bool | None
    save: str | None

    def check(self, name: str, command: Command) -> None:
        if self.plot is not None and self.figure is None:
            raise InputError("--plot names a figure. Add --figure FILE.pdf, to say where it goes.")
        if command.parts is not None and self.part not in (None, *(parts := [*command.parts.split(), _NOTES])):
            raise unknown("part", self.part, parts)
        if self.figure is not None and command.figures == "":
            raise InputError(f"{name} gives a table, and has no figure. `predict` and `describe` draw average play.")
        figures = (command.figures or "").split()
        if self.plot and figures and not any(f"{self.plot}-".startswith(f"{each}-") for each in figures):
            raise unknown("figure", self.plot, figures)
        if self.output is not None:
            if self._ending in _NOT_WRITTEN:
                raise InputError(
                    f"{self.output}: results are not written as {self._ending}. Use .csv, which other tools read."
                )
            if better := _ILLUSTRATIONS.get(self._ending):
                raise InputError(f"{self.output}: -o writes tables. Use {better} {quoted(self.output)}")
            files.reserve(Path(self.output))
        if self.report is not None:
            files.reserve(files.ending_in(self.report, files.PAGES))
        if self.figure is not None:
            files.reserve(files.ending_in(self.figure, files.FIGURES))
        if self.save is not None:
            files.reserve(files.ending_in(self.save, [".json"]), fit=True)

    def write(self, result: "Result", command: list[str]) -> None:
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

    @property
    def _ending(self) -> str:
        return Path(self.output or "").suffix.lower()

    def _show(self, result: "Result") -> None:
        """A table that cannot go where it should is printed, and a missing part gives way to the main table."""
        from playfit.report.result import note_list

        shown = note_list(result.notes, as_flags) if self.part == _NOTES else result.parts.get(self.part or "", result)
        missing = self.part is not None and shown is result
        text = shown.render(self.format or _ENDINGS.get(self._ending, "text"))
        notes = [] if self.part == _NOTES else list(dict.fromkeys([*shown.notes, *result.notes]))
        first = foremost(notes)
        more = [f"{_NOTES} ({len(notes) - len(first)} more)"] * (len(first) < len(notes))
        if more := more + [*result.parts] * (self.part is None):
            first.append(f"--part shows {', '.join(more)}.")
        try:
            if self.output and not missing:
                files.write(self.output, text)
                text = ""
        finally:
            opening = shown.opening()
            if text.startswith(opening):
                print(opening, end="", flush=True)
            else:  # the table goes elsewhere, or is for a program
                print(opening.partition("\n\n")[2], end="", file=sys.stderr)
            if cautions := [note for note in first if isinstance(note, Caution)]:
                print(*map(as_flags, cautions), "", sep="\n", file=sys.stderr, flush=True)
            print(text.removeprefix(opening), end="", flush=True)
            if rest := first[len(cautions) :]:
                print(*[""] * bool(text), *map(as_flags, rest), sep="\n", file=sys.stderr)
        if missing:
            raise unknown("part", self.part, [*result.parts, _NOTES])

    def _draw(self, result: "Result", path: str) -> None:
        """The figure is the one named, else the part's own, else the main one."""
        names = list(result.figures)
        name = self.plot or (self.part if self.part in names else None)
        result.plot(name, keep_labels=bool(self.keep_labels)).savefig(path)
        if len(names) > 1 and not self.plot:
            print(f"--plot draws any of: {listing(map(quoted, names))}.", file=sys.stderr)
