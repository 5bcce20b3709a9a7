"""Running a command's tasks on threads or a cluster, with a progress bar and checkpoints."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from playfit.errors import InputError
from playfit.runtime.parallel import worker_count
from playfit.runtime.progress import progress_bar
from playfit.tasks import executors, versions
from playfit.tasks.checkpoints import Checkpoints
from playfit.tasks.cluster import check_address, connected, is_client, of_client
from playfit.tasks.keys import key_of
from playfit.tasks.shipping import Task

R = TypeVar("R")


class WorkOptions(TypedDict, total=False):
    """The keywords by which a command says where its tasks run. They never change a result."""

    workers: int | None
    progress: bool
    executor: Executor | None
    cluster: str | None
    checkpoints: str | os.PathLike[str] | None


@dataclass(frozen=True)
class Work:
    """Tasks run on `workers` threads, unless given an `executor` (or Dask `Client`) or a Dask `cluster`'s address.

    With a folder for `checkpoints`, finished tasks are kept there until the whole run has finished.
    """

    workers: int | None = None
    progress: bool = False
    executor: Executor | None = None
    cluster: str | None = None
    checkpoints: str | os.PathLike[str] | None = None
    _finished: list[Checkpoints] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        worker_count(self.workers)
        if self.executor is not None and self.cluster is not None:
            raise InputError("both an executor and a cluster are given. Leave one out.")
        if self.cluster is not None:
            check_address(self.cluster)
        if not (self.executor is None or hasattr(self.executor, "submit")):
            raise InputError(f"executor is {self.executor!r:.60}. Give a concurrent.futures executor or a Dask Client.")

    def run(self, function: Callable[..., R], arguments: Sequence[tuple[Any, ...]], description: str) -> list[R]:
        """`function(*each)` for each of `arguments`, in order.

        The function stands at the top of a module and depends on its arguments alone, seeds included.
        """
        with self._opened() as executor, executors.explaining_losses():
            device = executor.submit(Task(versions.device)).result()
            kept = self._kept(device, function, arguments)
            results: dict[int, R] = kept.load() if kept else {}
            waiting: dict[Future[R], int] = {}
            on_dask = self.cluster is not None or is_client(self.executor)

            def collect(future: Future[R]) -> None:
                result, number = future.result(), waiting.pop(future)
                results[number] = result
                if kept:
                    kept.save(number, result)

            try:
                for number, each in enumerate(arguments):
                    if number not in results:
                        task = Task(function, each, device)
                        waiting[executor.submit(task.sealed() if on_dask else task)] = number
                with progress_bar(description, self.progress, len(arguments)) as advance:
                    advance(len(results))
                    for future in as_completed(list(waiting)):
                        collect(future)
                        advance(1)
            finally:  # an error or Ctrl-C loses no finished task
                for future in list(waiting):
                    if future.done() and not future.cancelled() and not future.exception():
                        collect(future)
                    elif self.executor:  # the others drop their tasks as they close
                        future.cancel()
        if kept and self._finished is not None:
            self._finished.append(kept)
        elif kept:
            kept.clear()
        return [results[number] for number in range(len(arguments))]

    @contextmanager
    def in_stages(self) -> Iterator["Work"]:
        """For several runs that make one whole: the checkpoints of each stay until all have finished."""
        finished: list[Checkpoints] = []
        yield replace(self, _finished=finished)
        for kept in finished:
            kept.clear()

    def _opened(self) -> AbstractContextManager[Executor]:
        if self.cluster is not None:
            return connected(self.cluster)
        if is_client(self.executor):
            return of_client(self.executor)
        return executors.threads(self.workers) if self.executor is None else executors.borrowed(self.executor)

    def _kept(
        self, device: str, function: Callable[..., R], arguments: Sequence[tuple[Any, ...]]
    ) -> Checkpoints | None:
        if self.checkpoints is None:
            return None
        key = key_of(versions.VERSIONS, device, function, arguments)
        return Checkpoints(Path(self.checkpoints).expanduser(), key, len(arguments))
