"""Commands that set models against data."""

from typing import Annotated

import typer

import playfit
from playfit.cli import options as o
from playfit.cli.output import Destination

app = typer.Typer()


@app.command()
def score(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A study file, or a name from `playfit studies`.")],
    model: o.Models = None,
    groups: o.Groups = 8_000,
    predictions: Annotated[bool, typer.Option("--predictions", help="Show the predictions, not the scores.")] = False,
    seed: o.Seed = 0,
    workers: o.Workers = None,
    format: o.Format = None,
    output: o.Output = None,
) -> None:
    """Rank models at given parameters."""
    destination = Destination(format, output, [data])
    result = playfit.score(data, model, groups=groups, seed=seed, workers=workers, progress=True)
    destination.show(result.predictions if predictions else result)
