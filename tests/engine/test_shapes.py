"""Conditions that differ in group size, length, pool or actions, in one run."""

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.engine.parameter_sets import ParameterSets
from playfit.engine.simulation import Run
from playfit.errors import InputError
from playfit.estimation.moments.scores import cells_for
from playfit.models.naming import role_models

GOODS = {
    "parameters": {"size": 2, "top": 2, "length": 3, "groups": 2},
    "roles": {"member": {"count": "size", "action_range": [0, "top"], "payoff": "total - 2 * action"}},
    "protocol": {"rounds": "length", "matching": "random", "pool": "groups", "feedback": "full"},
}
CONDITIONS = pd.DataFrame(
    {"condition": list("abc"), "size": [2, 3, 2], "top": [2, 30, 2], "length": [3, 2, 3], "groups": [2, 3, 2]}
)


def study(statistic, observed):
    conditions = CONDITIONS.assign(**{statistic: observed})
    return playfit.load_study({"game": GOODS, "conditions": conditions, "statistics": {statistic: {}}})


@pytest.mark.slow
def test_each_condition_is_predicted_as_it_is_alone():
    together = playfit.predict(GOODS, "uniform", conditions=CONDITIONS, groups=7, blocks=2)
    alone = [playfit.predict(GOODS, "uniform", conditions=CONDITIONS[n : n + 1], groups=7, blocks=2) for n in range(3)]
    pd.testing.assert_frame_equal(together.table, pd.concat([each.table for each in alone], ignore_index=True))
    assert "7 groups were rounded up to whole pools of 2, 3." in together.notes


@pytest.mark.slow
def test_simulated_people_are_numbered_through_conditions_of_different_shapes():
    play = playfit.simulate(GOODS, "uniform", conditions=CONDITIONS, groups=4).table
    ends = play.groupby("condition", sort=False)[["session", "group", "subject", "round"]].agg(["min", "max"])
    assert ends.to_numpy().tolist() == [
        [1, 2, 1, 4, 1, 8, 1, 3],
        [3, 4, 5, 10, 9, 26, 1, 2],
        [5, 6, 11, 14, 27, 34, 1, 3],
    ]
    assert (play.groupby(["group", "round"])["subject"].transform("size") == play["size"]).all()


@pytest.mark.slow
def test_a_search_gets_each_condition_in_its_place():
    means = study("mean_action", [1, 15, 1])
    sets = [role_models("uniform", means.game).models]
    found, _ = ParameterSets(means.games, 1, cells_for(means), Run(600)).averages(sets)
    np.testing.assert_allclose(found[0, :, 0], [1, 15, 1], rtol=0.05)


def test_a_rate_that_a_condition_counts_in_a_bin_is_refused_with_the_remedy():
    with pytest.raises(InputError, match=r"condition b.*no rate_1, .* Name its bin, rate_0_to_2, or mean_action"):
        cells_for(study("rate_1", [0.3, 0.03, 0.3]))
