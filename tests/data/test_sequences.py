"""Where learning restarts."""

import numpy as np
import pandas as pd
import pytest
from support import game_tables, shared

import playfit
from playfit.describing import statistics_by_block
from playfit.errors import NotApplicable
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.subjects import Subjects


def panel_of(cost, prize=1, match=1, **protocol):
    """`cost` is [person, round]."""
    cost = np.atleast_2d(cost)
    subject, round_ = np.indices(cost.shape)
    columns = {"subject": subject, "round": round_ + 1, "match": match, "cost": cost, "prize": prize}
    data = pd.DataFrame({name: np.broadcast_to(value, cost.shape).ravel() for name, value in columns.items()})
    game = game_tables("action * (prize - cost)", parameters={"cost": 1, "prize": 1}, protocol=protocol)
    return playfit.load_panel(data.assign(action=1 * (data["round"] > cost.shape[1] / 2), age=data["subject"]), game)


def restarts(panel):
    return panel.rows["sequence"].nunique() - panel.rows["person"].nunique()


@pytest.mark.parametrize("chances", [[0.5, 0.5], [0.95, 0.05], [0.8, 0.1, 0.1], [0.025] * 40])
def test_learning_carries_on_through_a_redrawn_value_however_often_it_repeats(chances):
    panel = panel_of(np.random.default_rng(0).choice(len(chances), (12, 40), p=chances))
    assert restarts(panel) == 0
    assert "carries on through changes of cost" in " ".join(panel.notes)


@pytest.mark.parametrize(("blocks", "count"), [([10, 10], 1), ([5] * 6, 5), ([1, 20, 20], 2), ([3, 3], 1)])
def test_blocks_of_a_treatment_restart_it(blocks, count):
    cost = np.repeat(np.arange(len(blocks)) % 2, blocks)
    assert restarts(panel_of([cost] * 2)) == 2 * count
    assert f"restarts {2 * count} times in all" in " ".join(panel_of([cost] * 2).notes)
    assert restarts(panel_of([cost] * 2, carry_over=True)) == 0


def test_a_treatment_restarts_it_beside_a_redrawn_value():
    panel = panel_of(np.arange(20) % 3, prize=np.repeat([5, 9], 10))
    assert panel.rows["step"].tolist() == [*range(10)] * 2
    assert "treatment changes (prize)" in " ".join(panel.notes)


def test_matches():
    short = np.arange(12) // 2
    assert restarts(panel_of(short, match=short)) == 5
    assert restarts(panel_of(short)) == 0
    assert restarts(panel_of(np.arange(12), match=np.arange(12))) == 0
    panel = panel_of(np.arange(12), match=np.arange(12) // 4, carry_over=False)
    assert (restarts(panel), "2 times in all at a new match" in " ".join(panel.notes)) == (2, True)


def test_blocks_of_statistics_run_over_a_redrawn_value():
    table = statistics_by_block(panel_of([0, 0, 1, 0, 1, 1, 0, 1]), 2).query("statistic == 'rate_1'")
    assert table[["block", "value", "n"]].to_numpy().tolist() == [[1, 0, 3], [2, 1, 1], [1, 0, 1], [2, 1, 3]]


def test_the_hash_covers_the_column_of_treatments():
    panel = panel_of(np.zeros((2, 3)))
    before = Subjects.of(Choices(panel), "age").digest
    assert Subjects.of(Choices(panel)).digest == panel.digest != before
    panel.extra["age"] = 1 - panel.extra["age"]
    assert Subjects.of(Choices(panel), "age").digest != before


@pytest.mark.slow
def test_the_redrawn_cost():
    panel = playfit.load_panel(shared("cases/fits/redrawn-cost.csv"), shared("cases/fits/redrawn-cost.toml"))
    fit = playfit.fit(panel, "sfp", heterogeneity="none", first_round=False)
    assert fit.table["estimate"].tolist() == pytest.approx([0.107, 0.303], rel=0.03)
    assert fit.statistics["log_likelihood"] == pytest.approx(-836, abs=2)
    with pytest.raises(NotApplicable, match="ibl learns about one game"):
        playfit.score(panel, "ibl")
