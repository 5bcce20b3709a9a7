"""Saved fits: old ones open whole, damaged ones get a message, and none runs code unasked."""

import copy
import json
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT

import playfit
from playfit import InputError
from playfit.models.naming import role_models

RELEASED = ROOT / "tests/outputs/format_1"
"""Fits that playfit 0.1.0 saved, and what it predicted from them."""
PREDICTED = json.loads((RELEASED / "predictions.json").read_text())
MODEL = """
import importlib
from pathlib import Path

from lab_tools import direct
from playfit.models import Inertia

importlib.import_module("lab_" + "late")
Path("ran").touch()

class Mine(Inertia):
    rate = direct.RATE
"""
HELPERS = {
    "lab_tools/__init__.py": "",
    "lab_tools/direct.py": "from .indirect import RATE\n",
    "lab_tools/indirect.py": "RATE = 1\n",
    "lab_late.py": "",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PREDICTED)
def test_a_fit_of_format_1_predicts_as_it_did(name, monkeypatch):
    monkeypatch.chdir(RELEASED)
    predicted = playfit.predict("stag-hunt", name + " with mine.py" * (name == "own_model.json"), groups=200)
    assert predicted.table["value"].tolist() == pytest.approx(PREDICTED[name], abs=2e-3)


@pytest.mark.parametrize("name", ["pooled", "random", "by_treatment", "by_person", "mixture", "own_model"])
def test_a_fit_of_format_1_opens_whole_and_can_be_saved_again(name, tmp_path):
    written = json.loads((RELEASED / f"{name}.json").read_text())
    fit = playfit.load_fit(RELEASED / f"{name}.json")
    assert list(fit.populations) == list(written["populations"])
    assert fit.record == {k: v for k, v in written.items() if k not in ("format", "version", "populations")}
    fit.save(tmp_path / "kept.json", keep_labels=True)
    assert playfit.load_fit(tmp_path / "kept.json").record == fit.record
    fit.save(tmp_path / "shared.json")
    assert "anna" not in (tmp_path / "shared.json").read_text()


@pytest.mark.parametrize(("name", "models"), [("default", ["explorer"]), ("default_mixture", ["explorer", "inertia"])])
def test_the_default_of_format_1_opens_and_is_saved_again_as_explorer(name, models, tmp_path):
    fit = playfit.load_fit(RELEASED / f"{name}.json")
    fit.save(tmp_path / "again.json")
    for each in (fit, playfit.load_fit(tmp_path / "again.json")):
        assert [kind.rules["*"].model.name for kind in each.population().player_types] == models
        assert "explorer" in each.label
        assert "now `explorer`" in " ".join(each.notes)


def test_the_default_of_format_2_opens_whole_and_says_as_a_model_that_it_has_changed(tmp_path):
    fit = playfit.load_fit(path := RELEASED.with_name("format_2") / "default.json")
    fit.save(tmp_path / "again.json")
    assert "lam" in playfit.table([path, tmp_path / "again.json"]).render("csv")
    for each in (path, tmp_path / "again.json"):
        with pytest.raises(InputError, match=r"`default` of an earlier playfit, and that model has changed.*run `fit`"):
            playfit.predict("stag-hunt", each)


