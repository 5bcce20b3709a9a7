"""`qre`, `nash` and `levels` in stages and with private values, and preferences inside an equilibrium."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import fsolve
from scipy.special import expit, softmax
from support import game_tables

import playfit
from playfit import InputError, NotApplicable, load_game

OFFERS = np.arange(11)
FAIR = "inequity(qre(lam=0.9), alpha=0.7, beta=0.3)"
AUCTION = {"size": 2, "top": 12}


def chosen(play, model, game, **options):
    return playfit.replay(play, model, game=game, **options).table


def ultimatum_by_hand(lam, alpha, beta):
    def utility(own, other):
        return own - alpha * np.maximum(other - own, 0) - beta * np.maximum(own - other, 0)

    accepted = expit(lam * utility(OFFERS, 10 - OFFERS))
    return softmax(lam * accepted * utility(10 - OFFERS, OFFERS)), accepted


def every_offer():
    """A pair for each offer, which is accepted."""
    roles = ["proposer", "responder"] * 11
    pairs = OFFERS.repeat(2)
    return pd.DataFrame(
        {"subject": range(22), "group": pairs, "round": 1, "role": roles, "offer": pairs, "answer": "accept"}
    )


@pytest.mark.parametrize("lapse", [0, 0.2])
def test_fairness_in_the_ultimatum_game_by_hand_and_with_lapses(lapse):
    offered, accepted = ultimatum_by_hand(0.9, 0.7, 0.3)
    table = chosen(every_offer(), f"lapse({FAIR}, rate={lapse})", "ultimatum")
    for role, expected, count in (("proposer", offered, 11), ("responder", accepted, 2)):
        np.testing.assert_allclose(table[table["role"] == role]["p_chosen"], (1 - lapse) * expected + lapse / count)


def test_simulated_types_each_play_their_own_equilibrium():
    model = f"mixture({FAIR}, lapse(qre(lam=2), rate=0.5), uniform)"
    play = playfit.simulate("ultimatum", model, groups=6000, protocol={"rounds": 2}).table
    selfish = ultimatum_by_hand(2, 0, 0)
    offered, accepted = (
        (fair + own / 2 + 1.5 / count) / 3
        for fair, own, count in zip(ultimatum_by_hand(0.9, 0.7, 0.3), selfish, (11, 2), strict=True)
    )
    offers, answers = (play[play["role"] == role]["action"].to_numpy() for role in ("proposer", "responder"))
    np.testing.assert_allclose(np.bincount(offers.astype(int)) / len(offers), offered, atol=0.015)
    np.testing.assert_allclose(pd.Series(answers == "accept").groupby(offers.astype(int)).mean(), accepted, atol=0.07)


@pytest.mark.slow
def test_risk_in_an_auction_agrees_with_the_equations_written_out():
    values, bids = np.ogrid[:13, :13]
    utility = np.sign(values - bids) * abs(values - bids) ** 0.6 / 0.6
    tied = np.sign(values - bids) * abs((values - bids) / 2) ** 0.6 / 0.6

    def reply(rival):
        return softmax(1.5 * (utility * (rival.cumsum() - rival) + tied * rival), axis=1)

    expected = reply(fsolve(lambda rival: reply(rival).mean(0) - rival, np.full(13, 1 / 13), xtol=1e-13))
    game = load_game("first-price-auction", AUCTION, protocol={"rounds": 4})
    play = playfit.simulate(game, "risk(qre(lam=1.5), r=0.4)", groups=1000).table
    cells = play["value"].astype(int), play["action"]
    np.testing.assert_allclose(pd.crosstab(*cells, normalize="index"), expected[:, : cells[1].max() + 1], atol=0.07)
    score = playfit.score(play, "risk(qre(lam=1.5), r=0.4)", game=game).table
    assert score["log_likelihood"].item() == pytest.approx(np.log(expected[cells]).sum(), rel=1e-9)


def test_altruists_in_a_simultaneous_game_play_the_equilibrium_of_their_utilities():
    game, felt = (
        game_tables(payoff, count=2, rounds=1) for payoff in ("3 * other - action", "2.5 * other + 0.5 * action")
    )
    play = playfit.simulate(game, "uniform", groups=4).table
    found, expected = (
        chosen(play, "altruism(qre(lam=2), a=0.5)", game),
        chosen(play.drop(columns="payoff"), "qre(lam=2)", felt),
    )
    np.testing.assert_allclose(found["p_chosen"], expected["p_chosen"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("trust", {}),
        ("centipede", {}),
        ("punishment", {"size": 3, "endowment": 1, "points": 1}),
        ("ring-effort", {"size": 4}),
    ],
)
def test_qre_forecasts_what_solve_gives(name, parameters):
    game = load_game(name, parameters, protocol={"rounds": 1, "matching": "fixed"})
    play = playfit.simulate(game, "qre(lam=0.4)", groups=1500).table
    solved, table = playfit.solve(game, qre=0.4).table, chosen(play, "qre(lam=0.4)", game).query("p_chosen < 1 - 1e-9")
    assert abs(table["p_chosen"].unique()[:, None] - solved["probability"].to_numpy()).min(1).max() < 1e-8
    weights = solved["probability"] * solved["reach"]
    entropy = -(weights * np.log(solved["probability"])).sum() / weights.sum()
    assert -np.log(table["p_chosen"]).mean() == pytest.approx(entropy, abs=0.04)


def test_preferences_reach_the_equilibrium_of_a_tree(tmp_path):
    playfit.convert("ultimatum", tmp_path / "game.efg")
    rates = playfit.predict(tmp_path / "game.efg", FAIR.replace("lam=0.9", "lam=0.9, agent=1"), groups=4000).table
    rate = rates.query("role == 'proposer' and statistic == 'rate_5'")["value"].mean()
    assert rate == pytest.approx(ultimatum_by_hand(0.9, 0.7, 0.3)[0][5], abs=0.01)


def test_reciprocity_enters_the_equilibrium():
    table = chosen(every_offer(), "charness_rabin(qre(lam=1), rho=0, sigma=0, theta=0.5)", "ultimatum")
    expected = expit(OFFERS - 0.5 * (OFFERS < 5) * (10 - 2 * OFFERS))
    np.testing.assert_allclose(table[table["role"] == "responder"]["p_chosen"], expected)


@pytest.mark.slow
def test_each_stage_may_have_an_equilibrium_of_its_own():
    game = load_game("centipede", protocol={"rounds": 1})
    play = playfit.simulate(game, "uniform", groups=30).table
    both = chosen(play, "move1=qre(lam=1), move3=qre(lam=3), second=uniform", game)
    for stage, lam in (("move1", 1), ("move3", 3)):
        alone = chosen(play, f"qre(lam={lam})", game)
        np.testing.assert_allclose(*(each[each["stage"] == stage]["p_chosen"] for each in (both, alone)))


def test_an_agent_plays_the_equilibrium_at_what_it_is_told():
    agent = playfit.Agent(f"lapse({FAIR}, rate=0.2)", "ultimatum", "responder")
    accepted = [agent.probabilities(offer=offer)["accept"] for offer in OFFERS]
    np.testing.assert_allclose(accepted, 0.1 + 0.8 * ultimatum_by_hand(0.9, 0.7, 0.3)[1])
    assert playfit.Agent("nash", "second-price-auction", parameters=AUCTION).choose(value=7) == "7"


def test_nash_bids_its_value_in_a_second_price_auction():
    play = playfit.simulate("second-price-auction", "nash", groups=20, parameters=AUCTION, protocol={"rounds": 2}).table
    assert (play["action"] == play["value"]).all()


@pytest.mark.parametrize(
    ("model", "reason"), [("sticky(qre(lam=1))", "learner's options"), ("qre(lam=1, agent=0)", "agent form")]
)
def test_what_has_no_meaning_in_stages_is_refused(model, reason):
    with pytest.raises(NotApplicable, match=reason):
        playfit.simulate("ultimatum", model)


@pytest.mark.slow
def test_people_who_differ_are_refused_where_the_equilibrium_is_solved_once_for_all():
    play = playfit.simulate("ultimatum", FAIR, groups=40, protocol={"rounds": 4}).table
    fit = playfit.fit(
        play.assign(age=play["subject"] % 7), "inequity(qre)", game="ultimatum", covariates={"alpha": "age"}
    )
    with pytest.raises(NotApplicable, match="cannot differ between people"):
        playfit.simulate("stag-hunt", fit)


def only(level, lam, highest=3):
    shares = ", ".join(f"share[level{k}]={int(k == level)}" for k in range(highest + 1))
    return f"levels({highest}, lam={lam}, {shares})"


def test_levels_start_from_even_play_and_then_from_the_last_round():
    """Rows A, B and C reply best to C or even play, to A, and to B."""
    paid = np.array([[6, 5, 4], [8, 1, 0], [0, 7, 3]])
    game = {"matrix": np.dstack([paid, paid.T]).tolist(), "roles": {"player": {"count": 2, "actions": ["A", "B", "C"]}}}
    game["protocol"] = {"rounds": 2, "feedback": "full"}
    play = pd.DataFrame({"subject": [1, 2] * 2, "group": 1, "round": [1, 1, 2, 2], "action": ["A", "B", "C", "C"]})
    error = np.exp(-0.5 * 8)
    expected = {
        0: (1 / 3, error / (1 + 2 * error)),
        1: (softmax(0.5 * paid.mean(1))[0], softmax(0.5 * paid[:, 1])[2]),  # the other played B
        2: (softmax(0.5 * paid[:, 0])[0], softmax(0.5 * paid[:, 1])[2]),  # who now replies to one's A by B
        3: (softmax(0.5 * paid[:, 1])[0], softmax(0.5 * paid[:, 0])[2]),  # or by A to the reply C to their B
    }
    for level, each in expected.items():
        np.testing.assert_allclose(chosen(play, only(level, 0.5), game).query("subject in [1, '1']")["p_chosen"], each)
    both = np.prod(list(expected.values()), axis=1).mean()
    assert chosen(play, "levels(3, lam=0.5)", game).query("subject in [1, '1']")["p_chosen"].prod() == pytest.approx(
        both
    )


def test_levels_reason_through_stages():
    """Level 1 expects half of all offers to be accepted, and level 2 all but the offer of nothing."""
    accepted = {1: np.full(11, 0.5), 2: np.where(OFFERS > 0, 1, 0.5)}
    for level, each in accepted.items():
        table = chosen(every_offer(), only(level, 0.6), "ultimatum")
        np.testing.assert_allclose(table[table["role"] == "proposer"]["p_chosen"], softmax(0.6 * each * (10 - OFFERS)))
        np.testing.assert_allclose(table[table["role"] == "responder"]["p_chosen"], expit(0.6 * OFFERS))


@pytest.mark.slow
def test_levels_reason_through_private_values():
    game = load_game("first-price-auction", AUCTION, protocol={"rounds": 2})
    play = playfit.simulate(game, only(1, 2), groups=2000).table.sort_values(["round", "group", "subject"])
    value, bid = (play[name].to_numpy(int).reshape(2, -1, 2) for name in ("value", "action"))
    bids, rival = np.arange(13), bid[0, :, ::-1, None]
    wins = np.broadcast_arrays((bids + 0.5) / 13, (bids > rival) + (bids == rival) / 2)
    expected = softmax(2 * (value[..., None] - bids) * np.array(wins), axis=-1)
    score = playfit.score(play, only(1, 2), game=game).table["log_likelihood"].item()
    assert score == pytest.approx(np.log(np.take_along_axis(expected, bid[..., None], -1)).sum())
    np.testing.assert_allclose(bid.mean((1, 2)), (expected @ bids).mean((1, 2)), atol=0.15)


@pytest.mark.slow
def test_levels_guess_ever_lower_in_a_game_too_large_to_list():
    play = playfit.simulate("closest-guess", only(1, 50), groups=40, protocol={"rounds": 3}).table
    means = play.groupby("round")["action"].mean()
    assert 26 < means[1] < 34
    assert means[1] > means[2] > means[3]


def test_levels_are_named_by_the_highest():
    model = playfit.load_model("levels(2)")
    assert list(model.free) == ["share[level0]", "share[level1]", "share[level2]", "lam"]
    assert (repr(model), model.type_shares) == ("levels(2)", [pytest.approx(1 / 3)] * 3)
    with pytest.raises(InputError, match="from 1 to 10"):
        playfit.load_model("levels(2.5)")


RECOVERED = {
    "inequity(qre)": ("ultimatum", {}, FAIR, {"lam": 0.9, "alpha": 0.7, "beta": 0.3}),
    "risk(qre)": ("first-price-auction", AUCTION, "risk(qre(lam=1.5), r=0.4)", {"lam": 1.5, "r": 0.4, "loss": 1}),
    "levels(3)": ("closest-guess", {}, "levels(3, lam=1)", {"lam": 1} | {f"share[level{k}]": 0.25 for k in range(4)}),
}


@pytest.mark.slow
@pytest.mark.parametrize("model", RECOVERED)
def test_parameters_are_recovered_and_the_fit_is_saved(model, tmp_path):
    name, parameters, true, truth = RECOVERED[model]
    game = load_game(name, parameters, protocol={"rounds": 8})
    play = playfit.simulate(game, true, groups=60).table
    fit = playfit.fit(play, model, game=game)
    table = fit.table.set_index("parameter").loc[list(truth)]
    assert (abs(table["estimate"] - pd.Series(truth)) < 3 * table["std_error"]).all()
    assert (table["std_error"] < 0.25 * pd.Series(truth)).all()
    fit.save(tmp_path / "fit.json")
    again = playfit.score(play, tmp_path / "fit.json", game=game).table
    assert again["log_likelihood"].item() == pytest.approx(fit.statistics["log_likelihood"])
