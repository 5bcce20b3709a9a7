"""Commands and hints that can be pasted into a shell: a POSIX one or PowerShell."""

import ast
import re
import shlex
import sys
from collections.abc import Iterable

_FLAGS = {
    "covariates": "covariate",
    "entries": "entry",
    "names": "name",
    "parameters": "set",
    "path": "output",
    "programs": "program",
    "restrictions": "restrict",
    "slopes": "slope",
    "spreads": "spread",
    "statistics": "statistic",
    "terms": "term",
    "weights": "weight",
}
"""The keywords whose flags have another name."""
_OPTION = re.compile(r"`([a-z][a-z_]*)=([^`]*)`")
_PLAIN = re.compile(r"--[\w./:=+-]*|-\w+|-?\d[\w.]*|[\w./][\w./:=+-]*")
"""PowerShell reads a comma as a list and a first @ as a variable, and splits a word such as -ofit.csv at its dot."""
_APOSTROPHE = re.compile("['\u2018-\u201b]")
"""PowerShell takes curly quotes for straight ones."""
_SPECIAL_IN_DOUBLE_QUOTES = re.compile('["\u201c-\u201e$`!\\\\]')


def quoted(word: object) -> str:
    """The word as both kinds of shell read it. Where no spelling suits both, that of this system's shell is used."""
    text = str(word)
    if _PLAIN.fullmatch(text):
        return text
    if not _APOSTROPHE.search(text):
        return f"'{text}'"
    if not _SPECIAL_IN_DOUBLE_QUOTES.search(text):
        return f'"{text}"'
    return "'" + _APOSTROPHE.sub(r"\g<0>\g<0>", text) + "'" if sys.platform == "win32" else shlex.quote(text)


def command_line(words: Iterable[object]) -> str:
    return " ".join(map(quoted, words))


def flag(keyword: str) -> str:
    """The command line's name for a library keyword."""
    return "--" + _FLAGS.get(keyword, keyword.replace("_", "-"))


def as_flags(message: str) -> str:
    """The message with each option, such as `from_round=3`, as it is typed in a shell: --from-round 3."""
    return _OPTION.sub(_typed, message)


def _typed(option: re.Match[str]) -> str:
    name = flag(option[1])
    try:
        value = ast.literal_eval(option[2] or "True")
    except (ValueError, SyntaxError, TypeError):  # a user's own text, which only looks like an option
        return option[0]
    if isinstance(value, bool):
        return name if value else name.replace("--", "--no-", 1)
    word = "off" if value is None else _word(value)
    return f"{name}{'=' if word.startswith('-') else ' '}{quoted(word)}"


def _word(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{key}={_word(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(_word, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
