"""A first round by steps of reasoning."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import poisson
from support import game_tables
from worked_rounds import forecasts, symmetric

import playfit
from playfit.errors import NotApplicable

ROWS = np.array([[6, 5, 1], [8, 1, 0], [0, 7, 3]])
GAME = symmetric(ROWS, "abc")


@pytest.mark.parametrize(
    ("model", "first"),
    [
        ("level_k({})", [0.4091, 0.3254, 0.2655]),
        ("cognitive_hierarchy({})", [0.6002, 0.3254, 0.0744]),
        ("quantal_hierarchy({}, lam=1)", [0.4918, 0.2993, 0.2089]),
    ],
)
def test_the_first_round_by_hand_and_learning_goes_on_from_it(model, first):
    found = forecasts(model.format("sfp(lam=1, w=0.5)"), GAME, "ab")
    assert found == pytest.approx(np.array([first, softmax((np.log(first) + ROWS[:, 1]) / 2)]), abs=2e-4)


def test_without_reasoning_it_is_the_inner_model():
    assert forecasts("level_k(ewa, tau=0)", GAME, "ab", "ca") == pytest.approx(forecasts("ewa", GAME, "ab", "ca"))


@pytest.mark.parametrize(
    ("formula", "payoff"),
    [
        ("-abs(action - mean / 2)", lambda own, b, c: -abs(own - (own + b + c) / 6)),
        ("2 * minimum - action", lambda own, b, c: 2 * np.minimum(own, np.minimum(b, c)) - own),
    ],
)
def test_in_a_group_the_others_levels_are_independent(formula, payoff):
    table, weights, levels = payoff(*np.indices((5, 5, 5))), poisson.pmf(range(11), 2), [np.full(5, 0.2)]
    for level in range(1, 11):
        below = np.average(levels, 0, weights[:level])
        levels.append(softmax(3 * table @ below @ below))
    game = playfit.load_game(game_tables(formula, actions=5, count=3))
    found = forecasts("quantal_hierarchy(uniform, tau=2, lam=3)", game, "012")[0]
    assert found == pytest.approx(np.average(levels, 0, weights))


def test_each_role_reasons_about_the_other():
    """The matcher's levels 1 to 4 show heads, heads, tails, tails, and the mismatcher's level 1 is indifferent."""
    game = playfit.load_game("matching-pennies").with_parameters({"heads_prize": 3})
    heads = [0.5, *np.tile([1, 1, 0, 0], 3)[:10]]
    found = forecasts("level_k(uniform)", game, ("heads", "tails"))[0, 0]
    assert found == pytest.approx(np.average(heads, weights=poisson.pmf(range(11), 1.5)))


def test_a_tree_is_refused():
    with pytest.raises(NotApplicable, match="level_k is for games in which all move at once"):
        playfit.predict("asymmetric-information", "level_k(rl)")
