"""What one stray cell far from a small table costs. Run as `python -m benchmarks.stray_cell`, with openpyxl."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tables import Section, Target, verdicts

CELLS = (None, "A1048576", "XFD1048576", "XFD1", "XFD1001", "H100000")


def write_workbook(path: Path, stray: str | None) -> None:
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["group", "subject", "round", "action"])
    for row in range(100):
        book.active.append([1, row % 2 + 1, row // 2 + 1, row % 3 % 2])
    if stray:
        book.active[stray] = "x"
    book.save(path)


def measure(path: str) -> tuple[str, float, float]:
    """The outcome, and the seconds and the peak megabytes that reading adds to those of the imports."""
    from playfit import InputError, read

    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    try:
        outcome = f"{len(read(path).table)} rows"
    except InputError:
        outcome = "refused"
    seconds = time.perf_counter() - start
    return outcome, seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def section(folder: Path) -> Section:
    rows = []
    for cell in CELLS:
        write_workbook(path := folder / "stray.xlsx", cell)
        done = subprocess.run([sys.executable, "-m", __spec__.name, path], capture_output=True, check=True)
        rows.append((cell or "none", *json.loads(done.stdout)))
    return Section(
        "A stray cell",
        "Reading a workbook of 100 choices and one cell elsewhere, in a new process: one timing, and the peak memory,"
        " both beyond those of the imports.",
        ["Stray cell", "Outcome", "Seconds", "Megabytes"],
        rows,
        [Target("Seconds to read or refuse a workbook with a stray cell", max(row[2] for row in rows), "at most", 3)],
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(measure(sys.argv[1])))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            result = section(Path(scratch))
        print(result, verdicts(result.targets, quick=False), sep="\n\n")
