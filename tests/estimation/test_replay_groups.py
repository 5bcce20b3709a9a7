"""How a panel is parted for its replay changes the cost, and no result."""

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.estimation.likelihood.forecasting import choices as tracks
from playfit.estimation.likelihood.forecasting import steps
from playfit.estimation.likelihood.forecasting.forecaster import Forecaster
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap
from playfit.estimation.likelihood.forecasting.steps import by_length
from playfit.estimation.likelihood.forecasting.traits import Draws
from playfit.models.naming import role_models

GAME = {
    "parameters": {"prize": 5},
    "roles": {"hunter": {"count": 2, "action_range": [0, 2], "payoff": "prize * min(action, other) - 2 * action"}},
    "protocol": {"rounds": 4, "feedback": "full"},
}


def ragged():
    """Two people play 40 rounds and twelve play 4. One goes on for another prize, and two cells are empty."""
    random = np.random.default_rng(0)
    lengths = [44, *[4] * 6, 40, *[4] * 6]
    data = pd.DataFrame([(who, t + 1) for who, n in enumerate(lengths) for t in range(n)], columns=["subject", "round"])
    data["prize"] = np.where((data["round"] > 40) | (data["subject"] > 9), 8, 5)
    data["action"] = random.choice(3, len(data), p=[0.6, 0.3, 0.1])
    data["other_action"] = pd.Series(random.choice(3, len(data), p=[0.6, 0.3, 0.1])).mask(data.index.isin([7, 45]))
    return playfit.load_panel(data, GAME)


def test_only_very_unequal_lengths_are_parted():
    assert [each.tolist() for each in by_length(np.array([10, 5000, *[9] * 2500]), 2)] == [[0, *range(2, 2502)], [1]]
    assert len(by_length(np.array([10, 5000, 9]), 2)) == 1
    assert len(by_length(np.arange(5000, 6000), 2)) == 1


@pytest.mark.parametrize("model", ["ewa", "qre(lam=1)"])
def test_groups_by_length_give_the_same_forecasts(model, monkeypatch):
    panel = ragged()
    whole = playfit.replay(panel, model).table
    monkeypatch.setattr(steps, "WORTH_A_GROUP", 1)
    pd.testing.assert_frame_equal(playfit.replay(panel, model).table, whole)


@pytest.mark.parametrize("options", [{"heterogeneity": "none"}, {"by": "subject"}])
@pytest.mark.slow
def test_groups_by_length_give_the_same_fit(options, monkeypatch):
    panel = ragged()
    whole = playfit.fit(panel, "sfp(w=0.2)", **options).table
    monkeypatch.setattr(steps, "WORTH_A_GROUP", 1)
    parted = playfit.fit(panel, "sfp(w=0.2)", **options).table
    pd.testing.assert_frame_equal(parted, whole, rtol=1e-3, atol=1e-5)


@pytest.mark.slow
def test_pieces_give_the_same_scores(monkeypatch):
    panel = ragged()
    whole = playfit.score(panel, ["sfp", "uniform"], from_round=3)
    monkeypatch.setattr(tracks, "PIECE", 150)
    assert [len(each.panel.rows) for each in tracks.Choices(panel).pieces()] == [52, 56, 24]
    parted = playfit.score(panel, ["sfp", "uniform"], from_round=3)
    pd.testing.assert_frame_equal(parted.table, whole.table)
    for name, part in whole.parts.items():
        pd.testing.assert_frame_equal(parted.parts[name].table, part.table)


def test_a_long_sequences_gradient_is_the_slope_of_its_likelihood():
    actions = np.random.default_rng(0).integers(0, 3, (1200, 2))
    data = pd.DataFrame(actions, columns=["action", "other_action"]).assign(subject=1, round=np.arange(1200) + 1)
    choices = tracks.Choices(playfit.load_panel(data, GAME))
    parameter_map = ParameterMap.of(role_models("ewa", choices.panel.game), choices.panel.game, choices.roles)
    forecaster = Forecaster.of(choices, parameter_map, np.zeros(1200, int), Draws(), seed=0)
    values, nudges = np.full((1, len(parameter_map.free), 1), 0.4), 1e-6 * np.eye(len(parameter_map.free))[..., None]
    slopes = (forecaster.criteria(values + nudges) - forecaster.criteria(values - nudges)) / 2e-6
    assert forecaster.gradients(values)[1][0] == pytest.approx(slopes, rel=1e-4, abs=1e-4)
