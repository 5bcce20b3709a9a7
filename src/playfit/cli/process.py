"""What the command does to its own process. The library leaves its host alone."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from platformdirs import user_cache_path

from playfit.errors import InputError

INTERRUPTED = 130
QUICK_COMPILING = (
    "--xla_backend_extra_options=-unroll-runtime=false,-unroll-allow-partial=false,-unroll-full-max-count=8,"
    "-disable-lsr,-enable-misched=false,-enable-post-misched=false"
)
"""With less unrolling and reordering, kernels compile a quarter sooner, and run about as fast to the same results.
XLA takes these options only for a whole process."""


def prepare() -> None:
    """Call this before NumPy or JAX is imported."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(user_cache_path("playfit") / "compiled"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
    os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")  # only a profiler reads those
    os.environ.setdefault("JAX_CPU_ENABLE_ASYNC_DISPATCH", "false")  # handing a call over costs as much as a small one
    os.environ.setdefault("XLA_FLAGS", QUICK_COMPILING)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or each process would take most of a GPU
    # NumPy's matrices here are small, and its other threads would spin on the cores that fits need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Tracing makes millions of lasting objects, which Python's collector would search time and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # which spares the last searches too


@contextmanager
def importing() -> Iterator[None]:
    """What is made within this lasts, so Python's collector leaves it alone, then and later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def checkpoint_folder(given: str | None) -> str | None:
    given = given or os.environ.get("PLAYFIT_CHECKPOINTS")
    if not given:
        return str(user_cache_path("playfit") / "checkpoints")
    if given == "off":
        return None
    folder = Path(given).expanduser().absolute()
    nearest = next(filter(os.path.exists, (folder, *folder.parents)), folder)
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):  # the first task may come only after a long search
        raise InputError(f"{given}: checkpoints cannot be written. Choose another folder, or give --checkpoints off.")
    return given


def leave_tasks() -> NoReturn:
    """After Ctrl-C. Python would wait for the threads of tasks under way, whose results nobody will keep."""
    print("\nplayfit: interrupted. With checkpoints, the same command resumes.", file=sys.stderr, flush=True)
    os._exit(INTERRUPTED)
