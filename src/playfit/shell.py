"""Commands and hints that can be pasted into a shell: a POSIX one or PowerShell."""

import re
import shlex
import sys
from collections.abc import Iterable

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
