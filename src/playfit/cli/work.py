"""The options of commands that run many tasks: where they run, and where finished ones are kept."""

import os
import sys
from pathlib import Path
from typing import Annotated

from platformdirs import user_cache_path
from typer import Context, Option

from playfit.errors import InputError

INTERRUPTED = 130


def _leave_if_interrupted() -> None:
    """Python would wait for the threads of tasks under way, whose results nobody will keep."""
    if isinstance(sys.exception(), KeyboardInterrupt):
        print("\nplayfit: interrupted. With checkpoints, the same command resumes.", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)


def _folder(context: Context, given: str | None) -> str | None:
    context.call_on_close(_leave_if_interrupted)
    if not given:
        return str(user_cache_path("playfit") / "checkpoints")
    if given == "off":
        return None
    folder = Path(given).expanduser().absolute()
    nearest = next(filter(os.path.exists, (folder, *folder.parents)), folder)
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):  # the first task may come only after a long search
        raise InputError(f"{given}: checkpoints cannot be written. Choose another folder, or give --checkpoints off.")
    return given


Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask scheduler at tcp://HOST:PORT.")]
Checkpoints = Annotated[
    str | None,
    Option(
        metavar="DIR|off",
        envvar="PLAYFIT_CHECKPOINTS",
        callback=_folder,
        help="Keep finished tasks here, so that an interrupted run resumes.  [default: your cache folder]",
    ),
]
WORK = {"cluster": Cluster, "checkpoints": Checkpoints}
