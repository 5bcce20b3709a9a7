"""`ba`'s recursion against a logit over listed reduced strategies."""

import itertools
import math
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.games import build_tree
from playfit.models import Ba

STATES = {"good": 0.3, "bad": 0.7}
PLANS = [("out", None), ("safe", None), *(("in", after) for after in itertools.product("xy", "uvw"))]
"""The entrant's reduced plans in one state: its opening, and its answers to fight and to share."""
REPLIES = ["fight", "share", "quit"]


def paid(state, opening, reply=None, answer=None):
    """Small whole numbers, so that there are ties."""
    entrant = {"out": 1, "safe": 2 * (state == "good")}.get(opening)
    if entrant is None:
        entrant = {"x": 3, "y": 3 * (state == "good"), "u": 0, "v": 2, "w": 2, None: -1}[answer]
    return entrant, {"fight": 2 * (answer == "y"), "share": int(answer != "w"), "quit": 1, None: 0}[reply]


def entry_game():
    """Sets of two and three actions at two depths, and rounds in which the incumbent never moves."""

    def one_round(play):
        state = play.chance("state", STATES)
        opening, reply, answer = play.choose("entrant", ["out", "safe", "in"], knows=state), None, None
        if opening == "in":
            reply = play.choose("incumbent", REPLIES)
            if reply != "quit":
                answer = play.choose("entrant", "xy" if reply == "fight" else "uvw", knows=(state, reply))
        for role, amount in zip(["entrant", "incumbent"], paid(state, opening, reply, answer), strict=True):
            play.pay(role, amount)

    return build_tree(one_round, ["entrant", "incumbent"], protocol={"rounds": 30})


def logit(values, lam):
    values = np.array(values)
    weights = (values > values.max() - 1e-9) * 1.0 if math.isinf(lam) else np.exp(lam * values)
    return weights / weights.sum()


def belief(weights, place, options):
    total = sum(weights[place, each] for each in options)
    return {each: weights[place, each] / total if total else 1 / len(options) for each in options}


def answer_to(plan, reply):
    return None if reply == "quit" else plan[1][REPLIES.index(reply)]


def entrant_forecasts(weights, lam, state, reply, opening, answer):
    replies = belief(weights, "reply", REPLIES)

    def worth(state, plan):
        if plan[0] != "in":
            return paid(state, plan[0])[0]
        return sum(chance * paid(state, "in", each, answer_to(plan, each))[0] for each, chance in replies.items())

    strategies = [dict(zip(STATES, plans, strict=True)) for plans in itertools.product(PLANS, repeat=2)]

    def chance_of(wanted, among):
        chances = logit([sum(p * worth(s, each[s]) for s, p in STATES.items()) for each in among], lam)
        return sum(chance for chance, each in zip(chances, among, strict=True) if wanted(each[state]))

    yield chance_of(lambda plan: plan[0] == opening, strategies)
    if answer:
        entering = [each for each in strategies if each[state][0] == "in"]
        yield chance_of(lambda plan: answer_to(plan, reply) == answer, entering)


def incumbent_forecast(weights, lam, reply):
    def worth(state, reply):
        answers = {None: 1} if reply == "quit" else belief(weights, (state, reply), "xy" if reply == "fight" else "uvw")
        entering = belief(weights, state, ["out", "safe", "in"])["in"]
        return entering * sum(chance * paid(state, "in", reply, each)[1] for each, chance in answers.items())

    return logit([sum(p * worth(s, each) for s, p in STATES.items()) for each in REPLIES], lam)[REPLIES.index(reply)]


@pytest.mark.parametrize(("lam", "delta"), [(1.7, 0.2), (0.8, -0.1), (2.0, 1.0), (math.inf, 0.0)])
def test_recursion_equals_listing(lam, delta):
    random, weights, rows, truth = np.random.default_rng(1), defaultdict(float), [], {}
    for round in range(1, 31):
        state, opening = str(random.choice(list(STATES))), str(random.choice(["out", "safe", "in", "in", "in"]))
        reply = str(random.choice(REPLIES)) if opening == "in" else None
        answer = str(random.choice(list("xy" if reply == "fight" else "uvw"))) if reply in REPLIES[:2] else None
        rows += [("entrant", round, each, state) for each in (opening, answer) if each]
        rows += [("incumbent", round, reply, None)]
        for stage, chance in enumerate(entrant_forecasts(weights, lam, state, reply, opening, answer), 1):
            truth["entrant", round, stage] = chance
        if reply:
            truth["incumbent", round, 1] = incumbent_forecast(weights, lam, reply)
        weights = defaultdict(float, {seen: (1 - delta) * weight for seen, weight in weights.items()})
        for seen in [(state, opening), ("reply", reply), ((state, reply), answer)]:
            weights[seen] += 1
    frame = pd.DataFrame(rows, columns=["role", "round", "action", "state"]).assign(group=1)
    found = playfit.replay(frame.assign(subject=frame["role"]), Ba(lam=lam, delta=delta, strength=0), game=entry_game())
    chosen = found.table[found.table["scored"]].set_index(["role", "round", "stage"])["p_chosen"]
    assert sum(role == "incumbent" for role, _, _ in truth) < 30
    assert found.table["p_chosen"].count() == len(truth)
    assert chosen.to_dict() == pytest.approx(truth, abs=1e-9)
