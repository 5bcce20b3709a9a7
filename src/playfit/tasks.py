"""The independent tasks of a long run: folds, bootstraps, grids and replications."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, TypeVar

from playfit.parallel import in_order
from playfit.progress import progress_bar

R = TypeVar("R")


class WorkOptions(TypedDict, total=False):
    """The keywords by which a command says where its tasks run. They never change a result."""

    workers: int | None
    progress: bool


@dataclass(frozen=True)
class Work:
    workers: int | None = None
    progress: bool = False

    def run(self, function: Callable[..., R], arguments: Sequence[tuple[Any, ...]], description: str) -> list[R]:
        """`function(*each)` for each of `arguments`, in order.

        The function stands at the top of a module and depends on its arguments alone, seeds included.
        """
        results = []
        with progress_bar(description, self.progress, len(arguments)) as advance:
            for result in in_order(lambda each: function(*each), arguments, self.workers):
                results.append(result)
                advance(1)
        return results
