"""`discover`: its arithmetic against the engine's, what it finds in simulated play, and what it keeps held out."""

from dataclasses import replace
from functools import cache

import jax
import numpy as np
import pytest

import playfit
from playfit.estimation.comparison.holding_out import Split
from playfit.estimation.discovery.finding import Finder, find
from playfit.estimation.discovery.logit import Entry, Logit
from playfit.estimation.discovery.offered import offered
from playfit.estimation.discovery.search import _steered, search
from playfit.estimation.discovery.stored import Stored, with_scores
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.models.naming import role_models

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("discovery")]

PLAYER = {"count": 2, "actions": ["rock", "paper", "scissors"], "payoff": "(action - other + 1) % 3"}
CYCLE = playfit.load_game({"roles": {"player": PLAYER}, "protocol": {"rounds": 40, "feedback": "full"}})
THREE = "rule(stay(when=won, weight=1.2), step(by=1, when=lost, weight=1), forgone(weight=1.5, rate=0.2))"


@cache
def play_of(model):
    return playfit.simulate(CYCLE, model, groups=60, seed=1).table


def finder_of(play, game=CYCLE, terms=(), **settings):
    split = Split.of(playfit.load_panel(play, game), settings := LikelihoodSettings(**settings))
    with jax.enable_x64(True):
        return Finder(split, Stored.of(split.choices, *offered(split.choices, terms), 0), settings, 10)


def labels(finder, held_out=None):
    return {finder.term(each).label for each in search(finder.sample(held_out), 10).entries}


@pytest.mark.parametrize(("rate", "error"), [(0.3, 1e-6), (0.2, 0.004)])
def test_stored_scores_give_the_engines_forecasts_and_nearly_so_between_the_stored_rates(rate, error):
    finder = finder_of(play_of(THREE), first_round=False)
    terms, gates = (list(map(repr, each)) for each in (finder.stored.terms, finder.stored.gated))
    entries = (
        Entry(terms.index("own(after=action_others, form=log)"), gates.index("stay(when=lost)"), np.log(rate), 0.6),
        Entry(terms.index("forgone"), 0, np.log(rate), 1.5),
    )
    model = playfit.models.Rule(*(finder.term(each).at(weight=each.weight) for each in entries))
    replayed = playfit.replay(finder.split.choices.panel, model).table["p_chosen"].to_numpy()[finder.stored.rows]
    assert abs(np.exp(-Logit(finder.sample(None), entries, np.zeros(0)).losses) - replayed).mean() < error


def test_stored_scores_give_the_engines_forecasts_where_options_are_shares_of_a_range():
    game = playfit.load_game("trust").with_protocol({"rounds": 5})
    split = Split.of(playfit.load_panel(playfit.simulate(game, "inertia", groups=10), game), LikelihoodSettings())
    term = playfit.load_model("own(spread=near)")
    with jax.enable_x64(True):
        stored = Stored.of(split.choices, [term], [playfit.load_model("stay")], 0)
    sample = Finder(split, stored, LikelihoodSettings(first_round=False), 10).sample(None)
    replayed = playfit.replay(split.choices.panel, playfit.models.Rule(term.at(weight=4, rate=0.3))).table["p_chosen"]
    assert len(stored.taken.place) > 1
    found = np.exp(-Logit(sample, (Entry(0, 0, np.log(0.3), 4),), np.zeros(0)).losses)
    np.testing.assert_allclose(found, replayed.to_numpy()[stored.rows], atol=1e-5)


def test_scores_that_are_worked_out_once_leave_the_likelihood_of_types_as_it_is():
    split = Split.of(playfit.load_panel(play_of(THREE), CYCLE), settings := LikelihoodSettings())
    rule = "rule(ahead(rate=0.4), stay(when=won))"
    plain = Problem.of(*split.fitted, role_models(f"mixture({rule}, {rule})", CYCLE), settings).plain
    values = np.tile([[0.3], [1], [-0.2], [0], [0.4], [0.6]], plain.subjects)
    np.testing.assert_allclose(with_scores(plain).forecasts(values).logs, plain.forecasts(values).logs, atol=1e-5)


def test_a_drift_displaces_a_stronger_term_only_if_the_rule_forecasts_alike(monkeypatch):
    finder = finder_of(play_of(THREE.replace("rule(", "rule(lean(to=1, when=late, weight=0.15), ")), first_round=False)
    for alike, steers in {0.0: False, 1.0: True}.items():
        monkeypatch.setattr("playfit.estimation.discovery.search._ALIKE", alike)
        sample = finder.sample(None)
        terms, gates = (list(map(repr, each)) for each in (finder.stored.terms, finder.stored.gated))
        places = (("stay", "stay(when=won)"), ("step(by=1)", "stay(when=lost)"), ("forgone", "stay"))
        rule = Logit(sample, tuple(Entry(terms.index(t), gates.index(g)) for t, g in places), np.zeros(0)).fit()
        drift = Entry(terms.index("lean(to=1)"), gates.index("stay(when=late)"))
        candidates = [Entry(k, gate) for gate in range(len(gates)) for k, _ in finder.stored.screened[0]]
        found = _steered(rule, candidates, np.where([each == drift for each in candidates], 5, np.inf), 3)
        assert (len(found.entries), drift[:2] in [each[:2] for each in found.entries]) == (3, steers)


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("uniform", set()),
        ("sfp(lam=2, w=0.2)", {"forgone"}),
        ("rl(lam=2, w=0.4)", {"obtained"}),
        (THREE, {"stay_won", "step_1_lost", "forgone"}),
    ],
)
def test_it_finds_the_truth_and_nothing_else(model, truth):
    assert labels(finder_of(play_of(model))) == truth


