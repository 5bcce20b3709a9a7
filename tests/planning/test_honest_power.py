"""`power` does not mislead someone who changes no setting."""

import numpy as np
import pytest
from support import CASES

import playfit
from playfit.planning.recovery import penalty

pytestmark = pytest.mark.slow


def test_people_who_ignore_the_treatment_show_no_effect():
    found = playfit.power("stag-hunt", "uniform", versus={"stag": 6}, groups=12, rounds=20)
    assert found.table["power"][0] == pytest.approx(0.05, abs=0.015)
    found = playfit.power("trust", "uniform", versus={"multiplier": 2}, groups=12, rounds=4)
    assert found.table["power"][0] == pytest.approx(0.05, abs=0.015)
    with pytest.raises(playfit.InputError, match="say which statistic"):
        playfit.power("trust", "uniform", versus={"endowment": 20})


def test_every_head_is_counted_and_defaults_cautions_are_given():
    found = playfit.power("first-price-auction", "default", versus={"size": 2}, groups=8, statistic="mean_action")
    first, second, everyone = found.table.filter(like="people").iloc[0]
    assert (first / second, everyone) == (playfit.load_game("first-price-auction").players / 2, first + second)
    caution = playfit.predict("first-price-auction", groups=8).notes[0]
    assert caution in found.notes
    assert caution in playfit.simulate("first-price-auction", groups=8).notes


def test_telling_models_apart_allows_for_their_being_fitted():
    """`recover` finds a true rl in about 6 of 10 experiments of three groups."""
    found = playfit.power(CASES / "hunt.toml", ["sfp(lam=3, w=0.5)", "rl(lam=0.3, w=0.2)"], groups=3).table
    assert 0.5 < found["power"][0] < 0.75
    assert found["groups_needed"][0] > 3


def test_a_rule_is_not_charged_bics_price_for_its_start():
    assert penalty(8, 6, 1000) - penalty(1, 0, 1000) == pytest.approx(np.log(1000) + 12)
