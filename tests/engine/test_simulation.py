import subprocess
import sys
from functools import reduce
from itertools import pairwise

import jax
import numpy as np
import pandas as pd
import pytest
from support import game_tables, shared, values_of

import playfit
from playfit.engine import devices
from playfit.models import Model
from playfit.statistics.ratios import Ratios

SHARED = [
    "market-entry",
    "otree-entry",
    "patent-race",
    "prisoners-dilemma",
    "public-goods",
    "risky-choice",
    "two-by-two",
    "volunteer",
]


@pytest.mark.slow
@pytest.mark.parametrize("name", SHARED)
def test_simulated_play_reads_back_with_the_games_own_payoffs(name):
    """tests/games/test_rules.py requires this, and more, of every game in the catalogue."""
    game = playfit.load_game(shared(f"games/{name}.toml"))
    play = playfit.simulate(game, "rl(lam=0.1, w=0.2)", groups=3).to_frame()
    panel = playfit.load_panel(play, game)  # which refuses incomplete groups and wrong payoffs
    assert len(panel.rows) == len(play)
    assert any("recorded payoff" in note for note in panel.notes)


@pytest.mark.slow
def test_predict_averages_the_play_that_simulate_lists():
    game = playfit.load_game(shared("games/prisoners-dilemma.toml"), protocol={"matches": 6})
    options = {"groups": 70, "seed": 5, "conditions": pd.DataFrame({"delta": [0.5, 0.8]})}
    predicted = playfit.predict(game, "sfp(lam=0.1)", blocks=2, **options).to_frame()
    described = playfit.describe(playfit.simulate(game, "sfp(lam=0.1)", **options), game, blocks=2).statistics
    assert list(predicted["statistic"]) == list(described["statistic"])
    np.testing.assert_allclose(predicted["value"], described["value"], atol=1e-9)
    # A pool whose matches in a block all last one round has no alternation, and `describe` does not count it.
    whole = described["units"] == 10
    np.testing.assert_allclose(predicted["mc_error"][whole], described["std_error"][whole], atol=1e-9)


@pytest.mark.slow
def test_a_seed_gives_one_result_whatever_the_workers_chunks_or_precision(monkeypatch):
    def run(**options):
        return playfit.predict("market-entry", "isaw", groups=3000, **options).to_frame()

    first = run(workers=1)
    assert not first.equals(run(seed=1))
    pd.testing.assert_frame_equal(run(workers=2), first, check_exact=True)
    with jax.enable_x64(True):
        pd.testing.assert_frame_equal(run(), first, check_exact=True)
    monkeypatch.setattr(devices, "CPU_NUMBERS", 1)
    pd.testing.assert_frame_equal(run(), first, rtol=1e-12)


@pytest.mark.slow
def test_monte_carlo_errors_match_the_spread_over_seeds():
    tables = [playfit.predict("stag-hunt", "sfp", groups=200, seed=seed).to_frame() for seed in range(150)]
    spread = np.std([table["value"] for table in tables], axis=0, ddof=1)
    np.testing.assert_allclose(np.mean([table["mc_error"] for table in tables], axis=0), spread, rtol=0.2)


@pytest.mark.parametrize("jointly", [True, False])
def test_ratios_in_pieces_agree_with_the_textbook_formula(jointly):
    rng = np.random.default_rng(0)
    weights = rng.integers(1, 9, (2, 50)) * 1.0
    sums = weights * (1e6 + rng.normal(size=(2, 50)))
    weights[1, :7] = sums[1, :7] = 0
    pieces = [Ratios.of(sums[:, a:b], weights[:, a:b], b - a, jointly) for a, b in pairwise([0, 5, 20, 50])]
    ratios = reduce(Ratios.joined, pieces)
    means = sums.sum(1) / weights.sum(1)
    residuals = (sums - means[:, None] * weights) / weights.sum(1, keepdims=True)
    np.testing.assert_allclose(ratios.means, means)
    covariance = residuals @ residuals.T * 50 / 49
    np.testing.assert_allclose(ratios.covariance, covariance if jointly else np.diag(covariance), rtol=1e-6)


def test_uniform_play_has_its_exact_averages():
    chance = {"g": {"values": [10, 0], "probabilities": [0.2, 0.8]}}
    game = game_tables("g + total", actions=15, count=20, rounds=5, chance=chance, statistics={"high": "action > 9"})
    table = playfit.predict(game, "uniform", groups=2000).to_frame()
    expected = [*[1 / 15] * 15, 7, 2 + 20 * 7, 1 / 3, 14 / 15]
    assert (abs(table["value"] - expected) < 4 * table["mc_error"]).all()


def test_roles_follow_their_own_models():
    result = playfit.predict(
        "matching-pennies", {"matcher": "sfp(lam=20, w=1)", "mismatcher": "inertia(same=1)"}, groups=500
    )
    assert values_of(result, "alternation", role="mismatcher") == 0
    assert values_of(result, "efficiency", role="matcher") == pytest.approx(0.99, abs=0.003)


