"""Payoff wrappers, by hand and against games whose payoffs were changed beforehand."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from support import game_tables, values_of
from worked_rounds import DILEMMA, forecasts, symmetric

import playfit
from playfit.errors import NotApplicable

PLAY = ("cd", "dc", "cc", "dd")
UTILITIES = {
    "inequity({}, alpha=0.5, beta=0.3)": [[40, -7], [38.6, 25]],
    "charness_rabin({}, rho=0.4, sigma=0.1)": [[40, 15.8], [34.8, 25]],
    "altruism({}, a=0.5)": [[60, 37], [56, 37.5]],
    "risk({}, r=0.5, loss=2, reference=25)": [[2 * 15**0.5, -14.4222], [10, 0]],
    "risk({}, r=1)": np.log([[40, 12], [50, 25]]),
    "altruism(inequity({}, alpha=0.5, beta=0.3), a=0.5)": [[60, 37 - 9.5], [56 - 5.7, 37.5]],
}


@pytest.mark.parametrize("wrapped", UTILITIES)
def test_utilities_by_hand(wrapped):
    cooperating, defecting = np.array(UTILITIES[wrapped])
    found = forecasts(wrapped.format("cournot(lam=0.1)"), DILEMMA, "cc", "cd")
    assert found[1:, 0] == pytest.approx(expit(0.1 * (cooperating - defecting)), abs=1e-5)


@pytest.mark.parametrize(
    "inner",
    ["ba(lam=0.1)", "erev_roth(forgetting=0.1, experimentation=0.2)", "mixture(re0, lapse(rl(lam=0.1, w=0.5)))"],
)
@pytest.mark.parametrize("wrapped", list(UTILITIES)[3::2])
def test_a_wrapped_model_plays_as_in_the_game_of_utilities(wrapped, inner):
    expected = forecasts(inner, symmetric(UTILITIES[wrapped], "cd"), *PLAY)
    assert forecasts(wrapped.format(inner), DILEMMA, *PLAY) == pytest.approx(expected, abs=1e-5)


def test_the_lowest_utility_may_be_another_role_s():
    def game(matrix):
        roles = {name: {"actions": ["c", "d"]} for name in ("row", "column")}
        return playfit.load_game(
            {"matrix": matrix.tolist(), "roles": roles, "protocol": {"rounds": 5, "feedback": "full"}}
        )

    money = np.array([[[4, 1], [9, 0]], [[2, 3], [5, 5]]])
    expected = forecasts("re0", game(money - np.maximum(money[..., ::-1] - money, 0)), *PLAY)
    assert forecasts("inequity(re0, alpha=1, beta=0)", game(money), *PLAY) == pytest.approx(expected)


def test_in_a_group_utility_comes_before_the_mean_over_beliefs():
    """Keeping pays 1 more than giving. A giver is behind half of the others, and a keeper ahead of half."""
    game = playfit.load_game(game_tables("total - action", count=3))
    found = forecasts("inequity(ba(lam=1, delta=0, strength=1), alpha=0.8, beta=0.2)", game, "011")
    assert found[:, 1] == pytest.approx(expit([-0.4 + 0.1, (-0.4 + 0.1 + 0.2) / 2]))


def test_simulated_people_feel_each_draw_and_not_the_mean():
    """A gamble of 0 or 16 beats a sure 6 in money, and has mean utility 4 against 4.9."""
    chance = {"prize": {"values": [0, 16], "probabilities": [0.5, 0.5]}}
    game = playfit.load_game(game_tables("prize * action + 6 * (1 - action)", rounds=2, chance=chance))
    second = softmax([[2 * 6**0.5, 0], [2 * 6**0.5, 8]], axis=1)[:, 1].mean()
    found = values_of(playfit.predict(game, "risk(cournot(lam=1), r=0.5)", groups=40000), "rate_1")
    assert found == pytest.approx((0.5 + second) / 2, abs=0.006)


@pytest.mark.parametrize(
    "wrapped",
    ["inequity({}, alpha=0, beta=0)", "charness_rabin({}, rho=0, sigma=0)", "altruism({}, a=0)", "risk({}, r=0)"],
)
def test_at_its_neutral_values_it_is_the_inner_model(wrapped):
    inner = "ewa(lam=0.1)"
    assert forecasts(wrapped.format(inner), DILEMMA, *PLAY) == pytest.approx(forecasts(inner, DILEMMA, *PLAY))


@pytest.mark.parametrize(
    ("model", "game", "words"),
    [
        ("inequity(nash)", "stag-hunt", "inequity cannot change the payoffs for nash"),
        ("risk(mixture(rl, lapse(irl_sg)))", "prisoners-dilemma", "risk cannot change the payoffs for irl_sg"),
        ("altruism(level_k(sfp))", "stag-hunt", "altruism cannot change the payoffs for level_k"),
        ("inequity(ibl)", "stag-hunt", "inequity cannot change the payoffs for ibl"),
        (
            "risk(ba)",
            "risky-choice",
            "risk cannot change the payoffs for ba in this game, because that model learns from their averages",
        ),
        ("risk(re0)", "asymmetric-information", r"risk\(re0\) is for games in which all move at once"),
        ("altruism(rl)", "risky-choice", "altruism is about other players"),
        ("charness_rabin(rl)", "public-goods", "charness_rabin is for two players"),
        ("risk(rl, r=1)", "prisoners-dilemma", "needs every payoff above"),
    ],
)
def test_what_a_wrapper_cannot_reach_is_refused(model, game, words):
    with pytest.raises(NotApplicable, match=words):
        playfit.predict(game, model, groups=8, protocol={"feedback": "full"})