def test_held_out_choices_have_no_effect_on_a_folds_rule():
    finder = finder_of(play_of(THREE))
    held_out, stored = finder.split.fold == 0, finder.stored
    option = np.where(finder.split.fitted_rows(held_out)[stored.rows], stored.taken.place, 0)
    changed = replace(finder, stored=replace(stored, taken=stored.taken._replace(place=option)))
    assert search(changed.sample(held_out), 10).entries == search(finder.sample(held_out), 10).entries


def test_types_are_found_where_they_are():
    two = "mixture(rule(stay(when=won, weight=3)), rule(stay(when=won, weight=0.3)))"
    for model, count in {two: 2, THREE: 1}.items():
        finder = finder_of(play_of(model))
        rule = Logit(
            finder.sample(None), (Entry(2, list(map(repr, finder.stored.gated)).index("stay(when=won)")),), np.zeros(2)
        )
        found = finder.described(rule.fit())
        assert (len(found.types.shares), found.differs[0] > 2.5) == (count, count == 2)


def test_types_that_pull_opposite_ways_are_found_in_place_of_a_habit():
    finder = finder_of(play_of("mixture(rule(stay(weight=2)), rule(stay(weight=-1.5)))"))
    types = find(finder, None)[0].types.entries
    assert [[finder.term(each).label for each in own] for own in types] == [["stay"], ["stay"]]
    assert sorted(own[0].weight for own in types) == pytest.approx([-1.5, 2], abs=0.2)


def test_under_thin_feedback_no_term_reads_the_others():
    finder = finder_of(play_of(THREE), CYCLE.with_protocol({"feedback": "obtained"}))
    assert {each.needs for each in (*finder.stored.terms, *finder.stored.gated)} == {"obtained"}


def test_a_column_is_used_where_it_helps():
    play, rng = play_of("uniform"), np.random.default_rng(0)
    guess = rng.choice(PLAYER["actions"], len(play))
    beats = dict(zip(PLAYER["actions"], np.roll(PLAYER["actions"], -1), strict=True))
    action = np.where(rng.random(len(play)) < 0.4, list(map(beats.get, guess)), play["action"])
    play = play.drop(columns="payoff").assign(action=action, guess=guess, noise=rng.random(len(play)))
    finder = finder_of(play, terms=["guess", "noise"])
    found, outcome = find(finder, held_out := finder.split.fold == 0)
    assert [finder.term(each).label for each in found.types.entries[0]] == ["stated_guess_1"]
    assert outcome.losses[held_out].mean() / 40 == pytest.approx(-0.6 * np.log(0.6) - 0.4 * np.log(0.2), abs=0.04)


def test_codes_that_are_not_the_actions_are_not_read_as_actions():
    play = play_of("uniform")
    finder = finder_of(play.assign(label=play["action"], code=play.index % 3 + 1), terms=["label", "code"])
    assert {each.arguments["column"] for each in finder.stored.terms if each.name == "stated"} == {"label"}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"terms": "beleif"}, "column"), ({"terms": "sfp(w=0.2)"}, "no term"), ({"most_terms": 0}, "from 1 to 30")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(playfit.InputError, match=message):
        playfit.discover(play_of(THREE), game=CYCLE, **options)


def test_the_answer_is_an_ordinary_model_in_words(tmp_path):
    found = playfit.discover(play_of(THREE), "sfp", game=CYCLE, folds=2, checkpoints=tmp_path / "kept")
    terms = found.parts["terms"].table.set_index("term")
    assert found.table["model"].tolist()[:2] == ["rule", "sfp"]
    assert (terms["folds"] == 2).all()
    assert (terms["gain"] > 0).all()
    stay = terms.loc["stay(when=won)"]
    assert stay["words"] == "After earning more than others, people favour their last action."
    assert stay["lower"] < 1.2 < stay["upper"]
    refit = playfit.fit(play_of(THREE), found.text, game=CYCLE, heterogeneity="none")
    assert refit.estimates == pytest.approx(found.fit.estimates, abs=0.01)
    assert refit.table.set_index("parameter").loc["weight[stay_won]", "lower"] > stay["lower"]
    assert found.parts["sizes"].table["held_out"].iloc[-1] == pytest.approx(found.table["held_out"].iloc[0])
    assert f"T += rate (v - T); rate = {found.fit.held['rate[forgone]']:g}" in found.finding()
    assert "resembles the data" in found.finding()
    found.save(saved := tmp_path / "rule.json")
    found.report(tmp_path / "rule.html")
    assert playfit.simulate(CYCLE, saved).table.equals(playfit.simulate(CYCLE, found.fit).table)
    assert "stay" in playfit.table([saved]).render("markdown")


def test_pure_noise_gives_no_rule():
    found = playfit.discover(play_of("uniform"), "inertia", game=CYCLE, folds=2)
    assert found.finding().startswith("No term")
    assert found.table.set_index("model").loc["rule", "held_out"] == pytest.approx(np.log(3), abs=0.003)
    assert "rule" in str(found)