@pytest.mark.slow
@pytest.mark.parametrize("pool", [3, 30])
def test_random_matching_meets_everyone_of_the_pool_equally(pool):
    game = game_tables("other", count=2, rounds=200, protocol={"matching": "random", "pool": pool})
    play = playfit.simulate(game, "uniform", groups=10 * pool).to_frame()
    assert (play.groupby("subject")["session"].nunique() == 1).all()
    pairs = play.groupby(["group", "round"])["subject"].agg(["min", "max", "size"])
    assert (pairs["size"] == 2).all()
    counts = pairs.groupby(["min", "max"]).size().to_numpy()
    counts = np.pad(counts, (0, 10 * pool * (2 * pool - 1) - len(counts)))
    chance = 1 / (2 * pool - 1)
    assert counts.var() == pytest.approx(200 * chance * (1 - chance), rel=0.3)


def test_matches_keep_partners_and_have_geometric_lengths():
    game = game_tables("other", count=2, rounds=None, protocol={"continuation": 0.75, "matches": 20, "pool": 3})
    play = playfit.simulate(game, "uniform", groups=600).to_frame()
    by_match = play.groupby(["subject", "match"])
    assert (by_match["group"].nunique() == 1).all()
    assert (by_match.size() == by_match["round"].max()).all()
    assert (play.groupby("subject")["match"].nunique() == 20).all()
    assert play.groupby("subject")["group"].nunique().mean() > 2.9
    lengths = play.groupby(["session", "match"])["round"].max()
    assert (lengths.mean(), (lengths == 1).mean()) == pytest.approx((4, 0.25), rel=0.07)


@pytest.mark.parametrize(("carry_over", "expected"), [(True, [0.5, 1, 1, 1]), (False, [0.5, 1, 0.5, 1])])
def test_learning_carries_over_unless_told_not_to(carry_over, expected):
    game = game_tables(rounds=2, protocol={"matches": 2, "carry_over": carry_over})
    np.testing.assert_allclose(
        values_of(playfit.predict(game, "sfp(lam=50, w=1)", blocks=4), "rate_1"), expected, atol=0.02
    )


@pytest.mark.slow
def test_pure_play_is_an_equilibrium_even_with_rematching():
    game = game_tables("action * (2.5 - total)", count=4, protocol={"matching": "random", "pool": 3})
    assert values_of(playfit.predict(game, "pure", groups=30), "efficiency") == pytest.approx(1.5 / 6)


@pytest.mark.slow
def test_pure_play_averages_equilibria_that_tie():
    game = game_tables("action == other", count=2)
    result = playfit.predict(game, "pure")
    assert values_of(result, "efficiency") == 1
    assert values_of(result, "rate_1") == pytest.approx(0.5, abs=0.02)


@pytest.mark.slow
def test_an_undefined_payoff_in_a_game_too_large_to_check_is_caught_in_play():
    class Rare(Model):
        def choose(self, state, setting, key):
            return np.eye(200)[3][:, None] * (setting.seat > 1) + np.eye(200)[150][:, None] * (setting.seat < 2)

    game = game_tables("1 / (abs(median - 3) + abs(total - 384))", actions=200, count=30, rounds=1)
    with pytest.raises(playfit.InputError, match=r"divided by zero.* in simulated play"):
        playfit.predict(game, Rare, groups=1)


def test_payoffs_whose_differences_single_precision_would_lose_are_refused():
    with pytest.raises(playfit.InputError, match="Subtract the constant"):
        playfit.predict(game_tables("1e7 + action"), "sfp")


@pytest.mark.slow
def test_the_library_leaves_jax_settings_alone(monkeypatch):
    monkeypatch.delenv("JAX_CPU_ENABLE_ASYNC_DISPATCH", raising=False)  # left by commands that ran in this process
    script = (
        "import jax; before = dict(jax.config.values); import playfit;"
        "playfit.predict('stag-hunt', 'uniform', groups=8); assert dict(jax.config.values) == before"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.slow
def test_a_payoff_that_is_0_on_paper_is_0_in_play():
    """XLA divides by multiplying, and fuses products with sums, so it leaves residues where NumPy leaves none."""

    class Consistent(Model):
        needs = "forgone"

        def start(self, setting, key):
            return setting.evenly()

        def choose(self, state, setting, key):
            return state

        def learn(self, state, feedback, setting):
            agrees = playfit.total(feedback.chosen * feedback.forgone) == feedback.payoff
            return jax.numpy.where(agrees, state, np.nan)

    game = game_tables("(1 - action / 10) ** 0.5 * (1 - 0.1 * other) ** 0.5", actions=11, count=2)
    result = playfit.predict(game, Consistent, groups=4000)
    assert values_of(result, "efficiency") == pytest.approx(np.sqrt(np.arange(11) / 10).mean() ** 2, abs=0.01)


@pytest.mark.slow
def test_the_lowest_payoff_reinforces_nothing_in_any_unit():
    game = game_tables("action / 10 - 0.3", rounds=30, role={"action_range": [3, 7]})
    rates = values_of(playfit.predict(game, "re0(strength=0)", groups=2000, blocks=2), "rate_3", block=2)
    assert rates == 0
