"""Fits to studies, mostly of a model whose least-squares estimates have a closed form."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.data.study import load_study
from playfit.engine.averages import averages
from playfit.engine.parameter_sets import ParameterSets
from playfit.engine.simulation import Run
from playfit.errors import InputError, NotApplicable
from playfit.estimation.moments.comparing import compare_studies
from playfit.estimation.moments.fitting import fit_studies
from playfit.estimation.moments.problem import Objective, Problem
from playfit.estimation.moments.scores import cells_for, predictions
from playfit.estimation.validation import Outcome
from playfit.models import Model, parameter
from playfit.models.naming import role_models
from playfit.tasks import Work

ONE = Work(workers=1)
RATES = np.array([0.15, 0.2, 0.45, 0.3, 0.1, 0.5, 0.35, 0.25, 0.4, 0.2])
GAME = playfit.load_game("risky-choice", protocol={"rounds": 20})


class Coin(Model):
    """Takes the gamble with chance p, so the best p is the mean observed rate."""

    p: float = parameter(0.6, low=0, high=1)
    halvings: int = parameter(0, low=0, high=3, whole=True)

    def choose(self, state, setting, key):
        p = self.p / 2**self.halvings
        return jnp.stack([1 - p, p]).reshape(1, 2, -1)


def study_of(rates, source="coins", error_variance=None):
    conditions = pd.DataFrame({"safe": np.arange(len(rates)), "rate_risky": rates})
    statistics = {"rate_risky": {"error_variance": error_variance}}
    return replace(load_study({"game": GAME, "conditions": conditions, "statistics": statistics}), source=source)


def fit(studies, model=Coin, work=ONE, **options):
    return fit_studies(studies, model, groups=256, work=work, **options)


@pytest.mark.slow
def test_estimate_error_and_score_are_those_of_a_mean():
    result = fit([study_of(RATES)])
    row = result.table.iloc[0]
    assert row.estimate == pytest.approx(RATES.mean(), abs=0.008)
    assert row.std_error == pytest.approx(RATES.std(ddof=1) / 10**0.5, rel=0.08)
    assert row.upper - row.lower == pytest.approx(2 * 2.262 * RATES.std(ddof=1) / 10**0.5, rel=0.12)
    assert result.statistics["nmsd"] == pytest.approx(RATES.var(), rel=0.05)
    assert result.covariance.loc["p", "p"] == pytest.approx(row.std_error**2)
    assert (result.log_likelihoods, result.convergence.evaluations) == (None, result.statistics["evaluations"])
    assert result.settings["fresh_seed"] != result.settings["seed"]
    assert result.table.equals(fit([study_of(RATES)], work=Work(workers=2)).table)
    predicted = playfit.predict(GAME, result, groups=1024).table.set_index("statistic")["value"]
    assert predicted["rate_risky"] == pytest.approx(row.estimate, abs=0.015)


@pytest.mark.slow
def test_searching_each_resample_anew_gives_the_error_of_a_mean():
    row = fit([study_of(RATES)], bootstrap=20).table.iloc[0]
    assert row.std_error == pytest.approx(RATES.std(ddof=1) / 10**0.5, rel=0.4)


def test_a_bound_is_reached_and_few_conditions_give_no_interval():
    result = fit([study_of([1.0, 1.0, 1.0])])
    assert result.estimates["p"] > 0.995
    assert result.table["std_error"].isna().all()
    assert any("no intervals" in note for note in result.notes)


@pytest.mark.slow
def test_the_grid_enumerates_whole_numbers_and_is_saved(tmp_path):
    result = fit([study_of(RATES)], grid={"p": [0.1, 0.58, 0.9], "halvings": [0, 1]})
    assert result.estimates == {"p": 0.58, "halvings": 1}
    result.save(tmp_path / "fit.json")
    loaded = playfit.load_fit(tmp_path / "fit.json")
    assert (loaded.grid.equals(result.grid), list(loaded.figures)) == (True, ["map", "estimates"])
    assert result.statistics["nmsd"] == pytest.approx(RATES.var(), rel=0.05)


@pytest.mark.slow
def test_joint_fits_weigh_studies_as_they_say():
    low, high = study_of(RATES, "low", 0.01), study_of(RATES[:5] + 0.4, "high", 0.04)
    precise = (RATES.sum() / 0.01 + (RATES[:5] + 0.4).sum() / 0.04) / (10 / 0.01 + 5 / 0.04)
    assert fit([low, high], bootstrap=0).estimates["p"] == pytest.approx(precise, abs=0.01)

    weights = 1 / np.array([((RATES - 0.5) ** 2).mean(), ((RATES[:5] - 0.1) ** 2).mean()])
    result = fit([study_of(RATES, "low"), study_of(RATES[:5] + 0.4, "high")], bootstrap=0)
    assert result.estimates["p"] == pytest.approx(np.average([0.29, 0.64], weights=weights), abs=0.01)
    assert result.statistics["nmsd[low]"] == pytest.approx(((RATES - result.estimates["p"]) ** 2).mean(), rel=0.05)


def test_each_fold_is_scored_by_a_fit_to_the_others():
    fold = np.arange(1, 11) % 5
    held_out = np.array([(rate - RATES[fold != own].mean()) ** 2 for rate, own in zip(RATES, fold, strict=True)])
    fixed = (RATES - 0.6) ** 2
    table = compare_studies([study_of(RATES)], [Coin(p=0.6), Coin], groups=256, work=ONE).table
    assert list(table["model"]) == ["coin", "coin(p=0.6)"]
    assert list(table["in_sample"]) == pytest.approx([RATES.var(), fixed.mean()], rel=0.05)
    assert list(table["held_out"]) == pytest.approx([held_out.mean(), fixed.mean()], rel=0.06)
    assert table["std_error"][0] == pytest.approx(held_out.std(ddof=1) / 10**0.5, rel=0.1)
    assert table["difference_error"][1] == pytest.approx((fixed - held_out).std(ddof=1) / 10**0.5, rel=0.1)


def test_the_objective_is_free_of_the_bias_of_few_groups():
    study = study_of(np.full(400, 0.5))
    problem = Problem.of([study], [1.0], role_models(Coin, GAME), 256, 0)
    (score,), (bias,) = Objective(problem).scores(np.array([[0.5]]))
    assert bias == pytest.approx(0.25 / (20 * 256), rel=0.03)
    assert abs(score) < 0.25 * bias


def test_parameter_sets_play_as_single_runs_do():
    study, run = study_of(RATES), Run(2048, seed=3, workers=1)
    sets = [(Coin(p=p),) for p in (0.1, 0.4, 0.5, 0.9)]
    means, variances = ParameterSets(study.games, 1, cells_for(study), run).averages(sets)
    for place, models in enumerate(sets):
        alone = averages(models, study.games, 1, run, cells_for(study)).conditions.values()
        assert means[place] == pytest.approx(np.array([each.means for each in alone]), rel=1e-9)
        assert variances[place] == pytest.approx(np.array([each.errors**2 for each in alone]), rel=1e-6)


@pytest.mark.slow
def test_a_learning_model_is_recovered_from_its_own_play(tmp_path):
    game = playfit.load_game("market-entry", protocol={"rounds": 20})
    study = load_study("market-entry").only(map(str, range(1, 41, 4)))
    study = replace(study, games={name: game.with_parameters(each.parameters) for name, each in study.games.items()})
    played, _ = predictions(study, role_models("nfp(lam=1.5, w=0.3)", study.game), Run(2048, seed=9, workers=1))
    result = fit([replace(study, observed=played)], "nfp", bootstrap=0)
    assert result.estimates == pytest.approx({"lam": 1.5, "w": 0.3}, rel=0.1)
    result.save(tmp_path / "fit.json")
    assert role_models(tmp_path / "fit.json", study.game).models[0].values == pytest.approx(
        {**result.estimates, "first_regret": 1}
    )


@pytest.mark.slow
def test_an_equilibrium_is_solved_anew_for_each_value():
    study = study_of(1 / (1 + np.exp(-0.4 * (0.3 * 10.1 + 0.7 * 4.2 - np.arange(6)))))
    assert fit([study], "qre", bootstrap=0).estimates["lam"] == pytest.approx(0.4, rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"q": [0.5]}}, "unknown parameter"),
        ({"grid": {"p": [2]}}, "from 0 to 1"),
        ({"grid": {"p": []}}, "a list"),
        ({"bootstrap": 3}, "bootstrap is 3"),
        ({"weights": [1, 2]}, "weights"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit([study_of(RATES)], **options)


def test_what_cannot_be_fitted_is_refused():
    with pytest.raises(NotApplicable, match="no parameter"):
        fit([study_of(RATES)], "uniform")
    with pytest.raises(NotApplicable, match="more than the 2 observed"):
        fit([study_of(RATES[:2])], "explorer")
    with pytest.raises(NotApplicable, match="forgone"):
        fit([study_of(RATES)], "sfp")
    with pytest.raises(InputError, match="folds is 1"):
        compare_studies([study_of(RATES)], Coin, folds=1, work=ONE)


def test_there_are_no_more_folds_than_conditions(monkeypatch):
    monkeypatch.setattr("playfit.estimation.moments.comparing.SimulatedMoments.fit", lambda *_: Outcome(np.ones(3)))
    result = compare_studies([study_of(RATES[:3])], Coin, work=ONE)
    assert (result.settings["folds"], result.table["held_out"][0]) == (3, pytest.approx(1))
