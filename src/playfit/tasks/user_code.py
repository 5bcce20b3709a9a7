"""Telling users' own code from installed code, and finding what it refers to."""

import dis
import sys
from collections.abc import Iterator
from functools import cached_property
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from playfit.models.model import Model
from playfit.models.user_imports import is_installed


def is_local(module: str) -> bool:
    """Whether a module is a notebook, a script or a Python file that is neither playfit's nor installed."""
    top = module.partition(".")[0]
    if top == "playfit" or top in sys.builtin_module_names:
        return False
    if module == "__main__":
        return True
    if module in sys.modules:
        file = getattr(sys.modules[module], "__file__", None)
        places = [file] if file else list(getattr(sys.modules[module], "__path__", ()))
    else:
        spec = None if top in sys.modules else find_spec(top)
        if spec is None:
            return top not in sys.modules or is_local(top)
        places = [spec.origin] if spec.origin else list(spec.submodule_search_locations or ())
    return any(map(_is_local_place, map(Path, places)))


def _is_local_place(place: Path) -> bool:
    return not is_installed(place) and (place.suffix == ".py" or place.is_dir())


def is_users(thing: type | FunctionType) -> bool:
    """Whether a class or a function is local, or is a model from a package other than playfit."""
    module = thing.__module__ or "__main__"
    return is_local(module) or (
        isinstance(thing, type) and issubclass(thing, Model) and not module.startswith("playfit.")
    )


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def inner_imports(function: FunctionType) -> list[str]:
    """The modules that a function imports only when it is called."""
    steps = [each for each in _instructions(function.__code__) if each.opname != "EXTENDED_ARG"]
    return [
        resolve_name("." * steps[at - 2].argval + each.argval, function.__globals__.get("__package__"))
        for at, each in enumerate(steps)
        if each.opname == "IMPORT_NAME"
    ]


def state_of(thing: object) -> dict[str, Any]:
    """An object's attributes, less those that it merely remembers having worked out."""
    kind, attributes = type(thing), sorted(vars(thing).copy().items())
    return {name: value for name, value in attributes if not isinstance(getattr(kind, name, None), cached_property)}
