"""Feltovich (2000), against the paper and an independent simulation."""

import numpy as np
import pandas as pd
import pytest
from manual import assert_quotes, commands, run_playfit
from support import shared

from playfit import InputError
from playfit.papers import asymmetric_information
from playfit.papers.asymmetric_information import replicate

pytestmark = pytest.mark.slow
PAGE = "docs/feltovich-2000.md"
ACCEPTED = {
    "BA(6.67,-0.030)": (0.034, 0.044),
    "RE0": (0.065, 0.083),
    "BA(6.50,0.01)": (0.078, 0.095),
    "BA(4.46,-0.107)": (0.114, 0.133),
    "BA(inf,0)": (0.33, 0.41),
    "equilibrium": (0.52725, 0.52727),
    "IN(0.50)": (1.58, 1.65),
}


@pytest.fixture(scope="module")
def paper():
    return replicate()


def test_table_2_is_the_papers(paper):
    rows = paper.table[paper.table["part"] == "table-2"]
    differs = rows[(rows["paper"] - rows["ours"]).abs() > 5e-4]
    assert len(rows) == 32
    assert differs["item"].tolist() == ["p=0.5, statistic=brcr, end=low", "p=0.5, statistic=brcr, end=high"]
    assert differs["ours"].tolist() == pytest.approx([0.75, 0.75])


def test_table_6_has_the_accepted_sums_in_the_papers_order(paper):
    part = paper.parts["table-6"]
    sums = part.table[part.table["statistic"] == "sum"].set_index("model")
    for name, (low, high) in ACCEPTED.items():
        assert low < sums["ours"][name] < high, name
    assert sums.drop("BA(6.50,0.01)").sort_values("paper")["ours"].is_monotonic_increasing
    assert "fitted to its Table VI" in part.notes[0]
    assert part.notes[-1].startswith("Not reproduced: in the paper BA(6.50,0.01) beats RE0")


def test_table_6_has_the_cells_of_an_independent_simulation(paper):
    truth = pd.read_csv(shared("figures/asymmetric-information/simulation_reference.csv"))
    truth["statistic"] = truth["variable"].str.removeprefix("p_")
    both = truth.merge(paper.parts["table-6"].table, on=["model", "p", "statistic", "block"])
    assert len(both) == 64
    assert ((both["mean_x"] - both["mean_y"]).abs() < np.where(both["model"] == "BA(inf,0)", 0.03, 0.015)).all()


def test_paths_turn_anticlockwise(paper):
    random_starts = paper.parts["figure-2"]
    assert (random_starts.comparison["ours"] > 0.3).sum() == 4
    first = random_starts.table.query("model == 'RE0' and p == 0.5 and round == 1")
    assert first["share"].tolist() == pytest.approx([0.125, 0.375, 0.125, 0.375])
    assert first["brcr"].tolist() == pytest.approx([0.875, 0.375] * 2, abs=0.07)
    assert (paper.parts["figure-3"].table.query("block == 4")["rotation"] > 0.5).sum() == 2


@pytest.mark.parametrize(("name", "model"), [("figure-7", "RE0"), ("figure-8", "BA(6.67,-0.030)")])
def test_simulated_experiments_scatter_about_the_models_means(paper, name, model):
    sets = paper.parts[name].table.query("point == 'simulation'").groupby(["p", "block"])["sda1"]
    cells = paper.parts["table-6"].table.query("statistic == 'sda1'").set_index(["model", "p", "block"]).loc[model]
    assert sets.size().tolist() == [100] * 8
    assert (sets.mean() - cells["mean"]).abs().max() < 0.02
    assert (sets.std() / cells["mc_error"]).between(7.5, 12.5).all()


def test_figure_8_marks_the_logit_equilibria(paper):
    marks = paper.parts["figure-8"].table.query("point == 'logit'")[["sda1", "brcr"]]
    np.testing.assert_allclose(marks, [[0.7019, 0.6747], [0.6761, 0.6360]], atol=1e-4)


def test_ba_beats_re0_only_in_a_patch(paper):
    grid = paper.parts["figure-9"].table.set_index(["lam", "delta"])["beats_re0"]
    assert grid[6.5, -0.03]
    assert not grid[4.0].any()
    assert not grid[:, 0.05].any()


def test_what_is_not_the_experiments_says_so(paper):
    rows = paper.table.set_index("part")
    assert rows.loc[["table-4", "table-5"], "note"].str.contains("simulated").all()
    assert rows.loc[["table-7", "table-8"], "ours"].isna().all()
    even = paper.parts["table-4"].table.query("model == 'IN(0.50)'")
    assert even["log_likelihood_simulated"].tolist() == pytest.approx([-5073.8, -3382.6], abs=0.05)
    assert "ON SIMULATED PLAY" in paper.render()
    with pytest.raises(InputError, match="Did you mean 'table-6'"):
        paper.part("table6")


def test_the_manuals_command_runs_and_its_table_is_ours(paper, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(asymmetric_information, "replicate", lambda **_: paper)
    (command,) = commands(PAGE)
    run_playfit(command)
    sums = paper.parts["table-6"].table.query("statistic == 'sum'").set_index("model")
    for name in ACCEPTED:
        shown = name.replace(",", ", ").replace("-", "\N{MINUS SIGN}").replace("inf", "∞").replace("eq", "Eq")
        row = f"| {shown}{', from the text' * (name == 'BA(6.50,0.01)')} | {{}} | {{}} |"
        assert_quotes(PAGE, row, *sums.loc[name, ["paper", "ours"]], noise=0.001)
