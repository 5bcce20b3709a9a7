"""A hash of what values hold, the same in every process. It refuses whatever it cannot see all of.

A user's code is hashed as it is loaded, with every value and function that it refers to. Installed code is hashed by
its name and its package.
"""

import ast
import hashlib
import sys
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from functools import cached_property
from importlib import import_module
from pathlib import PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import jax
import numpy as np
import pandas as pd

from playfit.errors import InputError
from playfit.models.model import Model
from playfit.tasks import user_code
from playfit.tasks.versions import LIBRARIES, source_digest

_PLAIN = (type(None), type(...), bool, int, float, complex, str, range)
_CODE = ("code", "consts", "names", "varnames", "freevars", "cellvars", "argcount", "kwonlyargcount", "exceptiontable")
_BOOKKEEPING = {"__dict__", "__weakref__", "__dataclass_fields__", "__dataclass_params__", "__slotnames__", "_abc_impl"}
_DESCRIPTORS = ("_tuplegetter", "member_descriptor", "getset_descriptor")


def key_of(*values: Any) -> str:
    return _Hasher().digest(values).hex()


class _Hasher:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, bytes]] = {}
        """Each object hashed so far, by id. Holding the object keeps its id from being used again."""
        self._models = 0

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
        return _data(value) or _code(value) or _reduced(value)


def _data(value: Any) -> tuple[Any, ...] | None:
    if type(value) is np.ndarray or isinstance(value, np.generic | jax.Array):
        array = np.asarray(value)
        items = array.ravel().tolist() if array.dtype.hasobject else array.tobytes()
        return "array", type(value).__name__, str(array.dtype), array.shape, items
    if isinstance(value, pd.DataFrame):
        return "frame", value.columns, value.index, *(column.array for _, column in value.items())
    if isinstance(value, pd.Series):
        return "series", value.name, value.index, value.array
    if isinstance(value, pd.Index):
        return "index", list(value.names), str(value.dtype), value.to_numpy()
    if isinstance(value, pd.Categorical):
        return "categorical", value.categories, value.codes, value.ordered
    if isinstance(value, pd.api.extensions.ExtensionArray):
        plain = isinstance(value, pd.arrays.NumpyExtensionArray)
        return "column", str(value.dtype), np.asarray(value, None if plain else object)
    if isinstance(value, ast.AST):
        return "syntax", ast.dump(value)
    if isinstance(value, PurePath):
        return "path", str(value)
    if is_dataclass(value) and not isinstance(value, type) and not hasattr(value, "__slots__"):
        return "record", type(value), user_code.state_of(value)
    return None


def _code(value: Any) -> tuple[Any, ...] | None:
    if isinstance(value, CodeType):
        return "code", value.co_flags, *(getattr(value, f"co_{part}") for part in _CODE)
    if isinstance(value, ModuleType):
        if not user_code.is_local(value.__name__):
            return _installed(value.__name__, "")
        return "module", value.__name__, sorted(item for item in vars(value).items() if not item[0].startswith("__"))
    if isinstance(value, type):
        if not user_code.is_users(value):
            return _installed(value.__module__, value.__qualname__)
        declared = value.declared() if issubclass(value, Model) else None
        return "class", value.__module__, value.__qualname__, value.__bases__, declared, _members(value)
    if _is_importable(value):
        return _installed(value.__module__, value.__qualname__)
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        imported = [import_module(name) for name in user_code.inner_imports(value) if user_code.is_local(name)]
        reads = user_code.globals_read(value) if user_code.is_local(value.__globals__.get("__name__", "")) else None
        return "function", value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), cells, reads, imported
    if isinstance(value, property):
        return "property", value.fget
    if isinstance(value, cached_property):
        return "cached property", value.func
    if type(value).__name__ in ("staticmethod", "classmethod", "PjitFunction", "_lru_cache_wrapper"):
        return "wrapper", type(value).__name__, value.__wrapped__
    return ("attribute",) if type(value).__name__ in _DESCRIPTORS else None


def _members(kind: type) -> Mapping[str, Any]:
    names = sorted(name for name in vars(kind) if name not in _BOOKKEEPING and "annotat" not in name.partition("__")[2])
    return {name: vars(kind)[name] for name in names if not (name == "__repr__" and is_dataclass(kind))}


def _is_importable(value: Any) -> bool:
    """Whether this is something installed that its name finds."""
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str) and module in sys.modules):
        return False
    return getattr(sys.modules[module], name, None) is value and not user_code.is_local(module)


def _installed(module: str, name: str) -> tuple[Any, ...]:
    package = module.partition(".")[0]
    versioned = package in ("playfit", *LIBRARIES) or package in sys.stdlib_module_names
    return "installed", module, name, None if versioned else source_digest(package)


def _reduced(value: Any) -> tuple[Any, ...]:
    """The parts of any other object: those from which pickle would rebuild it."""
    if isinstance(value, np.ufunc):
        return "ufunc", value.__name__
    try:
        parts = value.__reduce_ex__(4)
    except (TypeError, NotImplementedError):
        parts = None
    if isinstance(parts, str) and not user_code.is_local(type(value).__module__):
        return "constant", type(value), parts, getattr(value, "__module__", None)
    if not isinstance(parts, tuple):
        raise InputError(
            f"checkpoints cannot tell whether an object of type {type(value).__qualname__} has changed. Keep it out of"
            " the model and its modules, or turn checkpoints off (`checkpoints=None`)."
        )
    return "object", *(list(part) if isinstance(part, Iterator) else part for part in parts)
