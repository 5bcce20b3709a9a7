"""Default fits return, on bounds and ridges too, and no verdict passes over a model."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, case, shared

import playfit
from playfit.estimation.comparison.estimators import MaximumLikelihood
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.population.population_search import Found
from playfit.estimation.likelihood.population.random_coefficients import Quadrature, RandomCoefficients
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.models.naming import role_models

pytestmark = pytest.mark.slow
HUNT = case("hunt")


def test_a_special_case_on_its_bounds_is_fitted_alike_at_any_seed_and_in_any_unit():
    fits = [playfit.fit(case("plain", "work", unit=unit), "ewa", seed=seed) for seed, unit in [(0, 1), (1, 1e-6)]]
    one, other = (each.statistics["log_likelihood"] for each in fits)
    assert one == pytest.approx(other, abs=0.2)
    assert -969.42 < one < -967
    assert [fits[0].estimates[name] for name in ("lam", "phi", "delta")] == pytest.approx([0.026, 0.85, 1], rel=0.06)


def test_a_ridge_is_reported_by_what_it_determines():
    data, game = shared("data/experiments/minimum-effort/play.csv"), shared("prediction/games/minimum-effort.toml")
    fit = playfit.fit(data, "sfp", game=game, heterogeneity="none")
    assert fit.table["status"][:2].tolist() == ["flat", "flat"]
    assert f"lam × w, which is {fit.estimates['lam'] * fit.estimates['w']:.3g} (95%" in " ".join(fit.notes)


def test_a_ridge_is_compared_between_treatments_and_not_drawn_as_a_value():
    """The same people twice over have the same product."""
    rows = pd.read_csv(shared("data/experiments/minimum-effort/play.csv"))
    twice = pd.concat([rows.assign(arm=arm, session=rows["session"].astype(str) + arm) for arm in "ab"])
    game = shared("prediction/games/minimum-effort.toml")
    fit = playfit.fit(twice, "sfp", game=game, heterogeneity="none", by="arm")
    [note] = [each for each in fit.notes if "lam × w" in each]
    assert "in treatment a and" in note and float(note.rsplit("p = ")[1].rstrip(".")) > 0.95
    assert [text.get_text() for text in fit.plot().axes[0].texts] == ["not determined"] * 2


def test_a_coefficient_that_runs_off_when_pooled_is_found_where_people_differ():
    """The model squashes `probit_delta`, so the likelihood is level far out."""
    role = {"count": 2, "action_range": [0, 4], "payoff": "4 - action + 10 * (action > other)"}
    game = playfit.load_game({"roles": {"firm": role}, "protocol": {"rounds": 40, "feedback": "full"}})
    model = playfit.load_model(f"{ROOT / 'docs/examples/hunter.py'}:Hunter").at(a1=7, a2=7, a3=7, a4=7, a5=7)
    truth, spreads = {"lam": 1.2, "probit_phi": 1.2, "probit_delta": -1.8}, {"lam": 0.6, "probit_phi": 0.6}
    play = playfit.simulate(game, model.at(**truth), groups=50, spreads=spreads | {"probit_delta": 1.2})
    found = playfit.fit(play, model, game=game, first_round=False).estimates
    assert found["probit_delta"] == pytest.approx(-1.8, abs=0.7)
    assert found["sd(probit_delta)"] > 0.5


def test_the_gradient_of_an_integrated_likelihood_is_exact():
    choices, settings = Choices(HUNT), LikelihoodSettings(correlated=True)
    problem = Problem.of(choices, Subjects.of(choices), role_models("sfp", HUNT.game), settings)
    x = np.array([0.5, -1.0, 0.3, 1.0, 0.8, 1.2, 0.4])
    objective = Found(RandomCoefficients(problem.pooled, problem.design, Quadrature(np.ones(2))), x)
    objective = objective.adapted(32).adapted(32).objective
    differences = objective.differences(objective.values, x + 0.2, np.full(7, 1e-6))
    np.testing.assert_allclose(objective.scores(x + 0.2)[1], differences, atol=1e-4)


def test_the_readmes_comparison_ranks_both_models():
    examples = ROOT / "docs/examples"
    panel = playfit.load_panel(examples / "entry_export.csv", examples / "entry.toml", columns={"action": "enter"})
    assert playfit.compare(panel, ["rl", "sfp"]).table["model"].tolist()[:2] == ["sfp", "rl"]


def test_no_lead_is_claimed_over_a_model_that_has_no_score(monkeypatch):
    fit = MaximumLikelihood.fit

    def failing(self, *arguments):
        if self.model.label == "rl":
            raise playfit.NotConverged("it is made to fail.")
        return fit(self, *arguments)

    monkeypatch.setattr(MaximumLikelihood, "fit", failing)
    finding = playfit.compare(HUNT, ["sfp", "rl"], heterogeneity="none", workers=1).findings()[0]
    assert "There is no score for rl, so no lead is claimed there." in finding
    assert "every other model is" not in finding


def test_a_map_takes_a_parameter_that_fit_estimates():
    found = playfit.parameter_map(HUNT, "re0", grid={"strength": [2, 6, 18]}).table["log_likelihood"]
    assert found.tolist() == pytest.approx([-479.97, -452.55, -460.49], abs=0.01)


def test_isaw_is_continuous_where_pi_is_zero():
    one, other = playfit.score(HUNT, ["isaw(pi=0)", "isaw(pi=1e-8)"], draws=256).table["log_likelihood"]
    assert one == pytest.approx(other, abs=0.2)


def test_a_rate_is_not_called_learning_where_payoffs_move_nobody():
    """People who learn to differ are fitted in a game that pays for agreeing, so the precision ends at 0."""
    role, protocol = {"count": 2, "actions": ["left", "right"]}, {"rounds": 10, "feedback": "full"}
    played, fitted = (
        playfit.load_game({"roles": {"member": role | {"payoff": payoff}}, "protocol": protocol})
        for payoff in ("action != other", "action == other")
    )
    play = playfit.simulate(played, "sfp(lam=3, w=0.5)", groups=30).table.drop(columns="payoff")
    fit = playfit.fit(play, "sfp", game=fitted, heterogeneity="none")
    assert fit.estimates["lam"] == 0
    assert any("payoffs move nobody" in note for note in fit.notes)
