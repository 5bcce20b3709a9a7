"""The one memory of all the terms that forget at a rate."""

import math
from collections.abc import Callable
from itertools import permutations
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting
from playfit.models.terms.past import ASPECTS, places, rounds_behind
from playfit.models.terms.term import Term

SPREADS: dict[str, tuple[str, str, Callable[[Array], Array]]] = {
    "close": ("amounts very close to", "exp(-|a - b|/0.03)", lambda gap: np.exp(-abs(gap) / 0.03)),
    "near": ("amounts near", "exp(-|a - b|/0.15)", lambda gap: np.exp(-abs(gap) / 0.15)),
    "far": ("amounts in the broad region of", "(1 - |a - b|)", lambda gap: 1 - abs(gap)),
    "over": ("amounts well above", "max(a - b, 0)", lambda gap: gap.clip(0)),
}
"""How a record of the amount b counts for the amount a, with the range from 0 to 1: in words, in symbols, and so."""


class Trace(Term):
    """A record T of some `signal`, which moves by `rate` in each round.

    If it `averages`, it is a mean in which each round counts 1 - rate times as much as the next, and one made-up round
    of zeros counts as the latest does. So a slow record is not still growing when the experiment ends.
    """

    allows: ClassVar[dict[str, Any]] = {
        "after": [*ASPECTS, *map("_".join, permutations(ASPECTS, 2))],
        "back": (1, 2),
        "frame": ("moves", "replies"),
        "spread": SPREADS,
        "form": ("log",),
        "cells": ("all",),
    }
    averages: ClassVar[bool] = True
    floor: ClassVar[float] = 0.02
    """What is added before a logarithm is taken."""
    rate: float = parameter(0.3, low=0, high=1)

    def signal(self, feedback: Feedback, setting: Setting) -> tuple[ByAction, ByAction | float]:
        """What a round adds to each action's record, and for how many observations of that action it counts."""
        raise NotImplementedError

    @property
    def aspects(self) -> set[str]:
        frame = {"others"} if self.arguments.get("frame") == "replies" else set()
        return super().aspects | frame | set(self._after)

    def situations(self, actions: int) -> int:
        """How many records it keeps of each action."""
        return int((1 + math.prod(self._sizes(actions))) ** self.arguments.get("back", 1)) if self._after else 1

    def start(self, setting: Setting, key: Key) -> State:
        zeros = jnp.zeros((self.situations(setting.shape[1]), *setting.shape))
        return zeros + setting.evenly() * ("form" in self.arguments and not self.averages), zeros[:, :, :1]

    def score(self, state: State, setting: Setting) -> ByAction:
        record, count = ((each * self._situation(setting)).sum(0) for each in state)
        record = self._shifted(record / (count + self.rate + 1e-12) if self.averages else record, -1, setting)
        if spread := self.arguments.get("spread"):
            gaps = places(setting) - places(setting).swapaxes(1, 2)
            record = jnp.asarray(SPREADS[spread][2](gaps), float) @ record
        return jnp.log(record + self.floor) if "form" in self.arguments else record

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        (record, count), (signal, seen) = state, self.signal(feedback, setting)
        if "cells" in self.arguments:
            stage = np.array([s.name for s in setting.rules.roles[setting.role].stages for _ in range(s.cells)] or [""])
            signal, seen = (jnp.tensordot(stage[:, None] == stage, k + setting.zeros(), 1) for k in (signal, seen))
            signal, seen = signal / jnp.maximum(seen, 1), jnp.minimum(seen, 1)[:, : 1 if self.averages else None]
        step = self.rate * self._situation(setting) * ("frame" not in self.arguments or setting.round > 1)
        count = count + step * seen * (1 - count) if self.averages else count
        return record + step * (self._shifted(signal, 1, setting) - seen * record), count

    def explained(self, game: Game) -> tuple[str, str]:
        (words, equation), given, score = super().explained(game), self.arguments, "T"
        equation = f"T = fading mean of {equation}" if self.averages else equation
        if frame := given.get("frame"):
            whose = "their own" if frame == "moves" else "the others'"
            words = f"the move from {whose} last action (staying, a step on, and so on) that matches {words}"
            equation += f", with a counted in steps from {whose} last action, in a ring"
        if spread := given.get("spread"):
            words, score = f"{SPREADS[spread][0]} {words}", f"sum over b of T[b] {SPREADS[spread][1]}"
        if self._after:
            rounds = "the last two rounds" if given.get("back") == 2 else "the last round"
            aspects = " and ".join(ASPECTS[name].words for name in self._after)
            words, equation = f"{words}, after the same {aspects} as in {rounds}", f"{equation}, one T a situation"
        span = "the last time" if self.rate > 0.67 else f"the last {1 / max(self.rate, 1e-3):.0f} times or so"
        words += ", whatever they saw" * ("cells" in given) + f" (mostly {span})" * (self.name != "tried")
        score = f"ln({score} + {self.floor:g})" if "form" in given else score
        return words, f"x = {score}; {equation}; rate = {self.rate:g}"

    @property
    def _after(self) -> list[str]:
        return str(self.arguments.get("after", "")).replace("_", " ").split()

    def _sizes(self, actions: int) -> list[int]:
        return [len(ASPECTS[name].cases) or max(actions, 3 * (name == "others")) for name in self._after]

    def _situation(self, setting: Setting) -> jax.Array | float:
        """Marks [situation, 1, 1, person] of the one that each person is in. A match's opening is one of its own."""
        if not self._after:
            return 1.0
        sizes, code = self._sizes(setting.shape[1]), jnp.zeros((), int)
        for back in range(self.arguments.get("back", 1)):
            case = jnp.ravel_multi_index([setting.past[name][back] for name in self._after], sizes, mode="clip")
            code = code * (1 + math.prod(sizes)) + (1 + case) * (rounds_behind(setting) > back)
        return code == np.arange(self.situations(setting.shape[1])).reshape(-1, 1, 1, 1)

    def _shifted(self, values: Any, way: int, setting: Setting) -> Any:
        """From values by action to values by step from the frame's action, round the list of actions; or back."""
        if "frame" not in self.arguments:
            return values
        origin = setting.past["last"].argmax(1)[:, None]
        if self.arguments["frame"] == "replies":
            origin = setting.past["others"][:1, None] // (1 + (setting.shape[1] == 2))
        index = (np.arange(setting.shape[1])[:, None] + way * origin) % setting.legal.sum(1, keepdims=True)
        return jnp.take_along_axis(jnp.broadcast_to(values, setting.shape), jnp.broadcast_to(index, setting.shape), 1)
