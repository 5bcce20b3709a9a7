"""A file with two sizes of group loses nothing that a file with one has. The right values were worked by hand."""

from pathlib import Path

import pandas as pd
import pytest

import playfit
from playfit import InputError

FILES = Path(__file__).with_name("sizes")
GAME, TOTAL = FILES / "sizes.toml", {"total": "total"}


def table(name):
    return pd.read_csv(FILES / f"{name}.csv")


def scored(data, model, game=GAME, **options):
    return playfit.score(data, model, game=game, **options).table["log_likelihood"].iloc[0]


def test_a_total_stands_for_missing_rows():
    assert scored(table("sizes-gaps"), "sfp(lam=3, w=0.3)", columns=TOTAL) == pytest.approx(-879.23, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "columns", "expected"),
    [
        (table("sizes-gaps"), TOTAL, (2.476, 0.297, -875.68)),
        (table("sizes").drop(columns="group"), {}, (2.864, 0.342, -959.42)),
    ],
)
def test_fits_take_the_total(data, columns, expected):
    fit = playfit.fit(data, "sfp", game=GAME, columns=columns, heterogeneity="none", first_round=False)
    estimates = fit.table.set_index("parameter")["estimate"]
    assert (estimates["lam"], estimates["w"], fit.statistics["log_likelihood"]) == pytest.approx(expected, abs=0.005)


def test_a_wrong_total_is_refused():
    data = table("sizes")
    with pytest.raises(InputError, match="total is not a total that the whole group can reach in 1 row"):
        playfit.load_panel(data.assign(total=data["total"].mask(data.index == 4, 9)), GAME, columns=TOTAL)
    with pytest.raises(InputError, match="total is not what the other members of the group chose"):
        playfit.load_panel(data.assign(total=data["action"].eq("enter") + 1), GAME, columns=TOTAL)


@pytest.mark.parametrize(("name", "expected"), [("sizes-noise", -140.15), ("sizes-cooperative", -140.06)])
def test_noise_and_a_cooperative_action_hold_in_both_sizes(name, expected):
    assert scored(table(name), "sfp", FILES / f"{name}.toml") == pytest.approx(expected, abs=0.005)


def test_regularities_are_those_of_both_sizes():
    def inertia(where):
        found = playfit.describe(table("sizes"), GAME, where=where).regularities
        return found.query("regularity == 'inertia'").set_index("statistic")[["value", "n"]]

    both, threes, fives = map(inertia, (None, "size == 3", "size == 5"))
    assert threes["value"].tolist() == pytest.approx([0.604, 0.711], abs=0.0005)
    assert both.prod(axis=1).tolist() == pytest.approx((threes.prod(axis=1) + fives.prod(axis=1)).tolist())


def test_a_total_survives_the_tidy_table():
    panel = playfit.load_panel(table("sizes").drop(columns="group"), GAME)
    assert playfit.load_panel(panel.to_frame(), GAME).digest == panel.digest
