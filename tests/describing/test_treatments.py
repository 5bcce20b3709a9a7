"""`describe --by`: treatments side by side, and tests on independent units."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import game_tables

import playfit
from playfit.errors import InputError
from playfit.statistics.nonparametric import difference

GAME = game_tables("10 - action + 0.6 * total", actions=11, count=2, rounds=8)


def pairs(count=10):
    subject, round = np.divmod(np.arange(16 * count), 8)
    rows = pd.DataFrame({"subject": subject, "round": round + 1, "group": subject // 2})
    rows["arm"] = np.where(rows["group"] < 4, "base", "talk")
    return rows.assign(action=np.random.default_rng(0).integers(0, 8, len(rows)) + 3 * (rows["arm"] == "talk"))


def row_of(described, statistic="mean_action"):
    return described.differences.query("statistic == @statistic").iloc[0]


def test_a_treatment_has_the_statistics_of_its_rows_alone():
    both = playfit.describe(pairs(), GAME, by="arm", blocks=2)
    alone = playfit.describe(pairs(), GAME, where='arm == "talk"', blocks=2)
    talk = both.statistics.query("condition == 'talk'").reset_index(drop=True)
    pd.testing.assert_frame_equal(talk, alone.statistics.assign(condition="talk"))
    assert both.design[["condition", "units"]].to_numpy().tolist() == [["base", 4], ["talk", 6], ["all", 10]]
    assert both.differences["block"].fillna(0).unique().tolist() == [0, 1, 2]
    assert [text.get_text() for text in both.plot().legends[0].get_texts()] == ["base", "talk"]


def test_each_group_counts_once_between_treatments():
    means = pairs().groupby(["arm", "group"])["action"].mean()
    row = row_of(described := playfit.describe(pairs(), GAME, by="arm"))
    assert (row["condition"], row["against"], row["units"]) == ("talk", "base", "6 + 4")
    assert row["difference"] == pytest.approx(means["talk"].mean() - means["base"].mean())
    assert row["p_value"] == pytest.approx(stats.ttest_ind(means["talk"], means["base"], equal_var=False).pvalue)
    assert row["rank_p_value"] == pytest.approx(2 / 210)
    assert "higher in talk than in base" in repr(described)


def test_groups_that_play_both_treatments_are_paired():
    rows = pairs().assign(part=lambda rows: 1 + (rows["round"] > 4))
    means = rows.groupby(["part", "group"])["action"].mean()
    row = row_of(described := playfit.describe(rows, GAME, by="part", blocks=2))
    assert (row["units"], row["rank_test"]) == ("10 in both", "signed-rank")
    assert row["p_value"] == pytest.approx(stats.ttest_rel(means[2], means[1]).pvalue)
    assert row["rank_p_value"] == pytest.approx(stats.wilcoxon(means[2], means[1]).pvalue)
    assert len(described.statistics.query("statistic == 'mean_action'")) == 4
    assert "in part=2 than in part=1" in repr(described)


def test_the_test_of_overlapping_samples_holds_its_size():
    random, rejected = np.random.default_rng(0), 0
    for _ in range(600):
        first, second = (pd.Series(each) for each in random.normal(size=12) + 0.5 * random.normal(size=(2, 12)))
        rejected += difference(first[:9], 2 * second[3:]).p_value < 0.05
    assert 15 <= rejected <= 45


def test_one_unit_a_treatment_gives_no_test():
    described = playfit.describe(pairs(5), GAME, by="arm")
    assert described.differences[["p_value", "rank_p_value"]].isna().all(axis=None)
    assert "No t test is possible" in described.notes[0]


def test_a_treatment_may_join_games_with_other_actions():
    game = game_tables(count=2, rounds=8, parameters={"most": 10}, role={"action_range": [0, "most"]})
    rows = pairs().assign(most=lambda rows: 10 + 5 * (rows["group"] % 2))
    table = playfit.describe(rows, game, by="arm").statistics.set_index(["statistic", "condition"])
    assert table.loc["mean_action", "value"].tolist() == pytest.approx(rows.groupby("arm")["action"].mean().tolist())
    assert not table.index.get_level_values(0).str.startswith("rate_").any()


@pytest.mark.parametrize(
    ("by", "words"), [("arms", "unknown column"), ("role", "same in every row"), ("subject", "20")]
)
def test_a_column_that_marks_no_treatments_is_refused(by, words):
    with pytest.raises(InputError, match=words):
        playfit.describe(pairs(12), GAME, by=by)


def test_a_page_by_session_names_no_session(tmp_path):
    rows = pairs().assign(session=lambda rows: rows["arm"].map({"base": "annas-lab", "talk": "bens-lab"}))
    playfit.describe(rows, GAME, by="session").report(tmp_path / "page.html")
    assert "-lab" not in (tmp_path / "page.html").read_text().split("</style>")[-1].replace("keep-lab", "")
