"""Commands that start a project and write it up."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import playfit
from playfit.cli import options as o
from playfit.cli.reading import READING
from playfit.cli.running import RANDOM, command

app = typer.Typer()


@app.command()
def new(
    game: Annotated[str, Argument(metavar="GAME", help="A name from `playfit games`.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.toml", help="It must not exist yet.")],
) -> None:
    """Write a commented game file to edit."""
    print(f"Wrote {' and '.join(map(str, playfit.new(game, output)))}.", file=sys.stderr)


@command(app, READING, {"seed": o.Seed}, function="parameter_map")
def map_(
    data: o.Files,
    grid: Annotated[list[str], Option(metavar="NAME=LOW:HIGH:COUNT", help="Or NAME=1,2,5. Give one a parameter.")],
    model: o.Models = None,
    criterion: Annotated[Literal["likelihood", "msd", "poi"] | None, Option(help="[default: likelihood]")] = None,
    from_round: o.FromRound = None,
    draws: o.Draws = None,
    samples: o.Samples = None,
) -> None:
    """A model's fit to choices over a grid of its parameters."""


@command(app)
def table(
    fits: Annotated[list[str], Argument(metavar="FIT.json...", help="From `playfit fit --save`.")],
    names: Annotated[list[str] | None, Option("--name", help="Each column's heading.  [default: the file's]")] = None,
) -> None:
    """Saved fits side by side, as journals print them."""


@command(app)
def test(
    fit: Annotated[str, Argument(metavar="FIT.json", help="From `playfit fit --save`.")],
    other: Annotated[str | None, Argument(metavar="[OTHER.json]", help="A second fit to the same choices.")] = None,
    restrictions: Annotated[
        list[str] | None, Option("--restrict", metavar="EQUATIONS", help="As in 'delta=0, rho=phi'.")
    ] = None,
    nested: Annotated[
        bool | None,
        Option(
            "--nested/--no-nested", help="Whether one fit is a special case of the other.  [default: by their names]"
        ),
    ] = None,
) -> None:
    """Test restrictions on a saved fit, or one fit against another."""


@command(app, RANDOM)
def replicate(
    paper: Annotated[
        str,
        Argument(
            metavar="PAPER",
            help="market-entry (Erev, Ert and Roth, 2010) or asymmetric-information (Feltovich, 2000).",
        ),
    ],
    groups: Annotated[int | None, Option(help="For market-entry: groups a game.  [default: 8,000]")] = None,
) -> None:
    """A paper's tables and figures beside ours."""
