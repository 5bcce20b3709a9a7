"""Tests of hypotheses, against the textbook tests to which they reduce."""

import numpy as np
import pandas as pd
import pytest
from manual import run_playfit
from scipy import stats
from support import game_tables

import playfit
from playfit import InputError
from playfit.results.estimates import in_greek
from playfit.statistics import hypotheses
from playfit.statistics.clusters import Leverages

GAME = playfit.load_game(game_tables("action", rounds=21))


def fit(model="inertia", **options):
    return playfit.fit(PLAY, model, game=GAME, heterogeneity="none", first_round=False, **options)


def _play():
    rng, subject = np.random.default_rng(0), np.arange(60)
    same = rng.random((60, 20)) < (0.45 + 0.1 * (subject // 15) * (subject >= 30) + 0.1 * rng.random(60))[:, None]
    actions = np.column_stack([subject % 2, ~same]).cumsum(1) % 2
    subject, round_ = np.indices(actions.shape).reshape(2, -1)
    play = pd.DataFrame({"subject": subject, "round": round_ + 1, "action": actions.ravel()})
    return play.assign(pay=subject // 30, chat=subject // 15 % 2, lab=subject // 15), same.mean(1)


PLAY, RATES = _play()


def test_leverages_give_the_degrees_of_a_two_sample_t_test():
    def degrees(arm):
        rows = np.column_stack([np.ones(6), arm])
        return Leverages.of(rows[:, :, None] * rows[:, None]).degrees(np.array([0.0, 1.0]))

    assert degrees([0, 0, 0, 1, 1, 1]) == pytest.approx(4)
    assert np.isnan(degrees([1, 0, 0, 0, 0, 0]))


def test_a_joint_test_is_hotellings_and_holm_steps_down():
    sample = np.random.default_rng(0).normal(0.5, 1, (6, 2))
    covariance, mean = np.cov(sample.T) / 6, sample.mean(0)
    found = hypotheses.SamplingErrors(covariance, np.full(2, 5), np.zeros(2), 6).wald(mean, np.eye(2))
    assert found.p_value == pytest.approx(stats.f.sf(mean @ np.linalg.solve(covariance, mean) * 4 / 10, 2, 4))
    np.testing.assert_allclose(hypotheses.holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_a_restriction_on_a_bound_halves_the_p_value():
    gains, sizes = np.random.default_rng(0).normal(0.3, 1, 30), np.ones(30)
    inside, bounded = (
        hypotheses.likelihood_ratio(gains, sizes, 1, degrees=29, on_bound=each) for each in (False, True)
    )
    assert bounded.p_value == pytest.approx(inside.p_value / 2)


def test_wald_and_likelihood_ratio_tests_are_the_t_test_of_peoples_rates(tmp_path, capsys):
    free, held = fit(), fit("inertia(same=0.6)")
    t = stats.ttest_1samp(RATES, 0.6)
    assert playfit.test(free, restrictions="2 * same - 1 = 0.2").p_value == pytest.approx(t.pvalue, rel=1e-3)
    ratio = playfit.test(held, free).table.iloc[0]
    assert (ratio.test, ratio.statistic) == ("likelihood ratio", pytest.approx(t.statistic**2, rel=0.05))
    free.save(tmp_path / "free.json")
    run_playfit(f"playfit test {(tmp_path / 'free.json').as_posix()} --restrict same=0.6 --format csv")
    assert f"{t.pvalue:.6f}"[:5] in capsys.readouterr().out


def test_vuongs_test_is_the_t_test_of_peoples_gains():
    one, other = fit("inertia(same=0.55)"), fit("inertia(same=0.7)")
    row = playfit.test(one, other).table.iloc[0]
    assert (row.test, row.p_value) == (
        "Vuong",
        pytest.approx(stats.ttest_rel(one.log_likelihoods, other.log_likelihoods).pvalue),
    )
    with pytest.raises(InputError, match="different units"):
        playfit.test(one, fit(cluster_by="lab"))


@pytest.mark.parametrize(
    ("restrictions", "message"),
    [
        ("sane=1", "Did you mean 'same'"),
        ("same", "cannot read"),
        ("same=2**3", "cannot read"),
        ("same=abs(1)", "unknown estimate"),
        ("same=same", "restricts no estimate"),
        ("same=0.5, same=0.9", "contradicts"),
    ],
)
def test_a_restriction_that_cannot_be_tested_is_refused(restrictions, message):
    with pytest.raises(InputError, match=message):
        playfit.test(fit(), restrictions=restrictions)


def test_several_columns_give_a_joint_test_first_and_corrected_pairs_apart():
    found = fit(by=["pay", "chat"])
    pairs = found.parts["differences"].table.set_index("treatment")
    welch = stats.ttest_ind(RATES[45:], RATES[:15], equal_var=False).pvalue
    assert pairs.loc["1, 1 - 0, 0", "p_value"] == pytest.approx(welch, rel=1e-2)
    assert pairs["p_holm"].min() == pytest.approx(6 * pairs["p_value"].min())
    text = found.render()
    assert text.index("no parameter differs") < text.index("std_error")
    assert "1, 1 - 0, 0" not in text.removeprefix(found.opening())
    joint = playfit.test(found, restrictions="same[0, 0] = same[0, 1] = same[1, 0] = same[1, 1]")
    assert joint.p_value == pytest.approx(found.tests["p_value"][0])
    welch = stats.f_oneway(*RATES.reshape(4, 15), equal_var=False)
    assert found.tests["statistic"][0] == pytest.approx(welch.statistic, rel=0.03)


def test_two_sessions_a_treatment_are_told_how_to_get_errors():
    found = fit(by="pay", cluster_by="lab")
    assert found.table["std_error"].isna().all()
    assert "`cluster_by='subject'`" in " ".join(found.notes)


def test_a_journal_table_has_greek_letters_held_values_and_counts():
    names = ["lam", "row.phi[pi]", "sd(ln lam)", "corr(mu.eps, w)", "delta:alpha", "share[beta]"]
    shown = ["λ", "row.φ[pi]", "sd(ln λ)", "corr(mu.ε, w)", "δ:alpha", "share[beta]"]
    assert list(map(in_greek, names)) == shown
    lines = playfit.table([fit(), fit("inertia(same=0.6)")]).render("markdown").splitlines()
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    assert [row[2] for row in cells[2:4]] == ["0.6", "(held)"]
    assert ["People", "60", "60"] in cells
    assert ["Heterogeneity", "none (pooled)", "none (pooled)"] in cells
