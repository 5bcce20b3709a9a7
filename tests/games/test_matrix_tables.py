import numpy as np
import pandas as pd
import pytest

from playfit.errors import InputError
from playfit.games import load_game
from playfit.games.files.conversions import table_of

PAYOFFS = np.array([[[3, 4], [0, 5], [-1, 2.5]], [[6, 0], [1, 2], [7, 8]]])
PLAIN = ',L,M,R\nU,"3,4","0,5","-1,2.5"\nD,"6,0","1,2","7,8"\n'


def payoffs(game):
    return table_of(game.rules, game.scope).payoffs.tolist()


def saved(tmp_path, text):
    (tmp_path / "m.csv").write_text(text, encoding="utf-8")
    return tmp_path / "m.csv"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "Row \\ Column;L;M;R\nU;(3, 4);(0, 5);(\u22121, 2,5)\nD;(6, 0);(1, 2);(7, 8)\n",
        "Table 1, the game\n\n,,Player 2\n,,L,M,R\nPlayer 1,U,3;4,0;5,-1;5/2\n,D,6;0,1;2,7;8\n\nIn points\n",
        ",L,,M,,R,\nU,3,4,0,5,-1,2.5\nD,6,0,1,2,7,8\n",
        ",L,M,R\nU,3,4,0,5,-1,2.5\nD,6,0,1,2,7,8\n",
        ",L,M,R\nU,3,0,-1\n,4,5,2.5\nD,6,1,7\n,0,2,8\n",
    ],
)
def test_a_matrix_as_people_lay_it_out(tmp_path, text):
    game = load_game(saved(tmp_path, text))
    assert payoffs(game) == PAYOFFS.tolist()
    assert [role.actions for role in game.roles] == [("U", "D"), ("L", "M", "R")]


def test_workbooks_frames_and_arrays(tmp_path):
    path = saved(tmp_path, PLAIN)
    frame = pd.read_csv(path, index_col=0)
    frame.to_excel(tmp_path / "m.xlsx", startrow=2, startcol=1)
    tuples = pd.DataFrame([[tuple(cell) for cell in row] for row in PAYOFFS])
    pair = (PAYOFFS[..., 0], PAYOFFS[..., 1])
    for source in (
        tmp_path / "m.xlsx",
        frame,
        pd.read_csv(path),
        tuples,
        PAYOFFS,
        pair,
        tuple(map(pd.DataFrame, pair)),
    ):
        assert payoffs(load_game(source)) == PAYOFFS.tolist()
    three = np.arange(24).reshape(2, 2, 2, 3)
    assert payoffs(load_game(three)) == three.tolist()


def test_a_symmetric_matrix_has_one_role(tmp_path):
    (role,) = load_game(saved(tmp_path, ',C,D\nC,"3,3","0,5"\nD,"5,0","1,1"')).roles
    assert (role.count, role.actions) == (2, ("C", "D"))


def test_one_payoff_a_cell_needs_a_game_file_that_says_it_is_symmetric(tmp_path):
    with pytest.raises(InputError, match="count = 2"):
        load_game(saved(tmp_path, "effort,1,2\n1,3,0\n2,5,1"))
    (tmp_path / "g.toml").write_text('matrix = "m.csv"\n[roles.worker]\ncount = 2\n[protocol]\nrounds = 7')
    game = load_game(tmp_path / "g.toml")
    assert payoffs(game) == [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]
    assert (game.roles[0].values, game.protocol.rounds) == ((1, 2), 7)


def test_a_game_files_actions_are_matched_by_label(tmp_path):
    tables = {"matrix": saved(tmp_path, PLAIN), "roles": {"a": {"actions": ["d", "u"]}, "b": {}}}
    assert payoffs(load_game(tables)) == PAYOFFS[::-1].tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace('"1,2"', "1.2"), "row D, column M"),
        (PLAIN.replace('"1,2"', ""), "row D, column M"),
        (',L,R\nU,"a,b","c,d"\nD,"1,2","3,4"', "row U, column L"),
        (',L,R\nU,"1,2","3,4"\nD,"a,b","c,d"', "row D, column L"),
        (',L,R\nU,x,"3,4"\nD,y,"1,2"', "row U, column L"),
        (',L,R\nU,"3,4",x\nD,"1,2",y', "row U, column R"),
        (PLAIN.replace("M", "L"), "each column has a label"),
        ("", "holds no payoffs"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_game(saved(tmp_path, text))
