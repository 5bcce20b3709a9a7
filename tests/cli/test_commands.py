import io
import json
import sys

import pandas as pd
import pytest

import playfit

ENTRY = ["market-entry", "--model", "sfp", "--groups", "20"]


def test_results_go_to_standard_output_in_the_interfaces_columns(run):
    code, out, _ = run("predict", *ENTRY, "--blocks", "2", "--set", "k=5", "--format", "csv")
    table = pd.read_csv(io.StringIO(out))
    assert (code, list(table)) == (0, ["condition", "role", "block", "statistic", "value", "mc_error"])
    expected = playfit.predict("market-entry", "sfp", groups=20, blocks=2, parameters={"k": 5}).table["value"]
    assert table["value"].tolist() == pytest.approx(expected.tolist())
    rows = json.loads(run("predict", *ENTRY, "--blocks", "2", "--set", "k=5", "--format", "json")[1])
    assert [row["value"] for row in rows] == expected.tolist()


@pytest.mark.slow
def test_a_simulated_file_is_scored_fitted_saved_and_reused(run):
    assert run("simulate", *ENTRY, "--set", "k=5", "-o", "play.csv")[:2] == (0, "")
    data = ["play.csv", "--game", "market-entry", "--format", "csv"]
    header = run("score", *data, "--model", "sfp")[1].partition("\n")[0]
    assert header.startswith("model,n,log_likelihood,msd,poi,calibration,resolution")
    code, out, err = run("fit", *data, "--model", "sfp", "--heterogeneity", "none", "--save", "fit.json")
    assert (code, "in sample" in err) == (0, True)
    assert out.startswith("parameter,estimate,std_error,lower,upper")
    assert "play of fit.json" in run("predict", "market-entry", "--model", "fit.json", "--groups", "20")[1]


@pytest.mark.slow
def test_a_users_study_is_scored(run, tmp_path):
    (tmp_path / "games.csv").write_text("Stag;hunts\n4;0,5\n9;0,9\n")
    (tmp_path / "study.toml").write_text(
        'game = "stag-hunt"\nconditions = "games.csv"\n[statistics]\nhunts = { statistic = "rate_stag" }\n'
    )
    table = pd.read_csv(
        io.StringIO(run("score", "study.toml", "--model", "pure", "--groups", "8", "--format", "csv")[1])
    )
    assert list(table)[:3] == ["model", "hunts", "nmsd"]
    assert table["nmsd"][0] == pytest.approx((0.5**2 + 0.1**2) / 2)


@pytest.mark.parametrize(
    ("command", "entry"), [("models", "isaw"), ("games", "beauty-contest"), ("studies", "market-entry")]
)
def test_listings(run, command, entry):
    assert entry in run(command)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict market-entri -m rl", "Did you mean 'market-entry'"),
        ("predict nowhere.toml -m rl", "nowhere.toml: cannot be read"),
        ("predict market-entry-12 -m sfp", 'needs forgone payoffs (feedback = "forgone"), but the protocol'),
        ("predict market-entry -m qre", "no published value of lam"),
        ("predict market-entry -m rl --set k", "write NAME=VALUE"),
        ("predict market-entry -m rl --blocks 51", "from 1 to 50"),
        ("predict market-entry -m rl --groups 0", "at least 1"),
        ("predict market-entry -m rl --set k=2 --conditions market-entry", "both by a column and by --set"),
        ("predict market-entry -m rl --spread lamda=1", "Did you mean 'lam'"),
        ("predict matching-pennies -m matcher=rl", "no model is given for mismatcher"),
        ("predict market-entry -m rl -o missing/out.csv", "a folder that exists"),
        ("simulate market-entry -m rl --groups 1000000", "rows is past the limit"),
        ("score market-entry --from-round 3", "--from-round cannot be used with a study"),
        ("score play.csv", "--game"),
        ("power market-entry -m rl", "two conditions"),
        ("describe market-entry --blocks 2", "Leave out --blocks"),
        ("replicate feltovich", "asymmetric-information is Feltovich (2000)"),
        ("replicate", "Erev"),
    ],
)
def test_bad_input_exits_2_with_the_remedy(run, arguments, message):
    code, out, err = run(*arguments.split())
    assert (code, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stagg\n4\n5\n", "looks like 'stag'"),
        ("stag,hare\n4,\n", "has no value of hare"),
        ("condition,stag\na,4\na,5\n", "used before"),
        ("condition,stag\na,4\nb,6\nMean,5\n", "the last row, 'Mean', looks like a summary"),
        ("treatment,stag\na,4\nTOTAL:,4\n", "looks like a summary"),
    ],
)
def test_bad_conditions_are_refused(run, tmp_path, text, message):
    (tmp_path / "games.csv").write_text(text)
    assert message in run("predict", "stag-hunt", "-m", "rl", "--conditions", "games.csv")[2]


