"""How long an `Agent` takes over a move, in milliseconds of processor time. Run as `python -m benchmarks.agent`.

A move is `choose` and `learn`. A request also restores the agent from JSON and stores it again, as oTree would.
"""

import json
from statistics import median
from time import process_time

import pandas as pd

import playfit

CASES = [
    ("prisoners-dilemma", "tft"),
    ("prisoners-dilemma", "strategies(allc, alld, grim, tft, wsls, t2)"),
    ("minimum-effort", "ewa"),
    ("market-entry", "isaw"),
]
ROUNDS = 40


def milliseconds(action):
    start = process_time()
    action()
    return 1000 * (process_time() - start)


def measure(name, model):
    game = playfit.load_game(name, protocol={"rounds": 50})
    others = [game.roles[0].actions[0]] * (game.players - 1)
    draws = {each.name: each.distribution(game.scope)[0][0] for each in game.rules.chance}

    def move(agent):
        agent.learn(agent.choose(), others, draws=draws)
        return agent

    first = milliseconds(lambda: move(playfit.Agent(model, game)))
    agent = playfit.Agent(model, game, seed=0)
    moves = [milliseconds(lambda: move(agent)) for _ in range(ROUNDS)]
    stored = json.dumps(agent.state)

    def request():
        return json.dumps(move(playfit.Agent(model, game, state=json.loads(stored))).state)

    requests = [milliseconds(request) for _ in range(ROUNDS)]
    times = {"first move": first, "move": median(moves), "slowest": max(moves), "request": median(requests)}
    return {"game": name, "model": model, **times, "bytes of state": len(stored)}


if __name__ == "__main__":
    print(pd.DataFrame([measure(*case) for case in CASES]).round(1).to_string(index=False))
