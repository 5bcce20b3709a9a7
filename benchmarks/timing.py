"""How long, how often and at what cost in memory."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    quick: bool

    @property
    def repeats(self) -> int:
        return 1 if self.quick else 3

    @property
    def seconds(self) -> float:
        """The least that one timing of a rate lasts."""
        return 0.02 if self.quick else 0.25

    def best(self, call: Callable[[], object]) -> float:
        """The seconds of the fastest repeat."""
        return min(seconds_of(call) for _ in range(self.repeats))

    def rate(self, call: Callable[[], object], repeats: int | None = None) -> float:
        """Calls a second, in the fastest repeat."""

        def once() -> float:
            start, calls = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - start) < self.seconds:
                call()
                calls += 1
            return calls / elapsed

        return max(once() for _ in range(repeats or self.repeats))


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
