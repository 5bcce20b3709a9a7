"""What every command does: turn its options into keywords, call the library function of its name, and print.

A command is written as a signature and a docstring. Options that are not given are not passed on, so the library's
defaults are the only ones.
"""

import inspect
import math
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

import playfit
from playfit.cli import options as o
from playfit.cli.output import Outputs
from playfit.errors import InputError
from playfit.shell import flag

Command = Callable[..., None]

VARYING = {"parameters": o.Parameters, "protocol": o.Protocol, "conditions": o.Conditions, "spreads": o.Spreads}
RANDOM = {"seed": o.Seed, "workers": o.Workers}
_IDLE = {name: Annotated[int | None, typer.Option(f"--{name}", hidden=True)] for name in RANDOM}
"""Accepted by the commands that have no use for them, so that a script can give them to all."""
_OUTPUT = {"part": o.Part, "format": o.Format, "output": o.Output}
_ILLUSTRATION = {
    "report": Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a page to share.")],
    "figure": Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw a figure: .pdf, .svg or .png.")],
    "plot": Annotated[str | None, typer.Option(metavar="NAME", help="Which figure.  [default: the main one]")],
    "keep_labels": Annotated[
        bool | None, typer.Option("--keep-labels", help="Keep participants' labels in a page, figure or saved fit.")
    ],
}
_MOST_VALUES = 10_000
_ASSIGNED = ("parameters", "protocol", "columns", "spreads", "slopes", "versus", "covariates")
"""The options that are typed as NAME=VALUE."""


def command(app: typer.Typer, *shared: dict[str, Any], function: str | None = None) -> Callable[[Command], Command]:
    """Register a command with its own options, the `shared` ones, and those of output."""

    def register(declared: Command) -> Command:
        own = inspect.signature(declared)
        idle = {name: kind for name, kind in _IDLE.items() if not any(name in one for one in (own.parameters, *shared))}

        @wraps(declared)
        def run(**given: Any) -> None:
            _run(function or declared.__name__, {name: value for name, value in given.items() if name not in idle})

        added = {
            name: kind
            for group in (*shared, idle, _OUTPUT, _ILLUSTRATION, {"context": typer.Context})
            for name, kind in group.items()
        }
        extra = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=0 if name == "seed" else None, annotation=kind
            )
            for name, kind in added.items()
        ]
        vars(run)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *extra])
        run.__annotations__ = {**declared.__annotations__, **added}
        needs_arguments = any(each.default is each.empty for each in own.parameters.values())
        return app.command(declared.__name__.rstrip("_").replace("_", "-"), no_args_is_help=needs_arguments)(run)

    return register


def _run(name: str, given: dict[str, Any]) -> None:
    typed = given.pop("context").obj
    outputs = Outputs(**{key: given.pop(key, None) for key in (*_OUTPUT, *_ILLUSTRATION, "save")})
    outputs.check(name)
    keywords = {key: _value(key, value) for key, value in given.items() if value is not None}
    function = getattr(playfit, name)
    accepted = inspect.signature(function).parameters
    if "model" in accepted and accepted["model"].default is inspect.Parameter.empty:
        keywords.setdefault("model", [])
    if "progress" in accepted or {"work", "options"} & accepted.keys():
        keywords["progress"] = True
    outputs.write(function(**keywords), typed and ["playfit", *typed])


def _value(key: str, value: Any) -> Any:
    if key in _ASSIGNED:
        entries = assignments(value, flag(key), blank=key == "columns")
        numbers = key in ("spreads", "slopes")
        return {name: _number(text, f"{flag(key)} {name}") if numbers else text for name, text in entries.items()}
    if key in ("by", "differ", "random"):
        return [name.strip() for entry in value for name in re.split(r",(?![^[]*\])", entry)]
    if key in ("groups", "rounds", "about") and isinstance(value, str):
        return [_number(text, f"--{key}", float if key == "about" else int) for text in value.split(",")]
    if key == "grid":
        entries = assignments(value, "--grid")
        return {name: _axis(text, f"--grid {name}") for name, text in entries.items()}
    if key == "block":
        number, _, blocks = value.partition("/")
        return _number(number, "--block", int), _number(blocks, "--block", int)
    return value[0] if key in ("data", "files") and len(value) == 1 else value


def _axis(text: str, flag: str) -> list[float]:
    """LOW:HIGH:COUNT as evenly spaced values, or values between commas."""
    if ":" not in text:
        return [_number(each, flag) for each in text.split(",")]
    low, high, count, *more = [_number(each, flag) for each in text.split(":")] + [math.nan] * (text.count(":") < 2)
    if more or not (low < high and 2 <= count <= _MOST_VALUES and count % 1 == 0):
        raise InputError(f"{flag}={text}: write LOW:HIGH:COUNT, as in 0:8:17, with 2 to {_MOST_VALUES:,} values.")
    return [round(low + (high - low) * step / (count - 1), 12) for step in range(int(count))]


def _number(text: str, flag: str, kind: Callable[[str], float] = float) -> float:
    try:
        return kind(text)
    except ValueError:
        raise InputError(
            f"{flag}: {text!r} is not a {'whole ' * (kind is int)}number. See --help for its form."
        ) from None


def assignments(entries: list[str], flag: str, blank: bool = False) -> dict[str, str]:
    """The NAME=VALUE entries of a repeatable option. One entry may hold several, between commas."""
    values: dict[str, str] = {}
    for entry in entries:
        for part in entry.split(",") if entry.count("=") > 1 else [entry]:
            name, equals, value = (piece.strip() for piece in part.partition("="))
            if not (name and equals and (value or blank)) or name in values:
                raise InputError(f"{flag} {entry}: write NAME=VALUE, once for each name.")
            values[name] = value
    return values
