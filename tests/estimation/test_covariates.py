"""Covariates, shared and chosen random parameters, and correlations, against closed forms and known populations."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit, logsumexp
from support import game_tables, values_of

import playfit
from playfit import InputError

ROUNDS, PEOPLE = 21, 60
GAME = playfit.load_game(game_tables("action", rounds=ROUNDS))
POOLED = {"game": GAME, "heterogeneity": "none", "first_round": False}
AGE = 8 + np.arange(PEOPLE) % 10
ARM = np.array(["a", "b", "c"])[np.arange(PEOPLE) // 20]


def repeaters(chances, first=0.5, seed=0):
    """People who repeat their last choice with these chances, and how often each did."""
    rng = np.random.default_rng(seed)
    same = rng.random((PEOPLE, ROUNDS - 1)) < np.reshape(chances, (-1, 1))
    actions = np.column_stack([rng.random(PEOPLE) < first, ~same]).cumsum(1) % 2
    subject, round_ = np.indices(actions.shape).reshape(2, -1)
    play = {
        "subject": subject,
        "round": round_ + 1,
        "action": actions.ravel(),
        "age": AGE[subject],
        "arm": ARM[subject],
    }
    return pd.DataFrame(play), same.sum(1)


PLAY, REPEATS = repeaters(expit(0.5 + 0.2 * (AGE - 12.5)))


@pytest.fixture(scope="module")
def by_age():
    return playfit.fit(PLAY, "inertia", covariates={"same": "age"}, **POOLED)


def test_a_slope_is_that_of_a_logistic_regression_with_the_corrected_clustered_error(by_age):
    design = np.column_stack([np.ones(PEOPLE), AGE - AGE.mean()])
    best = optimize.root(lambda b: design.T @ (REPEATS - 20 * expit(design @ b)), [0, 0]).x
    assert by_age.estimates == pytest.approx({"same": expit(best[0]), "same:age": best[1]}, rel=1e-4)
    p = expit(design @ best)
    bread, leverage = np.linalg.inv(design.T * 20 * p * (1 - p) @ design), np.diag(design @ np.linalg.pinv(design))
    influence = design * ((REPEATS - 20 * p) / np.sqrt(1 - leverage))[:, None] @ bread
    assert by_age.table["std_error"][1] == pytest.approx(np.linalg.norm(influence[:, 1]), rel=5e-3)
    ends = by_age.curves.iloc[[0, -1]]
    assert ends["estimate"].tolist() == pytest.approx(
        expit(best[0] + best[1] * (ends["value"] - 12.5)).tolist(), rel=1e-4
    )


def test_the_unit_and_the_zero_of_a_covariate_change_nothing_else():
    usual, moved = (
        playfit.fit(PLAY.assign(age=age), "inertia", covariates={"same": "age * arm"}, **POOLED)
        for age in (PLAY["age"], 1e9 + 1e4 * PLAY["age"])
    )
    assert moved.statistics == pytest.approx(usual.statistics)
    for name, factor in {"same": 1, "same:age": 1e4, "same:age:arm[c]": 1e4}.items():
        one, other = (each.table.set_index("parameter").loc[name, "estimate":"upper"] for each in (usual, moved))
        assert (other * factor).tolist() == pytest.approx(one.tolist(), rel=1e-3)


def test_a_category_gives_what_a_fit_by_treatment_does():
    slopes = playfit.fit(PLAY, "inertia", covariates={"same": "arm"}, **POOLED).estimates
    rates = logit(pd.Series(REPEATS / 20).groupby(ARM).mean())
    assert [slopes["same:arm[b]"], slopes["same:arm[c]"]] == pytest.approx((rates - rates["a"])[1:].tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        ({"same": "np.log(age)"}, "computes nothing"),
        ({"same": "{1 + 1}"}, "computes nothing"),
        ({"same": "age**2"}, "no powers"),
        ({"same": "age - 1"}, "cannot be read"),
        ({"same": "agee"}, "Did you mean 'age'"),
        ({"sam": "age"}, "Did you mean 'same'"),
        ({"same": "round"}, "changes while a person's learning carries on"),
        ({"same": "grade"}, r"blank in 126 rows, of 6 people.*`where='grade != \"\"'`"),
        ({"same": "age + months"}, "months has no slope of its own"),
        ({"same": "one"}, "the same for everyone"),
    ],
)
def test_a_covariate_that_cannot_be_used_is_refused(covariates, message):
    play = PLAY.assign(grade=(PLAY["age"] - 6).where(PLAY["age"] < 17), months=12 * PLAY["age"], one=1)
    with pytest.raises(InputError, match=message):
        playfit.fit(play, "inertia", covariates=covariates, **POOLED)


@pytest.mark.slow
def test_a_saved_fit_keeps_its_covariates_and_its_first_round(tmp_path):
    play, _ = repeaters(expit(0.5 + 0.4 * (AGE - 12.5)), first=expit(AGE - 15.0))
    fit = playfit.fit(play, "inertia", game=GAME, covariates={"same": "age"}, heterogeneity="none")
    fit.save(path := tmp_path / "fit.json")
    assert playfit.load_fit(path).render("latex") == fit.render("latex")
    assert playfit.score(play, path, game=GAME).table["log_likelihood"][0] == pytest.approx(
        fit.statistics["log_likelihood"]
    )
    predicted = playfit.predict(GAME, path, groups=40_000, blocks=ROUNDS)
    same = expit(logit(fit.estimates["same"]) + fit.estimates["same:age"] * (AGE - 12.5))
    assert values_of(predicted, "alternation").mean() == pytest.approx(1 - same.mean(), abs=0.004)
    assert values_of(predicted, "rate_1")[0] == pytest.approx(play.query("round == 1")["action"].mean(), abs=0.02)
    assert "no column age" in " ".join(playfit.score(play.drop(columns="age"), path, game=GAME).notes)
    document = json.loads(path.read_text())
    document["populations"][""]["types"][0]["covariates"]["slopes"] = []
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match="is damaged"):
        playfit.load_fit(path)


@pytest.mark.slow
def test_unlike_starts_give_no_slope_in_learning():
    cases = Path(__file__).with_name("cases")
    options = {"game": cases / "two-starts.toml", "heterogeneity": "none"}
    fit = playfit.fit(cases / "two-starts.csv", "sfp", covariates={"w": "treat"}, **options)
    assert fit.table["p_value"].dropna().item() > 0.05
    shared = playfit.fit(cases / "two-starts.csv", "sfp", by="treat", differ="w", **options)
    assert shared.statistics["log_likelihood"] == pytest.approx(fit.statistics["log_likelihood"], abs=0.1)
    assert shared.estimates["lam[all]"] == pytest.approx(fit.estimates["lam"], rel=0.01)


@pytest.mark.slow
def test_shares_follow_a_logit_in_their_covariates():
    sticky = np.random.default_rng(1).random(PEOPLE) < expit(0.5 * (AGE - 13))
    play, _ = repeaters(np.where(sticky, 0.99, 0.01))
    fit = playfit.fit(play, ["inertia(same=0.99)", "inertia(same=0.01)"], covariates={"share": "age"}, **POOLED)
    design = np.column_stack([np.ones(PEOPLE), AGE - AGE.mean()])
    best = optimize.root(lambda b: design.T @ (sticky - expit(design @ b)), [0, 0]).x
    assert list(fit.estimates.values()) == pytest.approx([expit(best[0]), expit(-best[0]), best[1]], rel=1e-3)
    assert playfit.score(play, fit, game=GAME).table["log_likelihood"][0] == pytest.approx(
        fit.statistics["log_likelihood"]
    )


@pytest.mark.slow
def test_a_random_coefficient_with_a_slope_matches_fine_quadrature_and_scores_as_fitted():
    play, repeats = repeaters(expit(0.5 + 0.2 * (AGE - 12.5) + np.random.default_rng(2).normal(size=PEOPLE)))
    fit = playfit.fit(play, "inertia", game=GAME, covariates={"same": "age"}, first_round=False)
    z, weights = np.polynomial.hermite_e.hermegauss(100)

    def loss(x):
        p = expit(x[0] + x[1] * (AGE[:, None] - 12.5) + x[2] * z).clip(1e-12, 1 - 1e-12)
        logs = repeats[:, None] * np.log(p) + (20 - repeats[:, None]) * np.log(1 - p) + np.log(0.5)
        return -logsumexp(logs, axis=1, b=weights / weights.sum()).sum()

    best = optimize.minimize(loss, [0, 0, 1])
    assert list(fit.estimates.values()) == pytest.approx([expit(best.x[0]), *best.x[1:]], abs=0.01)
    scored = playfit.score(play, fit, game=GAME, draws=5).table["log_likelihood"][0]
    assert [fit.statistics["log_likelihood"], scored] == pytest.approx([-best.fun] * 2, abs=0.3)
    options = {"game": GAME, "first_round": False, "folds": 2}
    plain, sloped = (
        playfit.compare(play, "inertia", covariates=each, **options).table for each in (None, {"same": "age"})
    )
    assert sloped["held_out"][0] < plain["held_out"][0]


class Markov(playfit.Model):
    """After a 0 it takes 1 with the chance `up`, and after a 1 with the chance `stay`."""

    up: float = playfit.parameter(0.5, low=0, high=1)
    stay: float = playfit.parameter(0.5, low=0, high=1)

    def start(self, setting, key):
        return setting.zeros()

    def choose(self, last, setting, key):
        chance = self.up + last[:, 1:] * (self.stay - self.up)
        return np.array([[1], [0]]) + np.array([[-1], [1]]) * chance

    def learn(self, last, feedback, setting):
        return feedback.chosen


@pytest.mark.slow
def test_correlated_and_chosen_random_coefficients_match_fine_quadrature():
    rng = np.random.default_rng(0)
    chances = expit(rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 150))
    actions, counts = np.zeros((150, ROUNDS + 1), int), np.zeros((2, 2, 150))
    for t in range(ROUNDS):
        actions[:, t + 1] = rng.random(150) < chances[np.arange(150), actions[:, t]]
        counts[actions[:, t], actions[:, t + 1], np.arange(150)] += 1
    subject, round_ = np.indices((150, ROUNDS)).reshape(2, -1)
    play = pd.DataFrame({"subject": subject, "round": round_ + 1, "action": actions[:, 1:].ravel()})
    z, weights = np.polynomial.hermite_e.hermegauss(30)
    (u, v), weights = np.reshape(np.meshgrid(z, z), (2, -1)), np.outer(weights, weights).ravel() / weights.sum() ** 2

    def loss(x):
        up, stay, of_up, of_stay, r = x
        odds = np.array([up + of_up * u, stay + of_stay * (r * u + np.sqrt(1 - r**2) * v)])
        logs = np.einsum("sam,asn->mn", counts, stats.logistic.logcdf([-odds, odds]))
        return -logsumexp(logs, axis=1, b=weights).sum()

    best = optimize.minimize(loss, [0, 0, 1, 1, 0], bounds=[(None, None)] * 4 + [(-0.9, 0.9)])
    fit = playfit.fit(play, Markov, game=GAME, correlated=True)
    assert list(fit.estimates.values()) == pytest.approx([*expit(best.x[:2]), *best.x[2:]], abs=0.03)
    assert playfit.score(play, fit, game=GAME).table["log_likelihood"][0] == pytest.approx(-best.fun, abs=0.7)
    row = fit.table.set_index("parameter").loc["corr(up, stay)"]
    assert 0 < row.lower < 0.6 < row.upper < 1
    best = optimize.minimize(lambda x: loss([*x, 0, 0]), [0, 0, 1])
    chosen = playfit.fit(play, Markov, game=GAME, random="up").estimates
    assert chosen == pytest.approx(
        {"up": expit(best.x[0]), "stay": expit(best.x[1]), "sd(logit up)": best.x[2]}, abs=0.02
    )


@pytest.mark.slow
@pytest.mark.parametrize("covariate_of", ["person", "unit"])
def test_planning_gives_the_covariate_to_the_people_who_have_it(covariate_of):
    """In a game with two roles and pools, any other assignment would shrink the slope."""
    design = {
        "protocol": {"rounds": 20, "pool": 2, "matching": "random"},
        "slopes": {"same": 1},
        "covariate_of": covariate_of,
    }
    table = playfit.recover(
        "matching-pennies", "inertia", groups=60, replications=2, heterogeneity="none", **design
    ).table
    assert table.set_index("parameter").loc["same:covariate", ["truth", "mean"]].tolist() == pytest.approx(
        [1, 1], abs=0.15
    )
    assert playfit.power("matching-pennies", "inertia", groups=60, replications=2, **design).table[
        "power"
    ].tolist() == [1]
