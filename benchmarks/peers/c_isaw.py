"""The C kernel of isaw.c, compiled for this machine."""

import ctypes
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

FLAGS = ("-O3", "-march=native", "-ffast-math", "-fschedule-insns", "-fsched-pressure", "-fPIC")


@cache
def _library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, compiled, linked = Path(__file__).with_name("isaw.c"), f"{folder}/isaw.o", f"{folder}/isaw.so"
        subprocess.run(["gcc", *FLAGS, "-c", source, "-o", compiled], check=True)
        subprocess.run(["gcc", "-shared", compiled, "-o", linked, "-lm"], check=True)
        return ctypes.CDLL(linked)


def isaw(games: np.ndarray, groups: int, seed: int) -> np.ndarray:
    """Entry rate, efficiency and alternation as [game, statistic, block]. `groups` is a multiple of 16."""
    games, out = np.ascontiguousarray(games, np.float32), np.zeros((len(games), 3, 2))
    states = np.random.default_rng(seed).integers(1, 2**32, 64, np.uint32)
    _library().isaw(games.ctypes, len(games), groups, states.ctypes, out.ctypes)
    return out
