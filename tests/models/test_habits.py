"""Habits, routines and rhythms, by hand and by recovery."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import game_tables

import playfit

GAME = playfit.load_game(game_tables("action == other", count=2, rounds=20, protocol={"matches": 2, "pool": 2}))


def forecasts(model, own, other="0" * 9, match=1):
    data = pd.DataFrame({"subject": 1, "match": match, "action": list(own), "other_action": list(other[: len(own)])})
    data["round"] = data.groupby("match").cumcount() + 1
    return playfit.replay(data, model, game=GAME).table["forecast_1"].tolist()


def test_a_habit_by_hand():
    """After one choice of 1 the fast means are .1 and .9, and the slow ones .4 and .6."""
    found = forecasts("habit(uniform, fast=1, fast_rate=0.8, slow=2, slow_rate=0.2)", "11")
    assert found == pytest.approx([0.5, expit(0.8 + 2 * np.log(1.5))], abs=1e-5)


def test_a_routine_by_hand():
    """Round 4 follows the same outcome as round 2 did, and the second match opens as the first did."""
    model = "routine(uniform, pull=2, mirror=0.4, adoption=0.25, agreed=1, differed=-0.3)"
    found = forecasts(model, "10111", "11111", match=[1, 1, 1, 1, 2])
    assert found == pytest.approx(expit([0, 1, 0.3, 1 - 0.5 + 0.1, 0.5 + 0.1]))


def test_a_rhythm_by_hand():
    """After 1, 0, 1 the records of one and two rounds back are .125 and .75. A new match has no past."""
    found = forecasts("rhythm(uniform, beat=2, pace=0.5, power=2, lags=2)", "10101", match=[1, 1, 1, 1, 2])
    assert found == pytest.approx(expit(2 * np.array([0, 0.5**2, 0.5**2 - 0.25**2, 0.125**2 - 0.75**2, 0])))


@pytest.mark.parametrize(
    "wrapped", ["habit({}, fast=0, slow=0)", "routine({}, pull=0, pull_differed=0, mirror=0)", "rhythm({}, beat=0)"]
)
def test_at_its_neutral_values_it_is_the_inner_model(wrapped):
    assert forecasts(wrapped.format("sfp"), "1001") == pytest.approx(forecasts("sfp", "1001"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("habit(uniform, slow_rate=0.1{})", {"fast": -1.5, "fast_rate": 0.7, "slow": 0.8}),
        (
            "routine(uniform, pull_differed=2{})",
            {"pull": 3, "mirror": 1.5, "adoption": 0.25, "agreed": -1, "differed": 0.8},
        ),
        ("rhythm(uniform, power=3{})", {"beat": 3, "pace": 0.2}),
    ],
)
def test_parameters_are_recovered(model, truth):
    named = "".join(f", {name}={value}" for name, value in truth.items())
    panel = playfit.load_panel(playfit.simulate(GAME, model.format(named), groups=400), GAME)
    assert playfit.fit(panel, model.format(""), heterogeneity="none").estimates == pytest.approx(truth, rel=0.15)
