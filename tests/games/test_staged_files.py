"""What game files can say beyond aggregates, and what they are refused."""

import itertools
import statistics

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.games.networks import adjacency


def game(payoff="action", count=5, top=9, role=(), **tables):
    own = {"count": count, "action_range": [0, top], "payoff": payoff, **dict(role)}
    protocol = {"rounds": 3, "feedback": "full", **tables.pop("protocol", {})}
    return {"roles": {"member": own}, "protocol": protocol, **tables}


def rows(actions, **columns):
    """Groups [group, member] in their first round."""
    actions = np.atleast_2d(actions)
    group, position = np.indices(actions.shape).reshape(2, -1) + 1
    table = {"group": group, "subject": 100 * group + position, "position": position, "action": actions.ravel()}
    return pd.DataFrame({"round": 1, **table, **columns})


def others(actions, me):
    return [*actions[:me], *actions[me + 1 :]]


def beside(actions, me):
    return [actions[me - 1], actions[(me + 1) % len(actions)]]


FORMULAS = {
    "sum(action ** 2)": lambda a, i: sum(x**2 for x in a),
    "mean(sqrt(action), over=others)": lambda a, i: statistics.mean(x**0.5 for x in others(a, i)),
    "median(action, over=others) + 10 * median(-action)": lambda a, i: (
        statistics.median(others(a, i)) - 10 * statistics.median(a)
    ),
    "rank(action) + 10 * ties(action)": lambda a, i: 1 + sum(x > a[i] for x in a) + 10 * a.count(a[i]),
    "rank(action, over=neighbours)": lambda a, i: 1 + sum(x > a[i] for x in beside(a, i)),
    "sum(max(action - own(action), 0), over=others)": lambda a, i: sum(max(x - a[i], 0) for x in a),
    "max(min(action, over=neighbours), over=neighbours)": lambda a, i: max(
        min(beside(a, j % 5)) for j in (i - 1, i + 1)
    ),
    "sum(rank(action) * position) + log(1 + exp(action))": lambda a, i: (
        np.log(1 + np.exp(a[i])) + sum((1 + sum(x > a[j] for x in a)) * (j + 1) for j in range(5))
    ),
    "floor(action / 2) + ceil(action / 3) + min(abs(action - mean), over=member)": lambda a, i: (
        a[i] // 2 - (-a[i] // 3) + min(abs(x - statistics.mean(a)) for x in a)
    ),
}


@pytest.mark.parametrize("formula", FORMULAS)
def test_sums_over_members_match_plain_python(formula):
    actions, by_hand = np.random.default_rng(0).integers(6, size=(8, 5)).tolist(), FORMULAS[formula]
    panel = playfit.load_panel(rows(actions), game(formula, top=5, network={"shape": "ring"}))
    np.testing.assert_allclose(panel.rows["payoff"], [by_hand(a, i) for a in actions for i in range(5)])
    forgone = [[by_hand([*a[:i], x, *a[i + 1 :]], i) for a in actions for i in range(5)] for x in range(6)]
    np.testing.assert_allclose(panel.feedback(0).forgone[0], forgone)


def test_terms_and_sums_of_actions_leave_a_game_simultaneous():
    terms = {"kept": "20 - action", "pot": "share * sum(action)", "share": "2 / size"}
    named = playfit.load_game(game("kept + pot", "size", 20, terms=terms, parameters={"size": 4}), {"size": 50})
    assert named.rules.aggregates
    assert named.players == 50
    assert named.rules.payoff_range(named.scope) == pytest.approx((0.8, 59.2))


def test_counts_and_ranges_follow_the_parameters():
    tables = game(count="2 * pairs", top="top", role={"step": 0.25}, parameters={"pairs": 1, "top": 1})
    tables["protocol"]["rounds"] = "10 * pairs"
    changed = playfit.load_game(tables, {"pairs": 3, "top": "1/2"})
    assert (changed.players, changed.protocol.rounds, changed.roles[0].actions) == (6, 30, ("0", "0.25", "0.5"))
    assert changed.with_protocol({"rounds": 4}).with_parameters({"pairs": 2}).protocol.rounds == 4


@pytest.mark.parametrize(
    ("network", "degrees"),
    [
        ({"shape": "ring", "reach": 2}, [4] * 6),
        ({"shape": "grid", "columns": 3}, [2, 3, 2, 2, 3, 2]),
        ({"shape": "grid", "columns": 3, "wraps": True}, [3] * 6),
        ({"shape": "star"}, [5, 1, 1, 1, 1, 1]),
        ({"edges": [[1, 2], [2, 1], [2, 6]]}, [1, 2, 0, 0, 0, 1]),
    ],
)
def test_networks_have_their_degrees(network, degrees):
    loaded = playfit.load_game(game("sum(action, over=neighbours)", 6, network=network))
    assert adjacency(loaded.rules.group.edges, 6).sum(0).tolist() == degrees


