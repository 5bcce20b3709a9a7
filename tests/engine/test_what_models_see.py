"""Matches, signals and the others' payoffs reach a model alike in simulation and in replay."""

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from support import game_tables, shared

import playfit
from playfit.errors import NotApplicable
from playfit.models.wrappers.lapse import Lapse
from playfit.models.wrappers.mixture import Mixture

DILEMMA = game_tables("3 * other - action", count=2, protocol={"matches": 4, "pool": 2})
"""Action 1 is to cooperate."""


def cooperating(chance):
    return jnp.stack([1 - chance, chance])


class GrimToTheEnd(playfit.Model):
    needs = "full"
    tremble: float = playfit.parameter(0.1, low=0, high=0.5)

    def start(self, setting, key):
        return jnp.zeros(setting.people, bool)

    def choose(self, angry, setting, key):
        return cooperating(jnp.where(angry, self.tremble, 1 - self.tremble))

    def learn(self, angry, feedback, setting):
        return (angry | (feedback.others[0][0, 0] > 0)) & ~feedback.match_ends


class GrimFromTheStart(GrimToTheEnd):
    def choose(self, angry, setting, key):
        return super().choose(angry & (setting.round_in_match > 1), setting, key)

    def learn(self, angry, feedback, setting):
        return (angry & (setting.round_in_match > 1)) | (feedback.others[0][0, 0] > 0)


both_ways = pytest.mark.parametrize("grim", [GrimToTheEnd, GrimFromTheStart])


def met(*people):
    """Each person's partners' moves, match by match. `?` is an empty cell, and `.` a round with no row."""
    rows = [
        (subject, match + 1, round + 1, (subject + round) % 2, {"C": 1, "D": 0, "?": None}[move])
        for subject, matches in enumerate(people)
        for match, moves in enumerate(matches.split())
        for round, move in enumerate(moves)
        if move != "."
    ]
    return pd.DataFrame(rows, columns=["subject", "match", "round", "action", "other_action"])


def forecast(data, model, game=DILEMMA):
    return playfit.replay(data, model, game=game).table["forecast_1"].to_numpy()


WHOLE = met("CDC CC D CDD", "DC CCCD C"), "CCD CC C CCD  CD CCCC C"
GAPS = met("CD? C? ? D?? CC", "?? DC ?CD? .CC D ??C"), "CCD CC C CDD CC  CC CD CCCD CC C CCC"


@both_ways
@pytest.mark.parametrize(("data", "intended"), [WHOLE, GAPS], ids=["whole", "gaps"])
def test_grim_has_its_hand_worked_likelihood(grim, data, intended):
    cooperates = np.array([move == "C" for move in intended.replace(" ", "")])
    np.testing.assert_allclose(forecast(data, grim()), np.where(cooperates, 0.9, 0.1))
    slips = (data["action"] != cooperates).sum()
    found = playfit.score(data, grim(), game=DILEMMA).table["log_likelihood"][0]
    assert found == pytest.approx(slips * np.log(0.1) + (len(data) - slips) * np.log(0.9))


def test_wrappers_pass_matches_on_and_other_types_learn_as_they_do_alone():
    data, sfp = GAPS[0], playfit.load_model("sfp(lam=1, w=0.5)")
    chances = [np.where(data["action"], p, 1 - p) for p in (forecast(data, GrimToTheEnd()), forecast(data, sfp))]
    by_type = [pd.Series(0.8 * each + 0.1).groupby(data["subject"]).prod() for each in chances]
    found = playfit.score(data, Lapse(Mixture(GrimToTheEnd(), sfp), rate=0.2), game=DILEMMA)
    assert found.table["log_likelihood"][0] == pytest.approx(np.log(sum(by_type) / 2).sum())


@pytest.mark.slow
def test_grims_tremble_is_fitted_to_the_share_of_slips_in_the_noisy_dilemma():
    game = game_tables("2 * bc * other - 2 * action", count=2, parameters={"bc": 2})
    data = pd.read_csv(shared("data/repeated-dilemma/fudenberg-rand-dreber-2012.csv"))
    crossed = (data["other_action"] == 0).astype(int)
    angry = crossed.groupby([data["treatment"], data["player"], data["match"]]).cumsum() - crossed > 0
    fit = playfit.fit(data, GrimToTheEnd(), game=game, heterogeneity="none")
    assert fit.table["estimate"].iloc[0] == pytest.approx((data["action"] == angry).mean(), abs=1e-4)


