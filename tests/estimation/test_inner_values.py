"""`replay`'s part `values`, against the models' equations worked out by hand."""

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.models import Mixture

ACTIONS = ["hare", "stag"]


@pytest.fixture(scope="module")
def play():
    return playfit.simulate("stag-hunt", "rl(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20}).table


def values_of(play, model, **options):
    return playfit.replay(play, model, **{"game": "stag-hunt", **options}).parts["values"].table


def reinforced(table, payoffs, w):
    """Each row's attractions and prediction error under `rl`, at each row's rate. A missing payoff teaches nothing."""
    rows, attractions = [], {}
    for subject, action, payoff, rate in zip(table["subject"], table["action"], payoffs, w, strict=True):
        own = attractions.setdefault(subject, dict.fromkeys(ACTIONS, 0.0))
        rows.append([*own.values(), error := payoff - own[action]])
        own[action] += rate * np.nan_to_num(error)
    return np.array(rows)


def shown(table, label=""):
    return table[[f"attraction{label}_hare", f"attraction{label}_stag", f"prediction_error{label}"]].to_numpy()


def payoffs_of(table, play):
    keys = ["subject", "round"]
    return table[keys].astype(str).merge(play.astype(dict.fromkeys(keys, str)), on=keys)["payoff"]


def test_attractions_and_errors_follow_the_equation(play):
    table = values_of(play, "rl(lam=1.5, w=0.3)")
    assert len(table) == len(play)
    assert shown(table) == pytest.approx(reinforced(table, payoffs_of(table, play), [0.3] * len(table)))
    forecasts = playfit.replay(play, "rl(lam=1.5, w=0.3)", game="stag-hunt").table
    assert table["probability_stag"].to_numpy() == pytest.approx(forecasts["forecast_stag"])


def test_a_round_that_teaches_nothing_has_no_error(play):
    gaps = play[(play["round"] != 3) | play.duplicated(["group", "round"])]
    gaps = gaps.assign(payoff=gaps["payoff"].mask(gaps["round"] == 3))
    table = values_of(gaps, "rl(lam=1.5, w=0.3)")
    assert table["prediction_error"].isna().tolist() == (table["round"] == 3).tolist()
    expected = reinforced(table, payoffs_of(table, gaps), [0.3] * len(table))
    assert shown(table) == pytest.approx(expected, nan_ok=True)


def test_each_type_has_its_own_columns(play):
    table = values_of(play, Mixture(*map(playfit.load_model, ["rl(lam=1.5, w=0.3)", "sfp"]), labels="ab"))
    assert shown(table, "[a]") == pytest.approx(reinforced(table, payoffs_of(table, play), [0.3] * len(table)))
    chosen = {
        label: np.log(np.where(table["action"] == "stag", *(table[f"probability[{label}]_{a}"] for a in ACTIONS[::-1])))
        for label in "ab"
    }
    odds = pd.Series(chosen["a"] - chosen["b"]).groupby(table["subject"]).transform("sum")
    assert table["p_type[a]"].to_numpy() == pytest.approx(1 / (1 + np.exp(-odds)))


def test_a_rule_s_terms_add_up_to_its_score(play):
    table = values_of(play, "rule(stay(weight=0.7), obtained(weight=1.5, rate=0.3))").query("round > 1")
    last = play.sort_values(["subject", "round"]).query("round < 20")["action"].to_numpy()
    assert table["term[stay]_stag"].to_numpy() == pytest.approx(0.7 * (last == "stag"))
    parts = table.filter(regex=r"term.*_stag").sum(axis=1) - table.filter(regex=r"term.*_hare").sum(axis=1)
    assert parts.to_numpy() == pytest.approx(table["score_stag"] - table["score_hare"])


@pytest.mark.slow
def test_a_decision_that_was_spared_has_no_values():
    play = playfit.simulate("centipede", "uniform", groups=2, protocol={"rounds": 4}).table
    replay = playfit.replay(play, "rl", game="centipede")
    shown, was_open = replay.parts["values"].table["probability_take"], replay.table["scored"]
    assert shown.notna().tolist() == was_open.tolist()
    assert shown[was_open].to_numpy() == pytest.approx(replay.table["forecast_take"][was_open])


def test_a_model_that_notes_nothing_shows_its_state(play):
    class Tally(playfit.Model):
        def start(self, setting, key):
            return setting.zeros()

        def choose(self, state, setting, key):
            return setting.logit(0.1 * state)

        def learn(self, state, feedback, setting):
            return state + feedback.chosen

    table = values_of(play, Tally())
    is_stag = table["action"] == "stag"
    assert table["state_stag"].tolist() == (is_stag.groupby(table["subject"]).cumsum() - is_stag).tolist()
    assert table["score_stag"].to_numpy() == pytest.approx(0.1 * table["state_stag"])


@pytest.mark.slow
def test_a_fit_gives_each_person_their_posterior_means():
    play = playfit.simulate("stag-hunt", "rl(lam=1.5, w=0.3)", spreads={"w": 1.5}, groups=24, protocol={"rounds": 20})
    fit = playfit.fit(play, "rl(lam=1.5)", game="stag-hunt", first_round=False)
    table = values_of(play.table, fit)
    own = table.groupby("subject")["w"].first()
    assert own.std() > 0.03
    assert own[fit.people["subject"]].to_numpy() == pytest.approx(fit.people["w"], abs=0.01)
    assert shown(table) == pytest.approx(reinforced(table, payoffs_of(table, play.table), table["w"]))


@pytest.mark.slow
def test_by_person_takes_the_estimates_of_the_fit(play):
    few = play[play["group"].isin(play["group"].unique()[:2])]
    table, fit = values_of(few, "rl(w=0.3)", by="person"), playfit.fit(few, "rl(w=0.3)", game="stag-hunt", by="person")
    estimates = fit.table.query("parameter == 'lam'").set_index("subject")["estimate"]
    assert table.groupby("subject")["lam"].first()[estimates.index].to_numpy() == pytest.approx(estimates)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "model", "column"),
    [
        ("stag-hunt", "isaw", "surprise"),
        ("stag-hunt", "ibl", "blended_value_stag"),
        ("stag-hunt", "inequity(ewa)", "utility"),
        ("stag-hunt", "ba", "expected_payoff_stag"),
        ("prisoners-dilemma", "strategies(alld, tft)", "p_type[tft]"),
        ("ultimatum", "offer=rl, answer=sfp", "attraction[answer]_accept"),
    ],
)
def test_other_families_have_values(game, model, column):
    play = playfit.simulate(game, model, groups=4, protocol={"rounds": 5, "continuation": None}).table
    table = values_of(play, model, game=game)
    assert len(table) == len(play)
    assert table[column].dropna().nunique() > 1
