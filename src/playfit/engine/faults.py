"""Faults that show only in play."""

from collections.abc import Sequence

from playfit.errors import InputError
from playfit.games import Game
from playfit.models import Model


def check_play(models: Sequence[Model], game: Game, *, invalid: bool, undefined: bool) -> None:
    """Refuse a run that met an undefined payoff, or choice probabilities that are none."""
    names = " or ".join(dict.fromkeys(repr(model) for model in models))
    if undefined and not invalid:
        raise InputError(
            f"{game.source}: a payoff or statistic divided by zero, or had no real result, in simulated play."
            " Say what happens then, as in `x / total if total > 0 else 0`."
        )
    if invalid:
        raise InputError(
            f"{game.source}: model {names} gave choice probabilities that are negative, undefined or do not sum to 1."
            " Check its `choose` and its parameters."
        )
