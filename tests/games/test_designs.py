"""Designs beyond plain turns: who sees, who moves, what may be spent, and which decisions a statistic counts."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from support import values_of

import playfit
from playfit.games.files.loading import catalogue_files


def tables_of(name, **changes):
    """A catalogue game's tables, with entries added to some."""
    tables = tomllib.loads(catalogue_files()[name].read_text(encoding="utf-8"))
    return tables | {key: tables.get(key, {}) | entries for key, entries in changes.items()}


def test_a_statistic_counts_only_the_rounds_that_pass_its_test():
    moves = [0, "reject", 2, "accept", 1, "reject", 5, "reject"]
    rows = pd.DataFrame({"subject": range(8), "group": np.arange(8) // 2, "round": 1, "action": moves})
    found = playfit.describe(rows.assign(role=["proposer", "responder"] * 4), "ultimatum").statistics
    low = found.query("statistic == 'low_rejected' and role == 'responder'").iloc[0]
    assert (low["value"], low["n"]) == (pytest.approx(2 / 3), 3)


def test_a_statistic_need_not_be_defined_where_its_test_fails():
    game = tables_of("trust", statistics={"share": {"mean": "returned / (3 * sent)", "only_if": "sent > 0"}})
    found = values_of(playfit.predict(game, "uniform", groups=600), "share", role="receiver")
    assert found == pytest.approx([0.5], abs=0.01)


def test_only_the_role_that_sees_a_draw_may_go_by_it():
    game = tables_of("ultimatum", chance={"luck": {"values": [0, 10], "seen_by": "proposer"}})
    proposer, responder = (role.stages[0] for role in playfit.load_game(game).roles)
    assert [[seen.text for seen, _ in stage.sees] for stage in (proposer, responder)] == [["luck"], ["offer"]]
    game["stages"]["answer"]["sees"] = ["offer", "luck"]
    with pytest.raises(playfit.InputError, match="`seen_by` leaves out responder"):
        playfit.load_game(game)
    game["chance"]["luck"]["seen_by"] = "proposers"
    with pytest.raises(playfit.InputError, match="unknown viewer 'proposers'"):
        playfit.load_game(game)


@pytest.mark.parametrize("top", [10, "max(earned, 0)"])
def test_what_one_has_earned_limits_what_one_spends_on_points(top):
    game = tables_of("punishment", terms={"earned": "12 - action + 0.1 * sum(action)"})
    game["stages"]["punish"] |= {"action_range": [0, top], "in_all": "earned"}
    play = playfit.simulate(game, "uniform", groups=12, protocol={"rounds": 4}).table
    earned = 12 - play["action"] + 0.1 * play.groupby(["group", "round"])["action"].transform("sum")
    left = np.floor(earned.clip(0) + 1e-9) - play.filter(like="punish_").sum(axis=1)
    assert left.min() == 0 and left.max() > 3 and earned.min() < 0
    assert np.isfinite(playfit.score(play, "sfp", game=game).table["log_likelihood"]).all()
    play.loc[left.idxmin(), "punish_1" if play["position"][left.idxmin()] > 1 else "punish_2"] += 1
    with pytest.raises(playfit.InputError, match="punish is not an action that is open"):
        playfit.load_panel(play.drop(columns="payoff"), game)


@pytest.mark.parametrize("matching", ["fixed", "random"])
def test_roles_alternate(matching):
    protocol = {"redraw_roles": "alternate", "matching": matching, "rounds": 4}
    play = playfit.simulate("ultimatum", "uniform", groups=8, protocol=protocol).table
    proposes = play.pivot(index="subject", columns="round", values="role") == "proposer"
    assert (np.diff(proposes.to_numpy(int)) != 0).all()
    assert (play.groupby("subject")["group"].nunique().max() == 1) == (matching == "fixed")


@pytest.mark.parametrize("columns", [["group", "role"], ["group"], []])
def test_a_recipient_needs_no_rows(columns):
    play, model = playfit.simulate("dictator", "sfp(lam=0.3)", groups=12).table, "inequity(sfp(lam=0.3))"
    own = play.loc[play["role"] == "dictator", ["subject", "round", "action", "payoff", *columns]]
    panel = playfit.load_panel(own.rename(columns={"action": "offer"}), "dictator")
    assert not panel.incomplete.any() and panel.rows["unit"].nunique() == 12
    both = play.assign(offer=play["payoff"].where(play["role"] == "recipient", 10 - play["payoff"]))
    assert (
        playfit.load_panel(both.drop(columns="action"), "dictator").digest
        == playfit.load_panel(play, "dictator").digest
    )
    whole, alone = (playfit.score(each, model).table for each in (playfit.load_panel(play, "dictator"), panel))
    assert alone["log_likelihood"][0] == pytest.approx(whole["log_likelihood"][0])


def planned():
    game = tables_of("ultimatum", parameters={"pie": 4})
    game["stages"]["answer"]["for_each"] = "offer"
    return game


def test_under_the_strategy_method_one_plan_takes_effect_and_all_are_scored():
    plans = {f"if{offer}": [None, answer] for offer, answer in enumerate(["reject"] * 2 + ["accept"] * 3)}
    rows = pd.DataFrame({"subject": [1, 2], "group": 1, "round": 1, "role": ["proposer", "responder"], **plans})
    panel = playfit.load_panel(rows.assign(offer=[3, None]), planned(), columns={"answer": "if{target}"})
    assert panel.rows["payoff"].tolist() == [1, *[3] * 5]
    assert playfit.load_panel(panel.to_frame(), planned()).digest == panel.digest
    model, offers = "inequity(qre(lam=1), alpha=0.5, beta=0)", np.arange(5)
    accepts = expit(offers - 0.5 * (4 - 2 * offers).clip(0))
    np.testing.assert_allclose(playfit.replay(panel, model).table["forecast_accept"][1:], accepts)
    alone = playfit.load_panel(
        rows[1:].drop(columns="group").assign(offer=None), planned(), columns={"answer": "if{target}"}
    )
    np.testing.assert_allclose(playfit.replay(alone, model).table["forecast_accept"], accepts)
    agent = playfit.Agent("sfp(lam=1, w=1)", planned(), "responder")
    agent.learn(agent.choose(offer=3), offer=3)
    assert agent.probabilities(offer=1)["accept"] == pytest.approx(expit(1))


def test_an_equilibrium_has_only_the_plans_that_are_listed():
    game, offers = planned(), np.arange(5)
    game["stages"]["answer"]["for_each"] = {"offer": [0, 3]}
    plan, accepts = (offers > 1).astype(int), np.full(2, 0.5)
    for _ in range(200):
        made = softmax((4 - offers) * accepts[plan])
        accepts = expit(np.bincount(plan, made * offers) / np.bincount(plan, made))
    table = playfit.solve(game, qre=1).table
    assert table["information_set"].unique().tolist() == ["start", "offer = 0", "offer = 3"]
    np.testing.assert_allclose(table["probability"], [*made, *np.c_[1 - accepts, accepts].ravel()], atol=1e-8)
    rows = {"subject": [1, 2], "role": ["proposer", "responder"], "offer": [2, None], "group": 1, "round": 1}
    rows = pd.DataFrame(rows | {"answer_0": [None, "reject"], "answer_3": [None, "accept"]})
    found = playfit.score(rows, "qre(lam=1)", game=game).table["log_likelihood"][0]
    assert found == pytest.approx(np.log(made[2] * (1 - accepts[0]) * accepts[1]))


def test_a_plan_for_a_private_value_serves_all_the_values_nearest_to_it():
    game = {
        "chance": {"cost": {"range": [0, 4], "per": "player", "seen_by": "self"}},
        "roles": {"firm": {"count": 2, "payoff": "enter * (2 - cost)"}},
        "stages": {"enter": {"actions": ["out", "in"], "for_each": {"cost": [0, 3]}}},
        "protocol": {"rounds": 1, "feedback": "full"},
    }
    np.testing.assert_allclose(playfit.solve(game, qre=1).table["probability"][1::2], expit([1.5, -1]))


@pytest.mark.parametrize(("only_if", "returned"), [({}, 7.5), ({"only_if": "sent > 0"}, 8.25)])
def test_an_equilibriums_mean_counts_a_decision_with_one_action_open(only_if, returned):
    game = tables_of("trust")
    game["stages"]["returned"] |= only_if
    assert playfit.solve(game, qre=0).statistics["value"].tolist() == pytest.approx([5, returned])


@pytest.mark.slow
@pytest.mark.parametrize("model", ["inequity(qre(lam=1))", "inequity(sfp(lam=1, w=0.4))"])
def test_plans_are_simulated_as_direct_answers_would_be(model):
    play = playfit.simulate(planned(), model, groups=400).table
    answers = play[play["role"] == "responder"]
    assert (answers.filter(like="answer_").notna()).all(axis=None) and set(answers["action"]) == {"accept", "reject"}
    direct = playfit.predict("ultimatum", model, groups=4000, parameters={"pie": 4})
    assert answers["payoff"].mean() == pytest.approx(values_of(direct, "efficiency", role="responder")[0], abs=0.08)
    panel = playfit.load_panel(play[play["group"] <= 12], planned())
    assert len(panel.rows) == 12 * 10 * 6
    assert playfit.check(panel, model, copies=40, blocks=1).table["inside"].mean() > 0.7
