"""A Dask cluster, as an executor."""

import re
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from playfit.errors import InputError, option
from playfit.tasks.executors import RESUME

PATIENCE = 5.0
"""Seconds that a scheduler has to answer."""
_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>[0-9]{1,5})")


def check_address(address: str) -> None:
    parts = _ADDRESS.fullmatch(str(address))
    if not parts or not 0 < int(parts["port"]) < 2**16:
        raise InputError(
            f"{option('cluster', str(address))}: write the address that `dask scheduler` prints, as tcp://HOST:PORT."
        )


@contextmanager
def connected(address: str) -> Iterator[Executor]:
    """An executor on the cluster at this address. Closing it withdraws this run's tasks and leaves the cluster up."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError('`cluster=` needs Dask. Install playfit with its extra: pip install ".[cluster]".') from None
    try:
        client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, TypeError) as error:  # Dask raises the second where TLS has no certificates
        raise InputError(
            f"{option('cluster', str(address))}: cannot reach a scheduler ({error}). Start `dask scheduler`, and check"
            " its address."
        ) from None
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker. Start one with: dask worker {address}", file=sys.stderr)
        with of_client(client) as executor:
            yield executor


def is_client(executor: object) -> bool:
    """Whether this is a Dask `Client`, which has `submit` but is no executor."""
    return "distributed" in sys.modules and isinstance(executor, sys.modules["distributed"].Client)


@contextmanager
def of_client(client: Any) -> Iterator[Executor]:
    """An executor on a Dask client, which stays open afterwards."""
    try:
        yield client.get_executor(pure=False)
    except import_module("distributed").KilledWorker as error:
        raise InputError(f"several workers died on the same task. Give them more memory. {RESUME}") from error
