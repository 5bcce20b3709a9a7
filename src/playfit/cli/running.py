"""What every command does: turn its options into keywords, call the library function of its name, and print.

A command is written as a signature and a docstring. Options that are not given are not passed on, so the library's
defaults are the only ones.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import typer

import playfit
from playfit.cli import options as o
from playfit.cli.output import Destination, check_writable
from playfit.errors import InputError

if TYPE_CHECKING:
    from playfit.results import Result

Command = Callable[..., None]

READING = {
    "game": o.DataGame,
    "columns": o.Columns,
    "parameters": o.Parameters,
    "protocol": o.Protocol,
    "table": o.Table,
    "treatment": o.Treatment,
    "app": o.App,
    "encoding": o.Encoding,
}
VARYING = {"parameters": o.Parameters, "protocol": o.Protocol, "conditions": o.Conditions, "spreads": o.Spreads}
RANDOM = {"seed": o.Seed, "workers": o.Workers}
_OUTPUT = {"part": o.Part, "format": o.Format, "output": o.Output}
_FLAGS = {
    "parameters": "--set",
    "protocol": "--protocol",
    "columns": "--columns",
    "spreads": "--spread",
    "versus": "--versus",
}


def command(app: typer.Typer, *shared: dict[str, Any], function: str | None = None) -> Callable[[Command], Command]:
    """Register a command with its own options, the `shared` ones, and those of output."""

    def register(declared: Command) -> Command:
        @wraps(declared)
        def run(**given: Any) -> None:
            _run(function or declared.__name__, given)

        added = {name: kind for group in (*shared, _OUTPUT) for name, kind in group.items()}
        extra = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=0 if name == "seed" else None, annotation=kind
            )
            for name, kind in added.items()
        ]
        own = inspect.signature(declared)
        vars(run)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *extra])
        run.__annotations__ = {**declared.__annotations__, **added}
        return app.command()(run)

    return register


def _run(name: str, given: dict[str, Any]) -> None:
    part, format, output, save = (given.pop(key, None) for key in (*_OUTPUT, "save"))
    inputs = [
        each
        for value in given.values()
        for each in (value if isinstance(value, list) else [value])
        if isinstance(each, str)
    ]
    destination = Destination(format, output, inputs)
    if save:
        check_writable(save, inputs)
        if save.suffix != ".json" or save == output:
            raise InputError(f"--save {save}: give a name of its own that ends in .json.")
    keywords = {key: _value(key, value) for key, value in given.items() if value is not None and value is not False}
    function = getattr(playfit, name)
    accepted = inspect.signature(function).parameters
    if "parameters" in given and "parameters" not in accepted and not {"reading", "options"} & accepted.keys():
        changes = [keywords.pop(key, None) for key in ("parameters", "protocol")]
        keywords["game"] = keywords.get("game") and playfit.load_game(keywords["game"], *changes)
    if "model" in accepted and accepted["model"].default is inspect.Parameter.empty:
        keywords.setdefault("model", [])
    if "progress" in accepted or {"work", "options"} & accepted.keys():
        keywords["progress"] = True
    result: Result = function(**keywords)
    if save:
        result.save(save)  # type: ignore[attr-defined]
    destination.show(result, part)


def _value(key: str, value: Any) -> Any:
    if key in _FLAGS:
        entries = assignments(value, _FLAGS[key], blank=key == "columns")
        return (
            {name: _number(text, f"--spread {name}") for name, text in entries.items()} if key == "spreads" else entries
        )
    if key in ("groups", "rounds", "about") and isinstance(value, str):
        return [_number(text, f"--{key}", float if key == "about" else int) for text in value.split(",")]
    if key == "block":
        number, _, blocks = value.partition("/")
        return _number(number, "--block", int), _number(blocks, "--block", int)
    return value[0] if key in ("data", "files") and len(value) == 1 else value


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
