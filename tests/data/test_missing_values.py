"""A missing value is missing in every column that is used, and a column's type follows from the rows that are kept."""

import numpy as np
import pandas as pd
import pytest
from support import game_tables

import playfit
from playfit import InputError
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.subjects import Subjects


def play(**by_person):
    """Three pairs, for two rounds."""
    people = pd.DataFrame({"subject": range(1, 7), "group": [1, 1, 2, 2, 3, 3], "action": "stag", **by_person})
    return people.merge(pd.DataFrame({"round": [1, 2]}), how="cross")


USES = {
    "covariate": lambda choices: Subjects.of(choices).with_covariates(choices, ["x"]),
    "by": lambda choices: Subjects.of(choices, by="x"),
    "cluster_by": lambda choices: Subjects.of(choices, cluster_by="x"),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("values", "missing"),
    [([20, 30, 99], 99), ([20, 30, 99], "x=99"), (["a", "b", "NA"], None), (["a", "b", "Refused"], "refused")],
)
def test_a_missing_value_is_refused_as_an_empty_cell_is(use, values, missing):
    panel = playfit.load_panel(play(x=np.repeat(values, 2)), "stag-hunt", missing=missing)
    with pytest.raises(InputError, match="x is blank in 4 rows, of 2 people"):
        USES[use](Choices(panel))


@pytest.mark.parametrize(
    "options",
    [
        {"where": "group != 1"},
        {"where": "x != 'refused'"},
        {"where": "x != 'refused'", "missing": "refused"},
        {"where": "x != ''", "missing": "refused"},
        {"where": "x > 0", "missing": "refused"},
    ],
)
def test_a_column_gets_its_type_after_rows_are_selected(options):
    data = play(x=["refused", "refused", "9", "10", "11", "12"])
    assert playfit.load_panel(data, "stag-hunt", **options).extra["x"].unique().tolist() == [9, 10, 11, 12]
    assert playfit.read(data, **options).table["x"].unique().tolist() == [9, 10, 11, 12]


def test_a_code_passes_no_test_of_size_and_outlasts_reading():
    data = play(x=[99, 99, 20, 20, 40, 40])
    assert set(playfit.load_panel(data, "stag-hunt", missing=99, where="x > 30").rows["group"]) == {3}
    assert playfit.load_panel(playfit.read(data, missing=99), "stag-hunt").extra["x"].isna().sum() == 4


def test_ids_signs_and_other_columns_keep_their_values():
    panel = playfit.load_panel(play(x=3, y=3, frame=["+", "-"] * 3), "stag-hunt", missing=["x=3", 2])
    assert panel.rows[["subject", "round", "group"]].nunique().tolist() == [6, 2, 3]
    assert panel.extra.isna().sum().to_dict() == {"x": 12, "y": 0, "frame": 0}


def test_a_missing_parameter_session_or_group_is_no_value():
    with pytest.raises(InputError, match="stag is missing in 4 rows"):
        playfit.load_panel(play(stag=[5, 5, 5, 5, 99, 99]), "stag-hunt", missing=99)
    with pytest.raises(InputError, match="session is empty in 4 rows"):
        playfit.load_panel(play(session=["a"] * 4 + ["NA"] * 2), "stag-hunt")
    with pytest.raises(InputError, match="group is empty in 4 rows"):
        playfit.load_panel(play(group=[1, 1, 2, 2, -9, -9]), "stag-hunt", missing=-9)


def test_a_code_that_the_game_cannot_give_is_missing_in_the_columns_that_it_checks():
    tables = game_tables("action * luck - total", count=2, chance={"luck": {"values": [0, 4]}})
    data = pd.DataFrame({"subject": 1, "round": [1, 2, 3], "action": 1, "total": [2, 99, 1], "luck": [4, 0, 99]})
    coded = playfit.load_panel(data.assign(payoff=[99, -1, 3]), tables, missing=99)
    empty = playfit.load_panel(data.assign(payoff=[99, -1, 3]).replace(99, np.nan), tables)
    assert coded.digest == empty.digest
    assert playfit.load_panel(data.iloc[:1].assign(payoff=2), tables, missing=2).rows["payoff"].tolist() == [2]
