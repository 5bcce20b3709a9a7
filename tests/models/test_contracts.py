"""What every built-in model must do. A model that is added to `FAMILIES` is tested here with no further work.

Each plays the first of `GAMES` that it takes, and those that rankings take by default play all three matrices. A model
that is built on others is given `PARTS`. One compiled program serves all the contracts of a model in a game.
"""

from functools import cache

import jax
import numpy as np
import pandas as pd
import pytest

from playfit import NotApplicable, Population, load_game, load_model, load_panel, simulate
from playfit.engine.players import Players, prepare
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.network.training import NetworkProblem
from playfit.games.feedback import kinds_at
from playfit.models import BUILT_IN, USUAL, Rnn

ROUNDS, PEOPLE = 12, 16
GAMES = {"3x3": 3, "dilemma": 2, "2x2": 2, "7x7": 7}
"""With their numbers of actions."""
PARTS = ("ewa(reference=1)", "tft")
AUTOMATA = ("tft", "sgrim", "memory1")
COMPOSED = ("risk(cournot, r=-0.5, loss=2, reference=1)", "risk(inequity(erev_roth))", "lapse(inertia)")
RANDOM = {"bisaw", "default", "explorer", "ibl", "isaw", "saw", "mixture", "strategies", "levels"}
"""The models that draw traits, types or noise."""


