"""Moves changed by noise: in lab files, in simulation and in equilibria."""

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from support import game_tables, shared, values_of

import playfit
from playfit import InputError, NotApplicable
from playfit.equilibrium.payoff_tables import PayoffTables
from playfit.games.files.conversions import table_of

QUIET = game_tables("4 * other - 2 * action", count=2, rounds=4)
NOISY = game_tables("4 * other - 2 * action", count=2, rounds=4, role={"noise": 0.25})
PLAY = pd.DataFrame(
    {
        "subject": 1,
        "round": [1, 2, 3, 4],
        "action": [1, 1, 0, 0],
        "realised": [1, 0, 1, None],
        "other_action": [1, 1, 0, None],
        "payoff": [2, 4, -2, None],
    }
)


class AsRealised(playfit.Model):
    """Repeats the move that took effect."""

    def start(self, setting, key):
        return setting.evenly()

    def choose(self, state, setting, key):
        return state

    def learn(self, state, feedback, setting):
        return jnp.asarray(feedback.realised)


@pytest.mark.parametrize("game", [QUIET, NOISY])
def test_automata_follow_realised_moves_and_the_intended_one_is_scored(game):
    table = playfit.replay(PLAY, "grim(tremble=0.1)", game=game).table
    assert table["p_chosen"].tolist() == pytest.approx([0.9, 0.9, 0.9, 0.9])
    assert playfit.replay(PLAY, AsRealised(), game=game).table["forecast_1"].tolist() == [0.5, 1, 0, 1]


@pytest.mark.parametrize("others", [["other_action"], []])
def test_payoffs_are_checked_against_realised_moves(others):
    data = PLAY[["subject", "round", "action", "realised", "payoff", *others]]
    assert playfit.load_panel(data, QUIET).rows["payoff"].tolist()[:3] == [2, 4, -2]
    with pytest.raises(InputError, match="payoff is not what"):
        playfit.load_panel(data.assign(payoff=[2, 2, 0, None]), QUIET)


def test_feedback_is_of_intending_each_action():
    seen = playfit.load_panel(PLAY, NOISY).feedback(0)
    np.testing.assert_array_equal(seen.forgone.T, [[4, 2], [2, 4], [-2, 0], [np.nan] * 2])
    np.testing.assert_array_equal(seen.expected.T[:3], [[3.5, 2.5], [3.5, 2.5], [-0.5, -1.5]])
    np.testing.assert_array_equal(seen.others[0].T[:3], [[0, 1], [0, 1], [1, 0]])


def test_among_three_actions_a_changed_move_pays_the_mean_of_the_others():
    data = pd.DataFrame({"subject": [1], "round": 1, "action": 0, "realised": 2})
    seen = playfit.load_panel(data, game_tables("action ** 2", actions=3, role={"noise": 0.5})).feedback(0)
    assert seen.forgone[:, 0].tolist() == [4, 2, 0.5]
    assert seen.expected[:, 0].tolist() == [1.25, 1.5, 2.25]


@pytest.mark.parametrize("others", [{"group": 1}, {"total": [1, 1, 1, None, None, None]}])
def test_the_others_are_seen_as_their_moves_took_effect(others):
    rows = {"subject": [1, 2, 3] * 2, "round": [1, 1, 1, 2, 2, 2], "action": 1, "realised": [1, 0, 0, 1, None, 1]}
    panel = playfit.load_panel(pd.DataFrame(rows | others), game_tables("10 * total - action", count=3, rounds=2))
    np.testing.assert_array_equal(panel.rows["payoff"], [9, np.nan, 10, np.nan, 10, np.nan])
    assert playfit.load_panel(panel.to_frame(), panel.game).digest == panel.digest


