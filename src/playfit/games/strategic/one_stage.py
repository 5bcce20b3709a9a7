"""The strategic form of one choice each, made at once, with or without private values, for groups of any size.

The others matter only through the situation that they make, such as their total, or how many outbid the person. Its
probability is built up one member at a time. Most arrays end in the axes [action, type, context, person]. A context is
what chance draws for the whole group beforehand, and a type what it draws for the person.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace
from playfit.games.normal_form.noise import through_noise
from playfit.games.strategic.form import StrategicForm, Strategies, Utility, collect, take, whole


@dataclass(frozen=True, eq=False)
class OneStage(StrategicForm):
    """A mover stands for a whole role, unless positions matter. The last two lists run over pairs of movers."""

    sets: Sequence[AnyArray]
    types: Sequence[AnyArray]
    """[type, context, person]: the mover's information set, and the probability of the type in that context."""
    contexts: Sequence[AnyArray]
    """One array [context, person] of probabilities."""
    noise: Sequence[AnyArray]
    """[person]: the chance that the mover's action is replaced by another. Empty in a game without noise."""
    payoffs: Sequence[AnyArray]
    luck: Sequence[AnyArray]
    """[member, later draws, situation, ...]: payoffs, the mover's own first, and those draws' probabilities."""
    kindness: Sequence[AnyArray]
    """In the shape of `luck`. Empty unless the game has that term and the others' payoffs are held."""
    effects: Sequence[AnyArray]
    """[other's action, other's type, ...]: a number for what another's choice adds to the situation."""
    steps: Sequence[AnyArray]
    """[other member, situation, effect, ...]: the situation once that is added. Where it is simply the sum of the two
    numbers, `arrays` leaves the axis of situations empty."""

    def worth(self, mover: int, utility: Utility, xp: Namespace) -> AnyArray:
        own, others, luck = self.payoffs[mover][0], self.payoffs[mover][1:], self.luck[mover]
        return (
            luck * xp.where(luck > 0, utility(own, others, self.kindness[mover] if self.kindness else 0.0), 0.0)
        ).sum(0)

    def action_values(self, mover: int, worth: Any, others: Strategies, own: Strategies, xp: Namespace) -> AnyArray:
        pairs, count = self._pairs(mover), self._most_situations(mover)
        chances = [self._chances(pair, other, xp.exp(others[other]), xp) for other, pair in pairs]
        if pairs and not any(self.steps[pair].shape[1] for _, pair in pairs):  # a convolution, which a transform is
            size = 2 ** count.bit_length()  # far faster at
            spectra = [
                xp.fft.rfft(q, size, axis=0) ** len(self.steps[p]) for q, (_, p) in zip(chances, pairs, strict=True)
            ]
            return self._by_set(mover, _weighted(worth, xp.fft.irfft(math.prod(spectra), size, axis=0), xp), xp)
        situations = xp.ones((1, 1, 1, 1, 1), worth.dtype)
        for (_, pair), each in zip(pairs, chances, strict=True):
            situations = _added(situations, self.steps[pair], each, count, xp)
        return self._by_set(mover, _weighted(worth, situations, xp), xp)

    def slopes(self, mover: int, worth: Any, logs: Strategies, changes: Strategies) -> Array:
        pairs, count, found = self._pairs(mover), self._most_situations(mover), np.zeros((1, 1, 1, 1, 1))
        chances = {pair: self._chances(pair, other, np.exp(logs[other]), np) for other, pair in pairs}
        for other, changed in pairs:
            situations = np.ones((1, 1, 1, 1, 1))
            for _, pair in pairs:
                steps = self.steps[pair]
                situations = _added(situations, steps[:-1] if pair == changed else steps, chances[pair], count, np)
                if pair == changed:  # the last of these members stands for them all, with each effect in turn
                    last = np.moveaxis(steps[-1, : len(situations), ..., 0], 1, -1)
                    by_effect = np.moveaxis(collect(situations[: len(last)], last, count, np), 0, -2)
                    moved = self._chances(pair, other, np.exp(logs[other]) * changes[other], np)
                    situations = np.moveaxis(by_effect @ np.moveaxis(len(steps) * moved, 0, -2), -2, 0)
            found = found + situations
        return np.asarray(self._by_set(mover, _weighted(worth, found, np), np) + np.zeros(changes[0].shape[-1]))

    def reach(self, mover: int, logs: Strategies) -> Array:
        return np.bincount(self.sets[mover].ravel(), (self.types[mover] * self.contexts[0]).ravel())

    def is_pooled(self, mover: int) -> bool:
        return len(self.contexts[0]) == 1 and all(
            each.shape[1] == 1 for each in self.effects[mover :: len(self.movers)]
        )

    def arrays(self) -> dict[str, Array]:
        def is_sum(steps: Array) -> bool:
            sums = np.add.outer(*map(np.arange, steps.shape[1:3]))
            return steps[0, 0, 0].size == 1 and all(
                (step[: 1 + at * (len(sums.T) - 1), :, 0, 0, 0, 0] == sums[: 1 + at * (len(sums.T) - 1)]).all()
                for at, step in enumerate(steps)
            )

        alone = len(self.movers) == 1 and len(self.steps[0]) > 1 and is_sum(self.steps[0])
        found = StrategicForm.arrays(replace(self, steps=[self.steps[0][:, :0]]) if alone else self)
        return found | {"by sums" if alone else "by steps": np.zeros(())}  # so that conditions cannot mix the two

    def _pairs(self, mover: int) -> list[tuple[int, int]]:
        """The movers who stand for some of this one's others, each with its place in the lists over pairs."""
        pairs = enumerate(range(mover * len(self.movers), (mover + 1) * len(self.movers)))
        return [(other, pair) for other, pair in pairs if len(self.steps[pair])]

    def _most_situations(self, mover: int) -> int:
        """At any point as the others are added."""
        return max(self.payoffs[mover].shape[2], 1, *(self.steps[pair].shape[1] for _, pair in self._pairs(mover)))

    def _chances(self, pair: int, other: int, played: AnyArray, xp: Namespace) -> AnyArray:
        """[effect, ...]: the probability of each effect that another member can have, from theirs [set, action]."""
        effects, sets = self.effects[pair], self.sets[other]
        if len(played) == 1 and effects.shape[1] == 1:
            made = played[0][:, None, None]
        else:
            made = take(played, sets.reshape(-1, 1, sets.shape[-1]), xp)
            made = xp.moveaxis(made.reshape(*sets.shape[:2], *made.shape[1:]), 2, 0) * self.types[other]
            made = made if effects.shape[1] > 1 else made.sum(1, keepdims=True)
        made, effects = (
            self._noisy(other, made).reshape(-1, 1, 1, *made.shape[2:]),
            effects.reshape(-1, *effects.shape[2:]),
        )
        return collect(made, effects, self.steps[pair].shape[2], xp)

    def _by_set(self, mover: int, values: AnyArray, xp: Namespace) -> AnyArray:
        """From [action, type, context, person] to [set, action, person]."""
        count, sets = len(self.open[mover]), self.sets[mover].reshape(-1, 1, self.sets[mover].shape[-1])
        values = xp.moveaxis(self._noisy(mover, values), 0, 2)
        values, weights = values.reshape(-1, *values.shape[2:]), (self.types[mover] * self.contexts[0])[:, :, None]
        if xp is np and np.array_equal(sets.ravel(), np.arange(count)):
            return values
        weights = weights.reshape(-1, *weights.shape[2:]) + 1e-30  # so that a set which chance rules out has values too
        return collect(values * (weights / take(collect(weights, sets, count, xp), sets, xp)), sets, count, xp)

    def _noisy(self, mover: int, by_action: AnyArray) -> AnyArray:
        return through_noise(by_action, self.noise[mover]) if self.noise else by_action


def _added(situations: AnyArray, steps: AnyArray, chances: AnyArray, count: int, xp: Namespace) -> AnyArray:
    """The probability of each situation once some more members are added, whose effects have these `chances`."""
    for step in steps:
        joint, step = situations[: len(step), None] * chances, whole(step[: len(situations)])
        situations = collect(joint.reshape(-1, *joint.shape[2:]), step.reshape(-1, *step.shape[2:]), count, xp)
    return situations


def _weighted(worth: AnyArray, situations: AnyArray, xp: Namespace) -> AnyArray:
    """The sum over situations, as a product of matrices wherever the two vary along different axes."""
    situations = situations[: len(worth)]
    letters = [
        "".join(c for c, size in zip("satcp", each.shape, strict=True) if size > 1 or c == "s")
        for each in (worth, situations)
    ]
    shape = np.broadcast_shapes(worth.shape[1:], situations.shape[1:])
    kept = "".join(c for c, size in zip("atcp", shape, strict=True) if size > 1)
    parts = [each.reshape(len(each), *(size for size in each.shape[1:] if size > 1)) for each in (worth, situations)]
    return xp.einsum(f"{letters[0]},{letters[1]}->{kept}", *parts, optimize=True).reshape(shape)
