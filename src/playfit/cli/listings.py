"""Commands that list what is built in."""

import typer

import playfit
from playfit.cli import options as o
from playfit.cli.output import Destination

app = typer.Typer()


@app.command()
def models(format: o.Format = None, output: o.Output = None) -> None:
    """List the built-in models."""
    Destination(format, output).show(playfit.list_models())


@app.command()
def games(format: o.Format = None, output: o.Output = None) -> None:
    """List the catalogue of games."""
    Destination(format, output).show(playfit.list_games())


@app.command()
def studies(format: o.Format = None, output: o.Output = None) -> None:
    """List the built-in studies."""
    Destination(format, output).show(playfit.list_studies())
