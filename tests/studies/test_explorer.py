import numpy as np
import pytest
from scipy.special import softmax
from studies.by_hand import forecasts, game_of, score_of

import playfit
from playfit.models.rules.explorer import Explorer

PAID = np.array([[4.0, 0, 1], [0, 2, 1], [0, 3, 90], [5, 1, 1], [2, 2, 7]])
ACTIONS = [0, 1, 2, 1, 1]
ALIKE = "eps=0, pi=0, w=0, anchor=0"
"""Leaves no trait to draw."""


def test_rounds_by_hand_with_own_payoffs_alone():
    game = game_of(3, "obtained", first_round=[0.5, 0.3, 0.2])
    model = f"explorer({ALIKE}, novelty=1, lam=2, curiosity=3, cap=1.5)"
    found = forecasts(model, game, [[4, 99, 99], [99, 0, 99], [12, 99, 99]], [0, 1, 0])
    first_round = np.array([0.5, 0.3, 0.2])
    stakes = (0 + 4 + 10) / 3
    appeal = [
        3 * np.array([0, 1, 1]) / 2,
        np.array([4, 0, 2]) / 2 + 3 * np.array([1 / 2, 0, 2]) / 2,
        np.array([4 + 1.5 * stakes / 2, 0, 16 / 3]) / stakes + 3 * np.array([0, 1 / 2, 3]) / 2,
    ]
    assert found[0] == pytest.approx(first_round)
    for played, values in enumerate(appeal, 1):
        expected = (first_round + played * softmax(2 * values)) / (1 + played)
        assert found[played] == pytest.approx(expected, abs=1e-6)


def test_traits_by_hand_with_forgone_payoffs():
    model = "explorer(eps=0.2, novelty=0, pi=0.6, w=1, lam=1, anchor=2, cap=100)"
    found = forecasts(model, game_of(2, "forgone"), [[4, 0], [0, 2]], [0, 1], people=50_000)
    w, anchor = np.meshgrid(*[(np.arange(200) + 0.5) / 200] * 2)
    stakes = (2 + 3) / 2
    deliberate = 1 / (1 + np.exp(((1 - w) * (2 - 1) + w * (0 - 2)) / stakes + 2 * anchor))
    assert found[2, 1] == pytest.approx(0.1 * 0.5 + 0.9 * (0.3 + 0.7 * deliberate.mean()), abs=0.003)


@pytest.mark.slow
@pytest.mark.parametrize("feedback", ["obtained", "forgone"])
def test_the_payoffs_unit_and_origin_and_the_actions_order_change_nothing(feedback):
    game = game_of(3, feedback)
    found = forecasts("explorer", game, PAID, ACTIONS, people=20)
    assert forecasts("explorer", game, PAID / 1e6, ACTIONS, people=20) == pytest.approx(found, abs=1e-5)
    reversed_order = forecasts(
        "explorer", game, 5000 * PAID[:, ::-1] - 20_000, [2 - action for action in ACTIONS], people=20
    )
    assert reversed_order[:, ::-1] == pytest.approx(found, abs=1e-5)


@pytest.mark.parametrize("actions", [1, 7])
def test_equal_payoffs_and_values_of_ones_own_give_probabilities(actions):
    model = Explorer().traced({name: np.full(4, value) for name, value in Explorer().values.items()})
    found = forecasts(model, game_of(actions, "obtained"), np.full((3, actions), 0.1), [0, 0, 0], people=4)
    assert found.sum(1) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize(("study", "most"), [("market-entry", 1.3), ("two-by-two", 0.0008), ("risky-choice", 0.006)])
def test_the_shipped_values_fit_every_study(study, most):
    assert len(Explorer.declared()) <= 12
    assert score_of("explorer", playfit.load_study(study), 512)[0] < most
