"""The strategic form of a game that is small enough to list every way in which a round can be played."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace, held
from playfit.games.strategic.form import StrategicForm, Strategies, Utility, collect, take, whole


@dataclass(frozen=True, eq=False)
class Plays(StrategicForm):
    """Every seat has movers of its own, and each of them is at some set in every play, if only with one action open."""

    sets: Sequence[AnyArray]
    actions: Sequence[AnyArray]
    """[play, person]: where the mover was, and what they chose."""
    payoffs: Sequence[AnyArray]
    kindness: Sequence[AnyArray]
    """For each seat, [play, person]. The second is empty unless the game has that term."""
    chance: Sequence[AnyArray]
    """One array [play, person]: the probability of the play's draws."""

    def worth(self, mover: int, utility: Utility, xp: Namespace) -> AnyArray:
        seat, paid = self.movers[mover].seat, xp.stack(self.payoffs)
        others = xp.concatenate([paid[:seat], paid[seat + 1 :]])
        felt = utility(paid[seat], others, self.kindness[seat] if self.kindness else 0.0)
        return xp.where(self.chance[0] > 0, felt, 0.0)

    def action_values(self, mover: int, worth: Any, others: Strategies, own: Strategies, xp: Namespace) -> AnyArray:
        return self._mean(mover, self._weights(mover, others, own, xp), worth, xp)

    def slopes(self, mover: int, worth: Any, logs: Strategies, changes: Strategies) -> Array:
        weights, choice = self._weights(mover, logs, logs, np), self.choices(mover)
        values = self._mean(mover, weights, worth, np).reshape(-1, 1)
        shares = weights / take(collect(weights, choice, len(values), np), choice, np).clip(1e-300)
        gains = (shares * (worth - take(values, choice, np)))[:, 0]
        found = np.zeros((len(values), changes[0].shape[-1]))
        for other in (other for other in self._bearing_on(mover) if other < self.guessing):
            cells, moved = (choice[:, 0], self.choices(other)[:, 0]), changes[other].reshape(-1, len(found.T))
            import scipy  # here, so that reading a game does not load it

            found += scipy.sparse.csr_array((gains, cells), (len(values), len(moved))) @ moved
        return found.reshape(*self.open[mover].shape[:2], -1)

    def reach(self, mover: int, logs: Strategies) -> Array:
        chances = self.chance[0] * np.exp(sum(self._made(other, each, np) for other, each in enumerate(logs)))
        return np.bincount(self.sets[mover][:, 0], chances[:, 0], len(self.open[mover]))

    def choices(self, mover: int) -> AnyArray:
        """[play, person]: the mover's set and action, as one number."""
        return whole(self.sets[mover]) * self.open[mover].shape[1] + whole(self.actions[mover])

    def _made(self, mover: int, by_choice: AnyArray, xp: Namespace) -> AnyArray:
        """[play, person]: the entry of an array [set, action, person] for the mover's choice."""
        return take(by_choice.reshape(-1, by_choice.shape[-1]), self.choices(mover), xp)

    def _bearing_on(self, mover: int) -> list[int]:
        """The movers whose strategies matter to this one: all later ones, and any others that it must guess at."""
        unseen = [at for at in range(mover) if self.movers[at].seat != self.movers[mover].seat]
        return [*unseen * (mover < self.guessing), *range(mover + 1, len(self.movers))]

    def _weights(self, mover: int, others: Strategies, own: Strategies, xp: Namespace) -> AnyArray:
        """[play, person]: the probability of each play given the mover's choice in it, up to a factor."""
        logs, seat = 0 * self.chance[0], self.movers[mover].seat
        for at in self._bearing_on(mover):
            logs = logs + self._made(at, (own if self.movers[at].seat == seat else others)[at], xp)
        if mover < self.guessing:
            logs, choice = xp.where(self.chance[0] > 0, logs, -1e30), self.choices(mover)
            logs = logs - take(collect(held(logs), choice, self._size(mover), xp, highest=True), choice, xp)
        return self.chance[0] * xp.exp(logs)

    def _mean(self, mover: int, weights: AnyArray, worth: AnyArray, xp: Namespace) -> AnyArray:
        sums, whole = (collect(each, self.choices(mover), self._size(mover), xp) for each in (weights * worth, weights))
        return (sums / xp.where(whole > 0, whole, 1.0)).reshape(*self.open[mover].shape[:2], -1)

    def _size(self, mover: int) -> int:
        return int(np.prod(self.open[mover].shape[:2]))
