"""The whole-path check tests the experiment that was run."""

import pytest
from support import case

import playfit

pytestmark = pytest.mark.slow


def test_the_datas_own_matching_is_followed_whatever_the_game_file_says():
    strangers, partners = (case("partners", game, protocol={"rounds": 20}) for game in ("hunt-strangers", "hunt"))
    wrong, right = (playfit.check(each, "sfp(lam=3, w=0.5)", blocks=4) for each in (strangers, partners))
    assert wrong.table["predicted"].tolist() == right.table["predicted"].tolist()
    assert wrong.table["inside"].sum() >= 15
    assert 'The game has matching = "random", but partners never change' in repr(wrong)
    assert "matching" not in repr(right)


def test_strangers_are_not_simulated_as_partners():
    game = case("partners", "hunt-strangers").game
    play = playfit.simulate(game, "sfp(lam=3, w=0.5)", groups=60)
    found = playfit.check(play, "sfp(lam=3, w=0.5)", game=game.with_protocol({"matching": "fixed"}), blocks=4)
    assert found.table["inside"].mean() > 0.8
    assert "partners change" in repr(found)


def test_amounts_that_nobody_gives_do_not_count_as_resemblance():
    found = playfit.compare(case("two-amounts", "wide"), "sfp", heterogeneity="none")
    assert found.parts["paths"].table.query("model == 'sfp'")["inside"].count() == 25
    assert "does not resemble the data" in found.finding()
