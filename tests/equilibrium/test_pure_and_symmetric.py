from itertools import product

import numpy as np
import pandas as pd
import pytest
from example_trees import formula_game, matrix_game
from support import shared

from playfit.equilibrium import pure_equilibria, symmetric_equilibrium
from playfit.equilibrium.roots import indifference_points
from playfit.errors import NotApplicable
from playfit.games import load_game
from playfit.games.files.conversions import table_of


def as_lists(equilibria):
    return [[own.tolist() for own in each] for each in equilibria]


def test_the_forty_entry_games_have_the_published_equilibria():
    entry = load_game("market-entry")
    for row in pd.read_csv(shared("figures/market-entry/table2.csv")).itertuples():
        game = entry.with_parameters({"k": row.k, "h": row.h, "l": row.l, "s": row.s, "ph": -row.l / (row.h - row.l)})
        [(counts,)], [(mixture,)] = pure_equilibria(game), symmetric_equilibrium(game)
        assert counts[1] / 4 == row.pure
        assert mixture[1] == pytest.approx(min(1, (10 / row.k - 1) / 3), abs=1e-12)
        assert mixture[1] == pytest.approx(row.symmetric, abs=0.01)  # the paper prints 7/9 as .77


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_hundred_entrants_with_a_tie_at_any_scale(scale):
    game = formula_game(100, f"{scale} * (1 + 2 * (60 - total) * action)")
    assert as_lists(pure_equilibria(game, best_only=False)) == [[[41, 59]], [[40, 60]]]
    assert as_lists(pure_equilibria(game)) == [[[41, 59]]]
    assert symmetric_equilibrium(game)[0][0][1] == pytest.approx(59 / 99, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "action"),
    [("beauty-contest", 0), ("public-goods", 0), ("minimum-effort", 6), ("median-action", 6), ("stag-hunt", 1)],
)
def test_the_best_equilibrium_of_a_classic(name, action):
    game = load_game(name)
    [(counts,)], [(mixture,)] = pure_equilibria(game), symmetric_equilibrium(game)
    assert counts[action] == game.players
    assert mixture[action] == 1


def test_volunteers_mix_as_the_closed_form_says():
    assert symmetric_equilibrium(load_game("volunteers-dilemma"))[0][0][0] == pytest.approx((50 / 80) ** 0.5)


def test_the_patent_race_has_only_its_mixed_equilibrium():
    game = load_game(shared("games/patent-race.toml"))
    [(weak, strong)] = symmetric_equilibrium(game)
    assert weak == pytest.approx([0.6, 0, 0.2, 0, 0.2])
    assert strong == pytest.approx([0, 0.2, 0, 0.2, 0, 0.6])
    with pytest.raises(NotApplicable, match="no equilibrium in pure strategies"):
        pure_equilibria(game)


def test_equilibria_that_tie_are_all_returned():
    game = matrix_game(np.diag([2, 1]), np.diag([1, 2]))
    both = [[[0, 1], [0, 1]], [[1, 0], [1, 0]]]
    assert sorted(as_lists(pure_equilibria(game))) == sorted(as_lists(symmetric_equilibrium(game))) == both


def test_a_small_gain_counts_beside_a_huge_loss():
    assert as_lists(pure_equilibria(matrix_game(np.array([1, 0.99, -1e9])), best_only=False)) == [[[1, 0, 0]]]


def test_three_actions_are_mixed_where_each_pays_less_the_more_take_it():
    crowd = "(total - 2 * extra if action == 1 else extra if action == 2 else 3 - total + extra)"
    twos = "((maximum == 2) + (median == 2) + (minimum == 2))"
    [(mixture,)] = symmetric_equilibrium(formula_game(3, f"action / 2 - {crowd.replace('extra', twos)}", actions=3))
    assert mixture == pytest.approx([1 / 12, 4 / 12, 7 / 12])


@pytest.mark.parametrize("seed", range(15))
def test_pure_equilibria_agree_with_trying_every_profile(seed):
    a, b, c, d = np.random.default_rng(seed).integers(1, 7, 4)
    roles = {
        "many": {"count": 3, "action_range": [0, 2], "payoff": f"({a} * action * total + {b} * median) % 4"},
        "few": {"count": 2, "action_range": [0, 1], "payoff": f"({c} * action + {d} * total * maximum) % 3"},
    }
    game = load_game({"roles": roles, "protocol": {"rounds": 1, "feedback": "full"}})
    payoffs = table_of(game.rules, game.scope).payoffs
    stable = np.all([payoffs[..., seat] == payoffs[..., seat].max(seat, keepdims=True) for seat in range(5)], axis=0)
    expected = {(*np.bincount(p[:3], minlength=3), *np.bincount(p[3:], minlength=2)) for p in np.argwhere(stable)}
    if expected:
        assert sorted(tuple(np.concatenate(each)) for each in pure_equilibria(game, False)) == sorted(expected)
    else:
        with pytest.raises(NotApplicable, match="no equilibrium"):
            pure_equilibria(game)


@pytest.mark.parametrize("roots", [(0.2, 0.5, 0.9), (0.3, 0.3001, 0.7), (0.3, 0.3, 0.8)])
def test_every_point_of_indifference_is_found(roots):
    gains = np.zeros((4, 2))
    for corner in product((0, 1), repeat=3):
        gains[sum(corner)] += np.prod(np.subtract(corner, roots)), 1
    found = np.unique(np.round(indifference_points(gains[:, 0] / gains[:, 1]), 5))
    assert found == pytest.approx(sorted(set(roots)), abs=2e-5)


@pytest.mark.parametrize("method", [pure_equilibria, symmetric_equilibrium])
def test_what_cannot_be_searched_is_refused(method):
    with pytest.raises(NotApplicable, match="too many situations"):
        method(formula_game(30, "median - action", actions=30))
    with pytest.raises(NotApplicable, match="is a game tree"):
        method(load_game("asymmetric-information"))
