"""The outcome that would be best for all, and what each person stands to gain and lose by trying for it.

Every choice that people imagine here is a sharp logit, so that nothing jumps where payoffs tie.
"""

from typing import NamedTuple

import numpy as np

from playfit.arrays import AnyArray, Array
from playfit.models.default.imagination import SLIGHT, Imagination, Strategies, logit

REPLIES = 8
"""Steps of imagined selfish play."""
SMALL = 0.1
"""A gain or a gift below this share of the payoffs' standard deviation is hardly worth a plan."""


class JointPlan(NamedTuple):
    """One role's part in the plan. Arrays are [cell, option], and amounts are in standard deviations of payoffs.

    The letters are those of the prisoner's dilemma. One gets R if all do their part, and at most T if the others do
    theirs. One gets P if all play selfishly, and S by doing one's part among selfish others.
    """

    part: AnyArray
    """One's probabilities in the plan."""
    kindness: AnyArray
    """What each option does for the others: 0 if as little as selfish play, and 1 if as much as one's part."""
    sacrifice: AnyArray
    """What each option costs one, against the best."""
    matters: AnyArray
    """[cell, 1]: from 0 to 1, how clearly the plan is good for all, and one's part does something for the others."""
    selfish: AnyArray = 0.0
    """P."""
    gain: AnyArray = 1.0
    """R - P, and a little more."""
    most: AnyArray = 1.0
    """T - P."""
    temptation: AnyArray = 0.0
    """(T - R)/(T - P), which is 0 where the plan is an equilibrium."""
    log_gain_to_cost: AnyArray = 0.0
    """Half of it. The cost of trying is (T - R) + (P - S) + (R - P)/10."""


def selfish_and_best(game: Imagination) -> tuple[Strategies, Strategies]:
    """Where play leads if all start from their safest options and reply to the record; and the plan, which beats it."""
    record, plan = ([each.copy() for each in game.even] for _ in range(2))
    for decision in game.decisions:
        rounds, role, at = game.extremes(decision), decision.role, decision.place
        record[role][at] = logit(-rounds.best(-rounds.paid[0]) / SLIGHT, game.legal[role][at])
    for step, decision, rounds in game.thought_through(record, REPLIES):
        own, at = record[decision.role], decision.place
        reply = logit(rounds.mean(rounds.paid[0]) / (3 * SLIGHT), game.legal[decision.role][at])
        own[at] += min(3 / (step + 2), 1) * (reply - own[at])
    alone = _earnings(game, record)
    for decision in game.decisions:
        rounds, role, at = game.extremes(decision), decision.role, decision.place
        gains, people = rounds.paid - alone[rounds.roles, None, None], len(game.rules.seats)
        mean = (gains[0] + gains[1:].sum(0) * (people - 1) / max(len(gains) - 1, 1)) / people
        plan[role][at] = logit(rounds.best(gains.min(0) + mean) / (2 * SLIGHT), game.legal[role][at])
    return record, plan


def joint_plans(game: Imagination, selfish: Strategies, plan: Strategies, usual: Strategies) -> list[JointPlan]:
    """For each role. Where the plan asks for the same answer as selfish play does, people expect the `usual` one."""
    selfish, plan = [each.copy() for each in selfish], [each.copy() for each in plan]
    for role, at in ((each.role, each.place) for each in game.decisions if each.answers):
        same = np.minimum(selfish[role], plan[role]).sum(1, keepdims=True)
        for own in (selfish[role], plan[role]):
            own[at] += (same * (usual[role] - own))[at]
    alone, together = _earnings(game, selfish), _earnings(game, plan)
    gains, luck, (tempted, exposed) = together - alone, _earnings(game, plan, 2) - together**2, np.zeros((2, len(plan)))
    benefit, sacrifice, unrest = [0 * each for each in plan], [0 * each for each in plan], 0.0
    for decision in game.decisions:
        role, at, kind = decision.role, decision.place, game.rounds(decision, plan)
        anywhere = game.after_any_history(decision, plan) if decision.answers else kind
        benefit[role][at] = helps = anywhere.mean(anywhere.paid[1:].sum(0))
        if not any(each.answers for each in game.decisions):  # if selfish play never rests, nothing clearly beats it
            shifts = selfish[role][at] * (helps - (selfish[role][at] * helps).sum(1, keepdims=True)) ** 2
            unrest = max(unrest, shifts.sum() / (helps.var(1).sum() + SLIGHT**2))
        for rounds, cost in ((kind, tempted), (game.rounds(decision, selfish), exposed)):
            lost = rounds.mean(rounds.paid[0]).max(1, keepdims=True) - rounds.mean(rounds.paid[0])
            extra = (lost * (plan[role][at] - selfish[role][at] * decision.answers)).sum(1).clip(0)
            cost[role] += rounds.weights.sum(1) @ extra
            sacrifice[role][at] += lost / 2
    found = []
    for role, part in enumerate(plan):
        given = benefit[role] - (benefit[role] * selfish[role]).sum(1, keepdims=True)
        whole, gain = np.maximum((given * part).sum(1, keepdims=True), 0), max(gains[role], 0) + SMALL
        matters = (np.tanh(whole / SMALL) * np.tanh(max(gains.min() + gains.mean(), 0) / (5 * SMALL))) ** 2
        # A gain that luck swamps cannot show who kept to the plan.
        matters *= gain**2 / (gain**2 + luck[role]) * np.exp(-((4 * unrest) ** 2))
        most, cost = gain + tempted[role], tempted[role] + exposed[role] + gain / 10
        amounts = alone[role], gain, most - SMALL + SLIGHT, tempted[role] / most, np.log(gain / cost) / 2
        found.append(JointPlan(part, given / (whole + SLIGHT), sacrifice[role], matters, *amounts))
    return found


def _earnings(game: Imagination, strategies: Strategies, power: int = 1) -> Array:
    """[role]: the mean of the payoff, or of a power of it."""
    first, roles = game.decisions[0], len(strategies)
    rounds = game.rounds(first, strategies)
    reach = rounds.weights.sum(1) + 1e-12
    paid = (rounds.mean(rounds.paid**power) * strategies[first.role][first.place]).sum(2) @ reach / reach.sum()
    return np.asarray(np.bincount(rounds.roles, paid, roles) / np.bincount(rounds.roles, None, roles).clip(1))
