"""A hash of what values hold, the same in every process. It refuses whatever it cannot see all of.

It hashes the parts from which a worker would rebuild each value. For a user's code those are what cloudpickle sends,
with every value and function that it refers to. Installed code is hashed by its name and its package's source.
"""

import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from dataclasses import is_dataclass
from importlib import import_module
from types import FunctionType, MappingProxyType, ModuleType
from typing import Any

import jax
import numpy as np
import pandas as pd

from playfit.errors import InputError
from playfit.models.model import Model
from playfit.tasks import user_code
from playfit.tasks.shipping import Packer, packing
from playfit.tasks.versions import LIBRARIES, source_digest

_PLAIN = (type(None), type(...), bool, int, float, complex, str, range)


def key_of(*values: Any) -> str:
    with packing(io.BytesIO()) as packer:
        return _Hasher(packer).digest(values).hex()


class _Hasher:
    def __init__(self, packer: Packer) -> None:
        self._packer, self._models = packer, 0
        self._seen: dict[int, tuple[Any, bytes]] = {}
        """Each object hashed so far, by id. Holding the object keeps its id from being used again."""

    def digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN or type(value) is bytes:
            text = value if type(value) is bytes else repr(value).encode()
            return hashlib.sha256(type(value).__name__.encode() + b":" + text).digest()
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self.digest(f"a cycle through {getattr(value, '__qualname__', '')}")
            parts = b"".join(map(self.digest, self._parts(value)))
            self._seen[id(value)] = value, hashlib.sha256(b"parts:" + parts).digest()
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> tuple[Any, ...]:
        kind = type(value)
        if kind in (tuple, list):
            return kind.__name__, *value
        if kind in (dict, MappingProxyType):
            return "mapping", *value, *value.values()
        if kind in (set, frozenset):
            return "set", *sorted(map(self.digest, value))
        if isinstance(value, Model):
            self._models += 1  # roles that share one model share its parameters, while equal models do not
            return "model", self._models, kind, user_code.state_of(value)
        if kind is np.ndarray or isinstance(value, np.generic | jax.Array | pd.api.extensions.ExtensionArray):
            array = np.asarray(value, object if isinstance(value, pd.api.extensions.ExtensionArray) else None)
            items = array.ravel().tolist() if array.dtype.hasobject else array.tobytes()
            items = repr(items) if array.dtype.hasobject and set(map(type, items)) <= set(_PLAIN) else items  # at once
            return "array", kind.__name__, repr(value.dtype), array.shape, items
        if is_dataclass(kind) and not getattr(value, "__slots__", ()):
            return "record", kind, user_code.state_of(value)
        if kind.__name__ == "PjitFunction":
            return "compiled", value.__wrapped__
        return _installed(value) or self._reduced(value)

    def _reduced(self, value: Any) -> tuple[Any, ...]:
        try:
            parts = self._packer.parts_of(value)
        except (TypeError, NotImplementedError, pickle.PicklingError):
            raise InputError(
                f"checkpoints cannot tell whether an object of type {type(value).__qualname__} has changed. Keep it out"
                " of the model and its modules, or turn checkpoints off (`checkpoints=None`)."
            ) from None
        if isinstance(parts, str):
            return "constant", type(value), parts
        if isinstance(value, type):  # cloudpickle gives each class a random name of 32 digits
            parts = parts[0], [each for each in parts[1] if not (isinstance(each, str) and len(each) == 32)], *parts[2:]
        imports = filter(user_code.is_local, user_code.inner_imports(value) if isinstance(value, FunctionType) else ())
        return (
            "object",
            *(list(each) if isinstance(each, Iterator) else each for each in parts),
            *map(import_module, imports),
        )


def _installed(value: Any) -> tuple[Any, ...] | None:
    """The parts of a module, a class or a function that is installed, and that its name finds."""
    is_module = isinstance(value, ModuleType)
    module = value.__name__ if is_module else getattr(value, "__module__", None)
    name = "" if is_module else getattr(value, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str) and module in sys.modules) or user_code.is_local(module):
        return None
    is_found = is_module or getattr(sys.modules[module], name, None) is value
    if user_code.is_users(value) if isinstance(value, type) else not is_found:
        return None
    package = module.partition(".")[0]
    versioned = package in ("playfit", *LIBRARIES) or package in sys.stdlib_module_names
    return "installed", module, name, None if versioned else source_digest(package)
