"""Moves changed by noise: with some chance a move is replaced by another of the role's actions, each as likely.

Payoffs, and all that the others see, follow the moves that took effect. The functions here turn figures for those
into figures for the moves that people intend.
"""

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace, add_up
from playfit.errors import InputError
from playfit.games.formulas.formula import Scope
from playfit.games.roles import Role, TreeRole


def chance_of_change(role: Role | TreeRole, scope: Scope) -> float:
    """The chance that one of the role's moves is replaced, at one set of parameters."""
    return 0.0 if role.noise is None else float(role.noise(scope))


def check_noise(role: Role, scope: Scope) -> None:
    if role.noise is not None and len(role.actions) < 2:
        raise InputError("the role has one action, so there is no other to replace it. Remove `noise`.")
    if not 0 <= (chance := chance_of_change(role, scope)) <= 1:
        raise InputError(f"the chance that a move is changed is {chance:g}. Give one from 0 to 1.")


def shift_chances(role: Role, scope: Scope) -> Array:
    """The chance that a move is shifted by 0, 1, 2 and so on places, round the list of the role's actions."""
    chance, others = chance_of_change(role, scope), len(role.actions) - 1
    return np.array([1 - chance, *(chance / others for _ in range(others))])


def shifted(role: Role, scope: Scope, action: AnyArray, uniform: AnyArray, xp: Namespace) -> AnyArray:
    """The actions that take effect, from a uniform number for each."""
    chance, count = 0.0 if role.noise is None else role.noise(scope, xp), len(role.actions)
    return (action + xp.where(uniform < chance, 1 + xp.floor(uniform / chance * (count - 1)), 0)) % count


def through_noise(by_action: AnyArray, chance: AnyArray) -> AnyArray:
    """From what each move pays if it takes effect, as [action, ...], to what it pays on average to intend it.

    Any action is as likely to become another as the reverse. So this also turns the probabilities of intended moves
    into those of the moves that take effect.
    """
    of_another = (add_up(by_action) - by_action) / max(len(by_action) - 1, 1)
    return (1 - chance) * by_action + chance * of_another


def with_same_luck(paid: AnyArray, intended: AnyArray, realised: AnyArray, xp: Namespace) -> AnyArray:
    """What intending each action would have paid in a round, from what each pays if it takes effect.

    All three are [action, ...], and the last two mark one action. Where the move was changed, any other would have
    been changed too, and counts for its mean payoff in that case. The intended one counts for what it did pay.
    """
    was_changed = add_up((intended & realised).astype(np.int32)) == 0
    if len(paid) == 2:  # exact to the last bit, for models that compare payoffs
        return xp.where(was_changed, paid[::-1], paid)
    obtained = add_up(xp.where(realised, paid, 0.0))
    return xp.where(was_changed, xp.where(intended, obtained, through_noise(paid, 1.0)), paid)
