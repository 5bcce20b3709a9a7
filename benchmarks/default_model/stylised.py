"""Stylised facts of the literature, as games with rough targets. They are a prior for the fit, and are not data.

The real experiments in the repeated families are few, and say nothing of large groups, high returns or short
horizons. These targets keep the fit sensible there. A language model wrote them from its general knowledge of the
field, and they were checked against no source. No error that playfit reports is measured on them.
"""

from collections.abc import Iterator

import numpy as np

import playfit

STRANGERS = {"matching": "random", "pool": 5}


def _game(roles, protocol, parameters, **more):
    return playfit.load_game(
        {"roles": roles, "parameters": parameters, "protocol": {"feedback": "full", **protocol}, **more}
    )


def _graded(players, top, payoff, parameters, **protocol):
    member = {"count": players, "action_range": [0, top], "payoff": payoff}
    return _game({"member": member}, protocol, parameters, statistics={"level": f"action / {top}"})


def _goods(players, **protocol):
    return _graded(players, 10, "10 - action + mpcr * total", {"mpcr": 0.4}, **protocol)


def _effort(players, **protocol):
    return _graded(players, 6, "minimum - cost * action", {"cost": 0.5}, **protocol)


def _volunteers(players):
    return _graded(players, 1, "(total > 0) - cost * action", {"cost": 0.25}, rounds=20, matching="random", pool=3)


def _symmetric(**protocol):
    """A dilemma or a stag hunt. `level` is the rate of cooperation, or of stag."""
    payoff = "(r if other else s) if action else (t if other else p)"
    return _graded(2, 1, payoff, {"t": 5, "r": 3, "p": 1, "s": 0}, **protocol)


def _pennies(**protocol):
    roles = {"row": {"actions": ["up", "down"]}, "column": {"actions": ["left", "right"]}}
    matrix = [[["prize", 0], [0, 1]], [[0, 1], [1, 0]]]
    return _game(roles, protocol, {"prize": 1}, matrix=matrix, statistics={"level": "1 - action"})


