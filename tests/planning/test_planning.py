import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import game_tables

import playfit

# Under uniform play a group's efficiency is `shift` plus the mean of 2 x rounds fair coins.
COINS = game_tables("action + shift", count=2, rounds=25, parameters={"shift": 0})
CONTEST = game_tables("(action - other) % 3 * prize", actions=3, count=2, rounds=20, parameters={"prize": 2})


def t_power(shift, groups, rounds):
    degrees, centre = 2 * groups - 2, shift / np.sqrt(2 * 0.25 / (2 * rounds) / groups)
    critical = stats.t.ppf(0.975, degrees)
    return stats.nct.sf(critical, degrees, centre) + stats.nct.sf(critical, degrees, -centre)


@pytest.mark.parametrize("test", ["t", "mann-whitney"])
def test_no_difference_gives_the_nominal_level(test):
    table = playfit.power(COINS, "uniform", versus={"shift": 0}, groups=[20, 60], test=test).table
    np.testing.assert_allclose(table["power"], 0.05, atol=0.012)
    assert not table["smallest"].any()


def test_power_and_the_smallest_design_match_the_noncentral_t():
    table = playfit.power(
        COINS, "uniform", versus={"shift": 0.05}, statistic="efficiency", groups=[10, 40], rounds=[25, 100]
    ).table
    np.testing.assert_allclose(table["power"], t_power(0.05, table["groups"], table["rounds"]), atol=0.03)
    (smallest,) = table[table["smallest"]].itertuples()
    assert (smallest.rounds, smallest.groups) == (25, pytest.approx(33, abs=2))


@pytest.mark.slow
def test_games_are_ranked_by_how_well_they_separate_two_models():
    conditions = pd.DataFrame({"condition": ["none", "small", "large"], "prize": [0, 0.3, 3]})
    result = playfit.power(CONTEST, ["rl(lam=1, w=0.3)", "sfp(lam=1, w=0.3)"], conditions=conditions)
    table = result.table
    assert "1 group would pick" in result.finding() and "Take at least 3," in result.finding()
    assert list(table["condition"]) == ["large", "small", "none"]
    assert (table["power"][0], table["power"][2]) == pytest.approx((1, 0.5), abs=0.02)


@pytest.mark.slow
def test_distinct_models_are_not_confused():
    models = ["rl(lam=1, w=0.3)", "sfp(lam=1, w=0.3)"]
    result = playfit.recover(CONTEST, models, replications=4, heterogeneity="none", first_round=False)
    assert result.parts["confusion"].table.set_index("truth").to_numpy().tolist() == [[1, 0], [0, 1]]
    assert result.table["truth"].tolist() == [1, 0.3, 1, 0.3]
    np.testing.assert_allclose(result.table["mean"], result.table["truth"], rtol=0.25)
