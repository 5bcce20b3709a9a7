"""How a panel is parted for its replay changes the cost, and no result."""

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.inference import steps
from playfit.inference.steps import by_length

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
def test_tracks_by_length_give_the_same_forecasts(model, monkeypatch):
    panel = ragged()
    whole = playfit.replay(panel, model).table
    monkeypatch.setattr(steps, "WORTH_A_TRACK", 1)
    pd.testing.assert_frame_equal(playfit.replay(panel, model).table, whole)


@pytest.mark.parametrize("options", [{"heterogeneity": "none"}, {"by": "subject"}])
def test_tracks_by_length_give_the_same_fit(options, monkeypatch):
    panel = ragged()
    whole = playfit.fit(panel, "sfp(w=0.2)", **options).table
    monkeypatch.setattr(steps, "WORTH_A_TRACK", 1)
    parted = playfit.fit(panel, "sfp(w=0.2)", **options).table
    pd.testing.assert_frame_equal(parted, whole, rtol=1e-3, atol=1e-5)