def facts() -> Iterator[tuple]:
    """A family, a name, a game, and by its parameters' values the `level` in each block, role after role.

    A block without a target has None.
    """
    yield (
        "contributions",
        "four partners",
        _goods(4, rounds=10),
        {
            (0.3,): [0.40, 0.32, 0.25, 0.19, 0.11],
            (0.4,): [0.52, 0.47, 0.41, 0.33, 0.21],
            (0.5,): [0.56, 0.53, 0.47, 0.40, 0.26],
            (0.75,): [0.64, 0.63, 0.58, 0.53, 0.40],
        },
    )
    yield "contributions", "three partners for long", _goods(3, rounds=20), {(0.5,): [0.52, 0.45, 0.38, 0.25]}
    yield "contributions", "four strangers", _goods(4, rounds=10, **STRANGERS), {(0.5,): [0.45, 0.37, 0.30, 0.24, 0.17]}
    ten = {(0.3,): [0.48, 0.42, 0.35, 0.28, 0.18], (0.75,): [0.60, 0.58, 0.52, 0.46, 0.35]}
    yield "contributions", "ten partners", _goods(10, rounds=10), ten
    yield "contributions", "once", _goods(4, rounds=1), {(0.5,): [0.48], (0.75,): [0.58]}

    yield "coordination", "effort of twelve", _effort(12, rounds=10), {(0.5,): [0.52, 0.25, 0.14, 0.08, 0.05]}
    six = {(0.5,): [0.56, 0.40, 0.29, 0.22, 0.17], (0.1,): [0.80, 0.76, 0.73, 0.70, 0.68]}
    yield "coordination", "effort of six", _effort(6, rounds=10), six
    yield "coordination", "effort of two partners", _effort(2, rounds=8), {(0.5,): [0.68, 0.77, 0.83, 0.85]}
    two = {(0.25,): [0.62, 0.70, 0.77, 0.80, 0.82], (0.75,): [0.45, 0.35, 0.27, 0.21, 0.17]}
    yield "coordination", "effort of two strangers", _effort(2, rounds=10, **STRANGERS), two
    median = _graded(9, 6, "median - penalty * (action - median) ** 2", {"penalty": 0.5}, rounds=9)
    yield "coordination", "median of nine", median, {(0.5,): [0.66, 0.67, 0.67]}
    hunts = {
        (35, 45, 40, 0): [0.32, 0.14, 0.08],
        (40, 45, 20, 0): [0.50, 0.35, 0.27],
        (60, 100, 60, 20): [0.75, 0.78, 0.78],
        (60, 100, 60, 0): [0.55, 0.47, 0.45],
        (30, 100, 30, 0): [0.90, 0.95, 0.97],
    }
    yield "coordination", "stag hunt of strangers", _symmetric(rounds=45, **STRANGERS), hunts
    yield "coordination", "stag hunt of partners", _symmetric(rounds=30), {(80, 100, 80, 0): [0.62, 0.66]}
    for players, rates in {2: [0.55, 0.52], 6: [0.32, 0.25]}.items():
        yield "coordination", f"{players} volunteers", _volunteers(players), {(0.25,): rates}

    mild, usual, harsh = (10, 8, 3.5, 0), (3, 2, 1, 0), (7, 4, 3, 0)
    yield "dilemmas", "strangers", _symmetric(rounds=40, **STRANGERS), {mild: [0.24, 0.13], usual: [0.15, 0.06]}
    yield "dilemmas", "two rounds", _symmetric(rounds=2, matches=10, pool=7), {usual: [0.13]}
    yield "dilemmas", "four rounds", _symmetric(rounds=4, matches=20, pool=7), {usual: [0.30], harsh: [0.12]}
    first_and_last_match = {
        usual: ([0.55, 0.50, 0.48, 0.45, 0.43, 0.40, 0.33, 0.20], [0.82, 0.80, 0.76, 0.70, 0.60, 0.40, 0.17, 0.04]),
        harsh: ([0.42, 0.35, 0.30, 0.28, 0.25, 0.22, 0.18, 0.12], [0.58, 0.50, 0.44, 0.35, 0.23, 0.11, 0.04, 0.01]),
    }
    by_round = {payoffs: [*first, *[None] * 8 * 18, *last] for payoffs, (first, last) in first_and_last_match.items()}
    yield "dilemmas", "eight rounds", _symmetric(rounds=8, matches=20, pool=7), by_round
    yield "dilemmas", "one long match", _symmetric(rounds=40), {mild: [0.68, 0.66], usual: [0.55, 0.55]}

    yield "mixed", "pennies", _pennies(rounds=60, **STRANGERS), {(9,): [0.62, 0.27], (4,): [0.56, 0.33]}


def specialists() -> Iterator[tuple]:
    """A family, a name, a game, its parameters' values, a model whose play there is the target, and the blocks.

    Both models are at their published values, which rest on more experiments than there are here.
    """
    payoffs = [(2 + gain, 2, 1, 1 - loss) for gain, loss in [(0.3, 0.3), (1, 1), (0.5, 2), (2, 0.6), (2.5, 2.5)]]
    for chance, matches in [(0.5, 40), (0.75, 20), (0.9, 10)]:
        game = _symmetric(continuation=chance, matches=matches, pool=7)
        yield "dilemmas", f"continuing with chance {chance}", game, payoffs, "irl_sg", 2
    gamble = {"gamble": {"values": ["high", "low"], "probabilities": ["chance", "1 - chance"]}}
    chooser = {"action_range": [0, 1], "payoff": "gamble if action else safe"}
    parameters = {"high": 2, "chance": 0.5, "low": 0, "safe": 1}
    protocol = {"rounds": 100, "feedback": "obtained"}
    game = _game({"chooser": chooser}, protocol, parameters, chance=gamble, statistics={"level": "action"})
    yield "risk", "gambles", game, list(_gambles()), "ibl", 1


def _gambles() -> Iterator[tuple[float, ...]]:
    """Gambles against a sure payoff near their mean. Two in three have a rare outcome. Some gain and some lose."""
    random = np.random.default_rng(0)
    for number in range(90):
        chance = random.uniform(*[(0.01, 0.1), (0.1, 0.9), (0.9, 0.99)][number % 3])
        low, high = -random.uniform(1, 10), random.uniform(1, 10)
        mean = chance * high + (1 - chance) * low
        safe = mean + random.normal(0, 0.6) * min(high - mean, mean - low, 1.5)
        shift = [0, -low, -high][number // 3 % 3]
        yield tuple(np.round([high + shift, chance, low + shift, safe + shift], 2).tolist())
