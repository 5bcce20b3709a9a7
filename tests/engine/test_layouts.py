"""The engine's fast ways to add, look up and differentiate give what the plain ways give."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import softmax
from support import game_tables, values_of

import playfit
from playfit.arrays import add_up, fold, pick
from playfit.engine import devices
from playfit.games import build_tree
from playfit.models.setting import _softmax, total

RNG = np.random.default_rng(0)


def test_no_slice_of_a_long_axis_is_left_out():
    arrays = [RNG.integers(-99, 99, (2, length, 3), np.int32) for length in (12, 13, 40, 199)]
    found = jax.jit(lambda arrays: [(add_up(a, 1), fold(a, -2, jnp.maximum, jnp.max)) for a in arrays])(arrays)
    for array, (sums, maxima) in zip(arrays, found, strict=True):
        np.testing.assert_array_equal(sums, array.sum(1))
        np.testing.assert_array_equal(maxima, array.max(1))


@pytest.mark.parametrize("actions", [3, 13])
def test_the_total_of_booleans_counts_them(actions):
    marks = np.ones((1, actions, 2), bool)
    assert total(marks).tolist() == jax.jit(total)(marks).tolist() == [[[actions, actions]]]


@pytest.mark.parametrize("shape", [(1,), (12,), (13,), (2, 5), (2, 20)])
def test_pick_is_indexing(shape):
    table, index = RNG.integers(0, 99, shape, np.int32), RNG.integers(0, shape[-1], (3, 30), np.int32)
    np.testing.assert_array_equal(jax.jit(lambda index: pick(table, index, jnp))(index), table[..., index])


def test_a_logit_over_two_actions_has_the_usual_values_and_derivatives():
    scores = np.array([[[0.3, 2, -700, 5, 1e300, -np.inf, 1], [1.1, 2, 0, -np.inf, -1e300, 0, np.nan]]])
    with jax.enable_x64(True):
        np.testing.assert_allclose(jax.jit(_softmax)(scores), softmax(scores, axis=1), rtol=1e-12)
        tied = np.full((1, 2, 1), 2.0)  # where the absolute value inside has a kink
        bend = jax.jit(jax.hessian(lambda scores: jnp.log(_softmax(scores))[0, 0, 0]))(tied)
    np.testing.assert_allclose(np.reshape(bend, (2, 2)), [[-0.25, 0.25], [0.25, -0.25]])


@pytest.mark.parametrize("columns", [4, 5, 8, 9, 13])
def test_blocks_cover_every_column_once(columns, monkeypatch):
    monkeypatch.setattr(devices, "BLOCK", 4)
    table, row = RNG.integers(0, 99, (3, columns), np.int32), np.arange(columns, dtype=np.int32)
    found = jax.jit(lambda: devices.in_blocks(lambda parts, row: parts["a"] * 100 + row, {"a": table}, row))()
    np.testing.assert_array_equal(found, table * 100 + row)


@pytest.mark.slow
def test_a_fit_of_more_sequences_than_a_block_has_the_closed_form():
    game = playfit.load_game(game_tables(rounds=4, protocol={"matches": 3, "carry_over": False}))
    play = playfit.simulate(game, "inertia(same=0.7)", groups=devices.BLOCK // 3 + 9).table
    repeated = play["action"] == play.groupby(["subject", "match"])["action"].shift()
    by_person = repeated[play["round"] > 1].groupby(play["subject"]).mean()
    fit = playfit.fit(play, "inertia", game=game, heterogeneity="none").table.set_index("parameter")
    assert fit["estimate"]["same"] == pytest.approx(by_person.mean(), abs=1e-5)
    assert fit["std_error"]["same"] == pytest.approx(by_person.sem(), rel=1e-3)


@pytest.mark.slow
def test_beliefs_average_over_many_outcomes_of_chance():
    chance = {"luck": {"values": list(range(13)), "probabilities": [0.4, *[0.05] * 12]}}  # the mean is 3.9
    game = game_tables("action * luck", rounds=2, chance=chance)
    result = playfit.predict(game, "ba(lam=0.2, delta=1)", groups=20_000, blocks=2)
    assert values_of(result, "rate_1", block=2) == pytest.approx(1 / (1 + np.exp(-0.2 * 3.9)), abs=0.01)


@pytest.mark.slow
def test_moves_are_counted_at_the_sets_on_the_path_among_more_than_32():
    def one_round(play):
        card = int(play.chance("card", [str(card) for card in range(35)]))
        play.pay("guesser", float(play.choose("guesser", "01", knows=card) == str(card % 2)))

    game = build_tree(one_round, ["guesser"], protocol={"rounds": 1})
    result = playfit.predict(game, "nash", groups=2000)
    by_set = result.table[result.table["statistic"].str.startswith("rate_1 at")]
    np.testing.assert_allclose(by_set["value"], np.arange(35) % 2)
    assert values_of(result, "rate_1") == pytest.approx(17 / 35, abs=0.04)
