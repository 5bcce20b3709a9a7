"""The benchmark's report, in Markdown."""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Target:
    name: str
    measured: float
    side: Literal["at least", "at most"]
    bound: float

    @property
    def met(self) -> bool:
        return self.measured >= self.bound if self.side == "at least" else self.measured <= self.bound


@dataclass(frozen=True)
class Section:
    title: str
    method: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    targets: Sequence[Target] = ()

    def __str__(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        table = "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)
        return f"### {self.title}\n\n{self.method}\n\n{table}"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "n/a" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def preamble(quick: bool) -> str:
    named = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    packages = ", ".join(f"{name} {version(name)}" for name in ("playfit", "jax", "numpy", "scipy"))
    method = "A quick run: the figures mean nothing." if quick else "A timing is the best of three unless stated."
    return f"{named[1] if named else platform.machine()}; Python {platform.python_version()}, {packages}. {method}"


def verdicts(targets: Sequence[Target], quick: bool) -> Section:
    rows = [
        (each.name, f"{each.side} {each.bound:,g}", each.measured, None if quick else "yes" if each.met else "**no**")
        for each in targets
    ]
    return Section("Targets", "The project's targets, beside this run.", ["", "Target", "Measured", "Met"], rows)
