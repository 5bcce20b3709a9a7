"""Tasks on their way to other processes, with users' own code inside them."""

import copyreg
import dataclasses
import io
import marshal
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from types import CodeType, FunctionType, ModuleType
from typing import Any, Generic, TypeVar

import cloudpickle  # type: ignore[import-untyped]

from playfit.errors import InputError
from playfit.tasks import user_code, versions

R = TypeVar("R")
_PACKING = threading.Lock()
"""Held while pickling, since cloudpickle's list of the modules to send by value is global."""


class Task(Generic[R]):
    """A call that any executor can make. `device` is the kind on which it must run, if that matters.

    In another process it unpickles as a call of `pickle.loads`. So a scheduler needs none of the code, and a worker
    checks its versions before it opens the arguments.
    """

    def __init__(self, function: Callable[..., R], arguments: tuple[Any, ...] = (), device: str | None = None) -> None:
        self.function, self.arguments, self.device, self.__name__ = function, arguments, device, "playfit"

    def __call__(self) -> R:
        return self.function(*self.arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (pickle.loads, *self.sealed().args)

    def sealed(self) -> "partial[R]":
        """This task, already pickled. Dask gets this form, since it hides why its own pickling failed."""
        return partial(pickle.loads, pickle.dumps(_Parcel(_packed((self.function, self.arguments)), self.device)))


@dataclasses.dataclass
class _Parcel:
    """Unpickles as the result of its task."""

    contents: bytes
    device: str | None

    def __reduce__(self) -> tuple[Any, ...]:
        return _carry_out, (versions.VERSIONS, self.device, self.contents)


def _carry_out(client: dict[str, str], device: str | None, contents: bytes) -> Any:
    versions.check_worker(client, device)
    function, arguments = pickle.loads(contents)
    return function(*arguments)


def _packed(value: Any) -> bytes:
    with packing(file := io.BytesIO()) as packer:
        try:
            packer.dump(value)
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(
                f"a task cannot be sent to the workers ({error}). Keep that object out of the model and its modules."
            ) from error
    return file.getvalue()


@contextmanager
def packing(file: io.BytesIO) -> Iterator["Packer"]:
    with _PACKING:
        before = cloudpickle.list_registry_pickle_by_value()
        try:
            yield Packer(file)
        finally:
            for name in cloudpickle.list_registry_pickle_by_value() - before:
                cloudpickle.unregister_pickle_by_value(sys.modules[name])


class Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles users' code by value. A worker gets one class however often it arrives, so a model compiles once."""

    def parts_of(self, value: Any) -> Any:
        """What a worker would rebuild the value from."""
        if (parts := self._of_users_code(value)) is not NotImplemented:
            return parts
        return self.dispatch_table[type(value)](value) if type(value) in self.dispatch_table else value.__reduce_ex__(4)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle would drop the file's name, which messages give
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, FunctionType) and user_code.is_users(value):
            _check_imports(value)
        return self._of_users_code(value)

    def _of_users_code(self, value: Any) -> Any:
        if value is dataclasses.MISSING:
            return getattr, (dataclasses, "MISSING")
        if isinstance(value, ModuleType) and user_code.is_local(value.__name__):
            _send_whole(value.__name__)
        elif isinstance(value, type | FunctionType) and user_code.is_users(value):
            _send_whole(value.__module__)
        elif type(value).__name__ == "_lru_cache_wrapper" and user_code.is_users(value):
            return lru_cache, (value.__wrapped__,)
        elif dataclasses.is_dataclass(value) and type(value).__module__.startswith("playfit."):
            # What it has worked out stays behind: a remembered hash of text, for one, is wrong in another process.
            state = user_code.state_of(value)
            if len(state) < len(vars(value)):
                return vars(copyreg)["__newobj__"], (type(value),), state
        return super().reducer_override(value)


def _send_whole(module: str) -> None:
    if module in sys.modules:
        cloudpickle.register_pickle_by_value(sys.modules[module])


def _check_imports(value: FunctionType) -> None:
    for name in filter(user_code.is_local, user_code.inner_imports(value)):
        raise InputError(
            f"{value.__qualname__} imports {name} when it is called, so that module cannot go with it to the workers."
            " Move the import to the top of the file."
        )
