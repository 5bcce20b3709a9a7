import numpy as np
import pytest

from playfit.statistics import criteria

FORECASTS = np.array([[0.5, 0.5, 0.0], [0.2, 0.2, 0.6], [0.1, 0.8, 0.1], [1.0, 0.0, 0.0]])
CHOSEN, LEGAL = np.array([0, 2, 0, 1]), np.ones((4, 3), bool)


def test_criteria_worked_by_hand():
    assert criteria.msd(FORECASTS, CHOSEN, LEGAL) == pytest.approx(np.sqrt((0.5 + 0.24 + 1.46 + 2) / 12))
    assert criteria.inaccuracies(FORECASTS, CHOSEN).tolist() == [0.5, 0, 1, 1]
    np.testing.assert_allclose(criteria.log_probabilities(FORECASTS, CHOSEN), [*np.log([0.5, 0.6, 0.1]), -np.inf])


@pytest.mark.parametrize("actions", [2, 5])
def test_uniform_forecasts(actions):
    forecasts, chosen = np.full((7, actions), 1 / actions), np.arange(7) % actions
    assert criteria.msd(forecasts, chosen, forecasts > 0) == pytest.approx(np.sqrt(actions - 1) / actions)
    assert criteria.inaccuracies(forecasts, chosen).mean() == pytest.approx(1 - 1 / actions)


def test_calibration_and_resolution_sum_to_the_squared_error_where_bins_are_pure():
    bins = criteria.reliability(FORECASTS, CHOSEN, LEGAL)
    assert bins.calibration + bins.resolution == pytest.approx(criteria.msd(FORECASTS, CHOSEN, LEGAL) ** 2)


def test_two_actions_are_binned_by_the_first_with_closed_tops():
    first = np.array([0.05, 0.0501, 0.15, 0.95, 0.951])
    bins = criteria.reliability(np.column_stack([first, 1 - first]), np.array([1, 0, 1, 0, 0]), np.ones((5, 2), bool))
    assert (bins.counts.tolist(), bins.observed.tolist()) == ([1, 2, 1, 1], [0, 0.5, 1, 1])


def test_posteriors_charge_half_a_log_n_for_each_parameter():
    np.testing.assert_allclose(criteria.posteriors([-10, -10, -np.inf], [0, 2, 0], 9), [0.9, 0.1, 0])
