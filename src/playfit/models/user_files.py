"""Models in users' own Python files."""

import hashlib
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType

from playfit.errors import InputError, unknown
from playfit.files import watch_reading
from playfit.models.model import Model
from playfit.models.user_imports import Code

_PREFIX = "playfit_user_"
_IMPORTED: set[str] = set()
"""The user's modules that models have imported."""


def model_in_file(path: Path, name: str) -> type[Model]:
    """The class `name` of a Python file. The file is run once for each version of it and of the modules it imports."""
    code = Code.of(path)
    identity = _PREFIX + hashlib.sha256(repr((path.resolve(), code.sha256, code.imports)).encode()).hexdigest()[:16]
    if identity not in sys.modules or vars(sys.modules[identity])["_code"].imports_changed():
        _run(code, identity)
    found = {
        label: kind
        for label, kind in vars(sys.modules[identity]).items()
        if isinstance(kind, type) and issubclass(kind, Model) and kind.__module__ == identity
    }
    if name not in found:
        raise InputError(f"{path}: {unknown('subclass of playfit.Model', name, found)}")
    found[name]._file = vars(sys.modules[identity])["__file__"]  # type: ignore[attr-defined]
    return found[name]


def _run(code: Code, identity: str) -> None:
    """Run a model's file as a module. It imports the user's own modules afresh, so that it sees any edits."""
    watch_reading()
    stale = {name for name, source in code.imports.items() if _is_another_file(name, source.file)} | _IMPORTED
    set_aside = {name: sys.modules.pop(name) for name in stale if name in sys.modules}
    for source in code.imports.values():
        with suppress(OSError):  # cached bytecode misses an edit that keeps a file's size and time
            Path(cache_from_source(str(source.file))).unlink()
    path, module = code.path, ModuleType(identity)
    module.__file__, sys.modules[identity] = str(path), module
    before = set(sys.modules)
    sys.path.insert(0, folder := str(path.resolve().parent))  # as for a script, so it can import what is beside it
    try:
        exec(compile(code.text, str(path), "exec"), module.__dict__)
    except Exception as error:
        del sys.modules[identity]
        raise _explained(error, [str(path)]) from error
    finally:
        sys.path.remove(folder)
        loaded = sys.modules.keys() - before
        vars(module)["_code"] = code = code.with_loaded(loaded)
        _IMPORTED.update(loaded & code.imports.keys())
        for name, earlier in set_aside.items():
            sys.modules.setdefault(name, earlier)


def _is_another_file(module: str, file: Path) -> bool:
    loaded = getattr(sys.modules.get(module), "__file__", None)
    return loaded is not None and Path(loaded).resolve() != file


def code_of(kind: type[Model]) -> Code | None:
    """The code of a user's model. A built-in model has none."""
    module = sys.modules[kind.__module__]
    if kind.__module__.startswith("playfit."):
        return None
    if kind.__module__.startswith(_PREFIX):
        return vars(module)["_code"]  # type: ignore[no-any-return]
    if kind.__module__ == "__main__" or not module.__file__ or getattr(module, kind.__name__, None) is not kind:
        raise InputError(
            f"model {kind.name} is not in a file of its own. Move it to one, and name it as file.py:Class."
        )
    return Code.of(Path(module.__file__))


def text_of(model: Model) -> str:
    """What names the model in a command: its `repr`, with the file of each part that is a user's."""
    text = repr(model)
    for kind in {type(each) for each in model.members if "_file" in vars(type(each))}:
        named = f"{vars(kind)['_file']}:{kind.__name__}".replace("\\", "\\\\")
        text = re.sub(rf"(?<![^ (]){kind.name}(?![^(,)])", named, text)
    return text


@contextmanager
def blaming_files(models: Iterable[Model]) -> Iterator[None]:
    """Report a fault that arises in a user's model file as bad input, with its line."""
    # A worker has the class but not its module, so the class holds the file's name.
    kinds = [type(each) for model in models for each in model.members]
    if not all(kind.__module__.startswith("playfit.") for kind in kinds):
        watch_reading()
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
