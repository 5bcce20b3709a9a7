"""The benchmark's parts: what each measures, and the targets that it bears on."""

import os
import shutil
import sys
from importlib.metadata import version
from typing import Any

from benchmarks.agreement import widest_gap
from benchmarks.processes import ROOT, Bench, Skipped
from benchmarks.tables import Section, Target

GAMES = {"2x2": "2x2 game", "entry": "40 entry games", "minimum-effort": "7 actions, 7 players", "G(p)": "G(p)"}
MODELS = ("sfp", "ewa", "rl", "isaw", "ba", "re0", "ibl", "explorer")
LONG_RUNS = (("isaw", "entry"), ("sfp", "2x2"), ("ewa", "minimum-effort"), ("ibl", "entry"), ("isaw", "G(p)"))
EQUAL_WEIGHTS = "ewa(lam=1, phi=1, delta=1, rho=1, n0=0)"
LONG = 3.0
"""How much longer playfit is timed where a target depends on it, so that the cost of starting a run weighs little."""
PEER_HEADER = ("Program", "Game", "Groups a call", "Million decisions a second", "playfit's multiple", "Widest gap")
PEER_METHOD = (
    "One core, once compiled. Each peer has its best number of groups a call. The widest gap is between its statistics"
    " and playfit's, in Monte Carlo standard errors."
)


def models(bench: Bench) -> Section:
    rows = []
    for model in ("sfp",) if bench.quick else MODELS:
        rates = bench.measure("engine.speeds", model, list(GAMES))
        rows.append((f"`{model}`", *(rate and rate / 1e6 for rate in rates)))
    method = "Million decisions a second on one core, once compiled. n/a: the model does not apply."
    return Section("Simulation", method, ["Model", *GAMES.values()], rows)


def _beside(bench: Bench, ours: dict[str, Any], peer: str, game: str, label: str, like: Any = None) -> tuple[Any, ...]:
    """A row under `PEER_HEADER`. The peer must play as `like` does, if that is not `ours`."""
    theirs = bench.measure("others.speed", peer, game)
    gap = widest_gap(label, like or ours, theirs)
    return label, GAMES[game], theirs["batch"], theirs["rate"] / 1e6, ours["rate"] / theirs["rate"], gap


def _own_row(ours: dict[str, Any], game: str) -> tuple[Any, ...]:
    return "playfit", GAMES[game], ours["groups"], ours["rate"] / 1e6, "", ""


def isaw(bench: Bench) -> Section:
    if not shutil.which("gcc"):
        raise Skipped("the C kernel needs gcc.")
    ours = bench.measure("engine.speed", "isaw", "entry", LONG)
    numpy = _beside(bench, ours, "numpy isaw", "entry", "NumPy, batched")
    numba = _beside(bench, ours, "numba isaw", "entry", f"Numba {version('numba')}, scalar loops")
    c = _beside(bench, ours, "c isaw", "entry", "C, vectorised for these games alone")
    targets = [
        Target("I-SAW's speed over batched NumPy's", numpy[4], "at least", 12),
        Target("I-SAW's speed over scalar Numba's", numba[4], "at least", 3),
        Target("The C kernel's speed over I-SAW's (an aim)", 1 / c[4], "at most", 2),
    ]
    rows = [_own_row(ours, "entry"), numpy, numba, c]
    return Section("I-SAW beside other programs", PEER_METHOD, PEER_HEADER, rows, targets)


def sfp(bench: Bench) -> Section:
    entry, pair = (bench.measure("engine.speed", "sfp", game, LONG) for game in ("entry", "2x2"))
    equal = bench.measure("engine.speed", EQUAL_WEIGHTS, "2x2")
    numpy = _beside(bench, entry, "plain numpy sfp", "entry", "NumPy, batched")
    tuned = _beside(bench, entry, "numpy sfp", "entry", "NumPy, tuned for these games alone")
    quantecon = _beside(bench, pair, "quantecon", "2x2", f"QuantEcon {version('quantecon')}")
    nashpy = _beside(bench, pair, "nashpy", "2x2", f"Nashpy {version('nashpy')}", equal)
    targets = [
        Target("sfp's speed over batched NumPy's", numpy[4], "at least", 2),
        Target("sfp's speed over that of NumPy tuned for one game", tuned[4], "at least", 2),
        Target("sfp's speed over the faster of QuantEcon and Nashpy", min(quantecon[4], nashpy[4]), "at least", 500),
    ]
    method = f"{PEER_METHOD} Nashpy weighs all rounds alike, so its play is checked against `{EQUAL_WEIGHTS}`."
    rows = [_own_row(entry, "entry"), numpy, tuned, _own_row(pair, "2x2"), quantecon, nashpy]
    return Section("Stochastic fictitious play beside other programs", method, PEER_HEADER, rows, targets)


def cores(bench: Bench) -> Section:
    two, one = (bench.measure("engine.speed", "isaw", "entry", LONG, cores=count)["rate"] / 1e6 for count in (2, 1))
    return Section(
        "Two cores",
        "I-SAW on the 40 entry games.",
        ["Cores", "Million decisions a second"],
        [(1, one), (2, two)],
        [Target("Two cores' speed over one's", two / one, "at least", 1.6)],
    )


