"""Rules of thumb, rules for ordered actions, influence and the stationary concepts for 2x2 games."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit, softmax
from scipy.stats import norm
from support import game_tables, shared
from worked_rounds import DILEMMA, forecasts, symmetric

import playfit
from playfit.errors import NotApplicable


def group_game(payoff, values, count):
    tables = game_tables(payoff, count=count, role={"actions": {f"at{value}": value for value in values}})
    del tables["roles"]["player"]["action_range"]
    return playfit.load_game(tables)


def test_win_stay_with_an_aspiration_between_the_payoffs_is_wsls():
    found = forecasts("win_stay(aspiration=30, tremble=0.1)", DILEMMA, "cc", "cd", "dc", "dd")
    assert found[:, 0] == pytest.approx([0.5, 0.9, 0.1, 0.1, 0.9])


def test_cournot_by_hand():
    assert forecasts("cournot(lam=0.1)", DILEMMA, "cd", "dc")[2, 0] == pytest.approx(0.2689, abs=1e-4)


def test_imitation_by_hand():
    """The price is 10 and then -10, so the largest output earns most and then the smallest. At 0 all three tie."""
    game = group_game("action * (100 - total)", [30, 40, 20], 3)
    rounds = [[f"at{output}" for output in each] for each in ((20, 30, 40), (40, 30, 40), (40, 20, 40))]
    found = forecasts("imitate(tremble=0.1)", game, *rounds)
    assert found[1:] == pytest.approx(0.05 + 0.85 * np.array([[0, 1, 0], [1, 0, 0], [0, 2 / 3, 1 / 3]]))


def test_direction_learning_by_hand():
    game = playfit.load_game(game_tables("-abs(action - other)", actions=8, count=2))
    found = forecasts("direction(stay=0.4, tremble=0)", game, "36", "55", "53")
    assert found[1:, 3:7] == pytest.approx(np.array([[0.4, 0.2, 0.2, 0.2], [0, 0, 1, 0], [0.3, 0.3, 0.4, 0]]))


def test_spillover_by_hand_whatever_the_order_of_the_actions():
    game, shares = group_game("2", [3, 1, 2, 5, 4], 1), np.array([0.1915, 0.1915, 0.5206, 0.0259, 0.0705])
    assert forecasts("spillover(rl(lam=1, w=1))", game, ["at2"])[1] == pytest.approx(softmax(2 * shares), abs=1e-4)
    assert forecasts("spillover(rl, width=0)", game, ["at2"]) == pytest.approx(forecasts("rl", game, ["at2"]))


@pytest.mark.parametrize("unit", [1, 5])
def test_conditional_cooperation_by_hand_in_any_unit(unit):
    """A belief of 10 and a mean of 6 give the aim 6.138."""
    game = group_game("0.4 * total - action", range(3, 3 + 21 * unit, unit), 4)
    found = forecasts("conditional_cooperation", game, [f"at{3 + given * unit}" for given in (20, 0, 7, 11)])[1]
    assert found == pytest.approx(np.diff([0, *norm.cdf(np.arange(20) + 0.5, 6.138, 4.81), 1]), abs=1e-4)


def test_influence_by_hand():
    """The other's second action gains 1 - 2q, and one's own gains p."""
    roles = {"row": {"actions": ["a", "b"]}, "column": {"actions": ["a", "b"], "first_round": [0.4, 0.6]}}
    matrix = [[[0, 0], [0, 1]], [[0, 1], [1, 0]]]
    game = playfit.load_game({"matrix": matrix, "roles": roles, "protocol": {"rounds": 2, "feedback": "full"}})
    found = forecasts("influence(lam=1, eta=0.2, kappa=0.1)", game, "bb")
    assert logit(found[:, 1]) == pytest.approx([0.6, 0.6463], abs=1e-4)


def rates(model, game):
    return [playfit.load_model(model).strategies(game, role)[0, 0, 0, 0] for role in range(len(game.roles))]


def test_stationary_concepts_by_hand():
    game = playfit.load_game("two-by-two")
    assert rates("impulse_balance", game) == pytest.approx([0.0676, 0.5796], abs=1e-4)
    assert rates("action_sampling", game) == pytest.approx([0.6639**7, 0.6639], abs=1e-4)
    payoffs = np.array([[10, 0], [9, 10]])
    assert playfit.load_model("payoff_sampling(n=1)").response(payoffs, np.array([0.5])) == pytest.approx(0.375)
    assert rates("impulse_balance", DILEMMA) == [0]
    assert forecasts("impulse_balance", game, ("up", "left"))[:, 0] == pytest.approx(0.0676, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "n", "deviation"),
    [
        ("impulse_balance", 0, 0.00184),
        ("action_sampling", 7, 0.00154),
        ("action_sampling", 12, 0.00065),
        ("payoff_sampling", 6, 0.00055),
    ],
)
def test_stationary_concepts_in_six_experiments(name, n, deviation):
    observed = pd.read_csv(shared("figures/two-by-two.csv"))
    known = pd.read_csv(shared("figures/strategies/two-by-two-equilibria.csv")).fillna(0)
    games = map(playfit.load_game("two-by-two").with_parameters, observed.iloc[:, 1:9].to_dict("records"))
    found = np.array([rates(f"{name}(n={n})" if n else name, game) for game in games])
    assert found == pytest.approx(
        known[(known.model == name) & (known["sample"] == n)].iloc[:, 3:].to_numpy(), abs=1e-4
    )
    assert ((found - observed.iloc[:, 9:].to_numpy()) ** 2).mean() == pytest.approx(deviation, abs=1e-5)


@pytest.mark.parametrize(
    ("model", "game", "words"),
    [
        ("spillover(rl)", symmetric(np.eye(3), "abc"), "spillover is for three or more actions that are different"),
        ("spillover(saw)", "public-goods", "saw learns from whole ones"),
        ("direction", "stag-hunt", "direction is for three or more actions"),
        ("conditional_cooperation", "asymmetric-information", "conditional_cooperation is for games in which all"),
        ("imitate", "matching-pennies", "imitate copies others of one's own role"),
        ("imitate", "market-entry", "depends on chance"),
        ("influence", "two-by-two", "influence is for pairs who stay together"),
        ("payoff_sampling", "public-goods", "payoff_sampling is for two players with two actions"),
        ("action_sampling", "stag-hunt", "action_sampling has several fixed points"),
    ],
)
def test_a_game_that_a_rule_does_not_fit_is_refused(model, game, words):
    with pytest.raises(NotApplicable, match=words):
        playfit.predict(game, model, groups=8, protocol={"feedback": "full"})
