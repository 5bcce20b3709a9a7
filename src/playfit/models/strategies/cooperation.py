"""A game of two actions as a strategy sees it: which action is to cooperate, and who did."""

from itertools import product

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.games.normal_form.noise import chance_of_change
from playfit.models.setting import Feedback, Setting, total

CC, CD, DC, DD = range(4)


def cooperation(game: Game, model: str) -> dict[str, Array]:
    """What the functions below need a model's `prepare` to return: 1 for each role's cooperative action."""
    return {"cooperative": np.eye(2)[cooperative_actions(game, model)]}


def choice(chance: jax.Array, setting: Setting) -> jax.Array:
    """The probabilities of people who cooperate with this chance."""
    cooperative = setting.prepared["cooperative"][setting.role][None]
    return cooperative * chance + (1 - cooperative) * (1 - chance)


def outcome(feedback: Feedback, setting: Setting) -> jax.Array:
    """Each person's `CC`, `CD`, `DC` or `DD`, by the moves that took effect.

    In a group, the other's move counts as cooperation only if all the others cooperated.
    """
    defective = 1 - setting.prepared["cooperative"][:, None]
    own = total(feedback.realised * defective[setting.role])[0, 0] > 0
    others = sum(total(counts * defective[role])[0, 0] for role, counts in enumerate(feedback.others)) > 0
    return 2 * own.astype(jnp.int32) + jnp.asarray(others, jnp.int32)


def meant_to_cooperate(feedback: Feedback, setting: Setting) -> jax.Array:
    """1 for each person who chose to cooperate, whatever took effect."""
    return total(feedback.chosen * setting.prepared["cooperative"][setting.role])[0, 0]


def cooperative_actions(game: Game, model: str) -> list[int]:
    """Each role's cooperative action: as the game file names it, or the one that pays most when all take it."""
    refusal = (
        f"model {model} is for games in which two or more people move at once, each between two actions."
        f" {game.source} is not one."
    )
    roles = game.rules.normal_form(refusal).roles
    if game.players < 2 or any(len(role.actions) != 2 for role in roles):
        raise NotApplicable(refusal)
    named = [role.cooperative for role in roles]
    if len({frozenset(role.actions) for role in roles}) == 1 and len(set(named) - {None}) < 2:
        labels = set(filter(None, named)) or roles[0].actions
        profiles = [[role.actions.index(label) for role in roles] for label in labels]
    else:
        open_to = ([role.actions.index(own)] if own else [0, 1] for role, own in zip(roles, named, strict=True))
        profiles = [list(each) for each in product(*open_to)]
    paid = np.array([sum(r.count * _pays(game, k, each)[each[k]] for k, r in enumerate(roles)) for each in profiles])
    if (paid >= paid.max() - 1e-9 * np.ptp(paid)).sum() > 1:
        raise NotApplicable(
            f"model {model} must know which action is to cooperate, and in {game.source} both pay the group alike."
            f' Name one in the role\'s table, as in cooperative = "{roles[0].actions[0]}".'
        )
    return profiles[paid.argmax()]


def dilemma(game: Game, role: int, model: str) -> tuple[Array, float]:
    """A role's payoff after each outcome of a prisoner's dilemma, and the chance of another round.

    Matches of a known length count as those of random length with the same mean.
    """
    cooperative = cooperative_actions(game, model)
    if any(chance_of_change(each, game.scope) for each in game.rules.normal_form().roles):
        raise NotApplicable(f"model {model} is for a dilemma without noise, and {game.source} has some.")
    own, defective = cooperative[role], [1 - each for each in cooperative]
    (cc, dc), (cd, dd) = (_pays(game, role, others)[[own, 1 - own]] for others in (cooperative, defective))
    if game.players != 2 or not dc > cc > dd > cd:
        raise NotApplicable(
            f"model {model} is for the prisoner's dilemma of two players, and {game.source} is not one."
        )
    return np.array([cc, cd, dc, dd]), 1 - 1 / game.protocol.mean_length(game.scope)


def _pays(game: Game, role: int, profile: list[int]) -> Array:
    """What each of a role's actions pays when everyone else takes their role's action of the profile."""
    rules = game.rules.normal_form()
    others = np.array(profile)[list(rules.others_of(role))]
    return rules.expected_against(role, game.scope, others[:, None])[:, 0]
