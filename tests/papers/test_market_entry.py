"""The replication of Erev, Ert and Roth (2010), on few groups."""

import numpy as np
import pytest
from manual import commands, run_docstring, run_playfit

import playfit
from playfit.papers import replicating as papers
from playfit.papers.market_entry import averages, choices, models, replicating, sources
from playfit.papers.market_entry.sources import published


def three_models(name):
    """Each model takes seconds to compile."""
    table = published(name)
    return table[table["model"].isin(["pure", "nfp", "isaw"])] if name == "table-4" else table


@pytest.fixture(scope="module")
def paper():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choices, "GROUPS", 10)
        for module in (models, replicating):
            patch.setattr(module, "published", three_models)
        return playfit.replicate("market-entry", groups=256)


@pytest.fixture(scope="module")
def games():
    return averages.with_equilibria(sources.experiment())


def test_the_equilibria_round_to_table_2(games):
    cells = averages.table_2(games).comparison
    assert len(cells) == 80
    np.testing.assert_allclose(cells["ours"], cells["paper"], atol=0.008)


def test_table_2s_bottom_rows_agree_but_for_the_misprint(games):
    cells = averages.table_2_means(games).table.set_index(["row", "statistic"])
    np.testing.assert_allclose(cells.loc["mean", "ours"], cells.loc["mean", "paper"], atol=0.005)
    variances = cells.loc["error variance"]
    np.testing.assert_allclose(variances["ours"], playfit.load_study("market-entry").variances, rtol=0.001)
    assert variances.index[abs(variances["ours"] / variances["paper"] - 1) > 0.04].tolist() == ["alternation_1"]


def test_section_3_follows_from_table_2(games):
    table = averages.section_3(games).table
    exact = table["statistic"].str.contains("paired t|of entry with")
    np.testing.assert_allclose(table["ours"][exact], table["paper"][exact], atol=0.012)
    np.testing.assert_allclose(table["ours"], table["paper"], atol=0.04)


@pytest.mark.slow
def test_table_4_is_reproduced_within_the_noise_of_few_groups(paper):
    cells = paper.parts["table-4"].table
    assert len(cells.dropna()) == 3 * 7
    means = cells[cells["statistic"] == "mean"]
    np.testing.assert_allclose(means["ours"], means["paper"], rtol=0.04, atol=0.15)
    assert (means["ours"] != means["paper"]).all()


@pytest.mark.slow
def test_table_5_is_reproduced(paper):
    cells = paper.parts["table-5"].table
    rates = cells[~cells["statistic"].str.startswith("efficiency")]
    np.testing.assert_allclose(rates["ours"], rates["paper"], atol=0.03)
    assert cells.set_index(["game", "statistic"])["observed"][24, "efficiency_1"] == -3.41
    means = paper.parts["table-5-means"].table
    np.testing.assert_allclose(means["ours"], means["paper"], atol=0.04)


@pytest.mark.slow
def test_identical_players_fit_only_as_well_as_nfp(paper):
    assert paper.parts["footnote-4"].table["ours"].item() == pytest.approx(3.745, abs=0.3)


@pytest.mark.slow
def test_what_is_not_reproduced_is_labelled_so(paper):
    table = paper.to_frame().set_index("part")
    assert table.loc["table-3", "ours"].isna().all()
    assert table.drop("table-3")["ours"].notna().all()
    assert table.loc["regularities", "note"].str.contains("simulated").sum() == len(published("regularities"))


@pytest.mark.slow
def test_the_report_has_the_figures_and_the_misprints(paper, tmp_path):
    paper.report(tmp_path / "paper.html")
    page = (tmp_path / "paper.html").read_text(encoding="utf-8")
    assert list(paper.figures) == ["table-4", "table-5", "figure-1"]
    assert all(text in page for text in ("The best is isaw", "Misprints", "correction", "SHA-256"))


def test_an_unknown_paper_and_a_misplaced_option_are_refused():
    with pytest.raises(playfit.InputError, match="Did you mean 'market-entry'"):
        playfit.replicate("market_entry")
    with pytest.raises(playfit.InputError, match="Leave out `groups=`"):
        playfit.replicate("asymmetric-information", groups=10)


@pytest.mark.slow
def test_the_manuals_command_and_the_docstrings_example_run(paper, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(papers.market_entry, "replicate", lambda **_: paper)
    (command,) = (line for line in commands("docs/erev-ert-roth-2010.md") if "replicate" in line)
    run_playfit(command)
    assert (tmp_path / "market-entry.html").exists()
    assert run_docstring(playfit.replicate)
