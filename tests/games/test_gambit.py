import random
import re

import numpy as np
import pytest
from example_trees import kuhn_poker, random_tree
from support import shared

from playfit.errors import InputError, NotApplicable
from playfit.games import load_game, write_gambit
from playfit.games.files.conversions import table_of
from playfit.games.files.gambit_reading import parse_gambit
from playfit.games.files.gambit_writing import gambit_text

TREE = r"""EFG 2 R "A \"small\"
tree" { "Ann" "" } "a comment"
c "" 1 "coin" { "h" 1/3 "t" 2/3 } 1 "fee" { -1, 0 }
p "" 1 1 "" { "go" "go" } 0
t "" 2 "" { 5/2, 1e-1 }
p "" 2 1 "guess" { "" "x" } 1
t "" 2
t "" 0
p "" 1 1 0
t "" 3 "" { .5 +4 }
p "" 2 1 0
t "" 2 "" { 2.5 0.1 }
t "" 3
"""
FLAT = 'NFG 1 R "flat" { "row" "column" } { 3 2 }\n1 10 2 20 3 30 4 40 5 50 6 60'
OUTCOMES = """NFG 1 D "outcomes" { "row" "column" } { { "a" "a" "" } { "l" "r" } } ""
{ { "" 1, 10 } { "x" 2 20 } } 1 2 0 0 2 1"""
NAMES = [
    *("2x2x2.nfg", "cent2.nfg", "e04.nfg", "oneill.nfg", "pd.nfg", "winkels.nfg", "bagwell1995.efg", "bayes2a.efg"),
    *("cent2.efg", "centcs6.efg", "gilboa1997_fig1.efg", "selten1975_fig1.efg", "sww1.efg"),
]


def payoffs(game):
    return table_of(game.rules, game.scope).payoffs


def test_a_tree_with_inner_payoffs_and_omitted_descriptions():
    game = parse_gambit(TREE)
    assert game.name == 'A "small" tree'
    assert [(role.name, role.actions) for role in game.roles] == [("Ann", ("go", "go_2")), ("player2", ("1", "x"))]
    assert game.rules.payoffs({}).T.tolist() == [[1.5, 0.5, -2, -0.5, 1.5, -0.5], [0.1, 0.1, 0, 4, 0.1, 4]]
    assert game.rules.chance_probabilities({}).tolist() == [1 / 3] * 3 + [2 / 3] * 3
    assert (game.protocol.rounds, game.protocol.matching, game.protocol.feedback) == (50, "fixed", "full")


def test_the_first_players_strategy_varies_fastest():
    assert payoffs(parse_gambit(FLAT))[..., 1].tolist() == [[10, 40], [20, 50], [30, 60]]
    assert payoffs(parse_gambit(FLAT.replace("0 ", "0, ")))[..., 0].tolist() == [[1, 4], [2, 5], [3, 6]]
    assert payoffs(parse_gambit(OUTCOMES))[..., 0].tolist() == [[1, 0], [2, 2], [0, 1]]
    assert parse_gambit(OUTCOMES).roles[0].actions == ("a", "a_2", "3")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FLAT + " 7", "line 2: `7` is surplus"),
        (FLAT[:-3], "end of the file where one of 12 payoffs"),
        (FLAT.replace("60", "1e999999999"), "found `1e999999999`"),
        (FLAT.replace("60", "1e99"), "past the limit"),
        (FLAT.replace("60", "1/0"), "found `1/0`"),
        (FLAT.replace("3 2 }", "3 }"), "Give each player"),
        (FLAT.replace("3 2 }", "999 999 }"), "cells is past the limit"),
        (OUTCOMES + " 1", "surplus"),
        (OUTCOMES.replace("2 20", "2 20 3"), "3 payoffs for 2 players"),
        (OUTCOMES.replace("0 0", "0 3"), "no outcome 3"),
        (TREE.replace("2/3", "0.6668"), "line 3: .*their sum 1"),
        (TREE.replace('1/3 "t" 2/3', '0.3 "t" 0.6'), "their sum 1"),
        (TREE.replace('1/3 "t" 2/3', '0.5 "t" 0.498'), "their sum 1"),
        (TREE.replace('1/3 "t" 2/3', '-1 "t" 2'), "at least 0"),
        (TREE.replace("2.5 0.1", "2.5 0.2"), "line 12: outcome 2 differs"),
        (TREE.replace('p "" 2 1 0', 'p "" 2 1 "guess" { "x" } 0'), "information set 1 differs"),
        (TREE.replace('p "" 2 1 0', 'p "" 2 2 0'), "before it is described"),
        (TREE.replace('p "" 2 1 0', 'p "" 3 1 0'), "no player 3"),
        (TREE.replace('t "" 0', 't "" 0 "" { 1 1 }'), "outcome 0"),
        (TREE + 't "" 0', "surplus"),
        ('EFG 2 R "open', "never closed"),
        ("", "`EFG` or `NFG`"),
    ],
    ids=lambda value: value[-20:],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        parse_gambit(text)


