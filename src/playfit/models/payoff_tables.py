"""A simultaneous game's payoffs as tables, for models that think about outcomes which they have not met."""

import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game, Rules
from playfit.games.normal_form.form import NormalForm
from playfit.games.normal_form.situations import Situations

MOST_PAYOFFS = 500_000
"""In one table. A fit may hold a copy for each person."""


def simultaneous_rules(game: Game, model: str) -> NormalForm:
    """The game's rules. A tree or a game with stages is refused."""
    return game.rules.normal_form(
        f"model {model} is for games in which all move at once, and {game.source} is not one. Use another model."
    )


def listed_situations(rules: Rules, role: int, model: str, every_action: bool = False) -> Situations:
    """The situations on which a role's payoff depends; with `every_action`, those on which anyone's does."""
    form = rules.normal_form(f"model {model} is for games in which all move at once.")
    # A median keeps all the others' actions, though not whose they are.
    listed = form.situations(role, {"median"} if every_action else None)
    mixes_roles = every_action and not form.is_matrix and len(set(rules.others_of(role))) > 1
    if listed is None or mixes_roles:
        raise too_many(model)
    if listed.examples.shape[1] * len(rules.roles[role].actions) > MOST_PAYOFFS:
        raise too_many(model)
    return listed


def too_many(model: str) -> NotApplicable:
    return NotApplicable(
        f"model {model} takes in every situation that a player can face, and those of this game cannot be listed. Use"
        " fewer players or actions, or another model."
    )


def expected_payoffs(game: Game, role: int, model: str) -> Array:
    """What each action pays on average over chance, as [action, situation], for the `listed_situations`."""
    rules = simultaneous_rules(game, model)
    return rules.expected_against(role, game.scope, listed_situations(game.rules, role, model).examples)


def two_by_two(game: Game, role: int, model: str) -> Array:
    """A role's expected payoffs as [own action, the other's action]. Any game but a 2x2 one is refused."""
    rules = simultaneous_rules(game, model)
    if game.players != 2 or any(len(each.actions) != 2 for each in rules.roles):
        raise NotApplicable(f"model {model} is for two players with two actions each, and {game.source} is not that.")
    return rules.expected_against(role, game.scope, np.array([[0, 1]]))


def amounts(rules: Rules, role: int, model: str) -> Array:
    """A role's actions as numbers [action, 1]: the values that the game gives them, or else their labels.

    It refuses actions that are not three or more different amounts.
    """
    own = rules.normal_form(f"model {model} is for games in which all move at once.").roles[role]
    if (numbers := own.numbers) is None:
        raise NotApplicable(
            f"model {model} is for three or more actions that are different amounts, such as contributions or prices."
            f" Those of {own.name} are not."
        )
    return numbers[:, None]
