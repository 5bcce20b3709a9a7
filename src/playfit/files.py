"""Writing files without losing any: no output replaces an input, and no failed write damages an old file.

Every output goes through `write`, and every reader calls `protect`. A user's model cannot be asked to, so the files
that it opens are noted by an audit hook.
"""

import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any, TypeAlias

from playfit.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

PAGES = (".html", ".htm")
FIGURES = (".pdf", ".svg", ".png")
_SAVED_FIT = re.compile(rb'"format"\s*:\s*"playfit fit"')
_FOLDERS_OF_STREAMS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


@dataclass
class _Ledger:
    """The files of one command or, in the library, of the whole process."""

    inputs: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)
    """A program may read back what it wrote, and then write it again."""
    reserved: list[Path] = field(default_factory=list)
    """The outputs that the command will write when its work is done."""


class _OutputWasRead(BaseException):
    """Not an `Exception`, so that no reader takes it for a fault in its file and carries on."""


_ledger = _Ledger()


@contextmanager
def one_command() -> Iterator[None]:
    """Run a command with a ledger of its own. It stops as soon as it opens a file that it has `reserve`d."""
    global _ledger
    outer, _ledger = _ledger, _Ledger()
    try:
        yield
    except _OutputWasRead as clash:
        raise _is_an_input(clash.args[0]) from None
    finally:
        _ledger = outer


def reserve(path: Path, *, fit: bool = False) -> None:
    """Check an output of `one_command` before the work starts. `fit` says that it will be a saved fit."""
    _check(path, fit)
    if _is_stream(path):
        return
    for other in _ledger.reserved:
        if _same_file(path, other):
            raise InputError(f"{other} and {path} are one file. Give each output a name of its own.")
    _ledger.reserved.append(path)


def protect(path: PathLike) -> None:
    """Note an input."""
    file = Path(path).absolute()
    for output in _ledger.reserved:
        if _same_file(file, output):
            raise _OutputWasRead(output)
    _ledger.inputs.add(file)


def write(path: PathLike, contents: str | bytes, *, fit: bool = False) -> None:
    """Write a whole file, or else leave the old one as it was. Text is UTF-8. Only a `fit` may replace a saved fit."""
    file = Path(path)
    data = contents.encode("utf-8", "backslashreplace") if isinstance(contents, str) else contents
    _check(file, fit)
    with _explaining_failure(file):
        if _is_stream(file):
            with file.open("ab") as stream:
                stream.write(data)
        else:
            _replace(_real(file), data)
            _ledger.written.add(_real(file))


def ending_in(path: PathLike, endings: Sequence[str]) -> Path:
    """The path, if it has one of the endings."""
    if Path(path).suffix.lower() not in endings:
        raise InputError(f"{path}: give a name that ends in {' or '.join(endings)}.")
    return Path(path)


def _replace(file: Path, data: bytes) -> None:
    draft = file.with_name(f".playfit-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as opened:
            if file.exists():
                if sys.platform != "win32":
                    with suppress(OSError):  # a lab's shared file keeps its group, if we belong to it
                        os.chown(draft, -1, file.stat().st_gid)
                with suppress(OSError):  # a network share may refuse to change permissions
                    shutil.copymode(file, draft)
            opened.write(data)
            opened.flush()
            os.fsync(opened.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _check(path: Path, fit: bool) -> None:
    with _explaining_failure(path):
        if path.is_dir() or not (path.exists() or _real(path).parent.is_dir()):
            raise InputError(f"{path}: cannot be written. Name a file in a folder that exists.")
        if _is_stream(path):
            return
        file = _real(path)
        if file.exists():
            holds_fit = _holds_a_fit(file)
            may_be_rewritten = file in _ledger.written or (fit and holds_fit)  # no fit is made from another
            if not may_be_rewritten and any(_same_file(file, each) for each in tuple(_ledger.inputs)):
                raise _is_an_input(path)
            if holds_fit and not fit:
                raise InputError(
                    f"{path}: holds a saved fit, which only another saved fit may replace. Choose another name."
                )
        if not all(os.access(each, os.W_OK) for each in (file, file.parent) if each.exists()):
            raise InputError(f"{path}: you may not write there. Choose another place.")


def _is_an_input(path: Path) -> InputError:
    return InputError(f"{path}: is an input, and is left as it is. Write the result to another file.")


def _holds_a_fit(file: Path) -> bool:
    with file.open("rb") as opened:
        start = opened.read(64)
        return b"{" in start and bool(_SAVED_FIT.search(start + opened.read()))


def _is_stream(path: Path) -> bool:
    """Whether this is a pipe, a device, or a name such as /dev/stdout for a file that the shell has opened."""
    return path.exists() and (not path.is_file() or path.absolute().parent in _FOLDERS_OF_STREAMS)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _same_file(one: Path, other: Path) -> bool:
    """Files that do not exist yet are compared without regard to case, as Windows and macOS would compare them."""
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        neither_exists = not (os.path.exists(one) or os.path.exists(other))  # noqa: PTH110
        return neither_exists and str(_real(one)).casefold() == str(_real(other)).casefold()


@contextmanager
def _explaining_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from None


def _note_reading(event: str, arguments: tuple[Any, ...]) -> None:
    """The audit hook. It passes over the files that the host program opens, and those that this module does."""
    if event != "open":
        return
    path, _, flags = arguments
    if isinstance(path, int) or flags & (os.O_WRONLY | os.O_CREAT):
        return
    frame: FrameType | None = sys._getframe().f_back
    while frame and not str(frame.f_globals.get("__name__")).startswith("playfit."):
        frame = frame.f_back
    if frame and frame.f_globals is not globals() and os.path.isfile(path):  # noqa: PTH113
        protect(os.fsdecode(path))


@cache
def watch_reading() -> None:
    """From now on, `protect` every file that is opened on playfit's behalf. Python never removes the hook."""
    sys.addaudithook(_note_reading)