@both_ways
@pytest.mark.parametrize("length", [{}, {"rounds": None, "continuation": 0.6}], ids=["fixed", "random"])
@pytest.mark.slow
def test_simulated_grim_does_not_punish_the_next_partner(grim, length):
    game = DILEMMA | {"protocol": {k: v for k, v in (DILEMMA["protocol"] | length).items() if v}}
    rows = playfit.simulate(game, Mixture(grim(tremble=0), Defector()), groups=40).table
    rows["crossed"] = 1 - rows.groupby(["session", "match", "round", "group"])["action"].transform(
        lambda pair: pair.astype(int).to_numpy()[::-1]
    )
    rows = rows[rows.groupby("subject")["action"].transform(lambda own: own.astype(int).any())]
    angry = rows.groupby(["subject", "match"])["crossed"].cumsum() - rows["crossed"] > 0
    assert 0.1 < angry.mean() < 0.9
    np.testing.assert_array_equal(rows["action"].astype(int), ~angry)


class Defector(playfit.Model):
    def choose(self, state, setting, key):
        return cooperating(jnp.zeros(1))


class Clock(playfit.Model):
    """Takes the action whose value spells out the match, the round within it and the parameter `shown`."""

    def start(self, setting, key):
        return setting.match * setting.round_in_match

    def choose(self, one, setting, key):
        return setting.best(
            -abs(setting.action_values - one * (10 * setting.match + setting.round_in_match) - setting.signals["shown"])
        )


@pytest.mark.parametrize("carry_over", [True, False])
@pytest.mark.slow
def test_the_setting_gives_the_match_its_round_and_the_signals(carry_over):
    protocol = {"matches": 3, "carry_over": carry_over}
    game = game_tables(role={"action_range": [11, 40]}, protocol=protocol, parameters={"shown": 4, "text": "a"})
    rows = playfit.simulate(game, Clock(), groups=2).table
    assert (rows["action"].astype(int) == 10 * (rows["match"] if carry_over else 1) + rows["round"] + 4).all()
    rows["shown"] = np.arange(len(rows)) % 2
    rows = rows.assign(action=rows["action"].astype(int) - 4 + rows["shown"]).drop(columns="payoff")
    assert (playfit.replay(rows, Clock(), game=game).table["p_chosen"] == 1).all()


class Envious(playfit.Model):
    """After the first round, takes the second action with a chance that tells what it read of the others' payoffs."""

    needs = "full"

    def start(self, setting, key):
        return jnp.full(setting.people, 0.5)

    def choose(self, state, setting, key):
        return cooperating(state)

    def learn(self, state, feedback, setting):
        first, second = feedback.others_payoffs
        return (first + 10 * second + feedback.others_forgone[1, 0, 1] / 10) / 100 * feedback.realised.sum((0, 1))


def test_the_others_payoffs_are_in_the_order_of_their_seats():
    roles = {
        name: {"action_range": [0, 1], "payoff": f"{base} + total"} for name, base in zip("abc", (1, 3, 5), strict=True)
    }
    game = {"roles": roles, "protocol": {"rounds": 2, "feedback": "full"}}
    data = pd.DataFrame({"subject": [1, 2, 3] * 2, "role": [*"abc"] * 2, "round": [1] * 3 + [2] * 3, "group": 1})
    found = forecast(data.assign(action=[1, 0, 0] * 2), Envious(), game)
    np.testing.assert_allclose(found[1::2], [0.646, 0.627, 0.425])
    with pytest.raises(NotApplicable):
        forecast(data.assign(action=0).drop(columns="group"), Envious(), game)


class Mirror(Envious):
    """Copies the partner's last move, which it works out from the partner's payoffs."""

    def learn(self, state, feedback, setting):
        paid, forgone = feedback.others_payoffs[0], feedback.others_forgone[0, 0]
        return (3 * feedback.chosen[0, 1] - paid) * (forgone[1] - forgone[0]) / 3


@pytest.mark.slow
def test_simulation_and_replay_give_the_same_payoffs_of_the_others():
    game = DILEMMA | {"protocol": DILEMMA["protocol"] | {"matching": "random", "matches": 1}}
    rows = playfit.simulate(game, Mirror(), groups=20).table
    table = playfit.replay(rows, Mirror(), game=game).table
    assert (table["p_chosen"] == np.where(table["round"] == 1, 0.5, 1)).all()


def test_each_other_member_is_paid_by_their_own_parameters():
    game = game_tables("80 * (total > 0) - action * cost", count=3, parameters={"cost": 50})
    data = pd.DataFrame({"subject": [1, 2, 3], "group": 1, "round": 1, "action": [0, 1, 0], "cost": [50, 10, 30]})
    found = playfit.load_panel(data, game).revealed(0, ["others_payoffs", "others_forgone"])
    assert found["others_payoffs"].T.tolist() == [[70, 80], [80, 80], [80, 70]]
    assert found["others_forgone"][:, 0, :, 1].tolist() == [[0, 80], [0, 80]]
