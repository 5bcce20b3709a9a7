"""The round in which each participant stopped, from the page that an oTree export says they reached.

An export counts pages through the whole session, and does not say where an app starts or how long its rounds are.
So every such *placement* of the app is tried, and those are kept that agree with everybody's page and payoffs.
"""

import re
from typing import cast

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.sources.otree import CURRENT_APP, CURRENT_PAGE, LAST_PAGE_INDEX, PAGE_INDEX

_MOST_PAGES_A_ROUND = 40
_NOT_A_GAME = re.compile(r"survey|question|demograph|payment|consent|intro|instruction|welcome", re.IGNORECASE)


def stops(people: pd.DataFrame, rounds: int, app: str | None, other_apps: bool) -> pd.DataFrame:
    """For one session's people: the `earliest` and `latest` round in which each can have stopped, and `elsewhere`.

    A stop before the app is round 0, and one after it is past `rounds`. `elsewhere` says that it may have been in this
    app or in a later one. `people` has oTree's columns on progress, and `reached`: the last round seen to be played.
    """
    index, last = people[PAGE_INDEX].to_numpy(int), int(people[LAST_PAGE_INDEX].max())
    before, size = _placements(people, last, rounds, app, other_apps)
    found = {}
    for page in np.unique(index):
        number = _round(page, before, size, rounds) if page <= last else np.array([rounds + 1])
        found[page] = (number.min(), number.max(), 0 < number.min() <= rounds < number.max())
    return pd.DataFrame([found[page] for page in index], people.index, ["earliest", "latest", "elsewhere"])


def _round(page: int, before: Array, size: Array, rounds: int) -> Array:
    return cast(Array, np.clip((page - 1 - before) // size + 1, 0, rounds + 1))


def _placements(people: pd.DataFrame, last: int, rounds: int, app: str | None, other_apps: bool) -> tuple[Array, Array]:
    """The possible numbers of pages `before` the app, and beside each the `size` of its rounds in pages."""
    before, size = (axis.ravel() for axis in np.mgrid[0 : max(last, 1), 1 : _MOST_PAGES_A_ROUND + 1])
    visitors = people[people[CURRENT_APP].notna()]
    page = visitors[PAGE_INDEX].clip(upper=last).to_numpy(int)
    names = visitors[CURRENT_APP].astype("str").str.casefold().to_numpy()

    def narrow(agrees: Array) -> None:
        """Evidence that no placement agrees with is set aside."""
        nonlocal before, size
        if agrees.any():
            before, size = before[agrees], size[agrees]

    def inside(index: int) -> Array:
        return np.asarray((before < index) & (index <= before + rounds * size))

    narrow(before + rounds * size <= last)
    for name in dict.fromkeys(names):
        low, high = page[names == name].min(), page[names == name].max()
        outside = (high <= before) | (low > before + rounds * size)
        if app is not None:
            narrow(inside(low) & inside(high) if name == app.casefold() else outside)
        else:
            narrow(outside if _NOT_A_GAME.search(name) else outside | (inside(low) & inside(high)))
    stopped = visitors[visitors[PAGE_INDEX] <= last]
    for index, reached in stopped[[PAGE_INDEX, "reached"]].drop_duplicates().to_numpy(int):
        narrow(_round(index, before, size, rounds) >= reached)
    if CURRENT_PAGE in stopped:
        for _, indexes in stopped.groupby([CURRENT_APP, CURRENT_PAGE])[PAGE_INDEX]:
            # One page comes back once a round.
            narrow(~inside(indexes.min()) | (np.gcd.reduce((indexes - indexes.min()).to_numpy(int)) % size == 0))
    if len(set(names)) == 1 and not other_apps:
        narrow(rounds * size == last)
    return before, size
