"""Errors and tests with few or unequal units, on bounds, and under separation."""

import numpy as np
import pytest
from scipy import stats
from support import case

import playfit
from playfit.estimation.likelihood.covariates import Formula
from playfit.statistics.ranking import Units, rank


def pooled(panel, model, **options):
    return playfit.fit(panel, model, heterogeneity="none", **options)


@pytest.mark.slow
def test_a_units_leverage_is_its_share_of_the_information():
    """Two of twelve people have ten times the stakes. The figures are Bell and McCaffrey's, worked by hand."""
    fit = pooled(case("stakes"), "cournot", first_round=False)
    row = fit.table.iloc[0]
    assert [row.std_error, fit.sampling.degrees[0]] == pytest.approx([0.0717, 1.34], rel=5e-3)
    assert [row.lower, row.upper] == pytest.approx([0.94, 1.96], abs=0.005)


@pytest.mark.slow
def test_a_bootstrap_of_three_units_is_no_narrower_than_students_interval():
    panel = case("hunt")
    panel = panel.select(panel.rows["unit"] < 3)
    plain, resampled = (pooled(panel, "inertia", bootstrap=count).table.iloc[0] for count in (0, 400))
    assert resampled.std_error == pytest.approx(plain.std_error, rel=0.1)
    assert resampled.estimate - resampled.lower == pytest.approx(stats.t.ppf(0.975, 2) * resampled.std_error)


@pytest.mark.slow
def test_a_wrapper_that_replaces_the_estimated_first_round_does_not_nest():
    found = playfit.test(*(pooled(case("hunt"), model) for model in ("sfp", "quantal_hierarchy(sfp)")))
    assert found.table["test"][0] == "Vuong"
    assert found.p_value < 1e-6


@pytest.mark.slow
def test_a_wrapper_that_is_left_out_is_on_its_bound():
    panel = case("lapses", "hunt")
    plain, held, free = (pooled(panel, model) for model in ("sfp", "lapse(sfp, rate=0)", "lapse(sfp)"))
    assert playfit.test(plain, free).p_value == pytest.approx(playfit.test(held, free).p_value, rel=1e-3)
    assert playfit.test(plain, free).p_value < 0.5


@pytest.mark.slow
def test_a_covariate_that_separates_the_choices_is_significant():
    panel = case("separated", "hunt")
    fits = [pooled(panel, "sfp", first_round=False, covariates=each) for each in (None, {"lam": "kind"})]
    assert playfit.test(*fits).p_value < 1e-4


def test_a_ranking_keeps_its_level_with_unequal_units():
    sizes, random = np.array([400.0, 40, 40, 40]), np.random.default_rng(0)
    gaps = random.normal(size=(4000, 4)) * np.sqrt(sizes)
    units = Units.of_choices(sizes)
    assert (abs(units.score(gaps)) > stats.t.ppf(0.975, units.degrees) * units.error(gaps)).mean() < 0.055
    assert rank({"a": gaps[0], "b": gaps[1]}, Units.of_choices(np.ones(4))).degrees == 3


@pytest.mark.parametrize("text", ["age*age", "age:age", "(age + kind)*age", "age - kind", "age/kind", "2:age"])
def test_a_formula_that_would_not_mean_what_it_says_is_refused(text):
    with pytest.raises(playfit.InputError, match="column"):
        Formula.read(text)


def test_a_formula_may_name_a_column_in_two_terms():
    assert Formula.read("age + age:`a-b` + (x + y)*kind").columns == ["age", "x", "y", "kind", "a-b"]
