"""How far to trust `default`: the errors that it made, held out, on real experiments of the same kind as a game.

A game's kind is told from its payoffs and protocol here, and only here. The model knows nothing of kinds.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from playfit.arrays import Array
from playfit.equilibrium.logit import ByValue
from playfit.errors import counted
from playfit.games import Game, Protocol
from playfit.models import Default
from playfit.models.cautions import fit_cautions
from playfit.models.default.imagination import SLIGHT, Imagination, is_told_the_rules
from playfit.models.default.joint_plan import joint_plans, selfish_and_best
from playfit.models.naming import RoleModels
from playfit.notes import Caution

COVERAGE = 0.9
MOST_PLAYERS = 20
"""Larger groups are taken to be of another kind."""
MOST_RATES = 8
"""The most actions of any game in which the rate of each was tested."""


class Tested(NamedTuple):
    """A kind of game, with the root mean squared `error` of held-out shares in so many experiments or games, whose
    groups had at most so many `players`."""

    kind: str
    error: float
    units: int
    unit: str
    players: int

    @property
    def margin(self) -> float:
        """Half the width of the range. It is wider for a kind with few units, whose error is itself uncertain."""
        return self.error * float(scipy.special.stdtrit(self.units, (1 + COVERAGE) / 2))


TESTED = {
    "contributions": Tested("contributions to a public good", 0.107, 4, "experiment", 4),
    "punishment": Tested("public goods with punishment", 0.102, 3, "experiment", 5),
    "coordination": Tested("coordination games", 0.113, 4, "experiment", 4),
    "dilemmas": Tested("repeated prisoner's dilemmas", 0.118, 4, "experiment", 2),
    "sharing": Tested("dictator and ultimatum games", 0.184, 5, "experiment", 2),
    "sequential": Tested("trust and centipede games", 0.185, 5, "experiment", 2),
    "competition": Tested("auctions, contests and price competition", 0.121, 5, "experiment", 6),
    "guessing": Tested("guessing games", 0.128, 5, "experiment", 17),
    "mixed": Tested("repeated games with no pure equilibrium", 0.06, 9, "game", 2),
    "one-shot-2x2": Tested("one-shot 2x2 games", 0.103, 1934, "game", 2),
    "one-shot-3x3": Tested("one-shot 3x3 games", 0.133, 4, "experiment", 2),
    "risk": Tested("repeated choices under risk", 0.073, 60, "game", 1),
    "entry": Tested("market entry games", 0.04, 40, "game", 4),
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
    if any(family and games[name].players > TESTED[family].players for name, family in families.items()):
        notes.append(Caution("No such group tested was so large, so here the range may be too narrow."))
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
        for each in role.summaries:
            if each.amounts is not None:
                found.append((role.name, each.names[-1], each.amounts.min(), each.amounts.max()))
            if 1 < len(each.actions) <= MOST_RATES and (each.amounts is None or game.players == 2):
                found += [(role.name, name, 0.0, 1.0) for name in each.names[: len(each.actions)]]
    return found


def family_of(game: Game) -> str | None:
    """The key in `TESTED` of the game's kind, or None if no such game was tested."""
    return _family_of(ByValue.of(game), game.protocol)


@lru_cache(maxsize=4096)
def _family_of(held: ByValue, protocol: Protocol) -> str | None:
    game, rules, sizes = held.game, held.game.rules, {role.width for role in held.game.roles}
    is_unusual = rules.stocks or rules.edges or protocol.network or game.withholds_feedback
    if is_unusual or not rules.stages or game.players > MOST_PLAYERS or sizes == {1}:
        return None
    is_repeated, is_plain = protocol.matches * protocol.mean_length(game.scope) > 1, rules.has_one_choice
    if not is_told_the_rules(game):
        if not (sizes == {2} and is_repeated and is_plain and rules.chance):
            return None
        is_entry = protocol.feedback == "forgone" and game.players > 2 and _is_crowded(Imagination(game))
        return "entry" if is_entry else "risk" if game.players == 1 and protocol.feedback == "obtained" else None
    if game.players == 2 and is_plain and not (is_repeated or rules.chance) and sizes in ({2}, {3}):
        return "one-shot-2x2" if sizes == {2} else "one-shot-3x3"
    imagined = Imagination(game)
    moves = [each for each in imagined.decisions if each.options > 1]
    if rules.about_others:
        own, *others = imagined.rounds(moves[-1], imagined.even).paid.mean(2)
        return "punishment" if moves[-1].answers and own.argmax() == np.sum(others, 0).argmax() else None
    if sum(game.roles[each.role].count for each in moves if not each.answers) > 1:
        return _family_of_rivals(game, imagined, imagined.rounds(moves[0], imagined.even).paid)
    if game.players == 2:  # one moves first, and either changes the most that there is to share, or does not
        most = imagined.extremes(moves[0]).paid.sum(0).max(1)
        return "sequential" if len(moves) > 1 and np.ptp(most) > SLIGHT else "sharing"
    return "competition" if game.players == 1 and rules.chance and game.roles[0].scales else None


def _family_of_rivals(game: Game, imagined: Imagination, paid: Array) -> str | None:
    """For a game in which several move first. `paid` is what each option of one of them brings everyone."""
    plan, effects = joint_plans(imagined, *selfish_and_best(imagined), imagined.even)[0], paid - paid.mean(1)[:, None]
    has_plan, is_certain = plan.matters.max() > SLIGHT, game.rules.has_one_choice and not game.rules.chance
    is_dilemma, has_fixed_cost = has_plan and plan.temptation > SLIGHT, effects[0].std(1).max() < SLIGHT
    if is_certain and has_fixed_cost and (game.players > 2 or paid.shape[1] > 2):
        return "contributions" if is_dilemma else None
    if is_certain and ((has_plan and not is_dilemma) or (game.players > 2 and _is_crowded(imagined))):
        return "coordination"
    if is_certain and game.players == 2 and paid.shape[1] <= MOST_RATES:
        own, other = paid[0], imagined.rounds(imagined.decisions[-1], imagined.even).paid[0]
        replies = [each >= each.max(0) - 1e-9 for each in (own, other)]
        strict = [each & (each.sum(0) == 1) for each in replies]
        if not (replies[0] & replies[1].T).any():
            return "mixed"
        if (strict[0] & strict[1].T).sum() > 1:
            return "coordination"
        return "dilemmas" if is_dilemma and len(own) == 2 and game.protocol.matching == "fixed" else None
    if not game.roles[0].scales:
        return None
    if np.ptp(np.percentile(paid[0].max(0), [50, 90])) < 5 * SLIGHT:  # the right guess always pays the same
        return "guessing"
    return "competition" if is_dilemma or np.vdot(effects[0], effects[1:].sum(0)) < 0 else None


def _is_crowded(imagined: Imagination) -> bool:
    """Whether it pays to differ from the rest of the group, whichever of two actions they all take."""
    if [each.size for each in imagined.even] != [2]:
        return False
    replies = (imagined.rounds(imagined.decisions[0], [each[None]]) for each in np.eye(2))
    return [each.mean(each.paid[0]).argmax() for each in replies] == [1, 0]
