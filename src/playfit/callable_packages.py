"""`playfit.games()` and `playfit.models()` are what the commands suggest, and both names are packages too."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


class _Listing(ModuleType):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        package, _, name = self.__name__.partition(".")
        return getattr(import_module(package), f"list_{name}")(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's model may name the package, and is pickled with what it names."""
        return import_module, (self.__name__,)


def make_callable(package: str) -> None:
    """Let a call of `playfit.NAME` be one of `playfit.list_NAME`."""
    sys.modules[package].__class__ = _Listing
