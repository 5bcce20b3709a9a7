"""Every example in the README and docs runs, page by page, in a folder that holds docs/examples."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support import ROOT, shared

from playfit.cli import main
from playfit.data.study import built_in_studies
from playfit.estimation.moments import evolution
from playfit.papers.asymmetric_information import aggregates

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FEWER_FREE = {
    "default": "default(eps=0.1, novelty=1, pi=0.5, w=0.5, anchor=0.5, curiosity=2, cap=4)",
    "isaw": "isaw(w=1, rho=0.4, pi=0.4)",
    "bisaw": "bisaw(w=1, rho=0.4, pi=0.4)",
}
DOWNLOADS = {"experiment1.csv": "data/patent-race/experiment1.csv"}


def run_command(line):
    words = shlex.split(line, comments=True)
    if "venv" in words:  # the lines that install playfit, as .ci/run has done
        return
    if words[:1] != ["playfit"] or set(words) & {"|", ">", "&&", "<"}:
        subprocess.run(line, shell=True, check=True)
        return
    if words[1] in ("fit", "compare") and words[2] in built_in_studies():  # these searches take minutes at full size
        words += ["--groups", "8", *(["--folds", "2"] if words[1] == "compare" else ["--bootstrap", "0"])]
        words = [FEWER_FREE.get(word, word) for word in words]
    with pytest.raises(SystemExit) as stop:
        main(words[1:])
    assert stop.value.code == 0, line


def runnable(page):
    return any(kind in ("sh", "python") for kind, _, _ in BLOCK.findall(page.read_text()))


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    text = page.read_text()
    shutil.copytree(ROOT / "docs/examples", tmp_path, dirs_exist_ok=True)
    for name, source in DOWNLOADS.items():
        if name in text:
            shutil.copy(shared(source), tmp_path / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", sys.exec_prefix + "/bin", prepend=":")
    monkeypatch.setattr(evolution, "TOLERANCE", 10.0)  # searches of studies stop early, and have tests of their own
    monkeypatch.setattr(aggregates, "SETS", 5)  # likewise the simulations of the Feltovich experiment
    scope = {"__name__": "example"}
    for kind, file, body in BLOCK.findall(text):
        if file:
            (tmp_path / file).write_text(body)
        elif kind == "python":
            exec(compile(body, page.name, "exec"), scope)
        elif kind == "sh":
            for line in body.replace("\\\n", " ").splitlines():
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
    (body,) = (body for _, file, body in BLOCK.findall((ROOT / "docs/writing-a-model.md").read_text()) if file)
    assert max(body.count("\n"), (ROOT / "docs/examples/hunter.py").read_text().count("\n")) < 40
