"""What models work out from a game before play."""

import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game, Simultaneous, Tree
from playfit.games.situations import Situations, situations


def payoff_range(game: Game) -> tuple[float, float]:
    """The lowest and the highest payoff that anyone can get."""
    rules = game.rules
    if isinstance(rules, Tree):
        possible = [rules.payoffs(game.scope)[rules.chance_probabilities(game.scope) > 0]]
    else:
        draws = {name: values[:, None] for name, values in rules.chance_outcomes(game.scope)[0].items()}
        facing = [rules.facing(role, _situations(game, rules, role).examples) for role in range(len(rules.roles))]
        possible = [rules.payoffs(role, game.scope | draws, others) for role, others in enumerate(facing)]
    return min(payoffs.min() for payoffs in possible), max(payoffs.max() for payoffs in possible)


def payoffs_against(game: Game, rules: Simultaneous, role: int, strategies: list[Array]) -> Array:
    """Each action's expected payoff when everyone else mixes by their role's strategy."""
    listed = _situations(game, rules, role)
    payoffs = rules.expected_payoffs(role, game.scope, rules.facing(role, listed.examples))
    return payoffs @ listed.distribution([np.asarray(each) for each in strategies])


def _situations(game: Game, rules: Simultaneous, role: int) -> Situations:
    listed = situations(rules, role, rules.payoff_names(role))
    if listed is None:
        raise NotApplicable(
            f"{game.source}: this model takes in every situation that a player can face, and there are too many to"
            " list. Use fewer players or actions, or another model."
        )
    return listed
