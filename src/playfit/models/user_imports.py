"""The code of a user's model, found without running it: its file, and the user's own modules that it imports."""

import ast
import hashlib
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from playfit.errors import InputError
from playfit.files import protect

_STANDARD = Path(sysconfig.get_path("stdlib")).resolve()


class Source(NamedTuple):
    file: Path
    sha256: str


@dataclass(frozen=True)
class Code:
    """A model's file as it was read, and its `imports` by module name, however indirect they are."""

    path: Path
    text: bytes
    imports: Mapping[str, Source]

    @classmethod
    def of(cls, path: Path, also: Iterable[str] = ()) -> "Code":
        """`also` names modules to look for that no import statement shows."""
        text, imports = _text(path), {}
        waiting, seen = [*_imported(text, ""), *also], set()
        while waiting:
            if (name := waiting.pop()) not in seen:
                seen.add(name)
                if (file := _own_file(name, path.resolve().parent)) and file != path.resolve():
                    imports[name] = Source(file, _sha256(source := _text(file)))
                    waiting += _imported(source, name if file.stem == "__init__" else name.rpartition(".")[0])
        return cls(path, text, dict(sorted(imports.items())))

    @property
    def sha256(self) -> str:
        return _sha256(self.text)

    def imports_changed(self) -> bool:
        return any(file.is_file() and _sha256(_text(file)) != sha256 for file, sha256 in self.imports.values())

    def with_loaded(self, modules: Iterable[str]) -> "Code":
        """Add the user's own among the modules that running the file loaded, as `importlib.import_module` may."""
        files = {
            name: Path(file).resolve() for name in modules if (file := getattr(sys.modules[name], "__file__", None))
        }
        own = {name: Source(file, _sha256(_text(file))) for name, file in files.items() if _is_own(name, file)}
        return replace(self, imports=dict(sorted({**own, **self.imports}.items())))


def is_installed(place: Path) -> bool:
    """Whether a file or folder belongs to Python or to an installed package."""
    if place.resolve().is_relative_to(_STANDARD) or {"site-packages", "dist-packages"} & set(place.parts):
        return True
    return any(each.name in _installed_in(each.parent) for each in (place, *place.parents))


@cache
def _installed_in(folder: Path) -> set[str]:
    """The names of the packages and modules that pip has put in a folder of the user's choice."""
    records = (each.read_text(encoding="utf-8") for each in folder.glob("*.dist-info/RECORD"))
    return {re.split("[/,]", line)[0] for record in records for line in record.splitlines()} - {"", ".."}


def _is_own(name: str, file: Path) -> bool:
    return name.partition(".")[0] not in ("playfit", "__main__") and file.is_file() and not is_installed(file)


def _text(path: Path) -> bytes:
    """A file's bytes, with the same line ends on every system."""
    protect(path)
    try:
        return path.read_bytes().replace(b"\r\n", b"\n")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def _sha256(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()


def _imported(text: bytes, package: str) -> Iterator[str]:
    """Every name that the import statements could load as a module, packages included."""
    names: list[str] = []
    with suppress(SyntaxError, ValueError):  # running the file reports these, with their line
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                names += [each.name for each in node.names]
            elif isinstance(node, ast.ImportFrom) and node.level <= len(package and package.split(".")):
                base = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{base}.{each.name}" for each in node.names]
    for parts in (name.split(".") for name in names):
        yield from (".".join(parts[: end + 1]) for end in range(len(parts)))


def _own_file(name: str, folder: Path) -> Path | None:
    """Where a file in `folder` would import this module from, if it is the user's own."""
    top, *rest = name.split(".")
    if top in sys.builtin_module_names:
        return None
    spec = PathFinder.find_spec(top, [str(folder), *sys.path])
    if spec is None and top.isidentifier():
        with suppress(ValueError):  # a package installed in editable mode has a finder of its own
            spec = find_spec(top)
    for part in rest:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    return Path(spec.origin).resolve() if spec and spec.origin and _is_own(name, Path(spec.origin)) else None
