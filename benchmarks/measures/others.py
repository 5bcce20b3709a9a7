"""The peers' simulations, each at its own best batch size."""

import itertools
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import playfit
from benchmarks.timing import Effort

PEERS = {
    "numpy isaw": ("benchmarks.entry", "isaw", (8, 16, 32, 64, 128, 256)),
    "numba isaw": ("benchmarks.peers.numba_isaw", "isaw", (64,)),
    "c isaw": ("benchmarks.peers.c_isaw", "isaw", (256, 2048)),
    "plain numpy sfp": ("benchmarks.peers.numpy_plain_sfp", "sfp", (16, 32, 64, 128, 256, 512)),
    "numpy sfp": ("benchmarks.peers.numpy_sfp", "sfp", (32, 64, 128, 256, 512, 1024)),
    "quantecon": ("benchmarks.peers.packages", "with_quantecon", (4,)),
    "nashpy": ("benchmarks.peers.packages", "with_nashpy", (4,)),
}
"""Each one's module, its function of (games, groups, seed), and the groups a call to try."""


def speed(effort: Effort, peer: str, name: str) -> dict[str, Any]:
    """Decisions a second, and the mean statistics of every group that was played."""
    module, function, sizes = PEERS[peer]
    games, decisions = _entry_games() if name == "entry" else _pennies()
    simulate: Callable[..., np.ndarray] = getattr(import_module(module), function)
    seeds, sums, played = itertools.count(), [], []

    def play(groups: int) -> None:
        sums.append(groups * simulate(games, groups, next(seeds)))
        played.append(groups)

    play(sizes[0])
    batch = max(sizes, key=lambda groups: groups * effort.rate(partial(play, groups), 1))
    rate = batch * decisions * effort.rate(partial(play, batch))
    return {"rate": rate, "batch": batch, "groups": sum(played), "means": (sum(sums) / sum(played)).ravel().tolist()}


def _entry_games() -> tuple[np.ndarray, int]:
    """The games as peers take them, and the decisions of one group in each."""
    games = playfit.load_study("market-entry").games.values()
    table = np.array([[game.parameters[name] for name in ("k", "ph", "h", "l", "s")] for game in games])
    return table, len(table) * 4 * 50


def _pennies() -> tuple[np.ndarray, int]:
    return np.array([[[3.0, -1], [-1, 1]], [[-1, 1], [1, -1]]]), 2 * 100
