"""The command line. Each command parses its arguments, calls one library function and prints.

Commands and options are tables, in `commands.py` and `options.py`. A run imports only what it needs, which for the
list of commands is nothing more.
"""

import sys

from playfit.cli.commands import COMMANDS, GROUPS


def main(arguments: list[str] | None = None) -> None:
    words = sys.argv[1:] if arguments is None else arguments
    if words[:1] in ([], ["--help"], ["-h"], ["help"]):
        print(_overview(), file=sys.stdout if words else sys.stderr)
        sys.exit(0 if words else 2)
    from playfit.cli.running import run

    run(words)


def _overview() -> str:
    width = max(map(len, COMMANDS)) + 2
    lines = ["Usage: playfit COMMAND [OPTIONS]", "", "Simulate, fit and compare models of learning in repeated games."]
    for title, commands in GROUPS.items():
        lines += ["", f"{title}:", *(f"  {name:{width}}{command.summary}" for name, command in commands.items())]
    lines += ["", "Try: playfit predict stag-hunt --blocks 4"]
    return "\n".join([*lines, "`playfit COMMAND --help` lists a command's options, and --version gives the release."])
