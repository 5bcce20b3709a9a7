"""What theory says of a role's level of play, where it says one thing."""

from collections.abc import Iterable

import numpy as np

from playfit.arrays import Array
from playfit.equilibrium import pure_equilibria
from playfit.equilibrium.payoff_tables import PayoffTables
from playfit.equilibrium.symmetric import SAME, checked, search_symmetric
from playfit.errors import NotApplicable
from playfit.games import Game

SEVERAL = "the game has several equilibria, and nothing singles one out. `solve` lists them."


def symmetric_level(game: Game, role: int, levels: Array) -> tuple[float, bool]:
    """The level in the one equilibrium in which a role's people play alike, and whether there are others after all.

    Of several, the only mixed one serves where each role has two actions, as in the battle of the sexes.
    """
    form = PayoffTables(game)
    sizes = [len(each.actions) for each in game.roles]
    if len(sizes) == 1 and sizes[0] > 2 and _differ(map(form.split, checked(form, np.eye(sizes[0]))), role, levels):
        raise NotApplicable(SEVERAL)  # which spares the search
    if not (found := list(map(form.split, search_symmetric(form) or ()))):
        raise NotApplicable("the game is too large to tell whether it has only one equilibrium.")
    if not _differ(found, role, levels):
        return float(found[0][role] @ levels), False
    mixed = [profile for profile in found if min(map(np.min, profile)) > SAME]
    if len(mixed) == 1 and max(sizes) == 2:
        return float(mixed[0][role] @ levels), True
    raise NotApplicable(SEVERAL)


def pure_level(game: Game, role: int, levels: Array) -> float:
    """The level in the pure equilibria with the highest total payoff, if it is the same in them all."""
    found = pure_equilibria(game)
    if _differ(found, role, levels):
        raise NotApplicable(SEVERAL)
    return float(found[0][role] @ levels) / game.roles[role].count


def _differ(equilibria: Iterable[tuple[Array, ...]], role: int, levels: Array) -> bool:
    found = [each[role] @ levels for each in equilibria]
    return len(found) > 1 and bool(np.ptp(found) > SAME * (1 + abs(levels).max()))


def is_entry(games: Iterable[Game], role: int, action: int) -> bool:
    """Whether to take one of two actions is to enter a market.

    It is if the other pays the same whatever the rest do, and this one pays less as more of them take it.
    """
    falls = False
    for game in games:
        form = game.rules.normal_form()
        listed, is_alike = form.situations(role, {"total"}), len({each.actions for each in form.roles}) == 1
        if listed is None or game.players == 1 or not is_alike:
            return False
        order = np.argsort((listed.examples == action).sum(0), kind="stable")
        changes = np.diff(form.expected_against(role, game.scope, listed.examples[:, order]))
        if (abs(changes[1 - action]) > 1e-9).any() or (changes[action] > 1e-9).any():
            return False
        falls |= bool((changes[action] < -1e-9).any())
    return falls
