"""The manual's estimates of social preferences, from the allocations of Bruhin, Fehr and Schunk (2019)."""

import numpy as np
import pandas as pd
import pytest
from manual import assert_quotes
from scipy.special import expit
from support import ROOT, shared

import playfit

pytestmark = pytest.mark.slow
PAGE = "docs/real-data.md"


@pytest.fixture(scope="module")
def rows():
    return pd.read_csv(shared("data/experiments/allocation/play.csv")).drop(columns=["role", "other_action", "payoff"])


@pytest.fixture(scope="module")
def panel(rows):
    return playfit.load_panel(rows, ROOT / "docs/examples/allocation.toml")


def test_pooled_estimates_are_those_of_a_plain_logit(rows, panel):
    def terms(own, other):
        """Utility times lam is linear in these, with the slopes lam, lam x rho and lam x sigma."""
        return np.column_stack([own, (other - own).clip(upper=0), (other - own).clip(lower=0)])

    gaps = terms(rows["self_x"], rows["other_x"]) - terms(rows["self_y"], rows["other_y"])
    took_x, slopes = (rows["action"] == "x").to_numpy(), np.zeros(3)
    for _ in range(20):  # Newton's method
        p = expit(gaps @ slopes)
        slopes = slopes + np.linalg.solve(gaps.T * p * (1 - p) @ gaps, gaps.T @ (took_x - p))
    fit = playfit.fit(panel, "charness_rabin(qre)")
    lam, rho, sigma = fit.estimates.values()
    np.testing.assert_allclose([lam, rho, sigma], slopes / [1, slopes[0], slopes[0]], rtol=1e-3)
    assert fit.statistics["log_likelihood"] == pytest.approx(np.log(np.where(took_x, p, 1 - p)).sum(), abs=1e-4)
    assert_quotes(PAGE, "| Everyone | 1 | {} | {} | {} |", rho, sigma, lam)
    assert_quotes(PAGE, "log-likelihood from {} to", fit.statistics["log_likelihood"])
    assert playfit.check(panel, fit, copies=40, blocks=1).table["observed"].notna().any()


def test_three_types(panel):
    fit = playfit.fit(panel, "charness_rabin(qre)", types=3)
    names = ["Strongly altruistic", "Mildly altruistic", "Averse to being behind"]
    for name, (share, lam, rho, sigma) in zip(names, fit.table["estimate"].to_numpy().reshape(3, 4), strict=True):
        assert_quotes(PAGE, f"| {name} | {{}} | {{}} | {{}} | {{}} |", share, rho, sigma, lam, noise=0.001)
    assert_quotes(PAGE, "to {}. `--part people`", fit.statistics["log_likelihood"])
