"""Likelihoods of models that draw at random, against closed forms and a listing of every sample."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from support import Coin, game_tables

import playfit

GAME = game_tables(rounds=200)


@pytest.fixture(scope="module")
def tosses():
    """Forty people with chances of their own below 0.6, and how often each took action 1."""
    random = np.random.default_rng(0)
    action = random.random((40, 200)) < 0.6 * random.random((40, 1))
    subject, round = np.indices(action.shape).reshape(2, -1) + 1
    rows = pd.DataFrame({"subject": subject, "round": round, "action": 1 * action.ravel()})
    return playfit.load_panel(rows, GAME), action.sum(1)


def test_a_long_run_is_integrated_to_within_its_stated_error(tosses):
    panel, ones = tosses
    row = playfit.score(panel, Coin).table.iloc[0]
    assert abs(row["log_likelihood"] - special.betaln(ones + 1, 201 - ones).sum()) < row["integration_error"] < 1


class Capped(playfit.Model):
    top: float = playfit.parameter(0.9, low=0, high=1)

    def start(self, setting, key):
        return self.top * setting.uniform(key, 1)

    def choose(self, chance, setting, key):
        return np.array([[1], [0]]) + np.array([[-1], [1]]) * chance


@pytest.mark.slow
def test_a_fit_over_traits_finds_the_closed_forms_maximum(tosses):
    panel, ones = tosses

    def log_likelihood(top):
        return (special.betaln(ones + 1, 201 - ones) + np.log(special.betainc(ones + 1, 201 - ones, top) / top)).sum()

    best = optimize.minimize_scalar(lambda top: -log_likelihood(top), bounds=(0.4, 1))
    fit = playfit.fit(panel, Capped)
    assert fit.table["estimate"][0] == pytest.approx(best.x, abs=0.01)
    assert fit.statistics["log_likelihood"] == pytest.approx(-best.fun, abs=0.5)


def test_the_mean_over_samples_is_that_of_listing_them():
    others, rho, w, span = [0, 2, 2, 1, 0, 0, 1], 0.3, 0.4, 4
    paid = (np.arange(3) - np.array(others)[:, None]) % 3 + np.array([0, 1, 0])
    expected = []
    for past in range(1, len(others)):
        rounds, found = range(max(0, past - span), past), np.zeros(3)
        for sample in product(rounds, repeat=3):
            values = (1 - w) * paid[list(sample)].mean(0) + w * paid[:past].mean(0)
            best = values > values.max() - 1e-9
            found += (
                np.prod([rho * (each == past - 1) + (1 - rho) / len(rounds) for each in sample]) * best / best.sum()
            )
        expected.append(0.1 / 3 + 0.9 * found)
    game = game_tables("(action - other) % 3 + (action == 1)", actions=3, count=2, rounds=7)
    rows = pd.DataFrame({"subject": 1, "round": range(1, 8), "action": 0, "other_action": others})
    table = playfit.replay(rows, f"bisaw(identical=1, eps=0.1, pi=0, rho={rho}, w={w}, span={span})", game=game).table
    np.testing.assert_allclose(table[["forecast_0", "forecast_1", "forecast_2"]][1:], expected, atol=1e-6)
