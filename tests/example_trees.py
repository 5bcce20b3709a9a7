"""Game trees built as a user would build them."""

from playfit.games import build_tree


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
