"""What a newcomer meets: the help, what is printed and in which order, and what a command has to load."""

import inspect
import pickle
import subprocess
import sys

import pandas as pd
import pytest
from support import ROOT

import playfit
from playfit.cli.commands import COMMANDS
from playfit.cli.options import OPTIONS, keyword
from playfit.cli.output import Outputs
from playfit.data.options import ReadingOptions
from playfit.notes import Caution, Detail, foremost
from playfit.tasks import WorkOptions

EXAMPLES = ROOT / "docs/examples"
ENTRY = [str(EXAMPLES / "entry_export.csv"), "--game", str(EXAMPLES / "entry.toml"), "--columns", "action=enter"]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_takes_its_functions_keywords_and_its_help_shows_them(run, name):
    command = COMMANDS[name]
    keywords = set(inspect.signature(getattr(playfit, command.function or name.replace("-", "_"))).parameters)
    shared = {"reading": {*ReadingOptions.__annotations__}, "work": {*WorkOptions.__annotations__}}
    shared["options"] = shared["reading"] | shared["work"]
    keywords |= {each for group in keywords & shared.keys() for each in shared[group]}
    assert set(map(keyword, command.shown)) <= keywords | Outputs.__annotations__.keys()
    code, out, _ = run(name, "--help")
    assert code == 0
    assert all(" ".join(OPTIONS[each].help.split()) in " ".join(out.split()) for each in command.shown)


def test_every_option_belongs_to_a_command():
    assert {each for command in COMMANDS.values() for each in command.shown} == OPTIONS.keys()


def test_help_has_named_groups_with_the_everyday_ones_first(run):
    def headings(*words):
        return [line for line in run(*words, "--help")[1].splitlines() if line.endswith(":") and line[0] != " "]

    assert headings()[:3] == ["Predict play:", "Look at data:", "Estimate:"]
    assert headings("fit")[:4] == ["Arguments:", "Model:", "Game:", "Reading the file:"]
    assert "--keep-labels" not in run("predict", "--help")[1]
    assert run("solve", "stag-hunt", "--keep-labels")[0] == 0
    assert "Did you mean 'fit'" in run("fot")[2]


@pytest.mark.parametrize(
    ("words", "unused"),
    [
        (["--help"], "typer lazy_loader numpy"),
        (["games"], "jax scipy matplotlib playfit.data playfit.models"),
        (["solve", "stag-hunt"], "jax scipy.stats matplotlib"),
        (["fit", "nowhere.csv"], "matplotlib jinja2 playfit.planning playfit.papers playfit.describing"),
    ],
)
def test_a_command_loads_only_what_it_uses(words, unused):
    script = (
        "import atexit, sys; from playfit.cli import main;"
        f"atexit.register(lambda: print('Loaded:', *sys.modules.keys() & {unused.split()})); main({words})"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.endswith("Loaded:\n")


def test_three_notes_are_printed_but_no_caution_is_ever_left_out():
    a, b, c, d = map(Caution, "abcd")
    assert foremost([Detail("x"), "1", "2", "3", a]) == ["a", "1", "2"]
    assert foremost(["1", a, b, c, d]) == ["a", "b", "c", "d"]
    result = playfit.Result(title="T", table=pd.DataFrame({"k": [7]}), notes=(Detail("x"), "assumed", a))
    assert repr(result).split() == ["T", "a", "k", "7", "assumed", "`notes`", "has", "1", "more."]


def test_the_finding_comes_first_and_every_note_is_in_a_part(run):
    _, out, err = run("describe", *ENTRY)
    assert out.splitlines()[2].startswith("48 people in 12 independent units made 1,193 choices.")
    *printed, pointer = err.strip().splitlines()
    notes = playfit.describe(ENTRY[0], ENTRY[2], columns={"action": "enter"}).notes
    assert (len(printed), pointer) == (3, f"--part shows notes ({len(notes) - 3} more), responses.")
    _, out, err = run("describe", *ENTRY, "--part", "notes")
    assert (all(note in out for note in notes), err) == (True, "")


@pytest.mark.slow
def test_the_readmes_comparison_takes_at_most_200_words(run):
    code, out, err = run("compare", *ENTRY, "--model", "rl", "--model", "sfp")
    assert (code, len(f"{out} {err}".split()) <= 200) == (0, True)


def test_numbered_conditions_are_named_by_their_values_for_reading():
    conditions = {"stag": [4, 8], "hare": [3, 3]}
    play = playfit.simulate("stag-hunt", "uniform", conditions=conditions)
    for result in (
        playfit.predict("stag-hunt", "uniform", conditions=conditions, groups=10, blocks=2),
        playfit.describe(play, "stag-hunt", blocks=2),
    ):
        assert ("stag=8" in result.render(), "stag=8" in result.render("csv")) == (True, False)
        figure = result.plot()
        assert [text.get_text() for text in figure.legends[0].texts] == ["stag=4", "stag=8"]
        assert [len(axes.lines) for axes in figure.axes] == [2, 2, 2]
    named = playfit.solve("stag-hunt", conditions=conditions | {"condition": ["low", "high"]})
    assert ("high" in repr(named), "stag=" in repr(named)) == (True, False)


def test_equilibria_fit_on_a_screen():
    lottery = playfit.solve("lottery-contest")
    assert (lottery.render().splitlines()[-1].split()[-1], len(lottery.table)) == ("25", 101)
    assert len(repr(playfit.solve("minimum-effort")).splitlines()) < 45
    many = playfit.solve("stag-hunt", conditions={"stag": range(4, 24)}).render()
    assert many.endswith("The csv format has 20 more.\n")


@pytest.mark.parametrize(
    ("actions", "kind"),
    [
        ({"action_range": [0, 3]}, "int64"),
        ({"action_range": [0, 1], "step": 0.5}, "float64"),
        ({"actions": ["0", "1", "pass"]}, "str"),
        ({"actions": {"01": 1, "02": 2}}, "str"),
    ],
)
def test_actions_that_are_amounts_are_numbers(actions, kind):
    game = {"roles": {"one": {"payoff": "action", **actions}}, "protocol": {"rounds": 3, "feedback": "full"}}
    play = playfit.simulate(game, "uniform")
    panel = playfit.load_panel(play, game)
    tables = play.to_frame(), panel.rows, panel.to_frame(), playfit.solve(game).table
    assert {str(table["action"].dtype) for table in tables} == {kind}
    assert playfit.load_panel(panel.to_frame(), game).digest == panel.digest


def test_the_listings_are_called_by_their_commands_names():
    from playfit.games import load_game

    assert playfit.games().table.equals(playfit.list_games().table)
    assert playfit.models("tft").title.startswith("tft")
    assert (playfit.games.load_game, pickle.loads(pickle.dumps(playfit.models))) == (load_game, playfit.models)


def test_a_summary_is_a_table_and_can_be_called():
    fit = playfit.load_fit(ROOT / "tests/outputs/format_2/pooled.json")
    assert fit.summary["bic"][0] == fit.statistics["bic"]
    assert type(fit.summary[["bic"]]) is pd.DataFrame
    assert "std_error" in str(fit.summary())


def test_a_saved_fit_keeps_the_kinds_of_its_notes(tmp_path):
    fit = playfit.fit(playfit.simulate("stag-hunt", "uniform"), "uniform", game="stag-hunt")
    fit.save(tmp_path / "fit.json", keep_labels=True)
    assert Detail in set(map(type, fit.notes))
    assert list(map(type, playfit.load_fit(tmp_path / "fit.json").notes)) == list(map(type, fit.notes))