def test_a_deep_file_is_refused_and_one_at_the_limit_is_read():
    def chain(depth):
        return 'EFG 2 R "" { "a" } ' + "".join(f'p "" 1 {n} "" {{ "x" }} 0 ' for n in range(depth)) + 't "" 0'

    assert parse_gambit(chain(200)).rules.table.depth.max() == 200
    with pytest.raises(InputError, match="depth of a tree is past the limit of 200"):
        parse_gambit(chain(50_000))


def test_imperfect_recall_is_read_and_refused_where_it_matters():
    game = parse_gambit('EFG 2 R "" { "a" } p "" 1 1 "" { "on" "off" } 0 p "" 1 1 0 t "" 0 t "" 0 t "" 0')
    for use in (lambda: game.rules.actions_taken(0), lambda: gambit_text(game, ".nfg")):
        with pytest.raises(NotApplicable, match="imperfect recall"):
            use()


@pytest.mark.parametrize("name", NAMES)
def test_gambits_games_survive_a_round_trip(name, tmp_path):
    game = load_game(shared(f"data/gambit/{name}"))
    write_gambit(game, tmp_path / name)
    again = load_game(tmp_path / name)
    assert (again.name, again.rules) == (game.name, game.rules)


def test_a_tree_gives_the_table_that_gambit_gives():
    ours, theirs = (payoffs(load_game(shared(f"data/gambit/cent2.{suffix}"))) for suffix in ("efg", "nfg"))
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("suffix", [".efg", ".nfg"])
def test_any_game_keeps_its_payoffs_in_either_format(suffix):
    uneven = load_game("asymmetric-information", {"p": 1 / np.pi})
    for game in (kuhn_poker(), uneven, random_tree(0, 3, 3), load_game("market-entry"), parse_gambit(FLAT)):
        assert payoffs(parse_gambit(gambit_text(game, suffix))) == pytest.approx(payoffs(game), abs=1e-14)


def test_writing_says_what_is_lost_or_why_it_cannot(tmp_path):
    assert "averaged over chance" in write_gambit(load_game("market-entry"), tmp_path / "entry.nfg")[-1]
    for name, path, message in [
        ("stag-hunt", "game.txt", "End it in"),
        ("stag-hunt", "absent/game.nfg", "cannot be written"),
        ("beauty-contest", "game.nfg", "cells is past the limit"),
    ]:
        with pytest.raises(InputError, match=message):
            write_gambit(load_game(name), tmp_path / path)


def test_a_game_file_gives_a_gambit_file_its_protocol(tmp_path):
    (tmp_path / "small.efg").write_text(TREE)
    (tmp_path / "lab.toml").write_text('gambit = "small.efg"\n[protocol]\nmatching = "random"\npool = 6\n')
    game = load_game(tmp_path / "lab.toml", protocol={"rounds": "12"})
    assert (game.rules, game.protocol.pool, game.protocol.rounds) == (parse_gambit(TREE).rules, 6, 12)


def test_a_mutated_file_gives_a_clear_error_or_a_game_that_survives_a_round_trip():
    draw = random.Random(0)
    strays = [*'{}",\\pct0129-./é²\0', "", "1e999999999", "1e-999", "9" * 5000, "0/0", "nan", "inf", '""', "1_0", "٣"]
    games = 0
    for _ in range(3000):
        source = draw.choice([TREE, FLAT, OUTCOMES])
        parts = re.findall(r"\s+|\w+|.", source)
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(parts))
            parts[at] = draw.choice([draw.choice(strays), draw.choice(parts), parts[at] + " " + parts[at]])
        try:
            game = parse_gambit("".join(parts), "file")
        except InputError as error:
            assert re.match(r"file(, line \d+)?: .*\.$", str(error), re.DOTALL)
        else:
            games += 1
            assert parse_gambit(gambit_text(game, ".efg" if source is TREE else ".nfg")).rules == game.rules
    assert 100 < games < 2000


@pytest.mark.parametrize(
    ("written", "chances"),
    [
        ("0.3333333333 0.3333333333 0.3333333333", [1 / 3] * 3),
        (".33 .33 .33", [1 / 3] * 3),
        ("0.667 0.167 0.167", [667 / 1001, 167 / 1001, 167 / 1001]),
        ("0.0333333 0.3 0.666667", [1 / 30, 0.3, 2 / 3]),
        ("0.1 0.30000000000000004 0.6", [0.1, 0.3, 0.6]),
    ],
)
def test_rounded_chances_are_scaled_to_sum_to_one(written, chances):
    outcomes = " ".join(f'"" {chance}' for chance in written.split())
    game = parse_gambit(f'EFG 2 R "" {{ "A" }} p "" 1 1 "" {{ "go" }} 0 c "" 1 "" {{ {outcomes} }} 0' + ' t "" 0' * 3)
    found = game.rules.chance_probabilities({})
    assert found.tolist() == pytest.approx(chances, rel=1e-5)
    assert found.sum() == pytest.approx(1, abs=1e-15)


def test_a_backslash_escapes_nothing_but_a_quote():
    labels = r"""{ "$\alpha$" "a\\b" "say \"no\"" "end\ " }"""
    game = parse_gambit(f'NFG 1 R "" {{ "A" }} {{ {labels} }} 1 2 3 4')
    assert game.roles[0].actions == (r"$\alpha$", r"a\\b", 'say "no"', "end\\")
    assert labels in gambit_text(game, ".nfg")
