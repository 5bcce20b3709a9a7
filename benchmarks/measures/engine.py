"""playfit's simulation."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np

import playfit
from benchmarks.timing import Effort, peak_megabytes, seconds_of
from playfit.engine import simulation
from playfit.engine.averages import Averages, averages
from playfit.engine.simulation import Run
from playfit.models.naming import role_models

STEP = 512
"""Groups are a multiple of this."""
MOVES = {"G(p)": 2}
"""A player's decisions in a round, where that is not one."""
ENTRY = [("firm", block, name) for name in ("rate_enter", "efficiency", "alternation") for block in (1, 2)]
PENNIES = [(role, 1, name) for name in ("rate_heads", "alternation") for role in ("matcher", "mismatcher")]


def _games(name: str) -> dict[str, playfit.Game]:
    if name == "entry":  # full feedback lets belief learning play too
        games = playfit.load_study("market-entry").games
        return {label: game.with_protocol({"feedback": "full"}) for label, game in games.items()}
    sources = {"2x2": Path(__file__).parents[1] / "pennies.toml", "G(p)": "asymmetric-information"}
    return {name: playfit.load_game(sources.get(name, name))}


def _play(model: str, games: dict[str, playfit.Game], blocks: int, groups: int) -> Averages:
    return averages(role_models(model, next(iter(games.values()))).models, games, blocks, Run(groups))


def _decisions(name: str, games: dict[str, playfit.Game]) -> int:
    """Of one group in each game."""
    return sum(game.players * game.protocol.rounds for game in games.values()) * MOVES.get(name, 1)


def long_run(effort: Effort, model: str, name: str, decisions: float) -> dict[str, Any]:
    """The seconds of a first run of so many decisions, decisions a second once compiled, and all its statistics."""
    games, found = _games(name), []
    groups = int(decisions / _decisions(name, games))
    first, later = (seconds_of(lambda: found.append(_play(model, games, 1, groups))) for _ in range(2))
    means, errors = np.concatenate([[each.means, each.errors] for each in found[0].conditions.values()], axis=1)
    statistics = {"means": means[errors > 1e-12].tolist(), "errors": errors[errors > 1e-12].tolist()}
    return {"first": first, "rate": decisions / later, "groups": groups, **statistics}


def speed(effort: Effort, model: str, name: str, length: float = 1.0) -> dict[str, Any]:
    """Decisions a second, on as many groups as last `length` timings; and the statistics that peers must match."""
    games = _games(name)
    simulation.BRIEF = 1  # timings are short, and stand for long runs, whose code is optimised
    play, groups = partial(_play, model, games, 2 if name == "entry" else 1), STEP
    play(1)
    while (seconds := seconds_of(partial(play, groups))) < (wanted := length * effort.seconds):
        groups = STEP * int(np.ceil(groups / STEP * min(1.2 * wanted / seconds, 16)))
    found: list[Averages] = []
    seconds = effort.best(lambda: found.append(play(groups)))
    cells = [found[0].cells.index(cell) for cell in {"entry": ENTRY, "2x2": PENNIES}.get(name, ())]
    return {
        "rate": groups * _decisions(name, games) / seconds,
        "groups": groups,
        "means": [float(each.means[cell]) for each in found[0].conditions.values() for cell in cells],
        "errors": [float(each.errors[cell]) for each in found[0].conditions.values() for cell in cells],
    }


def speeds(effort: Effort, model: str, names: list[str]) -> list[float | None]:
    """None where the model does not apply."""
    rates: list[float | None] = []
    for name in names:
        try:
            rates.append(speed(effort, model, name)["rate"])
        except playfit.NotApplicable:
            rates.append(None)
    return rates


def sized(effort: Effort, groups: int, rounds: int, players: int) -> float:
    """The seconds of I-SAW in one entry game of this size."""
    game = playfit.load_game("market-entry").with_protocol({"rounds": rounds})
    game = replace(game, rules=replace(game.rules, roles=(replace(game.roles[0], count=players),)))
    playfit.predict(game, "isaw", groups=groups)
    return effort.best(lambda: playfit.predict(game, "isaw", groups=groups))


def memory(effort: Effort, groups: list[int]) -> list[float]:
    """The process's peak after each of several ever larger predictions."""
    peaks = []
    for count in groups:
        playfit.predict("market-entry", "isaw", groups=count)
        peaks.append(peak_megabytes())
    return peaks


def card(effort: Effort) -> str | None:
    """The GPU that JAX would use, if any."""
    return jax.devices()[0].device_kind if jax.default_backend() == "gpu" else None
