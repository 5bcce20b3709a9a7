import itertools

import numpy as np
import pytest
from example_trees import kuhn_poker, staged_game

from playfit import limits
from playfit.errors import InputError, NotApplicable
from playfit.games import build_tree, catalogue, load_game
from playfit.games.trees.nodes import CHANCE, DECISION, TERMINAL


def entry(play):
    cost = play.chance("cost", {"low": "p", "high": "1 - p"})
    play.pay("entrant", 1)
    if play.choose("entrant", ["out", "in"], knows=cost) == "in":
        play.pay("entrant", "-fee")
        play.pay("entrant", -1 if cost == "high" else 0)
        fights = play.choose("incumbent", ["yield", "fight", "merge"]) == "fight"
        play.pay("entrant", 0 if fights else 5)
        play.record("incumbent", fights=fights)
    else:
        play.pay("incumbent", "2 * fee")


@pytest.fixture
def game():
    return build_tree(entry, ["entrant", "incumbent"], parameters={"p": 0.25, "fee": 2})


def test_the_node_table_is_in_preorder(game):
    table = game.rules.table
    assert table.kind[:7].tolist() == [CHANCE, DECISION, TERMINAL, DECISION, TERMINAL, TERMINAL, TERMINAL]
    assert table.parent.tolist() == [-1, 0, 1, 1, 3, 3, 3, 0, 7, 7, 9, 9, 9]
    assert table.depth[:5].tolist() == [0, 1, 2, 2, 3]
    assert table.children[[0, 3]].tolist() == [[1, 7, -1], [4, 5, 6]]
    assert table.set[table.kind == DECISION].tolist() == [0, 0, 1, 0]


def test_terminal_histories(game):
    tree = game.rules
    assert tree.payoffs(game.scope).T.tolist() == [[1, 4, -1, 4, 1, 3, -2, 3], [4, 0, 0, 0, 4, 0, 0, 0]]
    assert tree.chance_probabilities(game.scope).tolist() == [0.25] * 4 + [0.75] * 4
    assert tree.actions_taken(0).T.tolist() == [[0, 1, 1, 1, -1, -1, -1, -1], [-1, -1, -1, -1, 0, 1, 1, 1]]
    assert tree.last_moves(1)[:3].tolist() == [[-1, -1], [0, 0], [0, 1]]
    assert tree.draws["cost"].tolist() == ["low"] * 4 + ["high"] * 4
    np.testing.assert_array_equal(tree.statistics[0].values, [np.nan, 0, 1, 0] * 2)


def test_a_tree_holds_no_parameter_and_is_equal_by_value(game):
    other = build_tree(entry, ["entrant", "incumbent"], parameters={"p": 0.5, "fee": 3})
    assert (other.rules, hash(other.rules)) == (game.rules, hash(game.rules))
    assert other.rules.payoffs(other.scope)[0].tolist() == [1, 6]
    with pytest.raises(InputError, match=r"'cost' has the probabilities 1\.5, -0\.5"):
        game.with_parameters({"p": 1.5})


@pytest.mark.parametrize(
    ("name", "cells"), [("asymmetric-information", [6, 3]), ("asymmetric-information-full", [10, 5])]
)
def test_the_asymmetric_information_game(name, cells):
    game = load_game(name, {"p": "0.34"})
    assert name in catalogue()
    assert [len(role.sets) for role in game.roles] == [10, 5]
    assert [len(role.cells) for role in game.roles] == cells
    assert (game.protocol.rounds, game.protocol.matching, game.protocol.feedback) == (40, "fixed", "full")
    two_stages = staged_game(2, 0.34)
    assert (game.rules.payoffs(game.scope) == two_stages.rules.payoffs(two_stages.scope)).all()


def test_slots_are_coded_alike_within_a_stage():
    informed, uninformed = load_game("asymmetric-information").roles
    assert [each.actions[each.slots.index(0)] for each in informed.sets] == list("AAAAABBBBB")
    assert [each.actions[each.slots.index(0)] for each in uninformed.sets] == list("ABBAA")
    assert [each.stage for each in uninformed.sets] == [0, 1, 1, 1, 1]
    assert uninformed.parents.tolist() == [[-1, -1], [0, 0], [0, 1], [0, 0], [0, 1]]


