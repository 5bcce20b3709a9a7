"""An entrant's program, run on the games alone and stopped at its time limit."""

import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from playfit.data.sources.tables import read_table
from playfit.errors import InputError
from playfit.files import protect

GAMES = "games.csv"
_MOST_BYTES = 50_000_000
_GLANCE = 0.05
"""Seconds between looks at the clock and at the size of the output."""


def words_of(command: str) -> list[str]:
    """A command's words, with quotes as in a shell and nothing expanded.

    The program runs in another folder, so a word that names a file here becomes its full path.
    """
    try:
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise InputError(f"cannot read the command {command!r} ({error}). Check its quotes.") from None
    if not words:
        raise InputError("an entrant's command is empty. Give one such as 'python entrant.py'.")
    is_file = os.path.isfile  # unlike Path.is_file, it bears a word too long to be a file's name
    for file in filter(is_file, {*words, *(word.partition("=")[2] for word in words)}):
        protect(file)
    return [str(Path(word).absolute()) if is_file(word) and Path(word) != Path(GAMES) else word for word in words]


def run_program(command: str, games: pd.DataFrame, time_limit: float) -> pd.DataFrame:
    """The table that a command prints, given `games` on its standard input and as the one file in its folder."""
    with TemporaryDirectory(prefix="playfit-", ignore_cleanup_errors=True) as temporary:
        folder, printed, errors = (Path(temporary, name) for name in ("entrant", "output", "errors"))
        folder.mkdir()
        games.to_csv(folder / GAMES, index=False, lineterminator="\n")
        environment = {name: value for name, value in os.environ.items() if name != "OLDPWD"} | {"PWD": str(folder)}
        words = words_of(command)
        with (folder / GAMES).open("rb") as stdin, printed.open("wb") as stdout, errors.open("wb") as stderr:
            try:
                process = subprocess.Popen(
                    words,
                    cwd=folder,
                    env=environment,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise InputError(f"could not be started ({error}). Check the command.") from None
            try:
                status = _wait(process, time_limit, [stdout.fileno(), stderr.fileno()])
            finally:
                _stop(process)
        if status:
            said = errors.read_text(errors="replace").strip().rpartition("\n")[2][-300:]
            raise InputError(f"ended with status {status}" + (f", saying {said!r}." if said else "."))
        if not printed.stat().st_size:
            raise InputError("printed nothing. Print the predictions as CSV on standard output.")
        try:
            return read_table(printed)
        except InputError as error:
            raise InputError(str(error).replace(str(printed), "its output")) from None


def _wait(process: subprocess.Popen[bytes], time_limit: float, outputs: list[int]) -> int:
    deadline = time.monotonic() + time_limit
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GLANCE)
        if sum(os.fstat(output).st_size for output in outputs) > _MOST_BYTES:
            raise InputError(f"printed more than {_MOST_BYTES:,} bytes. Print the predictions alone.")
        if process.returncode is not None:
            return process.returncode
    raise InputError(f"was stopped at the time limit of {time_limit:g} s. Make it faster, or raise `time_limit=`.")


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End the program together with any that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
