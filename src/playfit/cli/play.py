"""Commands that need only a game."""

from typing import Annotated

import typer

import playfit
from playfit.cli import options as o
from playfit.cli.output import Destination

app = typer.Typer()


@app.command()
def predict(
    game: o.Game,
    model: o.Models = None,
    groups: o.Groups = 10_000,
    blocks: o.Blocks = 1,
    set: o.Set = None,
    conditions: o.Conditions = None,
    seed: o.Seed = 0,
    workers: o.Workers = None,
    format: o.Format = None,
    output: o.Output = None,
) -> None:
    """Average play of simulated groups."""
    Destination(format, output, [game, conditions]).show(
        playfit.predict(
            game,
            model or [],
            groups=groups,
            blocks=blocks,
            parameters=o.assignments(set, "--set"),
            conditions=conditions,
            seed=seed,
            workers=workers,
            progress=True,
        )
    )


@app.command()
def simulate(
    game: o.Game,
    model: o.Models = None,
    groups: o.Groups = 10,
    set: o.Set = None,
    conditions: o.Conditions = None,
    seed: o.Seed = 0,
    workers: o.Workers = None,
    format: o.Format = None,
    output: o.Output = None,
) -> None:
    """Simulated play, one row a choice."""
    Destination(format, output, [game, conditions]).show(
        playfit.simulate(
            game,
            model or [],
            groups=groups,
            parameters=o.assignments(set, "--set"),
            conditions=conditions,
            seed=seed,
            workers=workers,
            progress=True,
        )
    )


@app.command()
def draw_games(
    count: Annotated[int, typer.Option(help="How many games.")] = 40,
    seed: o.Seed = 0,
    format: o.Format = None,
    output: o.Output = None,
) -> None:
    """New market entry games, as a table of conditions."""
    Destination(format, output).show(playfit.draw_games(count, seed=seed))
