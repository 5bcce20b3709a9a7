"""What every command does: turn its options into keywords, call the library function of its name, and print.

Options that are not given are not passed on, so the library's defaults are the only ones.
"""

import inspect
import os
import sys
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import playfit
from playfit import files
from playfit.cli import process
from playfit.cli.commands import COMMANDS
from playfit.cli.help import help_of
from playfit.cli.options import ARGUMENTS, OPTIONS, keyword
from playfit.cli.output import Outputs
from playfit.errors import InputError, NotConverged, unknown
from playfit.shell import as_flags, flag


def run(words: list[str]) -> None:
    """Run the command that the words name, and exit with its status."""
    process.prepare()
    try:
        with files.one_command():
            _dispatch(*words)
    except InputError as error:
        print(f"playfit: error: {as_flags(str(error))}", file=sys.stderr)
        sys.exit(2)
    except NotConverged as error:
        print(f"playfit: the fit did not converge: {as_flags(str(error))}", file=sys.stderr)
        sys.exit(1)
    except BrokenPipeError:  # as under `playfit fit --help | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    sys.exit(0)


def _dispatch(name: str, *words: str) -> None:
    if name == "--version":
        from importlib.metadata import version

        print(f"playfit {version('playfit')}")
    elif name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    elif {"--help", "-h"} & set(words):
        print(help_of(name))
    elif not words and any(OPTIONS[each].required for each in COMMANDS[name].shown):
        print(help_of(name), file=sys.stderr)
        sys.exit(2)
    else:
        _parser(name, ["playfit", name, *words])(list(words), prog_name=f"playfit {name}")


def _parser(name: str, typed: list[str]) -> typer.Typer:
    """Typer reads a function's signature, so one is made from the command's entry."""
    command = COMMANDS[name]
    shown = {keyword(each): OPTIONS[each] for each in command.shown}

    def call(**given: Any) -> None:
        given = {key: value for key, value in given.items() if value is not None}
        outputs = Outputs(**{each.name: given.pop(each.name, None) for each in fields(Outputs)})
        keywords = {
            key: parse(value, flag(key)) if (parse := shown[key].parse) else value
            for key, value in given.items()
            if key in shown
        }
        if "path" in keywords:
            _write_game(name, **keywords)
            return
        outputs.check(name, command)
        if "checkpoints" in shown:
            keywords["checkpoints"] = process.checkpoint_folder(keywords.get("checkpoints"))
        outputs.write(_result(command.function or name.replace("-", "_"), keywords), typed)

    parameters = [_parameter(each) for each in (*command.shown, *command.idle)]
    vars(call)["__signature__"] = inspect.Signature(parameters)
    call.__annotations__ = {each.name: each.annotation for each in parameters}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(call)
    return app


def _parameter(name: str) -> inspect.Parameter:
    option, long = OPTIONS[name], flag(keyword(name))
    kind = Literal.__getitem__(option.kind) if isinstance(option.kind, tuple) else option.kind
    if name in ARGUMENTS:
        declared = typer.Argument(metavar=option.form.strip("[.]"))
    elif kind is bool:
        declared = typer.Option(f"{long}/--no-{long[2:]}" if option.form else long)
    else:
        declared = typer.Option(*filter(None, [long, option.short]))
    default = inspect.Parameter.empty if option.required else None
    annotation = Annotated[kind | None, declared]  # type: ignore[valid-type]
    return inspect.Parameter(keyword(name), inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _result(name: str, keywords: dict[str, Any]) -> Any:
    with process.importing():
        function = getattr(playfit, name)
    accepted = inspect.signature(function).parameters
    if "model" in accepted and accepted["model"].default is inspect.Parameter.empty:
        keywords.setdefault("model", [])
    if "progress" in accepted or {"work", "options"} & accepted.keys():
        keywords["progress"] = True
    try:
        return function(**keywords)
    except KeyboardInterrupt:
        if "checkpoints" in keywords:
            process.leave_tasks()
        raise


def _write_game(name: str, game: str, path: str, **keywords: Any) -> None:
    """The two commands that write a file and have no result."""
    if name == "new":
        print(f"Wrote {' and '.join(map(str, playfit.new(game, path)))}.", file=sys.stderr)
        return
    files.reserve(Path(path))
    print(*playfit.convert(game, path, **keywords), sep="\n", file=sys.stderr)
