"""How far to trust `default`: the errors that it made, held out, on real experiments of the same kind as a game.

A game's kind is told from its payoffs and protocol here, and only here. The model knows nothing of kinds.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from playfit.errors import counted
from playfit.games import Game
from playfit.models import Default
from playfit.models.cautions import fit_cautions
from playfit.models.default.joint_plan import joint_plan
from playfit.models.default.reduced_game import TIE, ReducedGame, can_be_reduced, reduced_game
from playfit.models.naming import RoleModels
from playfit.notes import Caution

COVERAGE = 0.9
TESTED_PLAYERS, MOST_PLAYERS = 4, 12
"""The most people in a group that was tested. Much larger groups are taken to be of another kind."""
MOST_RATES = 8
"""The most actions of any game in which the rate of each was tested."""


class Tested(NamedTuple):
    """A kind of game, with the root mean squared `error` of held-out shares in so many experiments or games."""

    kind: str
    error: float
    units: int
    unit: str

    @property
    def margin(self) -> float:
        """Half the width of the range. It is wider for a kind with few units, whose error is itself uncertain."""
        return self.error * float(scipy.special.stdtrit(self.units, (1 + COVERAGE) / 2))


TESTED = {
    "contributions": Tested("contributions to a public good", 0.082, 3, "experiment"),
    "coordination": Tested("repeated coordination games", 0.076, 3, "experiment"),
    "dilemmas": Tested("repeated prisoner's dilemmas", 0.098, 3, "experiment"),
    "mixed": Tested("repeated games with no pure equilibrium", 0.048, 9, "game"),
    "one-shot-2x2": Tested("one-shot 2x2 games", 0.098, 1934, "game"),
    "one-shot-3x3": Tested("one-shot 3x3 games", 0.12, 4, "experiment"),
    "risk": Tested("repeated choices under risk", 0.071, 60, "game"),
    "entry": Tested("market entry games", 0.039, 40, "game"),
}
"""From `python -m benchmarks.default_model`."""


def is_as_tested(players: RoleModels) -> bool:
    """Whether everyone plays the very `default` that was tested."""
    return all(type(own) is Default and not own.named for own in players.models)


def model_notes(players: Sequence[RoleModels], games: Mapping[str, Game]) -> list[str]:
    """What to know before trusting these models' play in these games, whichever command simulates it."""
    notes: list[str] = [*fit_cautions(players, list(games.values()))]
    if not any(map(is_as_tested, players)):
        return notes
    families = {name: family_of(game) for name, game in games.items()}
    tested = [TESTED[family] for family in dict.fromkeys(families.values()) if family]
    notes += [
        f"On {each.kind}, default's held-out error was {100 * each.error:.1f} percentage points, in"
        f" {counted(each.units, each.unit)}. A range of {100 * each.margin:.0f} points either way should hold about"
        f" {COVERAGE:.0%} of real experiments' choice rates, or of their mean actions as a share of the actions' span."
        " The Monte Carlo error is only that of the simulation."
        for each in tested
    ]
    if any(family and games[name].players > TESTED_PLAYERS for name, family in families.items()):
        notes.append(
            Caution(f"No group tested had more than {TESTED_PLAYERS} people, so here the range may be too narrow.")
        )
    if untested := sum(family is None for family in families.values()):
        where = f" in {untested:,} of these {len(games):,} conditions" if tested else ""
        doubt = "No game of this kind was among those on which default was tested, so nothing says how far to trust it"
        notes.append(Caution(f"{doubt}{where}. The Monte Carlo error is only that of the simulation."))
    return notes


def with_ranges(table: pd.DataFrame, games: Mapping[str, Game]) -> pd.DataFrame:
    """A table of `default`'s predictions with `range_low` and `range_high`, if any row has them."""
    families = {name: family_of(game) for name, game in games.items()}
    margins = {family: TESTED[family].margin for family in dict.fromkeys(families.values()) if family}
    limits = [
        (name, role, statistic, margins[family] * (high - low), low, high)
        for name, family in families.items()
        if family
        for role, statistic, low, high in _tested_statistics(games[name])
    ]
    if not limits:
        return table
    keys = ["condition", "role", "statistic"]
    rows = table[keys].merge(pd.DataFrame(limits, columns=[*keys, "margin", "low", "high"]), how="left", on=keys)
    margin, low, high = rows[["margin", "low", "high"]].to_numpy(float).T
    value = table["value"].to_numpy()
    return table.assign(range_low=np.maximum(value - margin, low), range_high=np.minimum(value + margin, high))


def _tested_statistics(game: Game) -> list[tuple[str, str, float, float]]:
    """Each role's statistics that are like those tested, with the least and the most that each can be."""
    found = []
    for role in game.roles:
        if role.amounts is not None:
            found.append((role.name, "mean_action", role.amounts.min(), role.amounts.max()))
        if len(role.actions) <= MOST_RATES and (role.amounts is None or game.players == 2):
            found += [(role.name, f"rate_{action}", 0.0, 1.0) for action in role.actions]
    return found


def family_of(game: Game) -> str | None:
    """The key in `TESTED` of the game's kind, or None if no such game was tested."""
    rules, protocol = game.rules, game.protocol
    if game.players > MOST_PLAYERS or not can_be_reduced(rules) or rules.normal_form().is_noisy:
        return None
    if game.withholds_feedback or protocol.network or min(len(role.actions) for role in game.roles) < 2:
        return None
    sizes = {len(role.actions) for role in game.roles}
    is_repeated = protocol.matches * protocol.mean_length(game.scope) > 1
    if game.players == 1:
        return "risk" if rules.chance and sizes == {2} and is_repeated and protocol.feedback == "obtained" else None
    is_group = game.players > 2 and len(game.roles) == 1
    if protocol.feedback == "forgone" and is_group and sizes == {2} and is_repeated:
        return "entry" if _is_crowded(reduced_game(game)) else None
    if protocol.feedback != "full" or rules.chance or not (is_group or game.players == 2):
        return None
    if game.players == 2 and not is_repeated:
        return "one-shot-2x2" if sizes == {2} else "one-shot-3x3" if sizes == {3} else None
    reduced = reduced_game(game)
    plan, equilibria = joint_plan(reduced, 0), int(reduced.best_replies.all(0).sum())
    is_dilemma = plan.temptation > TIE and plan.sucker < plan.punishment and equilibria == 1
    if is_group and is_dilemma:
        amounts = game.roles[0].amounts
        steps = np.zeros(1) if amounts is None else np.diff(plan.kindness[amounts.argsort()])
        return "contributions" if (steps > 0).all() else None
    if not is_repeated or any(each.is_best.all() for each in reduced.players):  # someone's choice makes no difference
        return None
    if is_dilemma:
        has_future = protocol.matching == "fixed" and protocol.mean_length(game.scope) > 1
        return "dilemmas" if sizes == {2} and has_future else None
    if equilibria > max(sizes) / 2 or (is_group and sizes == {2} and _is_crowded(reduced)):
        return "coordination" if protocol.matching == "fixed" and max(sizes) <= MOST_RATES else None
    return "mixed" if game.players == 2 and not equilibria and max(sizes) <= MOST_RATES else None


def _is_crowded(reduced: ReducedGame) -> bool:
    """Whether it pays to differ from the rest of the group, whatever they all do."""
    return not reduced.best_replies.any()
