"""Known answers on real choices, from an independent implementation."""

import numpy as np
import pytest
from manual import assert_quotes
from support import shared

import playfit


@pytest.fixture(scope="module")
def patent_race():
    columns = {"subject": "sub", "round": "t", "action": "s1", "other_action": "s2", "payoff": "r"}
    return playfit.load_panel(
        shared("data/patent-race/experiment1.csv"), shared("games/patent-race.toml"), columns=columns
    )


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("re0(strength=0)", [0.310081, 0.355843, -np.inf]),
        ("re0(strength=6)", [0.308830, 0.355843, -25890.337]),
        ("inertia(same=0.75)", [0.330909, 0.341366, -32760.657]),
        ("ewa(lam=0.7, phi=0.8, delta=0.5, rho=0.6)", [0.319779, 0.372573, -30105.489]),
        ("ba(lam=0.5, delta=0.1, strength=0)", [0.386109, 0.584709, -42922.164]),
    ],
)
def test_scores(patent_race, model, expected):
    row = playfit.score(patent_race, model, from_round=11).to_frame().iloc[0]
    assert row["n"] == 28_840
    assert (row["impossible"] > 0) == np.isinf(expected[2])
    np.testing.assert_allclose(row[["msd", "poi", "log_likelihood"]].astype(float), expected, rtol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "estimates", "height"),
    [
        ("ewa", [0.9244, 0.9126, 0.0235, 0.8951], -31275.37),
        ("rl", [0.983, 0.0879], -32974.02),
        ("nrl(first_regret=1)", [2.515, 0.0843], -33055.75),
        ("nfp(first_regret=1)", [6.341, 0.0179], -45900.88),
        ("sfp", [2.390, 0.0167], -47209.50),
    ],
)
def test_pooled_maxima(patent_race, model, estimates, height):
    fit = playfit.fit(patent_race, model, heterogeneity="none", first_round=False)
    assert fit.statistics["log_likelihood"] == pytest.approx(height, abs=0.1)
    np.testing.assert_allclose(fit.table["estimate"], estimates, rtol=5e-3)
    if model == "ewa":
        assert_quotes("docs/real-data.md", "The pooled delta is then {}", fit.estimates["delta"])


@pytest.mark.slow
def test_the_manual_quotes_the_pooled_delta(patent_race):
    fit = playfit.fit(patent_race, "ewa", heterogeneity="none")
    assert_quotes("docs/real-data.md", "Pooled, delta is {}", fit.estimates["delta"])
    assert_quotes("docs/real-data.md", "for its first {} people", len(fit.log_likelihoods))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "game", "action", "n"),
    [("ztree/221215_1449.xls", "public-goods", "Contribution", 20), ("otree/v6_entry.csv", "otree-entry", "enter", 38)],
)
def test_lab_exports_are_scored(file, game, action, n):
    options = {"game": shared(f"games/{game}.toml"), "columns": {"action": action}}
    assert playfit.score(shared(f"data/{file}"), "inertia", **options).table["n"][0] == n
    fit = playfit.fit(shared(f"data/{file}"), "inertia", **options)
    assert fit.table["std_error"].isna().all()
    assert any("at least 3 independent units" in note for note in fit.notes)


@pytest.mark.slow
def test_isaw_is_not_left_below_its_special_case_and_admits_a_plateau():
    """On these data `saw` reaches -9,666, and any w up to 0.1 fits within 2 points of the best."""
    data, game = shared("data/volunteer/play.csv"), shared("games/volunteer.toml")
    fit = playfit.fit(data, "isaw", game=game, columns={"action": "dec"})
    assert fit.statistics["log_likelihood"] > -9630
    assert fit.table.set_index("parameter").loc["w", "lower"] == 0
