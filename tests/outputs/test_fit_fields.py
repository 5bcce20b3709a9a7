"""A fit's covariance, log-likelihoods and convergence: against closed forms, and after saving and loading."""

import json

import numpy as np
import pandas as pd
import pytest
from support import ROOT

import playfit

KINDS = {
    "pooled": {"heterogeneity": "none"},
    "by treatment": {"heterogeneity": "none", "by": "treat"},
    "by person": {"by": "person"},
    "random": {},
    "poi": {"criterion": "poi"},
    "mixture": {"model": ["inertia", "uniform"]},
    "nothing to estimate": {"model": "uniform"},
}


@pytest.fixture(scope="module", params=KINDS)
def fit(request, play):
    return playfit.fit(play, **{"model": "inertia", "game": "stag-hunt"} | KINDS[request.param])


@pytest.mark.slow
def test_the_covariance_and_log_likelihoods_are_those_of_repeat_rates():
    """Half of each session is in either treatment, so the two estimates covary."""
    play = playfit.simulate("stag-hunt", "inertia(same=0.7)", groups=32, protocol={"rounds": 12}).table
    rows = play.sort_values(["session", "subject", "round"])
    person = rows.groupby(["session", "subject"])
    rows = rows.assign(same=rows["action"] == person["action"].shift(), seat=person.ngroup() % 2)
    fit = playfit.fit(rows, "inertia", game="stag-hunt", heterogeneity="none", first_round=False, by="seat")
    later = rows.query("round > 1")
    rate = later.groupby("seat")["same"].transform("mean")
    influence = (later["same"] - rate).groupby([later["session"], later["seat"]]).sum().unstack() / (len(later) / 2)
    influence["difference"] = influence[1] - influence[0]
    assert list(fit.covariance) == ["same[0]", "same[1]", "same[1 - 0]"]
    np.testing.assert_allclose(fit.covariance, influence.T @ influence * 8 / 7, rtol=1e-3)
    logs = np.log(rate.where(later["same"], 1 - rate)).groupby([later["session"], later["subject"]]).sum() + np.log(0.5)
    assert fit.log_likelihoods.droplevel("seat").to_dict() == pytest.approx(logs.to_dict(), rel=1e-5)
    assert (fit.convergence.starts, fit.convergence.integration_error) == (4, None)
    assert fit.convergence.gradient_norm < 1e-3
    assert 32 < fit.convergence.evaluations < 1_000


@pytest.mark.slow
def test_the_new_fields_agree_with_the_table(fit):
    assert list(fit.covariance) == list(fit.covariance.index) == list(fit.estimates)
    np.testing.assert_allclose(np.diag(fit.covariance), fit.table["std_error"].astype(float) ** 2)
    assert fit.covariance.isna().all().tolist() == fit.table["std_error"].isna().tolist()
    assert (len(fit.log_likelihoods), fit.log_likelihoods.sum()) == (
        16,
        pytest.approx(fit.statistics["log_likelihood"]),
    )
    assert (fit.convergence.integration_error is not None) == (fit.settings["heterogeneity"] == "random")


@pytest.mark.slow
def test_a_loaded_fit_is_like_the_original(fit, tmp_path):
    fit.save(tmp_path / "fit.json", keep_labels=True)
    loaded = playfit.load_fit(tmp_path / "fit.json")
    for each, name in ((fit, "fit.html"), (loaded, "loaded.html")):
        each.report(tmp_path / name)
    assert (tmp_path / "loaded.html").read_bytes() == (tmp_path / "fit.html").read_bytes()
    assert (repr(loaded), loaded.render("latex"), loaded.convergence) == (
        repr(fit),
        fit.render("latex"),
        fit.convergence,
    )
    pd.testing.assert_frame_equal(loaded.covariance, fit.covariance)
    assert loaded.log_likelihoods.to_dict() == fit.log_likelihoods.to_dict()


@pytest.mark.slow
def test_a_saved_fit_has_the_log_likelihoods_but_no_labels(fit, tmp_path):
    fit.save(tmp_path / "fit.json")
    assert "SECRET" not in (tmp_path / "fit.json").read_text()
    loaded = playfit.load_fit(tmp_path / "fit.json").log_likelihoods
    assert (loaded.tolist(), loaded.index[0][:2]) == (fit.log_likelihoods.tolist(), ("session 1", "person 1"))


@pytest.mark.parametrize("name", ["pooled", "random", "by_treatment", "by_person", "mixture", "own_model", "by_hand"])
def test_a_fit_of_format_1_is_a_whole_fit_without_the_new_fields(name):
    path = ROOT / f"tests/outputs/format_1/{name}.json"
    fit, written = playfit.load_fit(path), json.loads(path.read_text())
    assert (fit.covariance, fit.log_likelihoods, fit.convergence) == (None, None, None)
    assert list(fit.estimates.values()) == [row["estimate"] for row in written.get("estimates", [])]
    assert repr(fit).startswith(written["title"])
    assert ("people" in fit.figures) == (name in ("random", "by_person", "mixture"))
    assert ("for the median person" in fit._repr_html_()) == (name == "random")
    assert fit.row_kinds["difference"].any() == (name == "by_treatment")


@pytest.mark.parametrize(
    "damage",
    [
        {"covariance": [[1.0]]},
        {"covariance": [[1.0, 2.0], [1.0]]},
        {"row_kinds": []},
        {"log_likelihoods": [{"subject": "a"}]},
        {"log_likelihoods": [{"subject": [], "log_likelihood": -1.0}]},
        {"convergence": {"evaluations": 3}},
        {"grid": [{"p": "x"}]},
        {"covariates": [{"parameter": "lam", "estimate": 1.0}]},
        {"stages": [{"stage": "offer", "n": 3, "log_loss": "x"}]},
    ],
)
def test_damage_to_the_new_fields_gets_a_message(damage, tmp_path):
    document = json.loads((ROOT / "tests/outputs/format_1/pooled.json").read_text())
    document["estimates"] = document["estimates"][:2]
    (tmp_path / "fit.json").write_text(json.dumps(document | {"version": 2} | damage))
    with pytest.raises(playfit.InputError, match="is damaged"):
        playfit.load_fit(tmp_path / "fit.json")