def scaling(bench: Bench) -> Section:
    base = {"groups": 512 if bench.quick else 20_480, "rounds": 50, "players": 4}
    sizes = [base, *(base | {name: 10 * count} for name, count in base.items())]
    seconds = [bench.measure("engine.sized", *size.values()) for size in sizes]
    rows = [(*size.values(), each, each / seconds[0]) for size, each in zip(sizes, seconds, strict=True)]
    targets = [
        Target(f"Time for ten times the {name}, as a multiple", each / seconds[0], "at most", 12)
        for name, each in zip(base, seconds[1:], strict=True)
    ]
    method = "`predict` with I-SAW in one entry game, on one core, once compiled."
    return Section("Larger designs", method, ["Groups", "Rounds", "Players", "Seconds", "Multiple"], rows, targets)


def memory(bench: Bench) -> Section:
    groups = [1_000, 10_000] if bench.quick else [100_000, 1_000_000]
    few, many = bench.measure("engine.memory", groups)
    targets = [
        Target(f"Megabytes for {groups[1]:,} groups", many, "at most", 1000),
        Target("Memory for ten times the groups, as a multiple", many / few, "at most", 1.1),
    ]
    method = "The peak of one process that runs `predict` with I-SAW in one entry game, at each size in turn."
    return Section("Memory", method, ["Groups", "Megabytes"], list(zip(groups, (few, many), strict=True)), targets)


def _choices(bench: Bench, times: int = 1) -> tuple[str, int]:
    """A file of simulated choices, and its rows."""
    path = str(bench.folder / f"choices-{times}.csv")
    return path, bench.measure("fitting.write_choices", path, times * (5 if bench.quick else 100))


def likelihood(bench: Bench) -> Section:
    path, count = _choices(bench)
    rows = [
        (f"`{model}`", *(rate / 1e6 for rate in bench.measure("fitting.likelihood", path, model)))
        for model in (("ewa",) if bench.quick else ("sfp", "ewa", "rl"))
    ]
    method = f"Million choices a second through `log_likelihood`, on {count:,} in an entry game. One core, compiled."
    return Section("Likelihoods", method, ["Model", "Value", "Value and gradient"], rows)


def fit(bench: Bench) -> Section:
    data, game = (
        ROOT.parent / "shared" / name for name in ("data/patent-race/experiment1.csv", "games/patent-race.toml")
    )
    if not (data.exists() and game.exists()):
        raise Skipped("it needs the patent race's data and game in ../shared, which are not distributed with playfit.")
    ours = bench.measure("fitting.patent_race", str(data), str(game))
    theirs = bench.measure("fitting.patent_race_in_scipy", str(data), ours["starts"])
    if not abs(ours["maximum"] - theirs["maximum"]) <= 0.1:
        sys.exit(f"playfit reached {ours['maximum']} and SciPy {theirs['maximum']}, so their times cannot be compared.")
    programs = {"playfit": ours, "SciPy's L-BFGS-B, finite differences, NumPy": theirs}
    return Section(
        "A pooled fit",
        f"EWA on the patent race, from the same {len(ours['starts'])} starts, on one core, once compiled. Only"
        " playfit's time includes choosing the starts and working out standard errors.",
        ["Program", "Seconds", "Log-likelihood"],
        [(name, each["seconds"], f"{each['maximum']:.2f}") for name, each in programs.items()],
        [Target("The pooled fit's speed over SciPy's", theirs["seconds"] / ours["seconds"], "at least", 5)],
    )


def rows(bench: Bench) -> Section:
    files = [_choices(bench, times) for times in (1, 10)]
    few, many = found = [bench.measure("fitting.load_and_fit", path) for path, _ in files]
    return Section(
        "Larger files",
        "Loading a CSV file and fitting pooled EWA, on one core: one timing once compiled, and the peak memory beyond"
        " that of the imports.",
        ["Rows", "Seconds", "Megabytes"],
        [(count, each["seconds"], each["megabytes"]) for (_, count), each in zip(files, found, strict=True)],
        [
            Target(f"{name} for ten times the rows, as a multiple", many[key] / few[key], "at most", 12)
            for name, key in (("Time", "seconds"), ("Memory", "megabytes"))
        ],
    )


def gpu(bench: Bench) -> Section:
    card = bench.measure("engine.card", platforms="")
    if card is None:
        raise Skipped("JAX finds no GPU here.")
    decisions, cores, rows = 1e9 if bench.quick else 4e9, len(os.sched_getaffinity(0)), []
    for model, game in LONG_RUNS:
        cpu, device = (
            bench.measure("engine.long_run", model, game, decisions, cores=cores, platforms=each)
            for each in ("cpu", "")
        )
        rates, gap = (cpu["rate"] / 1e6, device["rate"] / 1e6), widest_gap(card, cpu, device)
        rows.append((f"`{model}`", GAMES[game], *rates, cpu["first"], device["first"], gap))
    return Section(
        "GPU",
        f"{decisions / 1e9:g} billion decisions on {cores} cores and on {card}: millions a second once compiled,"
        " seconds with compiling, and the widest gap between their statistics in Monte Carlo standard errors.",
        ["Model", "Game", "CPU's rate", "GPU's rate", "CPU's seconds", "GPU's seconds", "Widest gap"],
        rows,
    )
