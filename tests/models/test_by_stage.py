"""A model, parameters and a score for each stage."""

from functools import cache

import numpy as np
import pytest

import playfit

GIVING, PUNISHING = "rl(lam=0.3, w=0.4)", "inequity(sfp(lam=1, w=0.5))"
POOLED = {"heterogeneity": "none", "first_round": False}


@cache
def panel_of(game, model, groups=12):
    protocol = {"rounds": 10 if game == "ultimatum" else 4}
    return playfit.load_panel(playfit.simulate(game, model, groups=groups, protocol=protocol), game, protocol=protocol)


@pytest.mark.slow
def test_each_stage_is_scored_as_under_its_model_alone():
    panel, both = panel_of("punishment", "uniform"), f"action={GIVING}, punish={PUNISHING}"
    found = playfit.score(panel, [GIVING, PUNISHING, both, f"member={GIVING}, punish=uniform"])
    stages = found.parts["stages"].table.set_index(["stage", "model"])["log_likelihood"]
    label = next(each for each in found.table["model"] if each.startswith("action="))
    assert stages["action", label] == pytest.approx(stages["action", GIVING])
    assert stages["punish", label] == pytest.approx(stages["punish", PUNISHING])
    assert stages["punish", f"member={GIVING}, punish=uniform"] == pytest.approx(-12 * 4 * 4 * 3 * np.log(11))
    whole = found.table.set_index("model")["log_likelihood"]
    np.testing.assert_allclose(stages.groupby("model").sum()[whole.index], whole)


@pytest.mark.slow
def test_a_fit_recovers_each_stage_and_is_saved(tmp_path):
    panel = panel_of("ultimatum", "offer=rl(lam=0.8, w=0.4), answer=inequity(sfp(lam=1.5, w=0.5), alpha=0.7)", 160)
    fit = playfit.fit(panel, ["offer=rl", "answer=inequity(sfp(w=0.5), beta=0.3)"], starts=1, **POOLED)
    table, truth = fit.table.set_index("parameter"), [0.8, 0.4, 1.5, 0.7]
    assert list(table.index) == ["lam[offer]", "w[offer]", "lam[answer]", "alpha[answer]"]
    assert (abs(table["estimate"] - truth) < 3 * table["std_error"]).all()
    assert fit.held == {"w[answer]": 0.5, "beta[answer]": 0.3}
    assert fit.parts["stages"].table["log_likelihood"].sum() == pytest.approx(fit.statistics["log_likelihood"])
    fit.save(path := tmp_path / "fit.json")
    assert playfit.load_fit(path).parts["stages"].table.equals(fit.parts["stages"].table)
    assert playfit.score(panel, path).table["log_likelihood"][0] == pytest.approx(fit.statistics["log_likelihood"])
    ranked = playfit.compare(panel, "offer=rl, answer=inequity(sfp(w=0.5), beta=0.3)", starts=1, **POOLED)
    stages = ranked.parts["stages"].table
    means = -stages.groupby("model")["log_likelihood"].sum() / stages.groupby("model")["n"].sum()
    np.testing.assert_allclose(means[ranked.table["model"]], ranked.table["held_out"])


@pytest.mark.slow
def test_one_stage_may_have_types(tmp_path):
    panel = panel_of("punishment", "uniform")
    model = "action=mixture(rl(lam=3, w=0.9), uniform), punish=sfp(w=0.5)"
    fit = playfit.fit(panel, model, starts=1, heterogeneity="none")
    assert fit.estimates["share[uniform][action]"] > 0.8
    fit.save(path := tmp_path / "fit.json")
    assert playfit.score(panel, path).table["log_likelihood"][0] == pytest.approx(fit.statistics["log_likelihood"])


@pytest.mark.parametrize(
    ("model", "words"),
    [("offer=rl", "no model is given for answer"), ("offer=rl, anwser=sfp", "role or stage 'anwser'.*answer")],
)
def test_every_stage_needs_a_model(model, words):
    with pytest.raises(playfit.InputError, match=words):
        playfit.predict("ultimatum", model)
