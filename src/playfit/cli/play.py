"""Commands that need only a game."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

import playfit
from playfit.cli import options as o
from playfit.cli.output import check_writable
from playfit.cli.running import RANDOM, VARYING, assignments, command
from playfit.cli.work import WORK

app = typer.Typer()


@command(app, VARYING, RANDOM)
def predict(game: o.Game, model: o.Models = None, groups: o.Groups = None, blocks: o.Blocks = None) -> None:
    """Average play of simulated groups: 10,000 by default."""


@command(app, VARYING, RANDOM)
def simulate(
    game: o.Game,
    model: o.Models = None,
    groups: o.Groups = None,
    same_people: Annotated[bool, Option("--same-people", help="The same people play each condition in turn.")] = False,
) -> None:
    """Simulated play, one row a choice: 10 groups by default."""


@command(app)
def solve(
    game: o.Game,
    qre: Annotated[float | None, Option(metavar="LAMBDA", help="The logit equilibrium at this precision.")] = None,
    agent: Annotated[bool, Option("--agent", help="In a tree, that of the agent form.")] = False,
    parameters: o.Parameters = None,
    conditions: o.Conditions = None,
) -> None:
    """Nash or logit equilibria."""


@command(app, VARYING, RANDOM, WORK)
def recover(
    game: o.Game,
    model: o.Models = None,
    groups: o.Groups = None,
    replications: o.Replications = None,
    heterogeneity: o.Heterogeneity = None,
    first_round: o.FirstRound = None,
    slopes: o.Slopes = None,
    covariate_of: o.CovariateOf = None,
) -> None:
    """Bias, coverage and confusion of models in a planned design.

    By default there are 50 experiments of 20 groups. A value named in a model is the truth, and is estimated.
    """


@command(app, VARYING, RANDOM, WORK)
def power(
    game: o.Game,
    model: o.Models = None,
    statistic: Annotated[str | None, Option(metavar="[ROLE:]NAME", help="What to test.  [default: efficiency]")] = None,
    versus: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="The second condition.")] = None,
    groups: Annotated[str | None, Option(metavar="N,...", help="Groups in each condition.")] = None,
    rounds: Annotated[str | None, Option(metavar="N,...", help="Rounds in a match.")] = None,
    block: Annotated[str | None, Option(metavar="I/N", help="Test one block, as in 2/2 for the second half.")] = None,
    test: Annotated[Literal["t", "mann-whitney"] | None, Option(help="[default: t]")] = None,
    alpha: Annotated[float | None, Option(help="The level of the test.  [default: 0.05]")] = None,
    target: Annotated[float | None, Option(help="The power wanted.  [default: 0.8]")] = None,
    replications: o.Replications = None,
    slopes: o.Slopes = None,
    covariate_of: o.CovariateOf = None,
) -> None:
    """The chance of detecting a treatment effect or a slope or, given two models, of telling them apart."""


@command(app)
def draw_games(count: Annotated[int, Option(help="How many games.")] = 40, seed: o.Seed = 0) -> None:
    """New market entry games, as a table of conditions."""


@app.command()
def convert(
    game: o.Game,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Ending in .efg or .nfg.")],
    parameters: o.Parameters = None,
) -> None:
    """Write a game in one of Gambit's formats."""
    check_writable(output, [game])
    notes = playfit.convert(game, output, parameters=assignments(parameters or [], "--set"))
    print(*notes, sep="\n", file=sys.stderr)
