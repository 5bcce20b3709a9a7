"""Commands that list what is built in."""

import typer

from playfit.cli.running import command

app = typer.Typer()


@command(app, function="list_models")
def models() -> None:
    """List the built-in models."""


@command(app, function="list_games")
def games() -> None:
    """List the catalogue of games."""


@command(app, function="list_studies")
def studies() -> None:
    """List the built-in studies."""
