"""Each measurement in a process of its own, pinned to its cores."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.timing import Effort

ROOT = Path(__file__).parents[1]


class Skipped(Exception):
    """A part that this machine cannot measure, and why."""


@dataclass(frozen=True)
class Bench:
    """`folder` holds the run's files and compiled code, so nothing comes from an earlier run."""

    folder: Path
    quick: bool

    def measure(self, name: str, *arguments: Any, cores: int = 1, platforms: str = "cpu") -> Any:
        """What `module.function` of `benchmarks.measures` returns."""
        allowed = sorted(os.sched_getaffinity(0))
        if len(allowed) < cores:
            raise Skipped(f"it takes {cores} cores, and there is {len(allowed)}.")
        settings = {
            "JAX_PLATFORMS": platforms,
            "JAX_COMPILATION_CACHE_DIR": str(self.folder / "compiled"),
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1",
        }
        done = subprocess.run(
            [sys.executable, "-m", __name__, json.dumps([name, self.quick, arguments])],
            cwd=ROOT,
            env=os.environ | settings,
            capture_output=True,
            text=True,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed[:cores]),
        )
        if done.returncode:
            sys.exit(f"{done.stderr}\nThis measurement failed: {name}{arguments}")
        return json.loads(done.stdout)


def _serve(request: str) -> None:
    name, quick, arguments = json.loads(request)
    module, function = name.split(".")
    measure = getattr(import_module(f"benchmarks.measures.{module}"), function)
    print(json.dumps(measure(Effort(quick), *arguments)))


if __name__ == "__main__":
    _serve(sys.argv[1])
