"""What a task's result depends on besides its arguments: the software and the kind of device."""

import hashlib
import platform
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jax

from playfit.errors import InputError, listing

LIBRARIES = ("jax", "jaxlib", "numpy", "pandas", "scipy")


@cache
def source_digest(package: str) -> str:
    """A hash of the code of an imported package or module, wherever it is installed."""
    module, digest = sys.modules[package], hashlib.sha256()
    files = [file for folder in getattr(module, "__path__", ()) for file in Path(folder).rglob("*.py")]
    for file in sorted(files, key=Path.as_posix) or [Path(str(module.__file__))]:
        digest.update(hashlib.sha256(file.name.encode() + file.read_bytes().replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()


VERSIONS = {
    "playfit": f"{version('playfit')} (source {source_digest('playfit')[:16]})",
    "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
    **{name: version(name) for name in LIBRARIES},
}
"""Taken at import, so that they describe the code that is running even if its files are later replaced."""


def device() -> str:
    """The kind of device on which this process computes."""
    return f"{jax.devices()[0].device_kind} on {platform.machine()}"


def check_worker(versions: dict[str, str], wanted: str | None) -> None:
    """Refuse to work for a client with other `versions`, or in a run that began on another kind of device."""
    differences = [
        f"{name} {VERSIONS.get(name)} against {theirs}"
        for name, theirs in versions.items()
        if VERSIONS.get(name) != theirs
    ]
    if differences:
        raise InputError(
            f"the worker on {platform.node()} has other software than this run: {listing(differences)}."
            " Install the same versions everywhere, and restart the workers."
        )
    if wanted not in (None, device()):
        raise InputError(
            f"the workers have different devices ({device()}, and {wanted}), which round differently. Use one kind."
        )
