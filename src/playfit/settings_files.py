"""TOML files checked against a schema, with errors that name the key and the remedy."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from playfit import limits
from playfit.errors import InputError, unknown
from playfit.files import protect


class Table(BaseModel):
    """A TOML table that takes only the keys and types it declares."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return given


T = TypeVar("T", bound=Table)


def read_text(path: Path) -> str:
    """The text of a game or study file."""
    protect(path)
    try:
        limits.within(path.stat().st_size, limits.GAME_FILE_BYTES, "bytes", "Is this the right file?")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text. Save it again with the encoding UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"is not valid TOML: {error}. Put text and formulas in straight quotes, and write decimals with a point."
        ) from None


def validated(schema: type[T], given: Mapping[str, Any]) -> T:
    """`given` as an instance of `schema`, or an error about its first fault."""
    try:
        return schema.model_validate(dict(given))
    except ValidationError as error:
        fault = error.errors()[0]
    place = "".join(f", entry {part + 1}" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    if fault["type"] == "missing":
        message = "this key is missing. Add it."
    elif fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] in ("model_type", "dict_type"):
        message = f"this should be a table of keys and values, not {fault['input']!r:.60}."
    else:
        message = f"{fault['msg'].replace('Input', 'this', 1)}; it is {fault['input']!r:.60}."
    raise InputError(f"{place[1:]}: {message}" if place else message)
