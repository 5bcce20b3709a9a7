"""Finished tasks on disk, one file each, until their run is complete."""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playfit.errors import InputError

_SEAL = hashlib.sha256().digest_size


@dataclass(frozen=True)
class Checkpoints:
    """The saved results of the run with this `key` and `count` tasks. A run touches only files with its own key."""

    folder: Path
    key: str
    count: int

    def load(self) -> dict[int, Any]:
        """The results that are whole, by task. A folder that cannot keep more is refused before any work is done."""
        with self._writing():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._draft(b"").unlink(missing_ok=True)
        found = {}
        for number in range(self.count):
            with suppress(OSError):
                stored = self._path(number).read_bytes()
                if stored[:_SEAL] == self._seal(number, stored[_SEAL:]):
                    found[number] = pickle.loads(stored[_SEAL:])
        if found:
            print(f"Reusing {len(found):,} of {self.count:,} tasks, kept in {self.folder}.", file=sys.stderr)
        return found

    def save(self, number: int, result: Any) -> None:
        contents = pickle.dumps(result)
        with self._writing(), suppress(FileNotFoundError):  # the same run, finishing elsewhere, clears drafts too
            self._draft(self._seal(number, contents) + contents).replace(self._path(number))

    def clear(self) -> None:
        for path in self.folder.glob(f"{self.key}-*"):
            with suppress(OSError):
                path.unlink()

    def _path(self, number: int) -> Path:
        return self.folder / f"{self.key}-{number}.task"

    def _draft(self, contents: bytes) -> Path:
        path = self.folder / f"{self.key}-{uuid.uuid4().hex}.draft"
        path.write_bytes(contents)
        return path

    def _seal(self, number: int, contents: bytes) -> bytes:
        return hashlib.sha256(f"{self.key}-{number}:".encode() + contents).digest()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self.folder}: checkpoints cannot be written ({error.strerror}). Choose another folder with"
                " `checkpoints='DIR'`, or give `checkpoints=None`."
            ) from None
