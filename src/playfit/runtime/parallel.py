"""Independent tasks on several threads, with their results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from playfit.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


def worker_count(workers: int | None) -> int:
    """The number asked for, or one for each core that this process may use."""
    if workers is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= workers <= 1024:
        raise InputError(f"workers is {workers}. Give a number from 1 to 1024.")
    return workers


def in_order(function: Callable[[T], R], tasks: Iterable[T], workers: int | None) -> Iterator[R]:
    """Like `map`. Only a few tasks are under way at once, so memory does not grow with their number."""
    count = worker_count(workers)
    if count == 1:
        yield from map(function, tasks)
        return
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(count) as executor:
        for task in tasks:
            pending.append(executor.submit(function, task))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
