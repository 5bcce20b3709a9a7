from itertools import product

import numpy as np
import pytest
from support import game_tables, shared

from playfit import InputError, load_game
from playfit.games.files.loading import CATALOGUE

PENNIES = {
    "matrix": [[[1, -1], [-1, 1]], [[-1, 1], [1, -1]]],
    "roles": {"row": {"actions": ["h", "t"]}, "column": {"actions": ["h", "t"]}},
    "protocol": {"rounds": 5, "feedback": "full"},
}


def payoffs(game, role, others):
    return (form := game.rules.normal_form()).payoffs(role, game.scope, form.facing(role, np.array(others)[:, None]))[
        :, 0
    ]


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_aggregates_include_each_own_action(count):
    values = {"a": 5, "b": -1, "c": 2.5}
    formula = "total + 10 * mean + 100 * median + 1000 * minimum + 10000 * maximum"
    game = load_game(game_tables(formula, count=count, role={"action_range": None, "actions": values}))
    numbers = list(values.values())
    for others in product(range(3), repeat=count - 1):
        groups = [[own, *(numbers[other] for other in others)] for own in numbers]
        expected = [sum(g) + 10 * np.mean(g) + 100 * np.median(g) + 1000 * min(g) + 10000 * max(g) for g in groups]
        np.testing.assert_allclose(payoffs(game, 0, others), expected)


def test_a_matrix_of_three_players_is_read_as_printed():
    table = np.arange(2 * 3 * 2 * 3).reshape(2, 3, 2, 3)
    roles = {name: {"actions": list("xyz"[:size])} for name, size in zip("abc", table.shape, strict=False)}
    game = load_game({**PENNIES, "matrix": table.tolist(), "roles": roles})
    assert payoffs(game, 0, [2, 1]).tolist() == table[:, 2, 1, 0].tolist()
    assert payoffs(game, 1, [1, 0]).tolist() == table[1, :, 0, 1].tolist()
    assert payoffs(game, 2, [0, 2]).tolist() == table[0, 2, :, 2].tolist()


def test_situations_grow_with_totals_and_not_with_profiles():
    game = load_game(game_tables("action * (50 - total)", count=100))
    listed = game.rules.normal_form().situations(0)
    assert listed.examples.shape == (99, 100)
    assert listed.distribution([np.array([0.7, 0.3])]) @ listed.examples.sum(0) == pytest.approx(99 * 0.3)


def test_the_catalogues_entry_game_is_the_shared_one():
    assert load_game("market-entry").rules == load_game(shared("games/market-entry.toml")).rules


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "game.toml"
    path.write_bytes(b"\xef\xbb\xbf" + (CATALOGUE / "stag-hunt.toml").read_bytes().replace(b"\n", b"\r\n"))
    assert load_game(path).rules == load_game("stag-hunt").rules


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (
            {**PENNIES, "matrix": [[[1, 1], [1, 1]], [[1, 1]]]},
            r"matrix, row 2 \(t\): found 1 entries. Give a list of 2",
        ),
        ({**PENNIES, "matrix": [[[1, 1], [1]], [[1, 1], [1, 1]]]}, r"row 1 \(h\), column 2 \(t\).*one payoff for each"),
        ({**PENNIES, "roles": {"both": {"count": 2, "actions": ["h", "t"]}}}, "not paid alike"),
        ({**PENNIES, "protocl": {}}, "unknown key 'protocl'. Did you mean 'protocol'"),
        (game_tables(protocol={"round": 3}), "protocol: unknown key 'round'. Did you mean 'rounds'"),
        (game_tables(feedback="partial"), "protocol.feedback: this should be 'obtained', 'forgone' or 'full'"),
        (game_tables(rounds=0), "protocol.rounds: give a whole number of at least 1"),
        (game_tables(rounds=None), "either `rounds` or `continuation`"),
        (game_tables(rounds=None, protocol={"continuation": 1}), "less than 1"),
        (game_tables(count=2, protocol={"matching": "random"}), "add `pool`"),
        (game_tables(role={"first_round": [0.5, 0.6]}), "first_round: the probabilities are 0.5, 0.6"),
        (game_tables(chance={"g": {"values": [1, 2], "probabilities": [0.5, 0.4]}}), "chance.g: the probabilities"),
        (game_tables("1 / total", count=3), "payoff: .*divides by zero.*chooses 0 and the others choose 0, 0"),
        (game_tables(statistics={"x": "1 / action"}), "statistics.x: .*divides by zero"),
        (game_tables("other", count=3), "unknown name 'other'"),
        (game_tables(parameters={"total": 1}), "Rename it"),
        (game_tables(role={"action_range": None, "actions": ["A", "a"]}), "differ by more than case"),
        (game_tables("1e13"), "past the limit"),
        (game_tables(count=1001), "1,001 players a group is past the limit of 1,000"),
        (game_tables(actions=10**9), "actions is past the limit of 1,001"),
        (game_tables(rounds=10_001), "rounds a person is past the limit of 10,000"),
    ],
)
def test_bad_games_are_refused_by_place(tables, message):
    with pytest.raises(InputError, match=message):
        load_game(tables)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kk": 1}, "Did you mean 'k'"),
        ({"k": "many"}, "Give a number"),
        ({"ph": 1.5}, "chance.gamble"),
        ({"s": 0}, "divides by zero"),
    ],
)
def test_overrides_are_checked_like_the_file(parameters, message):
    with pytest.raises(InputError, match=message):
        load_game("market-entry", parameters)


def test_listed_numbers_are_refused_where_formulas_would_read_other_values():
    def values(actions, payoff="2 * minimum - action"):
        role = {"count": 2, "actions": actions, "payoff": payoff}
        return load_game({"roles": {"m": role}, "protocol": {"rounds": 5, "feedback": "full"}}).roles[0].values

    with pytest.raises(InputError, match=r'roles\.m\.actions.*actions = \{ "1" = 1, "2" = 2 \}'):
        values(["1", "2"])
    assert values(["0", "1"]) == values({"1": 0, "2": 1}) == values(["1", "2"], "7") == values(["1", "x"]) == (0, 1)