def test_what_cannot_be_known_is_refused():
    with pytest.raises(NotApplicable, match=r"model tft needs .* the move that took effect"):
        playfit.score(PLAY.drop(columns="realised"), "tft", game=NOISY)
    with pytest.raises(NotApplicable, match="needs the moves that took effect"):
        playfit.score(PLAY.drop(columns="realised"), AsRealised(), game=NOISY)
    for model in ("nash", "ba(lam=1)"):
        with pytest.raises(NotApplicable, match="as `noise` in the role's table"):
            playfit.score(PLAY, model, game=QUIET)
    with pytest.raises(InputError, match=r"roles\.player\.noise: .* is 1\.5"):
        playfit.load_game("noisy-dilemma", {"error": 1.5})


def test_simulated_moves_are_changed_independently_and_the_others_see_the_result():
    table = playfit.simulate("noisy-dilemma", "tft(tremble=0)", groups=100).table
    moves = (table[["action", "realised"]] == "cooperate").astype(int)
    meetings = [table["group"], table["match"], table["round"]]
    other = moves["realised"].groupby(meetings).transform("sum") - moves["realised"]
    assert (table["payoff"] == 4 * other - 2 * moves["realised"]).all()
    assert (moves["action"] == other.groupby([table["subject"], table["match"]]).shift(fill_value=1)).all()
    changed = table["action"] != table["realised"]
    assert changed.mean() == pytest.approx(1 / 8, abs=0.01)
    assert changed.groupby(meetings).all().mean() == pytest.approx(1 / 64, abs=0.005)


def test_one_role_alone_may_be_noisy():
    first = {"action_range": [0, 2], "payoff": "other", "first_round": [1, 0, 0]}
    roles = {"steady": first, "shaky": first | {"noise": 0.4}}
    game = {"roles": roles, "protocol": {"rounds": 1, "feedback": "full"}}
    found = playfit.predict(game, "inertia", groups=4000)
    assert values_of(found, "efficiency") == pytest.approx([0.2 * 1 + 0.2 * 2, 0], abs=0.04)


def test_equilibria_are_of_intended_moves():
    found = playfit.solve("noisy-dilemma").table
    assert found["probability"].tolist() == [1, 0]
    assert found["payoff"].tolist() == pytest.approx([2 / 8, 2 / 8])
    game = playfit.load_game("noisy-dilemma")
    assert table_of(game.rules, game.scope).payoffs[1, 0] == pytest.approx([4 / 8 - 2 * 7 / 8, 4 * 7 / 8 - 2 / 8])


def test_in_a_group_it_matters_how_many_intend_each_action():
    form = PayoffTables(playfit.load_game(game_tables("minimum", count=3, role={"noise": 0.1})))
    columns = form.situation(0, np.array([[0, 0, 1], [0, 1, 1]]))
    assert form.lowest[0] + form.unit * form.tables[0][1, columns] == pytest.approx(
        [0.9 * 0.01, 0.9 * 0.09, 0.9 * 0.81]
    )


@pytest.mark.slow
def test_the_table_of_fudenberg_rand_and_dreber():
    """The published row for b/c = 4 pools three levels of noise, while the total is of all six treatments."""
    panel = playfit.load_panel(shared("data/repeated-dilemma/fudenberg-rand-dreber-2012.csv"), "noisy-dilemma")
    model = "strategies(allc, tft, tf2t, tf3t, two_tft, two_tf2t, grim, grim2, grim3, alld, dtft)"
    assert playfit.fit(panel, model, by="treatment").statistics["log_likelihood"] == pytest.approx(-4725.826, abs=0.003)
    published = pd.read_csv(shared("figures/strategies/sfem.csv")).dropna(subset="share_published")
    published = published[published["data"] == "fudenberg-rand-dreber-2012"]
    names = published["strategy"].str.lower().str.replace("^2", "two_", regex=True)
    ratios = published["treatment"].str.extract(r"B([\d.]+)")[0]
    estimates = playfit.fit(panel, model, by="bc").estimates
    found = [estimates[f"share[{name}][{ratio}]"] for name, ratio in zip(names, ratios, strict=True)]
    assert len(found) == 44
    np.testing.assert_allclose(found, published["share_published"], atol=0.0051)
