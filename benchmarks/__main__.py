"""Measure playfit and its peers in one run, and print Markdown tables. Needs Linux, gcc and the extra `benchmarks`."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import parts, tables
from benchmarks.processes import Bench, Skipped

PARTS = {
    part.__name__: part
    for part in (
        *(parts.models, parts.isaw, parts.sfp, parts.cores, parts.scaling, parts.memory),
        *(parts.likelihood, parts.fit, parts.rows, parts.gpu),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="Run this part. Repeat for several.")
    parser.add_argument("--quick", action="store_true", help="Tiny sizes, to check that the benchmark runs.")
    given = parser.parse_args()
    start, targets = time.perf_counter(), []
    print(tables.preamble(given.quick), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), given.quick)
        for name in given.only or PARTS:
            print(f"[{time.perf_counter() - start:.0f} s] {name}", file=sys.stderr)
            try:
                section = PARTS[name](bench)
            except Skipped as reason:
                print(f"\nThe part `{name}` is unmeasured: {reason}", flush=True)
            else:
                print(f"\n{section}", flush=True)
                targets += section.targets
    if targets:
        print(f"\n{tables.verdicts(targets, given.quick)}")
    print(f"[{time.perf_counter() - start:.0f} s] done", file=sys.stderr)


if __name__ == "__main__":
    main()
