"""`check` on data that only their own schedule can copy."""

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from support import ROOT

import playfit
from playfit.errors import InputError

COSTS = {
    "parameters": {"cost": 1},
    "roles": {
        "left": {"action_range": [0, 1], "payoff": "7 * other - cost * action"},
        "right": {"action_range": [0, 1], "payoff": "4 * total - 2 * cost * action"},
    },
    "protocol": {"rounds": 16, "matching": "random", "pool": 3, "feedback": "full", "carry_over": True},
}


class Adder(playfit.Model):
    """Takes action 1 when this round's cost and all earlier payoffs, the other's twice, add up to a multiple of 3."""

    needs = "full"

    def start(self, setting, key):
        return jnp.zeros(setting.people)

    def choose(self, total, setting, key):
        second = (total + setting.signals["cost"]) % 3 == 0
        return jnp.stack([~second, second])

    def learn(self, total, feedback, setting):
        return total + feedback.payoff + 2 * feedback.others_payoffs[0]


def adders():
    """Six of them, played out here. Each has both roles in turn, and a cost of their own."""
    random, totals, rows = np.random.default_rng(0), np.zeros((6, 2)), []
    for round in range(1, 9):
        order, costs = random.permutation(6), random.integers(1, 4, 6)
        for group, pair in enumerate(zip(order, np.roll(order, 1), strict=True)):
            pair = list(pair)
            left, right = actions = 1 * ((totals[pair, [0, 1]] + costs[pair]) % 3 == 0)
            paid = np.array([7 * right - costs[pair[0]] * left, 4 * (left + right) - 2 * costs[pair[1]] * right])
            totals[pair, [0, 1]] += paid + 2 * paid[::-1]
            rows += zip(
                pair,
                [2 * round - group % 2] * 2,
                [group] * 2,
                ["left", "right"],
                actions,
                costs[pair],
                paid,
                strict=True,
            )
    return pd.DataFrame(rows, columns=["subject", "round", "group", "role", "action", "cost", "payoff"])


@pytest.mark.slow
def test_copies_of_people_without_chance_repeat_the_data_exactly():
    rows = adders()
    table = playfit.check(rows, Adder(), game=COSTS, blocks=2, copies=40, first_round=False).table
    assert set(table["condition"]) == {"cost=1", "cost=2", "cost=3"}
    for column in ("predicted", "lower", "upper"):
        np.testing.assert_allclose(table[column], table["observed"], atol=1e-12)


@pytest.mark.slow
def test_the_true_model_holds_the_path_of_a_cost_that_each_person_draws_anew():
    cases = ROOT / "tests" / "estimation" / "cases"
    panel = playfit.load_panel(cases / "redrawn-cost.csv", cases / "redrawn-cost.toml")
    table = playfit.check(panel, "sfp(lam=0.107, w=0.303)", copies=100).table
    assert set(table["condition"]) == {"any cost"}
    assert table["inside"].mean() > 0.8
    first = table.query("block == 1 and statistic == 'rate_volunteer'")["observed"].item()
    assert first == pytest.approx(panel.rows.query("round <= 6")["action_index"].mean())


def test_people_with_parameters_of_their_own_need_their_groups():
    rows = pd.DataFrame({"subject": [1, 1, 2, 2], "round": [1, 2, 1, 2], "role": "left", "action": 0})
    with pytest.raises(InputError, match="must know who played with whom"):
        playfit.check(rows.assign(cost=[1, 2, 2, 1]), "uniform", game=COSTS, blocks=1)


@pytest.mark.parametrize("matching", ["random", "fixed"])
def test_a_role_that_the_data_lack_plays_as_recorded_unless_it_is_a_lasting_partner(matching):
    pool = {"pool": 3} if matching == "random" else {}
    game = COSTS | {"protocol": {"rounds": 16, "matching": matching, "feedback": "full", **pool}}
    rows = pd.DataFrame(
        {"subject": subject, "round": round, "role": "left", "action": (subject + round) % 2, "other_action": round > 8}
        for subject in range(6)
        for round in range(1, 17)
    ).astype({"other_action": int})
    checked = playfit.check(rows, "uniform", game=game, blocks=2, first_round=False)
    payoffs = checked.table.query("statistic == 'efficiency'")["predicted"]
    assert list(payoffs) == pytest.approx([-0.5, 6.5] if matching == "random" else [3, 3], abs=0.1)
    assert any("as they were recorded" in note for note in checked.notes) == (matching == "random")
