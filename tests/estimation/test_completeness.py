"""Completeness, the shortfall, the default list and the first sentence, on figures that are worked by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import playfit
from playfit.estimation.comparison.default_list import full_list, short_list
from playfit.estimation.comparison.holding_out import Split
from playfit.estimation.comparison.shortfall import shortfall_table
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.results.play import Check
from playfit.results.rankings import Ceiling, Comparison
from playfit.results.shortfall import Shortfall
from playfit.statistics.completeness import completeness
from playfit.statistics.ranking import Units, rank

NAIVE, MODEL, BEST = np.array([[10.0, 12, 9, 11, 13], [6, 9, 5, 8, 7], [5, 6, 5, 5, 6]])
DILEMMA = {
    "roles": {"player": {"count": 2, "actions": {"d": 0, "c": 1}, "payoff": "3 * other - action"}},
    "protocol": {"rounds": 10, "feedback": "full"},
}


def test_the_interval_ends_at_the_shares_that_a_paired_test_just_rejects():
    share, *ends = completeness(MODEL, NAIVE, BEST, np.ones(5))
    assert share == pytest.approx(20 / 28)
    assert ends[0] < share < ends[1]
    for end in ends:
        assert stats.ttest_rel(NAIVE - MODEL, end * (NAIVE - BEST)).pvalue == pytest.approx(0.05)


def test_a_network_that_is_not_clearly_ahead_of_the_base_rate_gives_no_interval():
    unsure = completeness(MODEL, NAIVE, NAIVE - [5, -4, 3, -2, 0], np.ones(5))
    assert (unsure.share, np.isnan(unsure.lower)) == (10, True)
    assert np.isnan(completeness(MODEL, NAIVE, NAIVE + 1, np.ones(5)).share)


def finding(model=MODEL, choices=10_000, in_sample=5.0, inside=(True,) * 10):
    losses = {"rnn": BEST, "sfp": model, "base_rate": NAIVE}
    ranking = rank(losses, Units.of_choices(np.ones(5)), apart=["rnn"])
    table = ranking.table.assign(held_out=ranking.table["score"], in_sample=in_sample, path_msd=np.nan)
    table[["completeness", "completeness_lower", "completeness_upper"]] = [
        completeness(losses[name], NAIVE, BEST, np.ones(5)) for name in table["model"]
    ]
    paths = Check(title="", table=pd.DataFrame({"model": "sfp", "inside": inside}))
    ceiling = Ceiling("rnn", "base_rate", ("rnn",), choices)
    return Comparison(title="", table=table, ranking=ranking, ceiling=ceiling, parts={"paths": paths}).finding()


def test_the_first_sentences_say_who_leads_how_complete_it_is_and_how_it_plays():
    text = finding()
    assert "sfp has the best held-out score, 7, against 11 for base_rate" in text
    assert "It is 71% complete" in text
    assert "play resembles the data: its 95% bands hold 10 of 10" in text
    assert "ceiling" not in text
    assert "does not resemble the data" in finding(inside=(True, False, False))


def test_a_network_that_is_no_ceiling_is_not_passed_off_as_one():
    assert "It beats the network" in finding(model=BEST - 1)
    assert "too few for the network to be a ceiling" in finding(choices=900)
    assert "too few for the network to be a ceiling" in finding(in_sample=2.0)


def test_the_shortfall_is_found_where_it_was_put():
    rows = pd.MultiIndex.from_product([range(40), range(1, 11)], names=["subject", "round"]).to_frame(index=False)
    rows = rows.assign(group=rows["subject"] // 2, action=np.random.default_rng(0).choice(["c", "d"], len(rows)))
    panel = playfit.load_panel(rows, DILEMMA)
    cheated = ((panel.rows["payoff"].shift() == -1) & (panel.rows["round"] > 1)).to_numpy()
    table = shortfall_table(Split.of(panel, LikelihoodSettings()), 0.5 * cheated)
    outcomes = table[table["by"] == "last outcome"].set_index("where")
    assert outcomes["gap"][outcomes["gap"] > 0].to_dict() == {"after c that paid badly": 0.5}
    assert outcomes["choices"][["after c that paid badly", "in a match's first round"]].tolist() == [cheated.sum(), 40]
    assert table.groupby("by")["choices"].sum().tolist() == [400] * 3
    text = Shortfall(title="", table=table, model="sfp").finding()
    assert "widest after c that paid badly (0.5)" in text
    assert "react to the last round" in text


def test_the_default_list_follows_the_game():
    def names(game):
        return [each[0].partition("(")[0] for each in short_list(playfit.load_game(game))]

    assert {"strategies", "routine", "rnn"} <= set(names(DILEMMA))
    assert "strategies" not in names(DILEMMA | {"protocol": DILEMMA["protocol"] | {"matching": "random", "pool": 4}})
    assert "spillover" in names("closest-guess")
    assert ("isaw",) in full_list(playfit.load_game(DILEMMA))


@pytest.mark.parametrize("game", [DILEMMA, "closest-guess"])
def test_no_model_of_the_short_list_holds_the_zero_of_payoffs(game):
    for name in (name for each in short_list(playfit.load_game(game)) for name in each):
        model = playfit.load_model(name)
        assert ("reference" in model.parameters) == ("reference" in model.free)
