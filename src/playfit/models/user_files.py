"""Models in users' own Python files."""

import hashlib
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from playfit.errors import InputError, located, unknown
from playfit.models.model import Model

_PREFIX = "playfit_user_"


def model_in_file(path: Path, name: str) -> type[Model]:
    """The class `name` of a Python file. The file is run, once for each version of its text."""
    with located(path):
        try:
            source = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror}). Check the path.") from None
    identity = _PREFIX + hashlib.sha256(_text(source) + os.fsencode(path.resolve())).hexdigest()[:16]
    if identity not in sys.modules:
        module = sys.modules[identity] = ModuleType(identity)
        module.__dict__.update(__file__=str(path), _origin=(path.resolve(), hashlib.sha256(_text(source)).hexdigest()))
        sys.path.insert(0, folder := str(path.resolve().parent))  # as for a script, so it can import what is beside it
        try:
            exec(compile(source, str(path), "exec"), module.__dict__)
        except Exception as error:
            del sys.modules[identity]
            raise _explained(error, [str(path)]) from error
        finally:
            sys.path.remove(folder)
    found = {
        label: kind
        for label, kind in vars(sys.modules[identity]).items()
        if isinstance(kind, type) and issubclass(kind, Model) and kind.__module__ == identity
    }
    if name not in found:
        raise InputError(f"{path}: {unknown('subclass of playfit.Model', name, found)}")
    found[name]._file = vars(sys.modules[identity])["__file__"]  # type: ignore[attr-defined]
    return found[name]


def _text(source: bytes) -> bytes:
    return source.replace(b"\r\n", b"\n")


def origin(kind: type[Model]) -> tuple[Path | None, str | None]:
    """The file of a user's model and a hash of its text. A built-in model has neither."""
    module = sys.modules[kind.__module__]
    if kind.__module__.startswith("playfit."):
        return None, None
    if kind.__module__.startswith(_PREFIX):
        return vars(module)["_origin"]  # type: ignore[no-any-return]
    if kind.__module__ == "__main__" or not module.__file__ or getattr(module, kind.__name__, None) is not kind:
        raise InputError(
            f"model {kind.name} is not in a file of its own. Move it to one, and name it as file.py:Class."
        )
    return Path(module.__file__), hashlib.sha256(_text(Path(module.__file__).read_bytes())).hexdigest()


@contextmanager
def blaming_files(models: Iterable[Model]) -> Iterator[None]:
    """Report a fault that arises in a user's model file as bad input, with its line."""
    # A worker has the class but not its module, so the class holds the file's name.
    kinds = [type(each) for model in models for each in model.members]
    files = [vars(kind)["_file"] for kind in kinds if "_file" in vars(kind)]
    try:
        yield
    except Exception as error:
        if not files or (isinstance(error, InputError) and not _lines(error, files)):
            raise
        raise _explained(error, files) from error


def _lines(error: Exception, files: list[str]) -> list[traceback.FrameSummary]:
    return [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]


def _explained(error: Exception, files: list[str]) -> InputError:
    lines = _lines(error, files)
    place = f"{lines[-1].filename}, line {lines[-1].lineno}" if lines else files[0]
    if isinstance(error, InputError):
        return type(error)(f"{place}: {error}")
    reason = str(error).partition("\n")[0].rstrip(".")
    return InputError(
        f"{place}: {type(error).__name__}: {reason}. Correct the model; docs/writing-a-model.md has the rules."
    )