def test_an_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "games.csv").write_text("stag\n4\n")
    assert run("predict", "stag-hunt", "-m", "rl", "--conditions", "games.csv", "-o", "games.csv")[0] == 2
    assert (tmp_path / "games.csv").read_text() == "stag\n4\n"


@pytest.mark.slow
def test_a_fit_that_does_not_converge_exits_1_without_estimates(run, tmp_path):
    run("simulate", *ENTRY, "-o", "play.csv")
    (tmp_path / "broken.py").write_text(
        "from playfit.models import Sfp\n\nclass Broken(Sfp):\n"
        "    def choose(self, state, setting, key):\n        return setting.logit(state) * (-self.lam) ** 0.5\n"
    )
    code, out, err = run("fit", "play.csv", "--game", "market-entry", "-m", "broken.py:Broken")
    assert (code, out, "did not converge" in err) == (1, "", True)


def test_output_is_utf_8_whatever_the_streams_encoding(run, monkeypatch, tmp_path):
    game = '[roles.p]\nactions = ["\u03bb", "b"]\npayoff = "-action"\n[protocol]\nrounds = 2\nfeedback = "full"\n'
    (tmp_path / "greek.toml").write_text(game, encoding="utf-8")
    written = io.BytesIO()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream := io.TextIOWrapper(written, "cp1252"))
        assert run("solve", "greek.toml")[0] == 0
    assert (stream.encoding, "\u03bb" in written.getvalue().decode()) == ("utf-8", True)


def test_a_study_is_described(run):
    table = pd.read_csv(io.StringIO(run("describe", "market-entry", "--format", "csv")[1]))
    study = playfit.load_study("market-entry")
    assert table[[target.name for target in study.targets]].to_numpy() == pytest.approx(study.observed)
    assert "error_variance" in run("describe", "market-entry", "--part", "statistics")[1]


def test_an_empty_cell_of_a_study_is_called_empty():
    conditions = pd.DataFrame({"stag": [4, 8], "rate_stag": [0.5, None]})
    with pytest.raises(playfit.InputError, match="rate_stag in row 2 is empty"):
        playfit.load_study({"game": "stag-hunt", "conditions": conditions, "statistics": {"rate_stag": {}}})


def test_each_condition_is_solved(run, tmp_path):
    (tmp_path / "games.csv").write_text("stag\n4\n8\n")
    table = pd.read_csv(io.StringIO(run("solve", "stag-hunt", "--conditions", "games.csv", "--format", "csv")[1]))
    alone = playfit.solve("stag-hunt", parameters={"stag": 8}).table
    assert list(table) == ["condition", *alone]
    assert table.query("condition == 2")["probability"].tolist() == pytest.approx(alone["probability"].tolist())
    mapped = playfit.solve("stag-hunt", conditions={"stag": [4, 8]})
    assert mapped.table["payoff"].tolist() == pytest.approx(table["payoff"].tolist())
    with pytest.raises(playfit.InputError, match="all of one length"):
        playfit.solve("stag-hunt", conditions={"stag": [4, 8], "hare": [1]})


def test_seed_and_workers_are_harmless_where_they_do_nothing(run):
    assert run("solve", "stag-hunt", "--seed", "3", "--workers", "2") == run("solve", "stag-hunt")
    assert "--seed" not in run("solve", "--help")[1]


def test_convert_is_a_library_function(tmp_path):
    playfit.convert("stag-hunt", tmp_path / "hunt.nfg", parameters={"stag": 17})
    assert playfit.solve(tmp_path / "hunt.nfg").table["payoff"].max() == 17
