"""Each rule against rounds worked by hand, and against the rules that it nests."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import Coin, game_tables

import playfit

# Action 1 pays 4 against 0 and -2 against 1; action 0 pays 1.
GAME = game_tables("4 - 6 * other if action else 1", count=2, rounds=4, role={"first_round": [0.25, 0.75]})
PLAY = pd.DataFrame({"subject": 1, "round": [1, 2, 3, 4], "action": [1, 0, 1, 1], "other_action": [0, 1, 1, 0]})
PANEL = playfit.load_panel(PLAY, GAME)
ODDS = np.log(3)


def chance_of_1(model, panel=PANEL, **options):
    return playfit.replay(panel, model, **options).table["forecast_1"].to_numpy()


def logit(*scores):
    return expit([ODDS, *scores])


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        # Propensities start at (0, ODDS / 2). They go to (0, ODDS / 4 + 2), and then to (1 / 2, ODDS / 4 + 2).
        ("rl(lam=2, w=0.5)", logit(ODDS / 2 + 4, ODDS / 2 + 3)),
        ("sfp(lam=2, w=0.5)", logit(ODDS / 2 + 3, ODDS / 4 + 1.5 - 3)),
        # Regrets are 0, 0 and 3, so S is 1, 1/2, 1/3 and 1.
        ("nrl(lam=2, w=0.5)", logit(2 * (ODDS / 2 + 4), 3 * (ODDS / 2 + 3), ODDS / 4 + 2 - 2 - 1)),
        ("nfp(lam=2, w=0.5)", logit(2 * (ODDS / 2 + 3), 3 * (ODDS / 4 - 1.5), ODDS / 8 - 0.75 - 3)),
        # N is 1, 1.5 and 1.75.
        (
            "ewa(lam=1, phi=0.8, delta=0.5, rho=0.5)",
            logit((0.8 * ODDS + 3.5) / 1.5, (0.8 * (0.8 * ODDS + 3.5) - 2) / 1.75),
        ),
        # phi is 1 and then 3/4, and only the chosen action is attended to in either round.
        ("stewa(lam=1)", logit((ODDS + 4) / 2, (0.75 * (ODDS + 4) - 1) / 2.5)),
        # Payoffs count from -2: 6, 3 and 0.
        ("re0(strength=4)", [3 / 4, 9 / 10, 9 / 13, 9 / 13]),
        # Weights on the other's actions are (1, 3), (1.5, 1.5) and (0.75, 1.75); action 1 gains 3 - 6 P(1).
        ("ba(lam=1, delta=0.5, strength=4)", expit([3 - 6 * 0.75, 0, 3 - 6 * 0.7])),
        ("ba(lam=inf, delta=0, strength=0)", [0.5, 1, 0.5, 0]),
        ("inertia(same=0.9)", [0.75, 0.9, 0.1, 0.9]),
        ("sfp(lam=0, w=1)", [0.75, 0.5, 0.5]),
        ("symmetric", [0.5] * 4),
    ],
)
def test_rounds_worked_by_hand(model, expected):
    np.testing.assert_allclose(chance_of_1(model)[: len(expected)], expected, atol=1e-12)


@pytest.mark.slow
def test_saw_with_one_draw_follows_a_past_round_at_random():
    np.testing.assert_allclose(chance_of_1("saw(eps=0, w=0, rho=0, mu=1)"), [0.75, 1, 1 / 2, 1 / 3], atol=0.02)


@pytest.mark.slow
def test_isaw_repeats_with_chance_pi_to_the_surprise():
    # Round 2's gap is (0 + 6 + 0 + 6) / 4 against a mean gap of (1 + 4 + 1 + 4) / 4 / 4. The mean of pi^s is 1/(1 + s).
    inertia = 1 / (1 + 3 / (0.625 + 3))
    unscored = chance_of_1("isaw(eps=0, w=0, rho=0, pi=1, mu=1)", from_round=3, draws=4000, samples=2)
    assert unscored[2] == pytest.approx((1 - inertia) / 2, abs=0.015)


def test_traits_are_weighted_by_the_persons_past():
    np.testing.assert_allclose(chance_of_1(Coin, draws=20_000), [1 / 2, 2 / 3, 2 / 4, 3 / 5], atol=0.01)


@pytest.fixture(scope="module")
def longer():
    game = game_tables("(action - other) % 3 + action", actions=3, count=2, rounds=20)
    return playfit.load_panel(playfit.simulate(game, "uniform", groups=2), game)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("general", "special"),
    [
        ("ewa(lam=2, phi=0.8, delta=1, rho=0.8, n0=5)", "sfp(lam=2, w=0.2)"),
        ("ewa(lam=2, phi=0.7, delta=1, rho=phi, n0=0)", "ba(lam=2, delta=0.3, strength=0)"),
        ("isaw(eps=0.08, pi=0)", "saw"),
        ("qre(lam=0)", "uniform"),
    ],
)
def test_nesting(longer, general, special):
    later = longer.rows["round"].to_numpy() > 1  # in round 1, ba replies to uniform beliefs
    np.testing.assert_allclose(*(chance_of_1(each, longer, draws=8)[later] for each in (general, special)), atol=1e-6)
