"""Every example in the README and docs runs, page by page, in a folder that holds docs/examples."""

import inspect
import re
import shutil
import subprocess
import sys

import pytest
from manual import assert_quotes, blocks, commands, lines_of, run_playfit, text_of
from support import ROOT, shared

import playfit
from playfit.api.trust import TESTED
from playfit.data.study import built_in_studies
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.moments import evolution, scores

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DOWNLOADS = {"experiment1.csv": "data/patent-race/experiment1.csv", "DBF2011.txt": "data/prisoners-dilemma/play.csv"}
QUICK_PAGES = {"commands.md", "equilibria.md", "lab-files.md"}

_STUDY = f"(?:{'|'.join(built_in_studies())})"
SMALLER = {
    # Searches of studies take minutes at full size, and seconds to compile for each model in each study.
    rf"^(playfit fit {_STUDY} --model) isaw$": r"\1 'nfp(w=0.1)'",
    rf"^(playfit compare {_STUDY}) --model isaw --model bisaw --model nfp$": r"\1 --model 'nfp(w=0.1)'",
    rf"^(playfit fit(?: {_STUDY}){{3}} --model) explorer": r"\1 'inertia'",
    rf"^playfit fit {_STUDY} .*": r"\g<0> --groups 8 --bootstrap 0",
    rf"^playfit compare {_STUDY} .*": r"\g<0> --groups 8 --folds 2",
    r"^playfit fit \S+\.csv (?!.*--(?:starts|paths)).*": r"\g<0> --starts 1",
    r"^playfit compare \S+\.csv (?!.*--(?:starts|paths)).*": r"\g<0> --starts 1 --folds 2",
    r"^(playfit recover .*--replications) 4": r"\1 2 --no-first-round",
    r"num_warmup=100, num_samples=100": "num_warmup=3, num_samples=3",
}
"""Examples are only run here, so these patterns cut their work. What they compute has tests of its own."""


def smaller(example):
    for pattern, replacement in SMALLER.items():
        example = re.sub(pattern, replacement, example)
    return example


def runs_elsewhere(line, page):
    """.ci/run installs playfit, the papers' tests replicate them, and the tutorial repeats lines of the README."""
    repeated = page.name == "README.md" and line in commands("docs/tutorial.md")
    return repeated or " venv " in line or line.startswith("playfit replicate ")


def run_command(line):
    if line.startswith("playfit ") and not {"|", ">", "&&", "<"} & set(line.split()):
        run_playfit(smaller(re.sub(r"\s+# .*", "", line)))
    else:
        subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[] if page.name in QUICK_PAGES else pytest.mark.slow)
        for page in PAGES
        if any(language in ("sh", "python") for language, _, _ in blocks(page))
    ],
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/examples", tmp_path, dirs_exist_ok=True)
    for name, source in DOWNLOADS.items():
        if name in page.read_text():
            shutil.copy(shared(source), tmp_path / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", sys.exec_prefix + "/bin", prepend=":")
    monkeypatch.setattr(evolution, "TOLERANCE", 10.0)  # searches of studies stop early
    scope = {"__name__": "example"}
    for language, file, body in blocks(page):
        if file:
            (tmp_path / file).write_text(body)
        elif language == "python":
            exec(compile(smaller(body), page.name, "exec"), scope)
        elif language == "sh":
            for line in lines_of(body):
                if not runs_elsewhere(line, page):
                    run_command(line)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_example_models_are_under_40_lines():
    bodies = [body for _, file, body in blocks("docs/writing-a-model.md") if file]
    assert max(body.count("\n") for body in [*bodies, (ROOT / "docs/examples/hunter.py").read_text()]) < 40


def test_pages_quote_the_defaults_and_the_studies_as_they_are():
    def default(function, option):
        return inspect.signature(function).parameters[option].default

    sizes = {name: len(playfit.load_study(name).games) for name in built_in_studies()}
    values = playfit.load_model("explorer").values
    names = ["eps", "novelty", "pi", "w", "lam", "anchor", "curiosity", "cap"]
    assert_quotes("docs/default-model.md", "|---|" + " | {}" * 8 + " |", *(values[name] for name in names))
    for name, value in playfit.load_model("default").values.items():
        assert_quotes("docs/default-model.md", f"`{name}` {{}}", value)
    for each in TESTED.values():
        row = f"| {each.kind[0].upper()}{each.kind[1:]} | {{}} {each.unit}s | {{}} | {{}} |"
        assert_quotes("docs/default-model.md", row, each.units, 100 * each.error, 100 * each.margin)
    assert_quotes("docs/default-model.md", "All {} games have two actions", sum(sizes.values()))
    assert_quotes("docs/studies.md", "`market-entry` | {} games", sizes["market-entry"])
    assert_quotes("docs/studies.md", "in the {} estimation problems", sizes["risky-choice"])
    assert_quotes("docs/studies.md", "modulo `--folds` ({},", default(playfit.compare, "folds"))
    assert_quotes("docs/erev-ert-roth-2010.md", "the default of {} groups a game", scores.GROUPS)
    assert_quotes("docs/fitting.md", "`check` simulates {} copies", default(playfit.check, "copies"))
    assert_quotes("docs/fitting.md", "Searches from N points; {} by default", LikelihoodSettings().starts)
    assert_quotes("docs/planning.md", "reaches `--target` ({})", default(playfit.power, "target"))
    assert_quotes("docs/planning.md", "Use {} replications (the default)", default(playfit.recover, "replications"))


def test_the_reference_lists_every_public_name():
    assert [name for name in playfit.__all__ if f"`{name}`" not in text_of("docs/api.md")] == []


def test_a_stale_figure_or_a_lost_passage_fails():
    with pytest.raises(AssertionError, match="has 40 for 41"):
        assert_quotes("docs/studies.md", "`market-entry` | {} games", 41)
    with pytest.raises(AssertionError, match="no longer says"):
        assert_quotes("docs/studies.md", "`market-entry` | {} trees", 40)
