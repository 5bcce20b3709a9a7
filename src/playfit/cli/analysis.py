"""Commands that take data."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from playfit.cli import options as o
from playfit.cli.reading import READING, App, Encoding, Missing, Table, Treatment, Where
from playfit.cli.running import RANDOM, command
from playfit.cli.work import WORK

app = typer.Typer()
_FORECASTING = {"from_round": o.FromRound, "draws": o.Draws, "samples": o.Samples}


@command(app)
def read(
    files: o.Files,
    where: Where = None,
    missing: Missing = None,
    table: Table = None,
    treatment: Treatment = None,
    app: App = None,
    encoding: Encoding = None,
) -> None:
    """A lab's file as a tidy table."""


@command(app, READING)
def describe(data: o.Data, blocks: o.Blocks = None) -> None:
    """The design found, statistics by block, and regularities of behaviour; or what a study observed."""


@command(app, READING)
def dynamics(
    data: o.Files,
    statistics: Annotated[list[str], Option("--statistic", metavar="[ROLE:]NAME", help="Give two: across, then up.")],
    blocks: o.Blocks = None,
    about: Annotated[str | None, Option(metavar="X,Y", help="The centre.  [default: the equilibrium]")] = None,
) -> None:
    """The path of two statistics about an equilibrium, with tests."""


@command(app, READING, _FORECASTING, RANDOM)
def score(
    data: o.Data,
    model: o.Models = None,
    floor: o.Floor = None,
    groups: o.Groups = None,
    paths: o.Paths = None,
    entries: Annotated[
        list[str] | None, Option("--entry", metavar="[NAME=]FILE", help="An entrant's table of predictions.")
    ] = None,
    programs: Annotated[
        list[str] | None, Option("--program", metavar="[NAME=]COMMAND", help="An entrant that prints predictions.")
    ] = None,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="For each program.")] = None,
) -> None:
    """Rank models at given parameters, and a competition's entrants."""


@command(app, READING, _FORECASTING)
def replay(data: o.Files, model: o.Models = None, floor: o.Floor = None, seed: o.Seed = 0) -> None:
    """One model's forecast of every choice."""


@command(app, READING, _FORECASTING, RANDOM, WORK)
def fit(
    data: o.Data,
    model: o.Models = None,
    heterogeneity: o.Heterogeneity = None,
    random: o.Random = None,
    correlated: o.Correlated = False,
    covariates: o.Covariates = None,
    by: Annotated[list[str] | None, Option(metavar="COLUMN,...", help="Fit each treatment, or each `person`.")] = None,
    differ: Annotated[
        list[str] | None, Option(metavar="NAME,...", help="The parameters that differ by treatment.  [default: all]")
    ] = None,
    types: Annotated[int | None, Option(help="Fit a mixture of so many parameter sets.")] = None,
    criterion: Annotated[Literal["likelihood", "msd", "poi"] | None, Option(help="[default: likelihood]")] = None,
    first_round: o.FirstRound = None,
    profile: Annotated[bool, Option("--profile", help="Give profile intervals.")] = False,
    cluster_by: o.ClusterBy = None,
    starts: o.Starts = None,
    groups: o.Groups = None,
    paths: o.Paths = None,
    grid: Annotated[
        list[str] | None, Option(metavar="NAME=LOW:HIGH:COUNT", help="Search a study on a grid, not by CMA-ES.")
    ] = None,
    bootstrap: Annotated[int | None, Option(help="Take errors from so many resamples of units or conditions.")] = None,
    weights: o.Weights = None,
    save: Annotated[Path | None, Option(metavar="FILE.json", help="Keep the fit, to use as a --model.")] = None,
) -> None:
    """Estimate one model, or a mixture of several."""


@command(app, READING, _FORECASTING, RANDOM, WORK)
def compare(
    data: o.Data,
    model: o.Models = None,
    all_models: Annotated[bool, Option("--all-models", help="Fit every model that applies, not a short list.")] = False,
    heterogeneity: o.Heterogeneity = None,
    random: o.Random = None,
    correlated: o.Correlated = False,
    covariates: o.Covariates = None,
    folds: Annotated[int | None, Option(help="[default: 5]")] = None,
    hold_out: Annotated[
        Literal["units", "games", "rounds"] | None,
        Option(help="Folds of units or of games, or everyone's later rounds.  [default: units]"),
    ] = None,
    cluster_by: o.ClusterBy = None,
    first_round: o.FirstRound = None,
    blocks: o.Blocks = None,
    starts: o.Starts = None,
    groups: o.Groups = None,
    paths: o.Paths = None,
    weights: o.Weights = None,
) -> None:
    """Fit models and rank them on held-out data."""


@command(app, READING, RANDOM)
def check(
    data: o.Files,
    model: o.Models = None,
    blocks: o.Blocks = None,
    copies: Annotated[int | None, Option(help="Simulated copies of the experiment.  [default: 400]")] = None,
    first_round: o.FirstRound = None,
) -> None:
    """Observed paths against a model's bands."""
