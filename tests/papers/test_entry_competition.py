"""The main job against Tables 4 and 5 of Erev, Ert and Roth (2010)."""

import numpy as np
import pandas as pd
import pytest
from manual import assert_quotes
from support import shared

import playfit

TABLE_4 = {
    "isaw": 1.512,
    "saw": 2.9,
    "nfp": 3.745,
    "nrl": 5.22,
    "ewa": 6.573,
    "sfp": 7.585,
    "rl": 11.09,
    "symmetric": 22.511,
    "pure": 36.741,
}


@pytest.fixture(scope="module")
def scores():
    return playfit.score("market-entry", list(TABLE_4)[::-1])


@pytest.mark.slow
def test_table_4_within_four_percent_and_in_order(scores):
    table = scores.to_frame().set_index("model")
    assert list(table.index) == list(TABLE_4)
    np.testing.assert_allclose(table["nmsd"], list(TABLE_4.values()), rtol=0.04)
    assert 0 < table.loc["isaw", "mc_error"] < 0.02


@pytest.mark.slow
def test_the_manual_quotes_these_scores(scores):
    ours, page = scores.to_frame().set_index("model")["nmsd"], "docs/erev-ert-roth-2010.md"
    order = ["pure", "symmetric", "rl", "nrl", "sfp", "nfp", "ewa", "saw", "isaw"]
    assert_quotes(page, "| Paper" + " | {}" * 9, *(TABLE_4[name] for name in order))
    assert_quotes(page, "| Ours" + " | {}" * 9, *ours[order], noise=0.005)


@pytest.mark.slow
def test_table_5(scores):
    paper = pd.read_csv(shared("figures/market-entry/table5.csv")).iloc[:, -6:]
    ours = scores.parts["predictions"].to_frame().query("model == 'isaw'")["predicted"].to_numpy().reshape(40, 6)
    assert (abs(ours - paper).max() <= [0.015, 0.015, 0.1, 0.1, 0.015, 0.015]).all()


@pytest.mark.slow
def test_the_scores_own_error_and_bias_are_what_seeds_show():
    study = playfit.load_study("market-entry")
    runs = pd.concat(playfit.score(study, "nfp", groups=100, seed=seed).to_frame() for seed in range(40))
    assert runs["nmsd"].std() == pytest.approx(runs["mc_error"].mean(), rel=0.3)
    assert (runs["nmsd"] - runs["mc_bias"]).mean() == pytest.approx(3.77, abs=0.06)


def test_new_games_follow_appendix_1():
    games = playfit.draw_games(5000, seed=1).to_frame()
    sizes = {*range(1, 11), *range(10, 101, 10)}
    assert (set(games.k), set(games.s), set(games.h), set(-games.l)) == (
        set(range(2, 8)),
        set(range(2, 7)),
        sizes,
        sizes,
    )
    assert (games.h > 10).mean() == pytest.approx(0.45, abs=0.025)
    assert abs(games.ph + games.l / (games.h - games.l)).max() <= 0.005 + 1e-12