def test_a_fit_written_by_hand_keeps_its_ties():
    (kind,) = playfit.load_fit(RELEASED / "by_hand.json").population().player_types
    assert (kind.medians.tolist(), kind.spreads.tolist()) == ([1.5, 0.25], [0.5, 0.0])
    assert kind.rules["*"].model.named == {"delta": 1.0, "rho": "phi", "n0": 1.0}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 4', "format version 4"),
        ('"playfit fit"', '"other"', "not a saved fit"),
        ('"medians"', '"median"', "damaged .*medians"),
        ('"share": 1.0', '"share": NaN', "damaged"),
        ("}\n", "", "damaged"),
    ],
)
def test_other_files_are_refused(tmp_path, old, new, message):
    (tmp_path / "fit.json").write_text((RELEASED / "pooled.json").read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        playfit.load_fit(tmp_path / "fit.json")


def damaged(value):
    """Copies of a JSON value with one entry removed or replaced. Of a list, only the first entry is touched."""
    for key in list(value) if isinstance(value, dict) else range(min(1, len(value))):
        inner = damaged(value[key]) if isinstance(value[key], dict | list) else ()
        for replacement in (None, "x", -7, [], {}, *inner):
            changed = copy.copy(value)
            changed[key] = replacement
            yield changed
        changed = copy.copy(value)
        del changed[key]
        yield changed


@pytest.mark.slow
def test_no_damage_ends_in_a_traceback(tmp_path):
    game, path, refused = playfit.load_game("stag-hunt"), tmp_path / "fit.json", 0
    for document in damaged(json.loads((RELEASED / "pooled.json").read_text())):
        path.write_text(json.dumps(document))
        try:
            role_models(path, game)
            playfit.table([path, RELEASED / "random.json"]).render("latex")
        except InputError:
            refused += 1
    assert refused > 150


@pytest.fixture
def received(run, play, tmp_path):
    """A colleague's fit and code, moved to a folder from which nothing has been run."""
    for name, text in {"mine.py": MODEL, **HELPERS}.items():
        (path := tmp_path / "theirs" / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
    fit = playfit.fit(play, f"{tmp_path}/theirs/mine.py:Mine", game="stag-hunt", heterogeneity="none")
    fit.save("theirs/fit.json")
    shutil.move("theirs", "from (Ann)")
    Path("ran").unlink()
    return Path("from (Ann)")


@pytest.mark.slow
def test_a_models_file_is_run_only_when_it_is_named(run, received):
    assert run("table", received / "fit.json", "--report", "table.html")[0] == 0
    assert playfit.load_fit(received / "fit.json").record["estimates"][0]["parameter"] == "same"
    code, _, err = run("predict", "stag-hunt", "-m", received / "fit.json")
    assert (code, Path("ran").exists()) == (2, False)
    hint = shlex.split(err.partition("give ")[2].partition(" (with the")[0])
    assert run("predict", "stag-hunt", "--groups", 8, *hint)[0] == 0
    assert Path("ran").exists()


@pytest.mark.slow
def test_the_file_may_be_named_as_another_model_or_in_python(run, received):
    assert (
        run("predict", "stag-hunt", "--groups", 8, "-m", received / "fit.json", "-m", received / "mine.py:Mine")[0] == 0
    )
    assert playfit.load_fit(received / "fit.json").with_code(received / "mine.py").population().label == "fitted mine"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mine.py", *HELPERS, "pathlib.py"])
def test_changed_code_is_refused_before_any_of_it_runs(received, name):
    with (received / name).open("a") as file:
        file.write("RATE = 2\n")
    with pytest.raises(InputError, match=r"has changed since the fit|was no part of the fit") as refusal:
        playfit.load_fit(received / "fit.json").with_code(received / "mine.py").population()
    assert (Path(name).name in str(refusal.value), Path("ran").exists()) == (True, False)


def test_a_file_cannot_pass_for_a_built_in_model(run, received):
    document = json.loads((RELEASED / "own_model.json").read_text())
    rule = {"model": f"{received}/mine.py:Mine", "source_sha256": None, "held": {}, "free": {}}
    document["populations"][""]["types"][0]["roles"] = {"*": rule | {"first_round": [], "options": []}}
    Path("odd.json").write_text(json.dumps(document))
    assert (run("predict", "stag-hunt", "-m", "odd.json")[0], Path("ran").exists()) == (2, False)


def test_an_edited_helper_takes_effect_in_the_same_process(received):
    assert playfit.load_model(f"{received}/mine.py:Mine").rate == 1
    (received / "lab_tools/indirect.py").write_text("RATE = 2\n")
    assert playfit.load_model(f"{received}/mine.py:Mine").rate == 2


def test_a_fit_names_no_folder_so_it_can_be_saved_to_any_drive(received):
    (kind,) = json.loads((received / "fit.json").read_text())["populations"][""]["types"]
    assert {rule["model"] for rule in kind["roles"].values()} == {"mine.py:Mine"}
