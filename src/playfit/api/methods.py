"""How `fit` and `compare` hand their options to the method that suits the data."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from playfit.api.sources import Reading, refuse
from playfit.tasks import Work, WorkOptions

_INPUTS = ("data", "model", "all_models", "game", "paths", "options")
"""The arguments of `fit` and `compare` that say what is fitted. Every other one is a setting of a method."""


class Options(Reading, WorkOptions, total=False):
    """How the data are read, and where the work runs."""


def taken_by(method: Callable[..., object], given: Mapping[str, Any], data: str) -> dict[str, Any]:
    """The settings that were given and are keywords of `method`. Any other is refused for such `data`."""
    accepted = inspect.signature(method).parameters
    settings = {name: value for name, value in given.items() if name not in _INPUTS and value is not None}
    refuse(data, **{name: value for name, value in settings.items() if name not in accepted})
    return {name: value for name, value in settings.items() if name in accepted}


def work_of(options: Options) -> Work:
    """Take the options about work out of `options`."""
    return Work(**{name: options.pop(name) for name in WorkOptions.__annotations__ if name in options})  # type: ignore[misc]
