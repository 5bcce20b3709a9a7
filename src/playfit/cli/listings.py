"""Commands that list what is built in."""

from typing import Annotated

import typer

from playfit.cli.running import command

app = typer.Typer()


@command(app, function="list_models")
def models(
    automaton: Annotated[
        str | None, typer.Argument(help="An automaton or its file. --figure draws its states.")
    ] = None,
) -> None:
    """List the built-in models, or show an automaton's states."""


@command(app, function="list_games")
def games() -> None:
    """List the catalogue of games."""


@command(app, function="list_studies")
def studies() -> None:
    """List the built-in studies."""
