"""Reports, figures, maps, journal tables and starter files, through the command line and the library."""

import html
import shlex
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.cli import main
from playfit.cli.commands import COMMANDS
from playfit.games import schema
from playfit.games.files.loading import catalogue

GAME = """
name = "<script>game"
[roles."<script>role"]
count = 2
actions = ["=1+1", "50% & $x_1$"]
payoff = "action * (3 - 2 * total)"
[protocol]
rounds = 12
feedback = "full"
"""
DATA = "<script> play.csv"
READ = [DATA, "--game", "game.toml"]


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(arguments))
    return stopped.value.code


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "game.toml").write_text(GAME)
    play = playfit.simulate(folder / "game.toml", "inertia(same=0.7)", groups=6).to_frame()
    play.assign(subject="<script>" + play["subject"].astype(str)).to_csv(folder / DATA, index=False)
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "figures"),
    [
        (["describe", *READ], ["play", "responses"]),
        (
            ["dynamics", *READ, "--statistic", "rate_=1+1", "--statistic", "efficiency", "--about", "0.5,0"],
            ["trajectory"],
        ),
        (["score", *READ, "-m", "inertia", "-m", "inertia(same=0.6)"], ["ranking", "reliability"]),
        (["compare", *READ, "-m", "inertia", "--heterogeneity", "none", "--folds", "2"], ["ranking", "paths"]),
        (["predict", "game.toml", "-m", "inertia", "--groups", "6"], ["play"]),
        (["solve", "game.toml"], ["equilibria"]),
        (["read", DATA], []),
    ],
    ids=lambda value: value[0] if value else "",
)
def test_commands_write_their_reports(arguments, figures):
    arguments = [*arguments, "--report", "my report.html"]
    assert run(*arguments) == 0
    page = Path("my report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert [part.partition('"')[0] for part in page.split('<figure id="')[1:]] == figures
    assert shlex.split(html.unescape(page.partition("<pre>")[2].partition("</pre>")[0])) == ["playfit", *arguments]
    assert ("SHA-256" in page) == ("--game" in arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--report", "absent/r.html"], "cannot be written"),
        (["--report", "r.txt"], "ends in .html"),
        (["--figure", "f.jpg"], "ends in .pdf or .svg or .png"),
        (["--plot", "paths"], "Add --figure"),
        (["--plot", "rankin", "--figure", "f.pdf"], "Did you mean 'ranking'"),
        (["--part", "unit"], "Did you mean 'units'"),
        (["-o", "r.html"], "Use --report r.html"),
    ],
)
def test_destinations_are_checked_before_any_work(options, message, capsys):
    assert run("score", DATA, "--game", "no-such-game", *options) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("score", {}),
        ("fit", {}),
        ("compare", {"heterogeneity": "none", "folds": 2}),
        ("parameter_map", {"grid": {"same": [0.2, 0.8]}}),
    ],
)
def test_no_part_or_figure_that_a_result_has_is_refused_beforehand(command, options):
    result = getattr(playfit, command)(DATA, "inertia", game="game.toml", **options)
    declared = COMMANDS[command.removeprefix("parameter_")]
    assert set(result.parts) <= set(declared.parts.split())
    assert set(result.figures) <= set(declared.figures.split())


@pytest.mark.parametrize("study", ["risky-choice", "two-by-two"])
def test_a_ranking_on_a_study_says_whose_scores_are_in_sample(study):
    ranking = playfit.score(study, "uniform", groups=8)
    assert "The values of default" in ranking.finding()


def test_a_mistyped_part_does_not_cost_the_report_or_the_figure(tmp_path):
    assert run("solve", "game.toml", "--part", "x", f"--report={tmp_path}/r.html", f"--figure={tmp_path}/f.pdf") == 2
    assert {path.name for path in tmp_path.iterdir()} == {"r.html", "f.pdf"}


@pytest.mark.parametrize(("criterion", "column"), [("likelihood", "log_likelihood"), ("msd", "msd"), ("poi", "poi")])
def test_a_map_agrees_with_score(criterion, column):
    values = np.linspace(0.1, 0.9, 66)
    mapped = playfit.parameter_map(DATA, "inertia", game="game.toml", grid={"same": values}, criterion=criterion)
    for place in (0, 65):
        scored = playfit.score(DATA, f"inertia(same={values[place]})", game="game.toml")
        assert mapped.table[column][place] == pytest.approx(scored.table[column][0])


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("same=0:2:5", "from 0 to 1"),
        ("sane=0:1:5", "Did you mean 'same'"),
        ("same=0:1", "LOW:HIGH:COUNT"),
        ("same=1:0:5", "LOW:HIGH:COUNT"),
        ("same=a,b", "not a number"),
    ],
)
def test_a_bad_grid_is_refused(grid, message, capsys):
    assert run("map", *READ, "-m", "inertia", "--grid", grid) == 2
    assert message in capsys.readouterr().err


def test_a_grid_includes_both_ends():
    assert run("map", *READ, "-m", "inertia", "--grid", "same=0.2:0.8:4", "-o", "map.csv") == 0
    assert pd.read_csv("map.csv")["same"].tolist() == [0.2, 0.4, 0.6, 0.8]


def test_saved_fits_stand_side_by_side(capsys):
    fits = [playfit.fit(DATA, "inertia", game="game.toml", heterogeneity="none", from_round=r) for r in (1, 5)]
    for name, fit in zip("ab", fits, strict=True):
        fit.save(f"{name}.json")
    assert run("table", "a.json", "b.json") == 0
    out, err = capsys.readouterr()
    rows = [line.split() for line in out.splitlines()[4:]]
    assert rows[0] == ["a", "b"]
    assert rows[1] == ["same", *(f"{fit.estimates['same']:.3f}" for fit in fits)]
    assert rows[2] == [f"({fit.table['std_error'][0]:.3f})" for fit in fits]
    assert rows[3] == ["First", "round", "estimated", "estimated"]
    assert rows[4] == ["Heterogeneity", *["none", "(pooled)"] * 2]
    assert rows[5] == ["Choices", "144", "96"]
    assert "cannot be compared" in err
    assert playfit.table(fits, names=["a", "b"]).render() == out
    with pytest.raises(playfit.InputError, match="its own with `names=`"):
        playfit.table(fits)


@pytest.mark.parametrize("name", catalogue())
def test_a_starter_file_is_the_catalogues_game(name, tmp_path):
    written, original = playfit.load_game(playfit.new(name, tmp_path / "mine.toml")[0]), playfit.load_game(name)
    assert written.protocol == original.protocol
    if name.startswith("asymmetric"):
        payoffs = [playfit.solve(game).table.groupby("role")["payoff"].first() for game in (written, original)]
        np.testing.assert_allclose(*payoffs)
    else:
        assert (written.rules, written.parameters) == (original.rules, original.parameters)


def test_a_starter_file_explains_every_key(tmp_path):
    text = playfit.new("public-goods", tmp_path / "mine.toml")[0].read_text()
    comments = " ".join(line for line in text.splitlines() if line.startswith("#"))
    tables = (schema.GameFile, schema.RoleTable, schema.ProtocolTable, schema.DrawTable)
    keys = {key for table in tables for key in table.model_fields} - tomllib.loads(text).keys()
    assert [key for key in keys if key not in comments] == []


def test_a_starter_file_never_overwrites(tmp_path, capsys):
    for existing, game in {"a.toml": "stag-hunt", "b.efg": "asymmetric-information"}.items():
        (tmp_path / existing).write_text("mine")
        assert run("new", game, "-o", str((tmp_path / existing).with_suffix(".toml"))) == 2
        assert "exists already" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine", "mine"]