@pytest.mark.parametrize(
    ("payoff", "shown", "level"),
    [
        ("total - action", ["total"], "forgone"),
        ("minimum - action", ["minimum"], "obtained"),
        ("maximum", ["total"], "obtained"),
    ],
)
def test_shown_terms_give_forgone_payoffs_only_if_they_suffice(payoff, shown, level):
    panel = playfit.load_panel(rows([1, 2, 3, 4, 5]), game(payoff, protocol={"feedback": shown}))
    assert panel.game.protocol.feedback == level
    assert panel.revealed(0, ["shown"])["shown"][shown[0]][0] == {"total": 15, "minimum": 1}[shown[0]]


PAIRS = {"points": {"about": "each other member", "action_range": [0, 3]}}
PRIVATE = {"value": {"range": [0, 9], "per": "player", "seen_by": "self"}}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (game("action / sum(action ** 2)"), "divides by zero.*action is 0, 0, 0, 0, 0"),
        (game("a", terms={"a": "b", "b": "a"}), "a uses b uses a|b uses a uses b"),
        (game("points", stages=PAIRS), r"given\(points\)"),
        (game("sum(action, over=neighbours)"), "unknown set of members 'neighbours'"),
        (game("sum(action, others)"), "over=others"),
        (game("rank(action)", 201), "past the limit of 200"),
        (game("given(points)", 17, stages=PAIRS), "past the limit of 16"),
        (game(role={"sees": "later"}, stages={"later": {"actions": ["a", "b"]}}), "not decided before this stage"),
        (game(role={"sees": "max(value)"}, chance=PRIVATE), "which is private"),
        (game(role={"sees": "luck"}, chance={"luck": {"values": [0, 1]}}), "which nobody sees"),
        (
            game(chance={"win": {"values": [0, 1], "probabilities": ["1 - action / 9", "action / 9"]}}),
            "differs between",
        ),
        (game(chance={"win": {"lottery": "action - 1"}}), "probabilities are not all at least 0"),
        (game(stages={"more": {"action_range": [1, "action"]}}), "leaves no action open, when action is"),
        (game("role == 'boss'"), "there is no role 'boss'"),
        (game(count="size", parameters={"size": 2.5}), "whole number"),
        (
            game(
                stock={"pot": {"start": 0, "next": "pot", "range": [0, 1]}}, protocol={"matching": "random", "pool": 2}
            ),
            "the groups change meanwhile",
        ),
    ],
)
def test_bad_games_are_refused_with_the_cause(tables, message):
    with pytest.raises(playfit.InputError, match=message):
        playfit.load_game(tables)


def test_a_sole_movers_decision_is_not_summed_over_the_group():
    tables = game("sum(offer)", stages={"offer": {"role": "boss", "action_range": [0, 3]}})
    tables["roles"]["boss"] = {"payoff": "0"}
    with pytest.raises(playfit.InputError, match="once for each member"):
        playfit.load_game(tables)


def test_a_budget_limits_each_later_target():
    tables = game("given(points)", 4, stages={"points": PAIRS["points"] | {"in_all": 4}})
    points = {"points_1": 0, "points_2": [3, 0, 0, 0], "points_3": [1, 0, 0, 0], "points_4": 0}
    panel = playfit.load_panel(rows([1, 1, 1, 1], **points), tables)
    assert panel.legal.sum(1)[:4].tolist() == [10, 4, 2, 1]
    with pytest.raises(playfit.InputError, match="points is not an action that is open"):
        playfit.load_panel(rows([1, 1, 1, 1], **points | {"points_4": [1, 0, 0, 0]}), tables)


CAPPED = game("received(points)", 4, stages={"points": PAIRS["points"] | {"in_all": 4}})


def test_no_position_comes_first_under_a_budget():
    """Even chances make every way of spending as likely, so each target gets their mean."""
    actions = range(PAIRS["points"]["action_range"][1] + 1)
    allowed = np.array([each for each in itertools.product(actions, repeat=3) if sum(each) <= 4])
    play = playfit.simulate(CAPPED, "uniform", groups=2000).table
    np.testing.assert_allclose(play.groupby("position")["payoff"].mean(), allowed.sum(1).mean(), atol=0.1)
    scored = playfit.replay(play[play["group"] <= 5], "uniform", game=CAPPED).table.query("stage == 'points'")
    np.testing.assert_allclose(scored.groupby(["subject", "round"])["p_chosen"].prod(), 1 / len(allowed))


def test_a_likelihood_under_a_budget_does_not_depend_on_how_members_are_numbered():
    tables = game("received(points) - given(points ** 2)", 4, stages={"points": PAIRS["points"] | {"in_all": 4}})
    random = np.random.default_rng(0)
    spent = [np.insert(random.multinomial(4, [0.25] * 4)[:3], seat, 0) for seat in [0, 1, 2, 3] * 3]
    play = pd.DataFrame(spent, columns=[f"points_{place}" for place in (1, 2, 3, 4)])
    play = play.assign(
        group=1, subject=[1, 2, 3, 4] * 3, round=np.repeat([1, 2, 3], 4), action=random.integers(5, size=12)
    )
    mirrored = play.rename(columns={f"points_{place}": f"points_{5 - place}" for place in (1, 2, 3, 4)})
    first, second = (
        np.log(playfit.replay(each, "ewa(lam=0.5)", game=tables).table["p_chosen"]).sum()
        for each in (play.assign(position=play["subject"]), mirrored.assign(position=5 - play["subject"]))
    )
    assert first == pytest.approx(second, abs=1e-9)


