"""What every built-in model must do, on games of 2, 3 and 7 actions."""

from functools import cache

import jax
import numpy as np
import pytest

from playfit import load_game
from playfit.engine.players import Players, prepare
from playfit.games.feedback import kinds_at
from playfit.models import BUILT_IN, USUAL

ROUNDS, PEOPLE = 12, 16
SIZES = [pytest.param(2, marks=pytest.mark.slow), 3, pytest.param(7, marks=pytest.mark.slow)]
pytestmark = [pytest.mark.parametrize("name", USUAL), pytest.mark.parametrize("actions", SIZES)]
RANDOM = {"bisaw", "default", "explorer", "ibl", "isaw", "saw"}
"""The models that draw traits or noise."""


def model_named(name):
    model = BUILT_IN[name]()
    return model.at(**{key: 0.3 for key, value in model.values.items() if value is None})


def game_of(actions, order, scale):
    """A random game with one best equilibrium. `order` relabels the first role's actions."""
    rng = np.random.default_rng(actions)
    table, first_round = rng.uniform(-5, 5, (actions, actions, 2)), rng.dirichlet(np.full(actions, 5))
    table[1, 0] += 10
    table[1, :, 0] += 4
    labels = np.array([f"a{index}" for index in range(actions)])
    roles = {
        "row": {"actions": labels[order].tolist(), "first_round": first_round[order].tolist()},
        "column": {"actions": labels.tolist()},
    }
    protocol = {"rounds": ROUNDS, "feedback": "full"}
    return load_game({"matrix": (scale * table[order]).tolist(), "roles": roles, "protocol": protocol}), scale * table[
        order
    ]


@cache
def compiled(name, actions):
    """The row player's probabilities along given play, in the single precision of simulation."""
    game = game_of(actions, np.arange(actions), 1)[0]
    level = model_named(name).feedback_in(game.rules, game.protocol)

    @jax.jit
    def run(model, first_round, prepared, rounds, key):
        facts = {"feedback": level, "people": PEOPLE, "horizon": ROUNDS, "rounds": ROUNDS, "prepared": prepared}
        players = Players.of(model, game.rules, 0, first_round, False, **facts)

        def feedback(t):
            moves, payoff, revealed = jax.tree.map(lambda part: part[t], rounds)
            return players.feedback(
                moves, payoff, {part: revealed[part] for part in kinds_at(level, revealed, on_request=False)}
            )

        def step(state, t):
            return players.learn(state, feedback(t), t + 1), players.choose(state, jax.random.fold_in(key, t), t + 1)

        return jax.lax.scan(step, players.start(key, feedback(0)), np.arange(ROUNDS))[1][:, 0]

    return run


def probabilities(name, actions, order=None, scale=1, seed=0):
    order = np.arange(actions) if order is None else order
    (game, table), model = game_of(actions, order, scale), model_named(name)
    own, other = np.random.default_rng(0).integers(actions, size=(2, ROUNDS, 1, 1, PEOPLE))
    chosen, seen = (own == order[:, None]) * 1.0, (other == np.arange(actions)[:, None]) * 1.0
    forgone = np.einsum("ab,tcbp->tcap", table[..., 0], seen)
    revealed = {"forgone": forgone, "expected": forgone, "others": [0 * chosen, seen]}
    rounds = (chosen, (chosen * forgone).sum((1, 2)), revealed)
    first_round = np.reshape(game.roles[0].first_round, (1, -1, 1))
    return np.asarray(
        compiled(name, actions)(model, first_round, prepare(model, [game], 0), rounds, jax.random.key(seed))
    )


@pytest.mark.parametrize("scale", [1, 5000])
def test_probabilities_sum_to_one_whatever_the_size_of_payoffs(name, actions, scale):
    found = probabilities(name, actions, scale=scale)
    assert found.shape == (ROUNDS, actions, PEOPLE)
    assert found.min() >= 0
    np.testing.assert_allclose(found.sum(1), 1, atol=1e-5)


def test_a_seed_reproduces_and_another_changes_the_random_models_alone(name, actions):
    first, again, other = (probabilities(name, actions, seed=seed) for seed in (3, 3, 4))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any() == (name in RANDOM)


def test_relabelling_actions_changes_nothing(name, actions):
    order = np.roll(np.arange(actions), 1)
    gaps = probabilities(name, actions, order) - probabilities(name, actions)[:, order]
    if abs(gaps).max() > 1e-4:
        # A model that draws noise for each action gives the noise to other actions, so only its means can agree.
        assert not BUILT_IN[name].smooth
        means = [np.mean([probabilities(name, actions, o, seed=s) for s in range(100)], (0, 3)) for o in (order, None)]
        np.testing.assert_allclose(means[0], means[1][:, order], atol=0.06)
