"""The command line. Each command parses its arguments, calls one library function and prints."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from playfit import files
from playfit.cli import analysis, listings, play, writing
from playfit.cli.output import cache_compiled_code, collect_garbage_seldom, spare_idle_threads
from playfit.errors import InputError, NotConverged
from playfit.shell import as_flags

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for group in (play, analysis, writing, listings):
    app.add_typer(group.app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"playfit {version('playfit')}")
        raise typer.Exit


@app.callback()
def _playfit(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Simulate, fit and compare models of learning in repeated games. Start with: playfit score market-entry"""


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    cache_compiled_code()
    spare_idle_threads()
    collect_garbage_seldom()
    try:
        with files.one_command():
            app(arguments, prog_name="playfit", obj=sys.argv[1:] if arguments is None else arguments)
    except InputError as error:
        print(f"playfit: error: {as_flags(str(error))}", file=sys.stderr)
        sys.exit(2)
    except NotConverged as error:
        print(f"playfit: the fit did not converge: {as_flags(str(error))}", file=sys.stderr)
        sys.exit(1)
