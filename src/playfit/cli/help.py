"""A command's own help: its arguments, and its options in their groups."""

import shutil
import textwrap

from playfit.cli.commands import COMMANDS
from playfit.cli.options import ARGUMENTS, GROUPS, Option, keyword
from playfit.shell import flag

_INDENT = 30


def help_of(name: str) -> str:
    command, width = COMMANDS[name], min(max(shutil.get_terminal_size().columns, 60), 110)
    arguments = [ARGUMENTS[each] for each in command.shown if each in ARGUMENTS]
    sections = {"Arguments": [(each.form, each.help) for each in arguments]}
    for title, options in GROUPS.items():
        sections[title] = [
            (_spelling(each, option), option.help + " Required." * option.required)
            for each, option in options.items()
            if each in command.shown
        ]
    usage = " ".join([f"Usage: playfit {name}", *(each.form for each in arguments), "[OPTIONS]"])
    lines = [usage, "", textwrap.fill(f"{command.summary}. {command.more}", width)]
    for title, entries in sections.items():
        lines += ["", f"{title}:", *(_entry(*each, width) for each in entries)] * bool(entries)
    return "\n".join(lines)


def _spelling(name: str, option: Option) -> str:
    long = flag(keyword(name))
    if option.kind is bool:
        return f"{long}, --no-{long[2:]}" if option.form else long
    return f"{f'{option.short}, ' * bool(option.short)}{long} {option.form}"


def _entry(spelling: str, text: str, width: int) -> str:
    """A spelling that is too long for its column has a line to itself."""
    margin = " " * _INDENT
    text = textwrap.fill(text, width, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False)
    start = f"  {spelling}"
    return start + text[len(start) :] if len(start) < _INDENT - 1 else f"{start}\n{text}"
