"""A saved fit means the same in any game: actions go by label, and another scale of payoffs is named."""

import json
import tomllib

import pytest
from support import CASES, ROOT, case, values_of

import playfit
from playfit.notes import Caution

pytestmark = pytest.mark.slow
FIRST = (case("hunt").rows.query("round == 1")["action"] == "stag").mean()
RELEASED = ROOT / "tests/outputs/format_2"
"""Fits that playfit 0.2.0 saved, and what it predicted from them."""


def hunt(role="hunter", **changes):
    tables = tomllib.loads((CASES / "hunt.toml").read_text())
    return tables | {"roles": {role: tables["roles"]["hunter"] | changes}}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("fits") / "hunt.json"
    playfit.fit(case("hunt"), "sfp", heterogeneity="none").save(path)
    return path


def stag(game, model, **options):
    found = playfit.predict(game, model, groups=4000, blocks=10, **options)
    return values_of(found, "rate_stag"), [note for note in found.notes if isinstance(note, Caution)]


@pytest.mark.parametrize("game", [hunt(actions={"stag": 1, "hare": 0}), hunt(role="player")])
def test_the_same_game_gives_the_same_play(saved, game):
    rates, cautions = stag(game, saved)
    assert rates == pytest.approx(stag(hunt(), saved)[0], abs=0.03)
    assert rates[0] == pytest.approx(FIRST, abs=0.02)
    assert not cautions


def test_a_further_action_leaves_the_others_their_odds(saved):
    rates, (caution,) = stag(hunt(actions={"hare": 0, "rest": 2, "stag": 1}), saved)
    assert rates[0] == pytest.approx(FIRST * 2 / 3, abs=0.02)
    assert "as far as the actions match" in caution
    assert "is not used" in playfit.simulate(hunt(actions=["a", "b"]), saved).notes[0]


@pytest.mark.parametrize("model", ["sfp", "ewa(reference=free, rho=phi)", "rnn"])
def test_another_unit_is_named_first_and_can_be_converted(model, tmp_path):
    playfit.fit(case("hunt"), model).save(path := tmp_path / "fit.json")
    in_cents = {"parameters": {"unit": 100}}
    mistaken = playfit.predict(hunt(), path, **in_cents)
    assert repr(mistaken).startswith(f"{mistaken.opening()}Payoffs run from 0 to 500 here")
    assert any(isinstance(note, Caution) for note in playfit.score(case("hunt", unit=100), path).notes)
    rates, cautions = stag(hunt(), f"{path} times 100", **in_cents)
    assert rates == pytest.approx(stag(hunt(), path)[0], abs=0.002)
    assert not cautions


@pytest.mark.parametrize(("name", "predicted"), json.loads((RELEASED / "predictions.json").read_text()).items())
def test_a_fit_of_format_2_opens_whole_and_predicts_as_it_did(name, predicted):
    written = json.loads((RELEASED / name).read_text())
    assert playfit.load_fit(RELEASED / name).table["estimate"].tolist() == [e["estimate"] for e in written["estimates"]]
    found = playfit.predict(hunt(), RELEASED / name, groups=400).table["value"]
    assert found.tolist() == pytest.approx(predicted, abs=2e-3)
