"""Progress, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

Advance = Callable[[float], None]
"""Told each further amount of work that is done."""


@contextmanager
def progress_bar(description: str, shown: bool, total: float = 1.0) -> Iterator[Advance]:
    """The bar appears only on a terminal or in a notebook, and goes when the work is done."""
    console = Console(stderr=True)
    hidden = not (shown and (console.is_terminal or console.is_jupyter))
    with Progress(console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda amount: bar.advance(task, amount)


def announce(line: str) -> None:
    """Show a finished part of the work, above any bar."""
    sys.stderr.write(f"{line}\n")
    sys.stderr.flush()
