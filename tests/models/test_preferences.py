"""Payoff wrappers, by hand and against games whose payoffs were changed beforehand."""

import numpy as np
import pandas as pd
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


def second_round(model, game, rounds, **parameters):
    """The forecasts of round 2, for one group that plays these two rounds, each a mapping of columns."""
    rows = pd.concat(
        pd.DataFrame(each).assign(round=number, group=1).reset_index(names="subject")
        for number, each in enumerate(rounds, 1)
    )
    table = playfit.replay(rows, model, game=game, parameters=parameters or None).table
    return table.query("round == 2").set_index("subject")


@pytest.mark.parametrize(
    ("model", "offer", "worth"),
    [
        ("inequity({}, alpha=0.5, beta=0.3)", 0, -5),
        ("inequity({}, alpha=0.5, beta=0.3)", 10, 7),
        ("charness_rabin({}, rho=0.4, sigma=0.1)", 0, 1),
        ("charness_rabin({}, rho=0.4, sigma=0.1, theta=0.3)", 0, -2),
        ("charness_rabin({}, rho=0.4, sigma=0.1, theta=0.3)", 10, 6),
    ],
)
def test_a_responder_learns_what_accepting_each_offer_is_worth(model, offer, worth):
    rounds = [{"role": ["proposer", "responder"], "action": [each, "reject"]} for each in (5, offer)]
    found = second_round(model.format("sfp(lam=0.5, w=1)"), "ultimatum", rounds)
    assert found["forecast_accept"][1] == pytest.approx(expit(0.5 * worth))


def test_a_first_mover_averages_utilities_and_not_payoffs():
    """An offer of 2 is worth 8 - 0.5 x 6. Every other offer then counts for that mean too, and so for no more."""
    rounds = [{"role": ["proposer", "responder"], "action": [2, "accept"]}] * 2
    for inner in ("sfp(lam=1, w=1)", "spillover(ewa(lam=1, delta=1))"):
        assert second_round(f"inequity({inner}, beta=0.5)", "ultimatum", rounds)["p_chosen"][0] == pytest.approx(1 / 11)
    both = [*rounds[:1], {"role": ["proposer", "responder"], "action": [5, "reject"]}, *rounds[:1]]
    rows = pd.concat(pd.DataFrame(each).assign(round=k, group=1, subject=[1, 2]) for k, each in enumerate(both, 1))
    found = playfit.replay(rows, "inequity(sfp(lam=1, w=1), beta=0.5)", game="ultimatum").table["p_chosen"][2]
    assert found == pytest.approx(softmax([5, 0, *[2.5] * 9])[0])


def test_kindness_raises_the_weight_on_the_other():
    rounds = [{"role": ["firm", "worker"], "action": [120, 1]}] * 2
    found = second_round("charness_rabin(cournot(lam=1), rho=0, sigma=0, gamma=0.25)", "gift-exchange", rounds)
    assert found["forecast_1"][1] == pytest.approx(softmax(-0.75 * 2 * np.arange(10))[0])
    with pytest.raises(NotApplicable, match="how kind the other has been"):
        playfit.predict("stag-hunt", "charness_rabin(sfp, theta=0.1)")


def test_a_lottery_is_valued_outcome_by_outcome():
    rounds = [{"action": [30, 10], "won": [0, 1]}] * 2
    found = second_round("risk(cournot(lam=1), r=0.5)", "lottery-contest", rounds).filter(like="forecast_").loc[0]
    effort = np.arange(101)
    worth = 2 * (effort * (200 - effort) ** 0.5 + 10 * (100 - effort) ** 0.5) / (effort + 10)
    worth[30] = 2 * 70**0.5
    np.testing.assert_allclose(found, softmax(worth))


def test_points_are_valued_target_by_target():
    """Two free riders share a cell. Punishing one leaves the other ahead, which a mean of their payoffs would hide."""
    rounds = [{"position": [1, 2, 3], "action": [20, 0, 0], "punish_1": 0, "punish_2": 0, "punish_3": 0}] * 2
    found = second_round("inequity(cournot(lam=1), alpha=1, beta=1)", "punishment", rounds, size=3, points=20)
    points = np.arange(21)
    worth = 8 - points - (abs(20 - 2 * points) + 20 + points) / 2
    np.testing.assert_allclose(found.loc[0].filter(like="forecast_").iloc[1].to_numpy(float), softmax(worth))


@pytest.mark.slow
@pytest.mark.parametrize("game", ["trust", "punishment", "lottery-contest"])
def test_in_stages_too_neutral_values_give_the_inner_model(game):
    play = playfit.simulate(game, "inequity(ewa(lam=0.2))", groups=12, protocol={"rounds": 4})
    found = playfit.score(play, ["ewa(lam=0.2)", "altruism(risk(ewa(lam=0.2), r=0), a=0)"], game=game).table
    assert found["log_likelihood"][0] == pytest.approx(found["log_likelihood"][1])


def test_conditional_cooperators_answer_the_others_mean_and_the_points_received():
    points = {"punish_1": 0, "punish_2": 0, "punish_3": [4, 2, 0]}
    rounds = [{"position": [1, 2, 3], "action": [20, 10, 0], **points}] * 2
    model = "conditional_cooperation(intercept=0, slope=0.6, noise=0.01, memory=0, seen=1, drift=0, deterrence=0.5)"
    found = second_round(model, "punishment", rounds, size=3)
    giving, punishing = (found[found["stage"] == stage].filter(like="forecast_") for stage in ("action", "punish"))
    assert giving.idxmax(axis=1).tolist() == ["forecast_3", "forecast_6", "forecast_12"]
    np.testing.assert_allclose(punishing.iloc[:, :11], 1 / 11)


def test_conditional_cooperators_see_amounts_past_their_own_endowment():
    points = dict.fromkeys(["punish_1", "punish_2"], 0)
    rounds = [{"position": [1, 2], "endowment": [10, 30], "action": [5, 20], **points}] * 2
    model = "conditional_cooperation(intercept=0, slope=0.4, noise=0.01, memory=0, seen=1, drift=0)"
    found = second_round(model, "punishment", rounds, size=2).query("stage == 'action'").filter(like="forecast_")
    assert found.idxmax(axis=1).tolist() == ["forecast_8", "forecast_2"]
