"""Three rounds of G(.5), worked out independently, for each model and memory."""

import numpy as np
import pandas as pd
import pytest
from support import shared

import playfit
from playfit.data.loading import load_panel
from playfit.papers.asymmetric_information.design import game_at, model_named

MOVES = [("player1", 1), ("player2", 1), ("player1", 2), ("player2", 2)]


@pytest.mark.slow
@pytest.mark.parametrize("memory", ["compact", "full"])
@pytest.mark.parametrize("name", ["RE0", "BA(2,0)", "BA(2,0.5)", "BA(inf,0)", "IN(0.75)"])
def test_forecasts_and_scores(memory, name):
    table = pd.read_csv(shared("figures/asymmetric-information/worked_example.csv"))
    truth = table[(table["memory"] == memory) & (table["model"] == name)]
    rows = [
        (role, role, 1, each.round, stage, action, {"L": "Left", "R": "Right"}[each.state])
        for each in truth.itertuples()
        for (role, stage), action in zip(MOVES, each.actions_a1_b1_a2_b2, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["subject", "role", "group", "round", "stage", "action", "state"])
    panel, model = load_panel(frame, game_at(0.5, full_memory=memory == "full")), model_named(name, strength=0)
    found = playfit.replay(panel, model).table.sort_values(["round", "stage", "role"])
    assert len(truth) == 3
    np.testing.assert_allclose(found["forecast_A"], truth.filter(like="prob_a").to_numpy().ravel(), atol=1e-6)
    for each in truth.itertuples():
        scores = playfit.score(panel, model, from_round=each.round).table.iloc[0]
        wanted = [each.msd_from_this_round, each.poi_from_this_round, each.ln_l_from_this_round]
        np.testing.assert_allclose(scores[["msd", "poi", "log_likelihood"]].astype(float), wanted, atol=1e-6)
