"""The models that `compare` fits to choices when none is named. They follow from the game, and from no choice."""

import math
from contextlib import suppress

from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models import BUILT_IN, Rnn
from playfit.models.network.inputs import MOST_POINTS
from playfit.models.strategies.cooperation import cooperative_actions

Alternatives = tuple[str, ...]
"""Models of which the first that applies to the game and the data takes part."""

_RL, _EWA = "rl(reference=free)", "ewa(reference=free)"
"""With their reference estimated, these do not depend on the payoffs' zero. No other model of the short list does."""
_MOST_PLAYS = 1_000


def short_list(game: Game) -> list[Alternatives]:
    """One model of each kind that suits the game: reinforcement, beliefs, their hybrid, habits, and strategies."""
    if any(role.scales and role.width > MOST_POINTS for role in game.roles):
        listed: list[Alternatives] = [
            (f"spillover({_RL})", _RL),
            ("sfp",),
            ("habit(sfp)", f"habit({_RL})", "habit(uniform)"),
            (f"sticky(spillover(habit({_RL})))", "sticky(spillover(habit(uniform)))"),
        ]
    else:
        listed = [
            ("erev_roth",),
            ("sfp", "ba"),
            (_EWA, _RL),
        ]
        routine, rhythms = f"routine(habit({_RL}))", [f"rhythm(habit({each}))" for each in ("sfp", _RL, "uniform")]
        # Matches of random length are mostly too short for a rhythm, which then only stands in for a routine.
        listed += [(routine, *rhythms)] if game.protocol.continuation else [tuple(rhythms), (routine,)]
    if _has_strategies(game):
        listed += [("strategies(alld, allc, grim, tft, wsls, sgrim)",), *[("irl_sg",)] * (game.protocol.matches > 1)]
    return [("inertia",), *listed, *_of_motives(game), (Rnn.name,)]


def _of_motives(game: Game) -> list[Alternatives]:
    """Preferences where people answer one another or have private values, and equilibria that are quickly solved."""
    rules, choices = game.rules, [stage for stage in game.rules.stages if len(stage.actions) > 1]
    orders, is_small = {stage.order for stage in choices}, math.prod(len(s.actions) for s in choices) <= _MOST_PLAYS
    if len(orders) > 1 or len(rules.moving_seats) < game.players:
        in_turn = len(orders) == sum(game.roles[stage.role].count for stage in choices) and not rules.chance
        return [("inequity(sfp)",), *[("inequity(qre)",)] * (in_turn and is_small)]
    if choices and any(draw.seen_by == "self" for draw in rules.chance):
        return [("risk(sfp)",)]
    return [("qre",), ("levels(3)",)] * (bool(choices) and is_small and game.players == 2 and game.protocol.rounds == 1)


def full_list(game: Game) -> list[Alternatives]:
    """Every built-in model that stands by itself, and those of the short list that are built on others."""
    alone = [name for name, kind in BUILT_IN.items() if not kind.takes[0]]
    composed = [each for each in short_list(game) if each[0].partition("(")[0] not in alone]
    return [*((name,) for name in alone), *composed]


def _has_strategies(game: Game) -> bool:
    """Whether the same people meet again and again, each with one action that is to cooperate and one that is not."""
    with suppress(NotApplicable):
        cooperative_actions(game, "strategies")
        return game.protocol.matching == "fixed" and game.protocol.rounds != 1
    return False
