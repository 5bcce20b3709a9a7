"""Logit equilibria of the agent form (McKelvey and Palfrey 1998), found from the game's structure.

Those who see all that came before are solved by backward induction. Only the rest are unknowns of the branch of logit
equilibria, and where nothing but a role's mean play matters to anyone, as with private values, only that mean is.
"""

import math
from functools import cached_property

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.equilibrium import tolerances
from playfit.equilibrium.layout import Layout
from playfit.equilibrium.path import LogitPath, check_precision, check_size, lost_before
from playfit.errors import NotApplicable
from playfit.games.strategic.form import StrategicForm, Utility, money

Logs = list[Array]
"""For each mover, log-probabilities [set, action, 1]."""


class AgentForm:
    """A strategic form under one `utility`, which is measured here in a `unit` of its widest range.

    A `point` holds the log-probabilities that are `unknown`, end to end. A mover who has `pools`, which are the logs
    of their sets' probabilities, has one row of those for all their sets.
    """

    def __init__(self, form: StrategicForm, utility: Utility = money) -> None:
        worth = [np.asarray(form.worth(mover, utility, np)) for mover in range(len(form.movers))]
        if not all(np.isfinite(each).all() for each in worth):
            raise NotApplicable("some outcome has no utility at these values.")
        self.unit = tolerances.unit(worth)
        self.is_felt = utility is not money
        self.tie = max(map(tolerances.tie, worth)) / self.unit
        self.form, self.worth, self.even = form, [each / self.unit for each in worth], form.evenly()
        self.pools = [
            np.log(form.reach(mover, self.even).clip(1e-300))[:, None, None] if form.is_pooled(mover) else None
            for mover in range(form.guessing)
        ]
        rows = (each if pool is None else each.max(0)[None] for each, pool in zip(form.open, self.pools, strict=False))
        self.unknown = [each[..., 0] > 0 for each in rows]
        sizes = np.concatenate([np.zeros(0, int), *(each.sum(1) for each in self.unknown)])
        self.layout = Layout(sizes, 0 * sizes, np.full(len(sizes), -1))

    @cached_property
    def path(self) -> LogitPath:
        return LogitPath(self.layout, self.scores)

    def logit(self, lam: float, point: Array | None) -> Logs:
        """The logit equilibrium at a precision per unit of utility, from its point, if that was found."""
        if point is None:
            raise lost_before(lam)
        return self.reply(point, lam * self.unit)

    def precision(self, lam: float) -> float:
        """In the `unit`. Preferences have a lower limit, since a search would spend most of its time past it."""
        check_precision(
            lam, self.unit, limits.FELT_PRECISION if self.unknown and self.is_felt else limits.LOGIT_PRECISION
        )
        return lam * self.unit

    def traced(self, precision: float) -> Array | None:
        """The point on the branch from even play, or None where that cannot be followed so far."""
        return self.path.logs_at(precision) if self.unknown else np.zeros(0)

    def reached(self, precision: float) -> Array | None:
        """The same point, in a few long strides where the branch is plain, and otherwise `traced`.

        A stride stands if Newton's method closes in at once on a point at which the branch has not turned or forked.
        """
        if not self.unknown:
            return np.zeros(0)
        check_size(self.layout)
        point, so_far, stride = -np.log(self.layout.sizes[self.layout.set_of]), 0.0, 1.0
        errors, _, tangent = self.equations(point, 0.0)
        point = point - errors
        while stride > 0.1:
            goal = min(precision, (1 + so_far) * math.exp(stride) - 1)
            if not (
                found := self._newton(point + (goal - so_far) * tangent, goal, 1e-11 if goal == precision else 1e-3)
            ):
                stride /= 2
            elif goal == precision:
                return found[0]
            else:
                (point, tangent), so_far, stride = found, goal, min(1.3 * stride, 1.5)
        return self.traced(precision)

    def moved(self, point: Array, inverse: Array, precision: float) -> Array | None:
        """The solution near that of a game very like this one, with the `inverse` of its equations' derivative."""
        last = math.inf
        while (size := abs(change := inverse @ self._errors(point, precision)) @ np.exp(point)) < last / 2:
            point, last = self._normalised(point - change), size
            if size < 1e-13 * (1 + precision):
                return point
        return None

    def _errors(self, point: Array, precision: float) -> Array:
        replies = self.reply(point, precision)
        pooled = [self._pooled(at, replies[at])[own, 0] for at, own in enumerate(self.unknown)]
        return np.asarray(point - np.concatenate(pooled))

    def _newton(self, point: Array, precision: float, tolerance: float) -> tuple[Array, Array] | None:
        """The solution near a point and the tangent there, if each step is under half of the last."""
        last, point = 0.5, self._normalised(point)
        for _ in range(8):
            errors, system, slopes = self.equations(point, precision)
            if not np.isfinite(system).all() or np.linalg.slogdet(system)[0] <= 0:
                break
            change, tangent = np.linalg.solve(system, np.column_stack([errors, slopes])).T
            before, point = point, self._normalised(point - change)
            if (size := self.layout.totals(abs(np.exp(point) - np.exp(before))).max()) > last / 2 + 1e-9:
                break
            if (abs(change) / (1 + abs(point))).max() ** 2 < tolerance:
                return point, tangent
            last = size
        return None

    def equations(self, point: Array, precision: float) -> tuple[Array, Array, Array]:
        """How far the point is from the logit reply to it, the derivative of that, and the reply's in the precision."""
        scores, jacobian, slopes = self.scores(point, precision)
        reply, changes = self._normalised(scores), np.column_stack([jacobian, slopes])
        changes = changes - self.layout.totals(np.exp(reply)[:, None] * changes)
        return point - reply, np.eye(len(point)) - changes[:, :-1], changes[:, -1]

    def reply(self, point: Array, precision: float) -> Logs:
        """Everyone's logit reply to the play that the point stands for."""
        logs = self._play(point, precision)
        guessed = [self.form.logit(at, precision * self.values(at, logs)) for at in range(len(self.pools))]
        return guessed + logs[len(guessed) :]

    def values(self, mover: int, logs: Logs) -> Array:
        return np.asarray(self.form.action_values(mover, self.worth[mover], logs, logs, np))

    def settled(self, logs: Logs, precision: float) -> Logs:
        """The strategies with those found by backward induction, at a precision that may be infinite."""
        if math.isinf(precision):
            return self.form.by_induction(self.worth, logs, lambda at, values: self.form.best(at, values, self.tie))
        return self.form.by_induction(self.worth, logs, lambda at, values: self.form.logit(at, precision * values))

    def scores(self, point: Array, precision: float) -> tuple[Array, ...]:
        """What the point must equal, up to a constant in each set; and its derivatives in itself and the precision."""
        logs, step, parts = self._play(point, precision), 1e-6 * (1 + precision), []
        later = self.settled(logs, precision + step) if len(self.pools) < len(logs) else None
        directions = self._spread(precision * np.eye(len(point)), 0.0)
        directions = [each - (np.exp(logs[at]) * each).sum(1, keepdims=True) for at, each in enumerate(directions)]
        for mover, pool in enumerate(self.pools):
            values = self.values(mover, logs)
            found = [precision * values, self.form.slopes(mover, self.worth[mover], logs, directions), values]
            if later:
                found[2] = values + precision * (self.values(mover, later) - values) / step
            if pool is not None:
                replies = self.form.logit(mover, found[0])
                found[0] = self._pooled(mover, replies)
                shares = np.exp(np.where(self.form.open[mover] > 0, pool + replies - found[0], -np.inf)).T
                for at in (1, 2):  # each set's change, less its mean, weighted by the set's share in each action
                    means = (np.exp(replies).swapaxes(1, 2) @ found[at])[:, 0]
                    found[at] = (shares.swapaxes(0, 1) @ found[at].swapaxes(0, 1))[:, 0] - shares @ means
            parts.append(np.concatenate(found, axis=2)[self.unknown[mover]])
        table = np.concatenate(parts)
        return table[:, 0], table[:, 1:-1], table[:, -1]

    def _pooled(self, mover: int, logs: Array) -> Array:
        if (pool := self.pools[mover]) is None:
            return logs
        joint = np.where(self.form.open[mover] > 0, pool + logs, -1e30)
        return np.asarray(joint.max(0) + np.log(np.exp(joint - joint.max(0)).sum(0)))[None]

    def _normalised(self, point: Array) -> Array:
        return np.asarray(point - np.logaddexp.reduceat(point, self.layout.firsts)[self.layout.set_of])

    def _spread(self, by_unknown: Array, filler: float) -> Logs:
        """An array [unknown, ...] as one [set, action, ...] for each mover who guesses."""
        found = [np.full((*each.shape, *by_unknown.shape[1:]), filler) for each in self.unknown]
        for table, own in zip(found, self.unknown, strict=True):
            table[own], by_unknown = np.split(by_unknown, [own.sum()])
        return found

    def _play(self, point: Array, precision: float) -> Logs:
        """The point is scaled to sum to 1, since any excess would compound over a large group."""
        guessed = self._spread(self._normalised(point)[:, None], -1e30) if self.unknown else []
        return self.settled(guessed + self.even[len(guessed) :], precision)
