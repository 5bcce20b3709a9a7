"""Equilibria in which everyone of a role mixes alike."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import cast

import numpy as np
from scipy.optimize import root

from playfit import limits
from playfit.arrays import Array
from playfit.equilibrium.bimatrix import extreme_equilibria
from playfit.equilibrium.forms import Profile
from playfit.equilibrium.nash import nash_equilibrium
from playfit.equilibrium.payoff_tables import PayoffTables
from playfit.equilibrium.roots import indifference_points
from playfit.errors import NotApplicable
from playfit.games import Game

Support = Sequence[Sequence[int]]
"""The actions that each role uses."""

STARTS = 8
"""How many starting points Newton's method takes on a support with more than one free probability."""

SAME = 1e-6
"""Equilibria whose probabilities are all this close are one."""


def symmetric_equilibrium(game: Game) -> list[Profile]:
    """Of the equilibria in which everyone of a role mixes alike, all that tie for the highest total payoff."""
    form = PayoffTables(game)
    if best := _unbeatable(form):
        return list(map(form.split, best))
    found = search_symmetric(form)
    if found is None:
        raise NotApplicable(f"{game.source} is too large to search for its best symmetric equilibrium. Use `nash`.")
    if not found or not is_exhaustive(form):
        found = checked(form, [*found, np.hstack(nash_equilibrium(game))[0]])
    return [form.split(found[index]) for index in form.richest(np.array(list(map(form.payoffs, found))))]


def search_symmetric(form: PayoffTables) -> list[Array] | None:
    """The symmetric equilibria found, or None where there are too many supports to try. See `is_exhaustive`."""
    if len(form.rules.seats) == 2:
        extreme = extreme_equilibria(form, alike=len(form.tables) == 1)
        return None if extreme is None else checked(form, extreme)
    survivors = form.survivors(pure=False)
    if len(form.rules.seats) == 1:
        return checked(form, (_pure(form, [action]) for action in survivors[0]))
    if math.prod(2 ** len(actions) - 1 for actions in survivors) > limits.SUPPORTS:
        return None
    subsets = [[c for size in range(len(own)) for c in combinations(own, size + 1)] for own in survivors]
    supports = sorted(product(*subsets), key=lambda support: sum(map(len, support)))
    return checked(form, (profile for support in supports for profile in _candidates(form, support)))


def is_exhaustive(form: PayoffTables) -> bool:
    """Whether the search is sure to find every isolated equilibrium: it is where no support needs Newton's method."""
    return len(form.rules.seats) <= 2 or sum(len(actions) - 1 for actions in form.survivors(pure=False)) <= 1


def checked(form: PayoffTables, candidates: Iterable[Array]) -> list[Array]:
    """The distinct candidates that pass the check of regret."""
    kept = np.zeros((0, len(form.layout)))
    for play in candidates:
        if (abs(kept - play).max(axis=1) > SAME).all() and form.is_equilibrium(play):
            kept = np.vstack([kept, play])
    return list(kept)


def _pure(form: PayoffTables, actions: Sequence[int]) -> Array:
    return 1.0 * np.bincount(form.layout.firsts + actions, minlength=len(form.layout))


def _unbeatable(form: PayoffTables) -> list[Array]:
    """Profiles without mixing that pay everyone the most they can get. No other equilibrium pays more."""
    survivors = form.survivors(pure=False)
    if math.prod(map(len, survivors)) > limits.MATRIX_CELLS:
        return []
    profiles = np.array(list(product(*survivors))).T
    for role, table in enumerate(form.tables):
        paid = table[profiles[role], form.situation(role, profiles[list(form.situations[role].roles)])]
        profiles = profiles[:, paid >= form.possible(role, survivors).max() - form.ties[role]]
    return checked(form, (_pure(form, actions) for actions in profiles.T))


def _candidates(form: PayoffTables, support: Support) -> Iterator[Array]:
    """Profiles on the support at which each role's actions in use pay alike."""
    mixing = [role for role, actions in enumerate(support) if len(actions) > 1]
    if not mixing:
        yield _pure(form, [actions[0] for actions in support])
    elif len(mixing) == 1 and len(support[mixing[0]]) == 2:
        yield from _on_edge(form, support, mixing[0])
    elif not _is_dominated(form, support):
        yield from _by_newton(form, support)


def _is_dominated(form: PayoffTables, support: Support) -> bool:
    """Whether an action in use is never better, and sometimes worse, than another in what the support allows."""
    for role, tie in enumerate(form.ties):
        table = form.possible(role, [np.array(actions) for actions in support])
        gains = table[:, None] - table[list(support[role])]
        if ((gains.min(axis=2) >= -tie) & (gains.max(axis=2) > tie)).any():
            return True
    return False


def _on_edge(form: PayoffTables, support: Support, role: int) -> Iterator[Array]:
    first, second = support[role]
    others = np.array(form.situations[role].roles)
    place = np.where(others == role, np.cumsum(others == role), len(others) + 1)
    firsts = np.array([actions[0] for actions in support])
    profiles = np.where(place[:, None] <= np.arange(form.counts[role]), second, firsts[others, None])
    table = form.tables[role][:, form.situation(role, profiles)]
    gains = table[second] - table[first]
    gains[abs(gains) <= form.ties[role]] = 0
    for p in indifference_points(gains) if gains.any() else [0.5]:
        profile = _pure(form, firsts.tolist())
        profile[form.layout.choices(role)[[first, second]]] = 1 - p, p
        yield profile


def _by_newton(form: PayoffTables, support: Support) -> Iterator[Array]:
    owner = np.repeat(np.arange(len(support)), [len(actions) for actions in support])
    used = np.concatenate(support) + form.layout.firsts[owner]
    leader = np.searchsorted(owner, owner)
    leads, sums = leader == np.arange(len(used)), owner[:, None] == owner
    unit = np.array([form.spread(role, table) for role, table in enumerate(form.tables)])[owner]

    def profile(x: Array) -> Array:
        return np.bincount(used, x, len(form.layout))

    def gaps(x: Array, /) -> Array:
        values = form.gains(profile(x))[used] / unit
        return cast(Array, np.where(leads, sums @ x - 1, values - values[leader]))

    def jacobian(x: Array, /) -> Array:
        derivative = form.jacobian(profile(x))[used][:, used] / unit[:, None]
        return cast(Array, np.where(leads[:, None], sums, derivative - derivative[leader]))

    for start in [np.ones(len(used)), *np.random.default_rng(0).exponential(size=(STARTS - 1, len(used)))]:
        with np.errstate(all="ignore"):
            found = root(gaps, start / (sums @ start), jac=jacobian, tol=1e-13)
        if found.x.min() > SAME and abs(found.fun).max() < 1e-13:
            yield profile(found.x / (sums @ found.x))
