"""A model shown payoffs and choices that a test sets, or scored without a leaderboard."""

import jax
import numpy as np

import playfit
from playfit.engine.players import Players, prepare
from playfit.engine.simulation import Run
from playfit.estimation.moments.scores import predictions
from playfit.models.naming import load_model, role_models
from playfit.statistics.deviations import monte_carlo_error, squared_deviations


def game_of(actions, feedback, payoff="action * draw", first_round=None):
    """One person's ten choices among some actions."""
    role = {"actions": [f"a{number}" for number in range(actions)], "payoff": payoff + " + draw" * ("draw" in payoff)}
    return playfit.load_game(
        {
            "chance": {"draw": {"values": [0, 1, 2, 3]}},
            "roles": {"chooser": role | ({"first_round": first_round} if first_round else {})},
            "protocol": {"rounds": 10, "feedback": feedback},
        }
    )


def forecasts(model, game, payoffs, actions, people=1):
    """Probabilities [round, action], averaged over people, before each round and after the last.

    `payoffs` [round, action] are what the actions paid, and `actions` are those taken.
    """
    model = load_model(model)
    level = model.feedback_in(game.rules, game.protocol)
    facts = {"people": people, "horizon": len(actions) + 1, "rounds": 10, "prepared": prepare(model, [game], 0)}

    @jax.jit
    def play(key):
        players = Players.of(model, game.rules, 0, None, False, feedback=level, **facts)

        def shown(paid, action):
            moves = (np.arange(paid.shape[0]) == action)[None, :, None] * np.ones(people)
            forgone = {"forgone": paid[None, :, None] * np.ones(people)} if level != "obtained" else {}
            return players.feedback(moves, paid[action] * np.ones(people), forgone)

        def step(state, row):
            round, paid, action = row
            chances = players.choose(state, jax.random.fold_in(key, round), round)[0].mean(1)
            return players.learn(state, shown(paid, action), round), chances

        rows = np.arange(len(actions) + 1) + 1, np.vstack([payoffs, payoffs[-1]]).astype(float), np.append(actions, 0)
        return jax.lax.scan(step, players.start(key, shown(rows[1][0], 0)), rows)[1]

    with jax.enable_x64(True):
        return np.asarray(play(jax.random.key(0)))


def score_of(model, study, groups):
    """The score less the expected part of simulation's noise, and its standard error."""
    predicted, noise = predictions(study, role_models(model, study.game), Run(groups, workers=1))
    error, bias = monte_carlo_error(predicted, study.observed, study.variances, noise)
    return squared_deviations(predicted, study.observed, study.variances).mean() - bias, error
