"""bisaw, ibl, erev_roth and sampling from own experience: rounds worked by hand, identities and known answers."""

import numpy as np
import pytest
from scipy.special import softmax
from studies.by_hand import forecasts, game_of, score_of

import playfit
from playfit.errors import NotApplicable
from playfit.models.naming import load_model
from playfit.models.sampling import powers

PAYOFFS = np.array([[4.0, 0, 1], [0, 2, 1], [0, 3, 9], [5, 1, 1]])
"""What three actions paid in four rounds."""


def test_erev_roth_by_hand():
    game = game_of(3, "obtained", payoff="4 * action - 2")
    model = "erev_roth(forgetting=0.5, experimentation=0.25, strength=6)"
    found = forecasts(model, game, [[-2, 2, 6]] * 2, [2, 1])
    assert found[1] == pytest.approx(np.array([2, 2, 7]) / 11)
    assert found[2] == pytest.approx(np.array([1.5, 4, 4]) / 9.5)


def test_erev_roth_without_its_additions_is_re0():
    game = game_of(3, "obtained")
    nested = forecasts("erev_roth(forgetting=0, experimentation=0)", game, PAYOFFS, [0, 1, 2, 1])
    assert nested == pytest.approx(forecasts("re0", game, PAYOFFS, [0, 1, 2, 1]))


@pytest.mark.slow
def test_bisaw_with_a_long_span_is_isaw():
    given = game_of(3, "forgone"), PAYOFFS, [0, 1, 2, 1]
    assert (forecasts("bisaw(span=4)", *given, people=50) == forecasts("isaw", *given, people=50)).all()


@pytest.mark.slow
def test_bisaw_samples_the_last_rounds_alone():
    model = "bisaw(span=2, eps=0, w=0, rho=0, pi=0, mu=1)"
    found = forecasts(model, game_of(3, "forgone"), PAYOFFS, [0] * 4, people=20_000)
    assert found[3] == pytest.approx([0, 0.5, 0.5], abs=0.015)
    assert found[4] == pytest.approx([0.5, 0, 0.5], abs=0.015)


def test_without_forgone_payoffs_each_action_is_sampled_from_its_own_experience():
    model = "saw(eps=0, w=0, rho=0, mu=1)"
    paid = [[0, 99, 99], [99, 3, 99], [12, 99, 99], [0, 99, 99]]
    found = forecasts(model, game_of(3, "obtained"), paid, [0, 1, 0, 0], people=20_000)
    assert found[1] == pytest.approx([1 / 3] * 3)  # untried actions are taken to pay the mean, 0
    assert found[2] == pytest.approx([0, 1, 0])
    assert found[4] == pytest.approx([1 / 3, 0, 2 / 3], abs=0.015)  # 0, 12 or 0, against 3 and the mean, 3.75


def test_identical_players_have_the_parameters_as_their_traits():
    game, model = game_of(3, "forgone"), "isaw(identical=1, eps=0.3, w=0.5, rho=1, pi=0.25)"
    found = forecasts(model, game, PAYOFFS[:2], [1, 0])
    first_gap, second_gap = 5 / 3, 2
    mean_gap = 1e-5 + (first_gap - 1e-5) / 10
    for round, repeated, best, inertia in [(1, 1, 0, 0.25), (2, 0, 1, 0.25 ** (second_gap / (mean_gap + second_gap)))]:
        expected = 0.1 + 0.7 * (inertia * np.eye(3)[repeated] + (1 - inertia) * np.eye(3)[best])
        assert found[round] == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("feedback", ["forgone", "obtained"])
@pytest.mark.parametrize("payoff", ["action * draw", "min(draw, 2 - action % 2) - draw"], ids=["even", "uneven"])
def test_ibl_agrees_with_its_definition_written_plainly(feedback, payoff):
    """The game's `payoff` only sizes the memory: with spare room, or just enough for each action."""
    decay, noise, prior, actions = 1.5, 0.6, 4.0, [0, 1, 1, 0, 2, 1]
    paid = np.array([[4, 3, 1], [0, 2, 1], [0, 3, 9], [5, 2, 1], [0, 2, 1], [5, 2, 9]])
    random, values = np.random.default_rng(0), []
    for action in range(3):
        seen = [(0, prior)] + [
            (t + 1, paid[t, action]) for t in range(6) if feedback == "forgone" or actions[t] == action
        ]
        outcomes = np.unique([outcome for _, outcome in seen])
        activations = [np.log(sum((7 - t) ** -decay for t, outcome in seen if outcome == each)) for each in outcomes]
        noisy = activations + random.logistic(0, noise, (200_000, len(outcomes)))
        values.append(softmax(noisy / (noise * 2**0.5), axis=1) @ outcomes)
    expected = np.bincount(np.argmax(values, axis=0), minlength=3) / 200_000
    model = f"ibl(decay={decay}, noise={noise}, prior={prior})"
    found = forecasts(model, game_of(3, feedback, payoff), paid, actions, people=20_000)
    assert found[6] == pytest.approx(expected, abs=0.015)


def test_quick_logarithms_and_powers_have_five_digits():
    numbers = np.geomspace(1e-37, 1e37, 100_001, dtype=np.float32)
    logs = np.log2(numbers.astype(float))
    assert np.abs(np.asarray(powers.log2(numbers)) - logs).max() < 2e-5
    assert np.abs(np.asarray(powers.exp2(logs)) / numbers - 1).max() < 2e-5
    assert powers.log2(np.float32(1)) == 0


def test_ibl_gives_no_forecast_past_its_room():
    found = forecasts("ibl", game_of(2, "obtained", payoff="action"), [[1, 1], [2, 2]], [0, 0])
    assert np.isfinite(found[1]).all()
    assert np.isnan(found[2]).all()


def test_ibl_refuses_a_game_with_too_many_payoffs():
    roles = {"player": {"count": 2, "actions": [str(number) for number in range(300)], "payoff": "other"}}
    game = playfit.load_game({"roles": roles, "protocol": {"rounds": 300, "matching": "fixed", "feedback": "obtained"}})
    with pytest.raises(NotApplicable, match="distinct payoff"):
        load_model("ibl").prepare(game, 0)


@pytest.mark.slow
@pytest.mark.parametrize(("study", "model", "known"), [("risky-choice", "ibl", 0.0062), ("two-by-two", "nfp", 0.0006)])
def test_known_answers_on_average_play(study, model, known):
    score, error = score_of(model, playfit.load_study(study), 1024)
    assert score == pytest.approx(known, abs=3 * error + 0.00005)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["isaw", "ibl", "erev_roth(forgetting=0.1, experimentation=0.2)"])
@pytest.mark.parametrize("actions", [1, 7])
def test_people_may_have_values_of_their_own(name, actions):
    model, random = load_model(name), np.random.default_rng(0)
    given = game_of(actions, "obtained"), 1000 * random.integers(0, 4, (3, actions)), random.integers(0, actions, 3)
    own = model.traced({each: np.full(5, model.values[each]) for each in model.free})
    found = forecasts(own, *given, people=5)
    assert found.sum(1) == pytest.approx(1)
