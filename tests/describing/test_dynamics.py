"""Trajectories about an equilibrium, and the tests of them."""

import numpy as np
import pandas as pd
import pytest

from playfit import InputError, load_game
from playfit.describing import dynamics
from playfit.statistics import nonparametric
from playfit.statistics.polar import polar

SPIRAL = [(9, 1), (8, 8), (3, 7), (4, 4)]
"""Of ten rounds a block, how many have each player's first action: anticlockwise and inwards."""


def pennies(paths):
    game = load_game("matching-pennies")
    rows = [
        (f"{pair} {role.name}", pair, role.name, 10 * block + round + 1, role.actions[round >= count])
        for pair, path in enumerate(paths)
        for block, point in enumerate(path)
        for role, count in zip(game.roles, point, strict=True)
        for round in range(10)
    ]
    names = [f"{role.name}:rate_{role.actions[0]}" for role in game.roles]
    return pd.DataFrame(rows, columns=["subject", "group", "role", "round", "action"]), game, names


def test_the_papers_footnote_15():
    found = polar([[0.7, 0.5], [0.3, 0.5]], [[0.7, 0.8], [0.8, 0.7]], (0.5, 0.75))
    np.testing.assert_allclose(np.degrees(found.theta), [[75.96, 180], [255.96, 0]], atol=0.01)
    np.testing.assert_allclose(np.degrees(found.rotation[:, 1]), 104.04, atol=0.01)


def test_the_centre_has_no_angle_and_a_half_turn_no_direction():
    found = polar([[0.5, 0.6], [0.5, 0.5], [0.5, 0.5]], [[0.5, 0.5], [0.4, 0.6], [0.6, 0.4]], (0.5, 0.5))
    np.testing.assert_allclose(found.rotation[:, 1], [np.nan, np.pi, np.pi])
    assert found.crosses_centre.tolist() == [False, True, True]


def test_a_spiral():
    table, game, names = pennies([SPIRAL] * 6)
    found = dynamics(table, game, statistics=names, about=(0.5, 0.5))
    np.testing.assert_allclose(found.trajectory["r"], np.array([0.4, 0.3, 0.2, 0.1]) * 2**0.5)
    np.testing.assert_allclose(np.degrees(found.trajectory["rotation"]), [0, 90, 180, 270])
    tests = found.tests[found.tests["block"].isna()].set_index(["statistic", "test", "alternative"])
    assert tests.loc["rotation", "wilcoxon", "two-sided"]["p_value"] == pytest.approx(2 / 2**6)
    assert tests.loc["r", "sign", "two-sided"][["estimate", "n", "p_value"]].tolist() == pytest.approx([0, 6, 2 / 2**6])
    assert tests.loc["r", "page", "decrease"][["estimate", "p_value"]].tolist() == pytest.approx([-1, 24.0**-6])
    assert tests.loc["theta", "page", "decrease"]["p_value"] == pytest.approx(1)
    assert tests.loc[names[0], "binomial", "two-sided"][["estimate", "n"]].tolist() == [0.6, 240]
    assert len(found.units) == 24
    assert set(found.to_frame()["section"]) == {"centre", "trajectory", "units", "tests"}


def test_people_who_met_count_once():
    table, game, names = pennies([SPIRAL] * 6)
    swapped = (table["role"] == game.roles[0].name) & (table["round"] == 1)
    table.loc[swapped, "group"] = (table["group"] + 1) % 6
    tests = dynamics(table, game, statistics=names, about=(0.5, 0.5)).tests
    by_unit = tests[tests["test"] != "binomial"]
    assert by_unit["n"].eq(1).all()
    assert not (by_unit["p_value"] < 1).any()


def test_stationary_play_is_rejected_no_more_than_it_should_be():
    counts = np.random.default_rng(0).binomial(10, np.array([0.66, 0.67])[:, None, None, None], (2, 400, 30, 4))
    verdicts = []
    for x, y in zip(*counts / 10, strict=True):
        paths = polar(x, y, (0.66, 0.67))
        found = [nonparametric.page(paths.theta, "increase"), nonparametric.wilcoxon(paths.rotation)]
        verdicts.append([each.p_value < 0.05 for each in (*found, nonparametric.t_test(x[:, 0], 0.66))])
    assert np.mean(verdicts, axis=0) == pytest.approx([0.05] * 3, abs=0.03)


def test_the_centre_of_a_tree_is_its_equilibrium():
    moves = [(role, stage) for stage in (1, 2) for role in ("player1", "player2")]
    rows = [(f"{p}{role}", p, role, round, stage, p) for p in (0.5, 0.34) for round in (1, 2) for role, stage in moves]
    table = pd.DataFrame(rows, columns=["subject", "group", "role", "round", "stage", "p"]).assign(
        action="A", state="Left"
    )
    found = dynamics(table, "asymmetric-information", statistics=["sda1", "brcr"], blocks=2)
    np.testing.assert_allclose(found.centres[["x", "y"]], [[0.66, 0.67], [0.5, 0.75]], atol=1e-6)
    assert "Trajectory" in found.render()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistics": ["efficiency", "alternation"]}, "several roles have"),
        ({"statistics": ["eficiency", "alternation"]}, "Did you mean 'efficiency'"),
        ({"statistics": ["efficiency"]}, "has two statistics"),
        ({"blocks": 1}, "at least 2"),
        ({"blocks": 41}, "no more than the rounds"),
        ({"about": (0.5,)}, "two numbers"),
        ({"about": (50, 50)}, "a rate from 0 to 1"),
    ],
)
def test_bad_options(options, message):
    table, game, names = pennies([SPIRAL])
    with pytest.raises(InputError, match=message):
        dynamics(table, game, **{"statistics": names, **options})
