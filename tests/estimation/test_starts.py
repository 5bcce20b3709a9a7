"""An estimated first round describes the first round, and the data say how much of a start lasts."""

import numpy as np
import pytest
from support import case

import playfit

pytestmark = pytest.mark.slow
EFFORT = case("first-round", "effort")


@pytest.fixture(scope="module")
def fleeting():
    """First choices have the chances .02, .03, .10, .15 and .70. Then everyone is sfp(1.2, 0.2) from an even start."""
    return playfit.fit(EFFORT, "sfp", heterogeneity="none")


def test_a_start_that_does_not_last_leaves_learning_unbiased(fleeting):
    """The figures maximise the likelihood written out by hand, with no start that lasts."""
    found = fleeting.estimates
    assert [found["lam"], found["w"], found["first_round[5]"]] == pytest.approx([1.112, 0.225, 0.704], abs=0.01)
    assert -3867.2 < fleeting.statistics["log_likelihood"] < -3867.2 + 4
    assert fleeting.first_rounds["lasting"].to_numpy() == pytest.approx(0.2, abs=0.04)


def test_the_first_round_of_a_saved_fit_is_played_and_scored_as_fitted(fleeting, tmp_path):
    fleeting.save(tmp_path / "fit.json")
    score = playfit.score(EFFORT, tmp_path / "fit.json").table["log_likelihood"][0]
    assert score == pytest.approx(fleeting.statistics["log_likelihood"], abs=1e-3)
    play = playfit.simulate(EFFORT.game, tmp_path / "fit.json", groups=1000).table
    assert (play["action"][play["round"] == 1].astype(int) == 5).mean() == pytest.approx(0.7, abs=0.025)


@pytest.mark.parametrize("model", ["rl", "ba", "re0", "mixture(sfp, rl)"])
def test_the_first_round_is_what_people_first_did_whatever_the_model(model):
    first = EFFORT.rows.query("round == 1")["action_index"].value_counts().sort_index()
    fit = playfit.fit(EFFORT, model, heterogeneity="none", starts=1)
    np.testing.assert_allclose(fit.first_rounds["probability"], (first + 0.5) / (240 + 2.5), atol=1e-3)


def test_a_type_that_has_its_own_first_choice_keeps_it():
    fit = playfit.fit(EFFORT, "mixture(sfp(lam=1.2, w=0.2), uniform, share[uniform]=0.05)")
    first = playfit.replay(EFFORT, fit).table.query("round == 1").filter(like="forecast_").iloc[0]
    np.testing.assert_allclose(first, 0.95 * fit.first_rounds["probability"] + 0.05 / 5, atol=1e-6)


def test_a_start_that_only_the_first_choice_reads_is_counted_once():
    fit = playfit.fit(EFFORT, "cournot", heterogeneity="none")
    assert fit.statistics["aic"] / 2 + fit.statistics["log_likelihood"] == pytest.approx(1 + 4)


def test_the_true_model_passes_its_check_after_a_start_that_does_not_last():
    assert playfit.check(EFFORT, "sfp(lam=1.2, w=0.2)").table["inside"].mean() >= 0.9
