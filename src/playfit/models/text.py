"""Reading the text that names a model, such as `lapse(my_file.py:Mine(w=0.2), rate=0.05)`. It is never executed."""

import re
from dataclasses import dataclass
from itertools import accumulate, pairwise
from os.path import isfile

from playfit.errors import InputError, located

_FILE_END = re.compile(r"\.py(?=:\w)|\.toml(?=\s*(?:[(,)]|$))")
_CALL = re.compile(r"(?:\0(?P<table>\d+)|(?:\0(?P<file>\d+):)?(?P<name>[\w-]+))\s*(?:\((?P<inside>.*)\))?", re.DOTALL)
_DEEPEST = 12
_UNNAMED = {"levels": "highest"}
"""By model, the one value that may be given without its name."""


@dataclass(frozen=True)
class Call:
    """A model's `name`, the `file` that has it if it is not built in, and the models and values that it is given."""

    name: str
    file: str | None
    parts: tuple["Call", ...]
    values: dict[str, float | str]
    table: str | None = None
    """The file of an automaton, which then stands in place of a name."""

    @property
    def files(self) -> list[str]:
        """Its own Python file and those of its parts."""
        return [*filter(None, [self.file]), *(file for part in self.parts for file in part.files)]


def read_models(text: str) -> list[tuple[str | None, Call]]:
    """One model, with the role None; or the model of each role in a text such as `row=rl, column=sfp`."""
    plain, files = _without_paths(text)
    entries = [_named(entry) for entry in _split(plain, text)]
    if not entries or (len(entries) > 1 and not all(role for role, _ in entries)):
        raise InputError(
            f"cannot read the models {text!r}. Give one, or one a role or stage: 'row=rl, column=ewa(phi=0.8)'."
        )
    return [(role, _call(model, files, text)) for role, model in entries]


def _call(plain: str, files: list[str], text: str) -> Call:
    if not (found := _CALL.fullmatch(plain)):
        raise _unreadable(text)
    file, table = (found[part] and files[int(found[part])] for part in ("file", "table"))
    parts, values = [], {}
    for entry in _split(found["inside"] or "", text):
        name, value = _named(entry)
        if name is None and re.match(r"[^\W\d]|\0", value):
            parts.append(_call(value, files, text))
            continue
        name = name or _UNNAMED.get((found["name"] or "").lower())
        with located(f"model {table or found['name']}"):
            if name in values:
                raise InputError(f"{name} is given twice. Give it once.")
            try:
                values[name or ""] = value if value.isidentifier() and value.lower() != "inf" else float(value)
            except ValueError:
                name = None
            if not name:
                raise InputError(f"cannot read {entry!r}. Write name=number, with a decimal point.")
    return Call(found["name"] or "", file, tuple(parts), values, table)


def _without_paths(text: str) -> tuple[str, list[str]]:
    """The text with a numbered mark in place of each file's path, and the paths.

    A path may hold brackets, commas and equals signs, so it is the longest one that exists, or else the shortest.
    """
    plain, files = "", list[str]()
    while end := _FILE_END.search(text):
        before = text[: end.end()]
        starts = [0, *(each.end() for each in re.finditer(r"[(,=]", before))]
        start = next((at for at in starts if isfile(before[at:].strip())), starts[-1])  # noqa: PTH113
        plain += f"{before[:start]}\0{len(files)}"
        files.append(before[start:].strip())
        text = text[end.end() :]
    return plain + text, files


def _outermost(plain: str, character: str) -> list[int]:
    """Where the character stands outside all brackets."""
    depths = accumulate((each in "([") - (each in ")]") for each in plain)
    return [at for at, (each, depth) in enumerate(zip(plain, depths, strict=True)) if each == character and not depth]


def _split(plain: str, text: str) -> list[str]:
    """The entries between the outermost commas."""
    depths = [0, *accumulate((each == "(") - (each == ")") for each in plain)]
    if depths[-1] or min(depths) < 0 or max(depths) > _DEEPEST:
        raise _unreadable(text)
    edges = [-1, *_outermost(plain, ","), len(plain)]
    return [entry for start, end in pairwise(edges) if (entry := plain[start + 1 : end].strip())]


def _named(entry: str) -> tuple[str | None, str]:
    """What stands before the outermost equals sign, if there is one, and what stands after it."""
    signs = _outermost(entry, "=")
    return (entry[: signs[0]].strip(), entry[signs[0] + 1 :].strip()) if signs else (None, entry)


def _unreadable(text: str) -> InputError:
    return InputError(
        f"cannot read the model {text!r}. Write it as isaw, 'ewa(phi=0.8)', 'lapse(sfp)' or my_file.py:MyModel."
    )
