"""Executors of the standard library, and what to say when one loses a task."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from playfit.errors import InputError
from playfit.runtime.parallel import worker_count

RESUME = "Then run this again; with checkpoints, it resumes."


@contextmanager
def threads(workers: int | None) -> Iterator[Executor]:
    """A pool that drops its waiting tasks when it closes, and on Ctrl-C does not wait for those under way."""
    executor = ThreadPoolExecutor(worker_count(workers))
    try:
        yield executor
    except Exception:
        executor.shutdown(cancel_futures=True)
        raise
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def borrowed(executor: Executor) -> Iterator[Executor]:
    """The caller's own executor, which stays open afterwards. A pool that forks is refused."""
    if isinstance(executor, ProcessPoolExecutor) and vars(executor)["_mp_context"].get_start_method() == "fork":
        raise InputError(
            "this process pool forks, which can make JAX hang. Create it as"
            ' ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")).'
        )
    yield executor


@contextmanager
def explaining_losses() -> Iterator[None]:
    try:
        yield
    except (BrokenExecutor, CancelledError) as error:
        raise InputError(
            f"the workers were lost, or their scheduler, before the tasks had finished. Restart them. {RESUME}"
        ) from error
    except ModuleNotFoundError as error:
        raise InputError(f"a worker has no module {error.name}. Install it wherever the tasks run.") from error
