"""What a user must know when a fit is used in another game than its own."""

from collections.abc import Iterable, Sequence

import numpy as np

from playfit.errors import option
from playfit.games import Game
from playfit.models.game_facts import payoff_ranges
from playfit.models.naming import RoleModels
from playfit.models.population import Population
from playfit.notes import Caution

_FAR = 3.0
"""Payoffs are on another scale if their range is so many times wider or narrower than any that was fitted."""


def fit_cautions(players: Iterable[RoleModels], games: Sequence[Game]) -> list[Caution]:
    """For each of the `players` that comes from a fit: whether these games have other payoffs or other actions."""
    found = []
    for each in players:
        if people := each.population:
            found += _on_payoffs(each.label, people, games)
            game, types = games[0], people.player_types
            found += [
                f"{each.label} was fitted to other actions than {role.name} has here, so {change}."
                for place, role in enumerate(game.roles)
                for change in filter(None, [own.start_caution(game, place) for own in types])
            ]
    return list(map(Caution, dict.fromkeys(found)))


def _on_payoffs(label: str, people: Population, games: Sequence[Game]) -> list[str]:
    rules = [rule for each in people.player_types for rule in each.rules.values()]
    if not (people.payoffs and (ranges := payoff_ranges(games))):
        return []
    for here, fitted, side in ((ranges[0], people.payoffs[0], -1), (ranges[-1], people.payoffs[-1], 1)):
        both = f"Payoffs run from {here[0]:.4g} to {here[1]:.4g} here, and ran from {fitted[0]:.4g} to {fitted[1]:.4g}"
        if (ratio := np.ptp(here) / np.ptp(fitted)) ** side >= _FAR:
            name = label.partition(" times ")[0] if ".json" in label.lower() else ""
            how = (
                option("model", f"{name} times {ratio:.3g}") if name == label else f"population().in_unit({ratio:.3g})"
            )
            return [
                f"{both} where {label} was fitted: {ratio:.3g} times the range. The result takes that for other"
                f" stakes. If it is only another unit, convert the fit with {how}."
            ]
        if abs(np.mean(here) - np.mean(fitted)) > np.ptp(fitted) and any("reference" in r.model.values for r in rules):
            return [f"{both} where {label} was fitted. Its play depends on where the payoffs' zero is."]
    return []
