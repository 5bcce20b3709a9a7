"""Games built as a user would build them."""

import random

import numpy as np

from playfit.games import build_tree, load_game


def kuhn_poker():
    """Three cards, an ante of 1 and one bet of 1. The first player's value is -1/18."""

    def hand(play):
        mine = play.chance("first_card", "JQK")
        yours = play.chance("second_card", [card for card in "JQK" if card != mine])
        showdown = 1 if "JQK".index(mine) > "JQK".index(yours) else -1
        opening = play.choose("first", ["check", "bet"], knows=mine)
        if opening == "bet":
            won = 2 * showdown if play.choose("second", ["fold", "call"], knows=(yours, "bet")) == "call" else 1
        elif play.choose("second", ["check", "bet"], knows=(yours, "check")) == "check":
            won = showdown
        else:
            won = 2 * showdown if play.choose("first", ["fold", "call"], knows=(mine, "check bet")) == "call" else -1
        play.pay("first", won)
        play.pay("second", -won)
        if mine == "J":
            play.record("first", bluff=opening == "bet")

    return build_tree(hand, ["first", "second"], name="Kuhn poker", protocol={"rounds": 40})


def staged_game(stages=3, p=0.5, prize=1):
    """G(p) of Feltovich (2000) with any number of stages, and full memory."""

    def one_round(play):
        state = play.chance("state", {"Left": "p", "Right": "1 - p"})
        sda, other = "AB" if state == "Left" else "BA"
        seen = []
        for stage in range(stages):
            a = play.choose("player1", "AB", knows=(state, seen), slots={"sda": sda, "not sda": other})
            b = play.choose("player2", "AB", knows=seen)
            play.pay("player1" if a == b == sda else "player2", "prize")
            play.record("player1", **{f"sda{stage + 1}": a == sda})
            seen += [a, b]

    return build_tree(
        one_round,
        ["player1", "player2"],
        name=f"G(p) in {stages} stages",
        parameters={"p": p, "prize": prize},
        protocol={"rounds": 40},
    )


def random_tree(seed, players=2, depth=4, constant_sum=False, top=4):
    """Small whole payoffs, so that ties abound. Each move is seen by some of the others, and recall is perfect."""
    roles = [f"p{number}" for number in range(players)]

    def one_round(play):
        known, history = {role: [] for role in roles}, []
        for level in range(depth):
            plan = random.Random(f"{seed} level {level}")
            mover = plan.choice([*roles, *roles, None]) if level else roles[0]
            options = [f"{level}{letter}" for letter in "abc"[: plan.choice([2, 2, 3])]]
            move = play.choose(mover, options, knows=known[mover]) if mover else play.chance(f"draw{level}", options)
            history.append(move)
            for role in roles:
                if role == mover or plan.random() < 0.5:
                    known[role].append(move)
            if level and random.Random(f"{seed} stop {history}").random() < 0.15:
                break
        paid = random.Random(f"{seed} pay {history}").choices(range(top), k=players)
        for role, amount in zip(roles, [paid[0], top - paid[0]] if constant_sum else paid, strict=True):
            play.pay(role, f"{amount} * prize")

    return build_tree(one_round, roles, name=f"random tree {seed}", parameters={"prize": 1})


def matrix_game(*payoffs):
    """A simultaneous game from one array of payoffs a player, each with one axis a player."""
    table = np.stack(payoffs, axis=-1)
    roles = {f"p{seat}": {"actions": [f"a{a}" for a in range(size)]} for seat, size in enumerate(table.shape[:-1])}
    return load_game({"matrix": table.tolist(), "roles": roles, "protocol": {"rounds": 1, "feedback": "full"}})


def formula_game(count, payoff, actions=2):
    """`count` people of one role, whose actions are 0, 1 and so on."""
    role = {"count": count, "action_range": [0, actions - 1], "payoff": payoff}
    return load_game({"roles": {"member": role}, "protocol": {"rounds": 1, "feedback": "full"}})
