"""The catalogue's game trees."""

from collections.abc import Callable
from functools import cache, partial

from playfit.games.game import Game
from playfit.games.trees.builder import Play, build_tree

OTHER = {"A": "B", "B": "A"}


@cache
def asymmetric_information(*, compact: bool) -> Game:
    """G(p) of Feltovich (2000). With `compact` memory, what is learned of stage 2 ignores one's own first move.

    Player 1 alone sees the state, and wins a stage if both choose its stage-dominant action (sda): A in Left, B in
    Right. Player 2 best responds to a completely revealing first move (brcr) by choosing the other action in stage 2.
    """

    def one_round(play: Play) -> None:
        state = play.chance("state", {"Left": "p", "Right": "1 - p"})
        sda = "A" if state == "Left" else "B"
        a1 = play.choose("player1", "AB", knows=state, slots={"sda1": sda, "not sda1": OTHER[sda]})
        b1 = play.choose("player2", "AB")
        play.pay("player1" if a1 == b1 == sda else "player2", 1)
        cell1, cell2 = ((state, b1), a1) if compact else (None, None)
        a2 = play.choose(
            "player1", "AB", knows=(state, a1, b1), cell=cell1, slots={"sda2": sda, "not sda2": OTHER[sda]}
        )
        b2 = play.choose("player2", "AB", knows=(a1, b1), cell=cell2, slots={"brcr": OTHER[a1], "not brcr": a1})
        play.pay("player1" if a2 == b2 == sda else "player2", 1)
        play.record("player1", sda1=a1 == sda, sda2=a2 == sda, **{f"sda1_{state.lower()}": a1 == sda})
        play.record("player2", brcr=b2 != a1, **{f"brcr_after_{a1.lower()}": b2 != a1})

    return build_tree(
        one_round,
        ["player1", "player2"],
        name=f"Asymmetric information, {'compact' if compact else 'full'} memory",
        parameters={"p": 0.5},
        protocol={"rounds": 40, "matching": "fixed", "feedback": "full"},
    )


TREES: dict[str, Callable[[], Game]] = {
    "asymmetric-information": partial(asymmetric_information, compact=True),
    "asymmetric-information-full": partial(asymmetric_information, compact=False),
}