def test_initial_probabilities_and_beliefs_are_set_apart():
    plain = load_game("asymmetric-information")
    game = plain.with_initial(
        first_round={"player1": {"sda1": 0.87}, "player2": {"start": [0.4, 0.6], "brcr": 0.81}},
        beliefs={"player2": {"brcr": 0.11}},
    )
    informed, uninformed = game.roles
    assert informed.by_set(informed.beliefs)[[0, 1, 5], 0] == pytest.approx([0.87, 0.5, 0.13])
    assert uninformed.first_round[:, 0].tolist() == [0.4, 0.81, 0.81]
    assert uninformed.beliefs[:, 0].tolist() == [0.4, 0.11, 0.11]
    assert (plain.roles[1].first_round == 0.5).all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"player3": {}}, "unknown role"),
        ({"player1": {"sda": 0.5}}, "Did you mean"),
        ({"player1": {"sda1": 1.5}}, "at least 0"),
        ({"player1": {"Left": [0.5, 0.6]}}, "sum of 1"),
        ({"player1": {"Left": 0.5}}, "a list for a cell"),
    ],
)
def test_bad_initial_probabilities(given, message):
    with pytest.raises(InputError, match=message):
        load_game("asymmetric-information").with_initial(beliefs=given)


def test_a_simultaneous_game_has_no_cells():
    with pytest.raises(NotApplicable, match="not a game tree"):
        load_game("stag-hunt").with_initial(first_round={})


def test_chance_moves_on_one_path_get_names_of_their_own():
    def twice(play):
        play.chance("die", range(2)), play.chance("die", range(3)), play.chance("round", "x")
        play.together({"a": "LR", "b": "UD"})

    tree = build_tree(twice, ["a", "b"]).rules
    assert list(tree.draws) == ["die", "die_2", "round_2"]
    assert [len(role.sets) for role in tree.roles] == [1, 1]
    assert list(kuhn_poker().rules.draws) == ["first_card", "second_card"]


def forever(play):
    for step in itertools.count():
        play.choose("a", "x", knows=step)


def unsteady(play, calls=itertools.count()):  # noqa: B008
    play.choose("a", "LR", knows=next(calls))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (lambda p: [p.choose("a", "LR"), p.choose("a", "LR", knows="later")], "imperfect recall"),
        (lambda p: p.choose("a", "LR"[: p.chance("n", [1, 2])]), "different actions"),
        (lambda p: p.choose("c", "LR"), "unknown role"),
        (lambda p: p.choose("a", []), "at least one"),
        (lambda p: p.choose("a", "xX"), "more than case"),
        (lambda p: p.choose("a", "LR", slots={"one": "L", "two": "L"}), "in one slot"),
        (lambda p: p.choose("a", "LR", stage=-1), "whole number"),
        (lambda p: [p.choose("a", "UD", knows=p.choose("a", "LR", cell="c"), cell="c")], "same slots"),
        (lambda p: [p.chance("n", {1: 0.5, 2: 0.6}), p.choose("a", "LR")], "their sum 1"),
        (lambda p: [p.choose("a", "LR"), p.pay("a", "prize")], "unknown name"),
        (lambda p: [p.choose("a", "LR"), p.pay("a", "1 / 0")], "paid nan after L"),
        (lambda p: [p.choose("a", "LR"), p.pay("a", None)], "not a number"),
        (lambda p: [p.choose("a", "LR"), p.record("a", x=1), p.record("a", x=2)], "once a round"),
        (lambda p: p.pay("a", 1), "nobody has a move"),
        (forever, "depth of a tree is past the limit"),
        (unsteady, "different moves after the same history"),
    ],
)
def test_faults_of_a_script_are_named(steps, message):
    def script(play):
        steps(play)

    with pytest.raises(InputError, match=message):
        build_tree(script, ["a", "b"])


def test_returned_payoffs_are_not_silently_dropped():
    with pytest.raises(InputError, match="`pay`"):
        build_tree(lambda play: [len(play.choose("a", "LR"))], ["a"])


def test_too_many_nodes_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "TREE_NODES", 500)
    with pytest.raises(InputError, match="nodes in a tree is past the limit of 500"):
        staged_game(12)


def test_a_protocol_is_overridden_from_text():
    game = load_game("asymmetric-information", protocol={"continuation": "p", "matches": "3", "pool": "4"})
    assert (game.protocol.rounds, game.protocol.mean_length(game.scope), game.protocol.pool) == (None, 2, 4)
    protocol = game.with_protocol({"rounds": "7", "matches": 1, "carry_over": "False"}).protocol
    assert (protocol.rounds, protocol.continuation, protocol.pool, protocol.carry_over) == (7, None, None, False)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"round": "5"}, "Did you mean 'rounds'"),
        ({"rounds": "5.5"}, "whole number"),
        ({"rounds": 5, "continuation": 0.5}, "not both"),
        ({"matching": "random"}, "add `pool`"),
        ({"feedback": "some"}, "'forgone'"),
    ],
)
def test_bad_overrides_of_a_protocol(values, message):
    with pytest.raises(InputError, match=message):
        load_game("public-goods", protocol=values)
