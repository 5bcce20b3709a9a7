"""Arguments and options that several commands share. Each is named as the library function's keyword is."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Game = Annotated[str, Argument(metavar="GAME", help="A game file, or a name from `playfit games`.")]
Files = Annotated[list[str], Argument(metavar="FILE...", help="CSV, TSV, Excel, Stata, Parquet, oTree or z-Tree.")]
Data = Annotated[
    list[str],
    Argument(metavar="DATA...", help="A study (a file, or a name from `playfit studies`), or files of choices."),
]
DataGame = Annotated[str | None, Option("--game", metavar="GAME", help="The game in which the choices were made.")]
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        "-m",
        metavar="MODEL",
        help="isaw, 'ewa(phi=0.8)', my_file.py:MyModel, a saved fit.json, or 'row=rl, column=sfp'. Repeat for several.",
    ),
]

Parameters = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Override a game parameter.")]
Protocol = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Override the protocol, as in rounds=80.")]
Conditions = Annotated[
    str | None, Option(metavar="FILE", help="A table with one game a row, or the name of a built-in study.")
]
Spreads = Annotated[
    list[str] | None,
    Option("--spread", metavar="NAME=SD", help="Let a model parameter differ between people, on its unbounded scale."),
]
Groups = Annotated[int | None, Option(help="Groups to simulate in each condition, rounded up to whole pools.")]
Blocks = Annotated[int | None, Option(help="Blocks of rounds to report apart.")]

FromRound = Annotated[int | None, Option(help="Score from this round of a match on. Models learn from round 1.")]
Floor = Annotated[float | None, Option(help="The least probability of any forecast.  [default: 0]")]
Draws = Annotated[
    int | None, Option(help="Of each person's traits, if a model has them. By default, as many as needed.")
]
Samples = Annotated[int | None, Option(help="Of each round's noise, if a model has it.  [default: 32]")]
Heterogeneity = Annotated[
    Literal["random", "none"] | None,
    Option(help="Whether parameters differ between people.  [default: random, wherever they can]"),
]
Random = Annotated[
    list[str] | None, Option(metavar="NAME,...", help="The parameters that vary between people.  [default: all]")
]
Correlated = Annotated[bool, Option("--correlated", help="Estimate the correlations of the random coefficients.")]
Covariates = Annotated[
    list[str] | None,
    Option("--covariate", metavar="NAME=COLUMNS", help="Give a parameter slopes, as in 'lam=age + treat'. Repeatable."),
]
Slopes = Annotated[
    list[str] | None,
    Option("--slope", metavar="NAME=SLOPE", help="Let a parameter depend on a standard normal covariate. Repeatable."),
]
CovariateOf = Annotated[Literal["person", "unit"] | None, Option(help="Who has that covariate.  [default: person]")]
FirstRound = Annotated[
    bool | None,
    Option(
        "--first-round/--no-first-round",
        help="Estimate the first round's probabilities, or hold the game's.  [default: estimate, unless it sets them]",
    ),
]
Starts = Annotated[int | None, Option(help="Starting points of the search.  [default: 4]")]
Paths = Annotated[
    int | None, Option(metavar="BLOCKS", help="Judge choices as a study: by simulated averages in so many blocks.")
]
Weights = Annotated[list[float] | None, Option("--weight", help="Of each study in a joint score. Repeat for each.")]
Replications = Annotated[int | None, Option(help="Simulated experiments.")]

Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Workers = Annotated[int | None, Option(help="Threads to use.  [default: one a core]")]
Format = Annotated[
    Literal["text", "csv", "json", "markdown", "latex"] | None,
    Option(help="[default: text, or what the ending of the output file says]"),
]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the result here.")]
Part = Annotated[str | None, Option(metavar="NAME", help="Show one of the result's further tables.")]
ClusterBy = Annotated[str | None, Option(metavar="COLUMN", help="Take this, or `subject`, as the independent unit.")]