@cache
def game_of(name, shift=0, scale=1):
    """A random matrix with one best equilibrium, or three matches of a dilemma. `shift` reorders the first role's
    actions, and `scale` multiplies the payoffs."""
    actions = GAMES[name]
    order, rng = np.roll(np.arange(actions), shift), np.random.default_rng(actions)
    table, first_round = rng.uniform(-5, 5, (actions, actions, 2)), rng.dirichlet(np.full(actions, 5))
    table[1, 0] += 10
    table[1, :, 0] += 4
    first = {"actions": {f"a{k}": 2 * int(k) for k in order}, "first_round": first_round[order].tolist()}
    if name == "dilemma":
        role = first | {"count": 2, "payoff": f"{scale} * (2 + 2 * other - 0.7 * action)"}
        protocol = {"rounds": ROUNDS // 3, "matches": 3, "pool": 1, "feedback": "full"}
        return load_game({"roles": {"row": role}, "protocol": protocol})
    roles = {"row": first, "column": {"actions": {f"a{k}": 2 * k for k in range(actions)}}}
    protocol = {"rounds": ROUNDS, "feedback": "full"}
    return load_game({"matrix": (scale * table[order]).tolist(), "roles": roles, "protocol": protocol})


@cache
def panel_of(name, shift=0, scale=1):
    """The same random play, whatever the order of the actions and the size of the payoffs."""
    game = game_of(name, shift, scale)
    pairs = PEOPLE // game.roles[0].count
    pair, seat, time = np.indices((pairs, 2, ROUNDS)).reshape(3, -1)
    match, round = np.divmod(time, game.protocol.rounds)
    play = {"subject": 2 * pair + seat, "group": pair, "match": match + 1, "round": round + 1}
    play["role"] = [game.roles[game.rules.seats[each]].name for each in seat]
    play["action"] = [f"a{k}" for k in np.random.default_rng(0).integers(GAMES[name], size=len(pair))]
    return load_panel(pd.DataFrame(play), game)


@cache
def recorded(name, shift, scale):
    """What the first role's people did, earned and saw, with rounds first and people last."""
    panel = panel_of(name, shift, scale)
    seen = panel.revealed(0, ["chosen", *kinds_at("full", panel.game.rules.reveals)])
    seen["payoff"] = panel.rows["payoff"][panel.rows["role_index"] == 0].to_numpy()
    return jax.tree.map(lambda part: np.moveaxis(part.reshape(*part.shape[:-1], PEOPLE, ROUNDS), -1, 0), seen)


@cache
def model_named(name, game):
    """At its published values, or at 0.3 where it has none. The network gets random weights."""
    kind = BUILT_IN.get(name)
    model = load_model(f"{name}({', '.join(PARTS[: kind.takes[0]])})" if kind and kind.takes[0] else name)
    if isinstance(model, Rnn):
        problem = NetworkProblem.of(Choices(panel_of(game)), model)
        model, rng = jax.tree.map(np.asarray, problem.forecaster.data[0].model), np.random.default_rng(0)
        return model.with_weights({key: rng.normal(0, 0.3, each.shape) for key, each in model.weights.items()})
    return model.at(**{key: 0.3 for key, value in model.values.items() if value is None})


@cache
def game_for(name):
    for game in GAMES:
        try:
            prepare(model_named(name, game), [game_of(game)], 0)
            return game
        except NotApplicable:
            continue
    raise AssertionError(f"{name} takes none of these games. Add one that it does to GAMES.")


@cache
def compiled(name, game, shift):
    """The first role's probabilities along the recorded play, in the single precision of simulation."""
    rules, protocol = game_of(game, shift).rules, game_of(game).protocol
    level = model_named(name, game).feedback_in(rules, protocol)

    @jax.jit
    def run(model, first_round, prepared, rounds, key):
        facts = {"feedback": level, "people": PEOPLE, "horizon": ROUNDS, "rounds": ROUNDS, "prepared": prepared}
        players = Players.of(model, rules, 0, first_round, False, **facts)

        def feedback(t):
            seen = jax.tree.map(lambda part: part[t], rounds)
            revealed = {part: seen[part] for part in kinds_at(level, seen)}
            return players.feedback(seen["chosen"], seen["payoff"], revealed, (t + 1) % protocol.rounds == 0)

        def step(state, t):
            now = players.told(match=t // protocol.rounds + 1, round_in_match=t % protocol.rounds + 1)
            return now.learn(state, feedback(t), t + 1), now.choose(state, jax.random.fold_in(key, t), t + 1)

        return jax.lax.scan(step, players.start(key, feedback(0)), np.arange(ROUNDS))[1][:, 0]

    return run


def probabilities(name, game, *, shift=0, scale=1, seed=0, model=None, first_round=None, anew=False):
    """[round, action, person]. A model that reads its actions' names or amounts is compiled `anew` for a `shift`."""
    model, played = model or model_named(name, game), game_of(game, shift, scale)
    first_round = np.reshape(played.roles[0].first_round if first_round is None else first_round, (1, -1, 1))
    arguments = model, first_round, prepare(model, [played], 0), recorded(game, shift, scale), jax.random.key(seed)
    return np.asarray(compiled(name, game, shift * anew)(*arguments))


def cases():
    for name in (*BUILT_IN, *AUTOMATA, *COMPOSED):
        group = pytest.mark.xdist_group(f"contracts of {name}")
        yield pytest.param((name, None), id=name, marks=[group, *[pytest.mark.slow] * (name not in USUAL)])
        for game in ("2x2", "7x7") * (name in USUAL):
            yield pytest.param((name, game), id=f"{name}-{game}", marks=[group, pytest.mark.slow])


@pytest.fixture(scope="module", params=cases())
def case(request):
    name, game = request.param
    return name, game or game_for(name)


@pytest.mark.parametrize("scale", [1, 5000])
def test_probabilities_sum_to_one_whatever_the_size_of_payoffs(case, scale):
    found = probabilities(*case, scale=scale)
    assert found.shape == (ROUNDS, GAMES[case[1]], PEOPLE)
    assert found.min() >= 0
    np.testing.assert_allclose(found.sum(1), 1, atol=1e-5)


def test_a_seed_reproduces_and_another_changes_the_random_models_alone(case):
    first, again, other = (probabilities(*case, seed=seed) for seed in (3, 3, 4))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any() == (case[0] in RANDOM)


def test_relabelling_actions_changes_nothing(case):
    if isinstance(model_named(*case), Rnn):  # whose weights belong to its actions' places
        with pytest.raises(NotApplicable, match="another order"):
            probabilities(*case, shift=1)
        return
    expected = np.roll(probabilities(*case), 1, axis=1)
    if all(abs(probabilities(*case, shift=1, anew=anew) - expected).max() > 1e-4 for anew in (False, True)):
        # A model that draws noise for each action gives the noise to other actions, so only its means can agree.
        assert not model_named(*case).smooth
        moved, usual = (np.mean([probabilities(*case, shift=k, seed=s) for s in range(100)], (0, 3)) for k in (1, 0))
        np.testing.assert_allclose(moved, np.roll(usual, 1, axis=1), atol=0.06)


@pytest.mark.parametrize("unit", [64, 1 / 64])
def test_in_another_unit_a_model_plays_as_before(case, unit):
    """A power of two changes no digit of a payoff, so that ties stay ties."""
    converted = probabilities(*case, scale=unit, model=model_named(*case).in_unit(unit))
    np.testing.assert_allclose(converted, probabilities(*case), atol=1e-4)


def test_a_start_is_said_to_last_just_where_it_bears_on_the_second_round(case):
    """Small payoffs leave a logit's probabilities away from 0 and 1."""
    uneven = np.arange(1.0, GAMES[case[1]] + 1) ** 2
    one, other = (
        probabilities(*case, scale=1 / 64, first_round=each / each.sum())[1] for each in (uneven, uneven[::-1])
    )
    assert model_named(*case).start_lasts == (abs(one - other).max() > 1e-6)


@pytest.mark.parametrize("name", [name for name, kind in BUILT_IN.items() if kind.takes[0]])
def test_no_wrapper_makes_a_start_last(name):
    assert not load_model(f"{name}({', '.join(('inertia', 'tft')[: BUILT_IN[name].takes[0]])})").start_lasts


def test_a_population_converts_whatever_each_persons_aversion_to_risk():
    people = Population.around(load_model("risk(sfp(lam=2), r=0.3, reference=-1)"), {"r": 0.5, "lam": 0.5})
    hunts = ({"stag": 5 * unit, "hare": 3 * unit} for unit in (1, 64))
    one, other = (
        simulate("stag-hunt", each, parameters=hunt).table["action"]
        for each, hunt in zip((people, people.in_unit(64)), hunts, strict=True)
    )
    assert one.equals(other)
