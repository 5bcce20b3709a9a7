import jax
import numpy as np
import pytest
from scipy import stats

from playfit.models.randomness import uniforms


@pytest.fixture(scope="module")
def numbers():
    """From keys that differ as little as keys can, as [key, place]."""
    keys = jax.random.wrap_key_data(np.arange(1000, dtype=np.uint32)[:, None], impl="philox2x32")
    return np.asarray(jax.vmap(lambda key: uniforms(key, (3072,)))(keys), float)


def test_numbers_are_uniform_and_inside_the_unit_interval(numbers):
    assert 0 < numbers.min() < numbers.max() < 1
    assert stats.kstest(numbers.ravel(), "uniform").pvalue > 0.001
    assert stats.kstest((numbers.ravel() * 4096) % 1, "uniform").statistic < 0.002


@pytest.mark.parametrize("shift", [(0, 1), (0, 256), (0, 1024), (1, 0), (1, -1), (2, -2)])
def test_neighbours_in_place_or_key_are_independent(numbers, shift):
    counts = np.histogram2d(numbers.ravel(), np.roll(numbers, shift, (0, 1)).ravel(), 64)[0]
    assert 0.001 < stats.chisquare(counts.ravel()).pvalue < 0.999


@pytest.mark.parametrize("axis", [0, 1])
def test_means_vary_as_those_of_independent_numbers_do(numbers, axis):
    assert numbers.mean(axis).var() * 12 * numbers.shape[axis] == pytest.approx(1, abs=0.15)
