"""Simulation as it is laid out for a GPU. These tests use one if there is one, and otherwise the CPU in its place.

Other machine code rounds a few choices otherwise, so results agree to a fraction of their Monte Carlo errors.
"""

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.engine import devices
from playfit.engine.averages import cells_of
from playfit.engine.devices import Chunking
from playfit.engine.parameter_sets import ParameterSets
from playfit.engine.simulation import Run
from playfit.models.naming import role_models


@pytest.fixture
def use_gpu(monkeypatch):
    """Once this is called, runs of any size go to the GPU. It returns a list of the calls that do."""

    def use():
        calls, compiled = [], devices._for_gpu
        monkeypatch.setattr(devices, "has_gpu", lambda: True)
        monkeypatch.setattr(devices, "WORTH_A_GPU", 0)
        monkeypatch.setattr(devices, "GPU_NUMBERS", (0, 500_000))
        monkeypatch.setattr(devices, "_for_gpu", lambda function: calls.append(function) or compiled(function))
        return calls

    return use


def test_only_long_runs_of_large_calls_go_to_a_gpu_in_equal_chunks(monkeypatch):
    monkeypatch.setattr(devices, "has_gpu", lambda: True)
    fewest, most = devices.GPU_NUMBERS
    assert Chunking.for_gpu(fewest // 10, 10, times=1) is None
    assert Chunking.for_gpu(fewest // 10, 9, times=10**6) is None
    assert Chunking.for_gpu(most // 10, 11, times=100) == Chunking(6, on_gpu=True)
    monkeypatch.setattr(devices, "has_gpu", lambda: False)
    assert Chunking.for_gpu(most // 10, 11, times=100) is None


@pytest.mark.slow
@pytest.mark.parametrize(("game", "model"), [("market-entry", "isaw"), ("prisoners-dilemma", "sfp(lam=0.1)")])
def test_a_gpu_predicts_what_a_cpu_does(use_gpu, game, model):
    expected = playfit.predict(game, model, groups=3001, blocks=2).table
    calls = use_gpu()
    found = playfit.predict(game, model, groups=3001, blocks=2).table
    assert len(calls) > 1
    assert (abs(found["value"] - expected["value"]) <= 0.2 * expected["mc_error"]).all()
    pd.testing.assert_frame_equal(found.drop(columns="value"), expected.drop(columns="value"), rtol=0.01)


@pytest.mark.slow
def test_a_seed_gives_one_result_on_either_device(use_gpu):
    first = playfit.predict("market-entry", "isaw", groups=3000).to_frame()
    calls = use_gpu()
    pd.testing.assert_frame_equal(playfit.predict("market-entry", "isaw", groups=3000).to_frame(), first, atol=1e-4)
    assert calls


@pytest.mark.slow
def test_a_gpu_simulates_sets_of_parameters_as_a_cpu_does(use_gpu):
    game = playfit.load_game("stag-hunt")
    sets = [role_models(f"sfp(lam={lam})", game).models for lam in (0.5, 1, 2)]
    means, variances = ParameterSets({"": game}, 1, cells_of(game, 1), Run(2000)).averages(sets)
    calls = use_gpu()
    found = ParameterSets({"": game}, 1, cells_of(game, 1), Run(2000)).averages(sets)
    assert calls
    assert (abs(found[0] - means) <= 0.2 * np.sqrt(variances)).all()
    np.testing.assert_allclose(found[1], variances, rtol=0.01)


@pytest.mark.slow
def test_a_gpu_multiplies_matrices_in_full_single_precision(use_gpu):
    class Close(playfit.Model):
        def choose(self, state, setting, key):
            table = np.array([[1] * 64, [1 + 1e-4] * 64], np.float32)
            return setting.best((table @ setting.uniform(key, 64))[None])

    calls = use_gpu()
    table = playfit.predict("stag-hunt", Close(), groups=1000).table.set_index("statistic")
    assert calls
    assert table.loc["rate_stag", "value"] == 1


@pytest.mark.slow
def test_a_gpu_refuses_probabilities_that_are_none(use_gpu):
    class Wrong(playfit.models.Model):
        def choose(self, state, setting, key):
            return setting.zeros() + 0.7

    calls = use_gpu()
    with pytest.raises(playfit.InputError, match="do not sum to 1"):
        playfit.predict("stag-hunt", Wrong())
    assert calls
