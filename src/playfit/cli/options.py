"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from playfit.errors import InputError

Game = Annotated[str, Argument(metavar="GAME", help="A game file, or a name from `playfit games`.")]
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        "-m",
        metavar="MODEL",
        help="isaw, 'ewa(phi=0.8)', my_file.py:MyModel, or by role 'row=rl, column=sfp'. Repeat for several.",
    ),
]
Set = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Override a parameter of the game.")]
Conditions = Annotated[
    str | None, Option(metavar="FILE", help="A table with one game a row, or the name of a built-in study.")
]
Groups = Annotated[int, Option(help="Groups to simulate in each condition, rounded up to whole pools.")]
Blocks = Annotated[int, Option(help="Blocks of rounds to report apart.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Workers = Annotated[int | None, Option(help="Threads to use.  [default: one a core]")]
Format = Annotated[
    Literal["text", "csv", "json", "markdown", "latex"] | None,
    Option(help="[default: text, or what the ending of the output file says]"),
]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the result here.")]


def assignments(entries: list[str] | None, option: str) -> dict[str, str]:
    """The NAME=VALUE entries of a repeatable option. One entry may hold several, between commas."""
    values: dict[str, str] = {}
    for entry in entries or ():
        for part in entry.split(",") if entry.count("=") > 1 else [entry]:
            name, equals, value = (piece.strip() for piece in part.partition("="))
            if not (name and equals and value) or name in values:
                raise InputError(f"{option} {entry}: write NAME=VALUE, once for each name.")
            values[name] = value
    return values
