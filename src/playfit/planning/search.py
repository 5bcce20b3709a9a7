"""A search of a game's parameters for the experiment that takes the fewest people, by any criterion."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
from scipy.stats import qmc

from playfit.arrays import Array
from playfit.errors import InputError, located, unknown
from playfit.games.formulas.vocabulary import Vocabulary
from playfit.planning.criteria import Outlook
from playfit.planning.experiments import Experiment
from playfit.planning.recovery import seed_of

MOST_PARAMETERS = 6
_STEPS = ((1.3, 12), (0.5, 4), (0.2, 4))
"""Each step's width about the best so far, as a share of the ranges, and its new points a parameter. The best game is
often on the edge of a range, so points beyond it are brought back there."""
_LEADERS = 3
"""So many of the best points are simulated again in the next step."""


def searched(
    build: Callable[[Mapping[str, float]], Experiment],
    ranges: Mapping[str, Sequence[float]],
    where: str | None,
    judge: Callable[[list[Experiment], int], list[list[Outlook]]],
    seed: int,
) -> pd.DataFrame:
    """The values tried, with the people that they seem to need under the hardest model and test, the best first.

    `where` must hold in each condition that takes a searched value. The `seed` itself is left for confirming the best.
    """
    game, names = build({}).game, list(ranges)
    for name, ends in ranges.items():
        if name not in game.signals:
            raise unknown("numeric parameter to search", name, game.signals)
        if len(ends) != 2 or not -np.inf < ends[0] < ends[1] < np.inf or len(ranges) > MOST_PARAMETERS:
            raise InputError(f"search up to {MOST_PARAMETERS} parameters, each from a low value to a higher one.")
    with located("`where=`"):
        test, (low, high) = Vocabulary(game.parameters).parse(where or 1), np.array([*ranges.values()], float).T
    # Values are ones that instructions can show: two digits of the range, and whole numbers for sizes and counts.
    whole = {*game.shaping, *(game.protocol.written.get(key) for key in ("rounds", "matches", "pool"))}
    digits = [0 if name in whole else -int(np.floor(np.log10(np.ptp(ranges[name]) / 15))) for name in names]

    def allowed(points: Array) -> Iterator[Experiment]:
        for point in dict.fromkeys(tuple(np.clip([*map(round, each, digits)], low, high).tolist()) for each in points):
            values = dict(zip(names, point, strict=True))
            with suppress(InputError):  # the values may make no game
                if abs(test(game.scope | values)) > 0:  # which is far quicker than building the games
                    games = (experiment := build(values)).games.values()
                    moved = (each for each in games if any(each.signals[name] == values[name] for name in names))
                    yield from [experiment] * all(abs(test(each.scope)) > 0 for each in moved)

    centre, leaders, rows = (low + high) / 2, np.array([[game.signals[name] for name in names]]), []
    for step, (width, count) in enumerate(_STEPS, 1):
        near = centre + (qmc.Halton(len(names), rng=step).random(2_000) - 0.5) * width * (high - low)
        if not (found := list(islice(allowed(np.vstack([leaders, near])), len(leaders) + count * len(names)))):
            raise InputError("no values in these ranges make a game that `where=` allows. Widen them.")
        for each, own in zip(found, judge(found, seed_of(seed, step)), strict=True):
            people = sum(each.people(each.sizes[0]).values()) / each.sizes[0]
            cases = {(e.model, k): curve.needed() * people for e in own for k, curve in enumerate(e.curves)}
            rows.append({name: each.shows[name] for name in names} | cases)
        # A case that no game can serve is left out, and a point that was tried again has its harmonic mean.
        needs = pd.DataFrame(rows).set_index(names).replace(np.inf, np.nan).dropna(axis=1, how="all")
        hardest = 1 / (1 / needs.fillna(np.inf).max(axis=1)).groupby(names).mean()
        table = hardest.sort_values(kind="stable").reset_index(name="people_needed")
        centre, leaders = table[names].to_numpy()[0], table[names].to_numpy()[:_LEADERS]
    return table
