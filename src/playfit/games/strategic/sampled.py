"""The strategic form of one choice each, made at once, where the others' joint actions are too many to list."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace, loop
from playfit.games.formulas.formula import Scope
from playfit.games.normal_form.form import NormalForm
from playfit.games.strategic.form import Mover, StrategicForm, Strategies, Utility


@dataclass(frozen=True, eq=False)
class Sampled(StrategicForm):
    """Payoffs in money are averaged over so many `profiles` of the others, which always come from the same numbers."""

    rules: NormalForm
    scope: Scope
    profiles: int

    @classmethod
    def of(cls, rules: NormalForm, scope: Scope, profiles: int = 64) -> "Sampled":
        movers = tuple(Mover(role, rules.first_seat(role), 0) for role in range(len(rules.roles)))
        every = [np.ones((1, len(role.actions), 1)) for role in rules.roles]
        return cls(movers, [np.ones((1, 1, 1))] * len(movers), every, len(movers), [], rules, scope, profiles)

    def worth(self, mover: int, utility: Utility, xp: Namespace) -> None:
        return None

    def action_values(self, mover: int, worth: Any, others: Strategies, own: Strategies, xp: Namespace) -> AnyArray:
        rules, edges = self.rules, [xp.exp(each[0]).cumsum(0)[:-1, None] for each in others]
        people = max(np.size(each) for each in (*self.scope.values(), *(each[0, 0] for each in others)))
        together = 1 if people > 1 else 64
        numbers = xp.asarray(_spread(len(rules.seats), self.profiles).reshape(-1, together, len(rules.seats), 1))

        def add(place: AnyArray, so_far: AnyArray) -> AnyArray:
            drawn = [(numbers[place, :, seat] > edges[role]).sum(0) for seat, role in enumerate(rules.seats)]
            group = xp.stack([xp.broadcast_to(each, (together, people)) for each in drawn])
            faced = {name: each[0] for name, each in rules.summarise(rules.by_role(group), xp)[mover].items()}
            draws = {each.name: each.distribution(self.scope, xp) for each in rules.chance}
            return so_far + rules.expected_payoffs(mover, self.scope, faced, xp, draws).sum(1)

        nothing = xp.zeros((self.open[mover].shape[1], people))
        return loop(len(numbers), add, nothing, xp is not np)[None] / self.profiles

    def arrays(self) -> dict[str, Array]:
        """Each parameter is in two parts, so that single precision loses none of it, and ties stay ties."""
        parts = {name: float(np.float32(value)) for name, value in self.scope.items()}
        return {f"Sampled/{name}": np.array([part, self.scope[name] - part]) for name, part in parts.items()}

    @staticmethod
    def scope_from(arrays: Mapping[str, AnyArray]) -> Scope:
        return {name[8:]: each.sum(0) for name, each in arrays.items() if name.startswith("Sampled/")}


@cache
def _spread(seats: int, profiles: int) -> Array:
    """[profile, seat]: uniform numbers that are spread more evenly than chance would spread them."""
    import scipy  # here, so that reading a game does not load it

    return np.asarray(scipy.stats.qmc.Sobol(seats, seed=0).random(profiles))
