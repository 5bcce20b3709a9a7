"""Faults that matter only to play."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from playfit.errors import InputError, NotApplicable
from playfit.games import Game
from playfit.models import Model
from playfit.models.game_facts import payoff_range

MOST_OFFSET = 1e5
"""How many times their range payoffs may be in size, for single precision to keep their differences."""


@lru_cache(maxsize=1024)
def check_resolution(game: Game) -> None:
    with suppress(NotApplicable):  # a game too large to list has a wide range
        low, high = payoff_range(game)
        if 1e-9 < (high - low) * MOST_OFFSET < max(abs(low), abs(high)):
            raise InputError(
                f"{game.source}: payoffs run from {low:.12g} to {high:.12g}, and simulation would lose their"
                " differences. Subtract the constant that they share."
            )


def check_play(models: Sequence[Model], game: Game, *, invalid: bool, undefined: bool) -> None:
    """Refuse a run that met an undefined payoff, or choice probabilities that are none."""
    names = " or ".join(dict.fromkeys(repr(model) for model in models))
    if undefined and not invalid:
        raise InputError(
            f"{game.source}: a payoff or statistic divided by zero, or had no real result, in simulated play."
            " Say what happens then, as in `x / total if total > 0 else 0`."
        )
    if invalid:
        payoffs = " Or it learned from a payoff that divided by zero or had no real result." if undefined else ""
        raise InputError(
            f"{game.source}: model {names} gave choice probabilities that are negative, undefined or do not sum to 1."
            f" Check its `choose` and its parameters.{payoffs}"
        )
