"""The outcome that would be best for all, and what each person stands to gain and lose by trying for it."""

from typing import NamedTuple

import numpy as np

from playfit.arrays import AnyArray, Array
from playfit.models.default.reduced_game import TIE, ReducedGame

MOST_REPLIES = 24
"""Rounds of imagined selfish play, if it does not come to rest sooner."""
LEAST_COST = 0.1
"""Trying is never taken to cost less than this share of the gain."""


class JointPlan(NamedTuple):
    """One role's part in the plan. Where there is no plan, `exists` is 0 and the rest means nothing.

    The letters are those of the prisoner's dilemma. One gets R if all do their part, and at most T if the others do
    theirs. One gets P if all play selfishly, and S by doing one's part among selfish others. The cost of trying is
    (T - R) + (P - S).
    """

    exists: AnyArray
    part: AnyArray
    """1 for one's action in the plan."""
    kindness: AnyArray
    """What each action does for the others: 0 if as little as selfish play, and 1 if as much as one's part."""
    log_gain_to_cost: AnyArray = 0.0
    temptation: AnyArray = 0.0
    """(T - R)/(T - P), which is 0 where the plan is an equilibrium."""
    gain: AnyArray = 1.0
    """R - P."""
    at_stake: AnyArray = 1.0
    """R - S."""
    punishment: AnyArray = 0.0
    sucker: AnyArray = 0.0

    @classmethod
    def none(cls, actions: int) -> "JointPlan":
        return cls(0.0, np.zeros(actions), np.zeros(actions))


def joint_plan(reduced: ReducedGame, role: int) -> JointPlan:
    """The plan is the one outcome in which the player that gains least over selfish play gains most, if it gains."""
    own = reduced.place_of(role)
    player, no_plan = reduced.players[own], JointPlan.none(reduced.sizes[own])
    if not reduced.best_replies.all(0).any():
        return no_plan  # selfish play has nowhere to come to rest, so there is nothing clear to improve on
    selfish = _selfish_play(reduced)
    alone = [mix @ each.scaled @ each.chances(selfish) for each, mix in zip(reduced.players, selfish, strict=True)]
    least_gain = np.min([paid - base for paid, base in zip(reduced.outcomes, alone, strict=True)], axis=0)
    best = np.argwhere(least_gain >= least_gain.max() - TIE)
    if least_gain.max() <= TIE or len(best) > 1:
        return no_plan
    actions = best[0]
    parts = [1.0 * (np.arange(size) == action) for size, action in zip(reduced.sizes, actions, strict=True)]
    benefit = _benefit_to_others(reduced, own, actions)
    benefit -= benefit @ selfish[own]
    action, kind, unkind = actions[own], player.chances(parts), player.chances(selfish)
    if min(benefit[action], player.scaled[action] @ (kind - unkind)) <= TIE:
        return no_plan  # one has nothing to give, or nothing to get in return
    among_kind, among_selfish = player.payoffs @ kind, player.payoffs @ unkind
    most, reward = among_kind.max(), among_kind[action]
    punishment, sucker = among_selfish @ selfish[own], among_selfish[action]
    gain, cost = reward - punishment, most - reward + max(punishment - sucker, 0)
    return JointPlan(
        exists=1.0,
        part=parts[own],
        kindness=benefit / benefit[action],
        log_gain_to_cost=np.log(gain / (cost + LEAST_COST * gain)),
        temptation=(most - reward) / (most - punishment),
        gain=gain,
        at_stake=reward - sucker,
        punishment=punishment,
        sucker=sucker,
    )


def _benefit_to_others(reduced: ReducedGame, own: int, actions: Array) -> Array:
    """For each action of one player, the sum of the other people's scaled payoffs if they take their `actions`."""
    benefit = np.zeros(reduced.sizes[own])
    for place, player in enumerate(reduced.players):
        if own in player.faces:
            paid = player.scaled[actions[place]].reshape([reduced.sizes[at] for at in player.faces])
            people = player.count - (place == own)
            benefit += people * paid[tuple(slice(None) if at == own else actions[at] for at in player.faces)]
    return benefit


def _selfish_play(reduced: ReducedGame) -> list[Array]:
    """Where play leads if each player starts from its safest action, and then best replies to the others' record."""
    players = reduced.players

    def replies_to(strategies: list[Array]) -> list[Array]:
        return [_best(player.scaled @ player.chances(strategies)) for player in players]

    record = replies = [_best(player.scaled.min(1)) for player in players]
    for played in range(1, MOST_REPLIES + 1):
        earlier, replies = replies, replies_to(record)
        if _same(replies, earlier) and _same(replies, replies_to(replies)):
            return replies
        record = [mean + (reply - mean) / (played + 1) for mean, reply in zip(record, replies, strict=True)]
    return record


def _best(payoffs: Array) -> Array:
    """Equal chances on the highest payoffs."""
    tied: Array = payoffs >= payoffs.max() - TIE
    return tied / np.count_nonzero(tied)


def _same(first: list[Array], second: list[Array]) -> bool:
    return all(one.tobytes() == other.tobytes() for one, other in zip(first, second, strict=True))