def test_a_missing_move_leaves_the_rest_of_the_round_unscored():
    play = pd.DataFrame({"subject": [1, 2] * 2, "group": 1, "round": [1, 1, 2, 2], "role": ["sender", "receiver"] * 2})
    panel = playfit.load_panel(play.assign(action=[None, 5, 4, 5]), "trust")
    assert panel.chosen.tolist() == [True, False, True]
    assert panel.revealed(1, ["chosen"])["chosen"].sum((0, 1)).tolist() == [0, 1]


def test_a_signal_teaches_only_at_its_own_level():
    """Action 1 pays the state, less 1. Each of a person's two signals has been met once, and paid -1 or 1."""
    tables = game("action * (state - 1)", 1, 1, role={"sees": "state + error"})
    tables["chance"] = {"state": {"values": [0, 2]}, "error": {"values": [0, 1], "per": "player"}}
    play = pd.DataFrame({"subject": 1, "round": [1, 2, 3, 4], "action": 1, "state": [0, 2, 0, 2], "error": 0})
    for model in ("sfp(lam=1, w=1)", "ba(lam=1, delta=1)"):
        chosen = playfit.replay(play, model, game=tables).table["p_chosen"]
        np.testing.assert_allclose(chosen[2:], 1 / (1 + np.exp([1, -1])))


def test_the_rest_of_a_group_learn_on_when_one_leaves():
    play = pd.concat(
        [rows([1, 1, 1], round=round, points_1=0, points_2=0, points_3=0, payoff=1) for round in (1, 2, 3)]
    )
    play = play[(play["position"] < 3) | (play["round"] == 1)]
    table = playfit.replay(play, "rl(lam=1, w=0.5)", game=game("action", 3, 1, stages=PAIRS)).table
    chosen = table.query("stage == 'action' and subject == 101")["p_chosen"]
    np.testing.assert_allclose(chosen, 1 / (1 + np.exp([0, -0.5, -0.75])))


def test_what_is_learned_at_one_value_serves_nearby_ones():
    """One round at the value 2 moves the cell at 2 only, and the value 3 is halfway to the next."""
    chance = {"value": {"range": [0, 8], "per": "player", "seen_by": "self"}}
    tables = game("action * value", 1, 1, chance=chance)
    play = pd.DataFrame(
        {"subject": np.repeat([1, 2, 3], 2), "round": [1, 2] * 3, "action": 1, "value": [2, 2, 2, 3, 2, 4]}
    )
    chosen = playfit.replay(play, "rl(lam=1, w=1)", game=tables).table.query("round == 2")["p_chosen"]
    learned = 1 / (1 + np.exp(-2))
    np.testing.assert_allclose(chosen, [learned, (learned + 0.5) / 2, 0.5])


def test_an_answered_move_is_learned_from_what_it_paid():
    """The sender earns 12 by sending 1 and then 8 by sending 2. Amounts never sent count for the mean, 10."""
    play = pd.DataFrame(
        {"subject": [1, 2] * 3, "group": 1, "round": [1, 1, 2, 2, 3, 3], "role": ["sender", "receiver"] * 3}
    )
    table = playfit.replay(play.assign(action=[1, 3, 2, 0, 1, 3]), "sfp(lam=1, w=1)", game="trust").table
    np.testing.assert_allclose(table["p_chosen"][2], np.exp(2) / (np.exp(2) + np.exp(-2) + 9))
    np.testing.assert_allclose(table["p_chosen"][3], 1 / 4)  # returning 0 to 3, before any experience


@pytest.mark.slow
def test_a_panel_of_several_shapes_scores_as_its_parts_do():
    tables = game("top - action + 0.5 * total", "size", "top", parameters={"size": 2, "top": 4})
    random, parts = np.random.default_rng(0), []
    for place, (size, top) in enumerate([(2, 4), (3, 6)]):
        rounds = [rows(random.integers(top + 1, size=(3, size)), round=round) for round in (1, 2, 3)]
        parts.append(pd.concat(rounds).assign(session=place, size=size, top=top))
    models = ["stewa(lam=0.5)", "inequity(sfp, alpha=0.5, beta=0.2)"]
    whole, *each = (
        playfit.score(part, models, game=tables).table.set_index("model")["log_likelihood"]
        for part in (pd.concat(parts), *parts)
    )
    np.testing.assert_allclose(whole.sort_index(), (each[0] + each[1]).sort_index())


def test_nobody_learns_from_a_round_without_feedback():
    play = pd.DataFrame({"subject": 1, "round": [1, 2, 3], "action": 1})
    tables = game("action", 1, 1, protocol={"feedback_if": "round > 1"})
    chosen = playfit.replay(play, "rl(lam=1, w=1)", game=tables).table["p_chosen"]
    np.testing.assert_allclose(chosen, [0.5, 0.5, 1 / (1 + np.exp(-1))])
