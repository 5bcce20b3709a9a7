"""Equilibria between the steps of `continuous` actions, found from those on the steps.

The first movers' amounts are moved until each is a best reply. Anyone later must decide alone, and replies best.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from playfit.arrays import AnyArray, Array
from playfit.games import Game
from playfit.games.formulas.view import Known, View
from playfit.games.staged.listing import before_play
from playfit.games.staged.structure import Structure
from playfit.games.stages import Stage
from playfit.notes import Caution

MOST_STARTS = 8
MOST_WORK = 2e7
"""The most payoffs that are worked out at once, times the group's size."""
REGRET = 1e-6
"""The most that anyone may gain by another amount, as a share of the range of payoffs."""


def between_steps(
    game: Game, table: pd.DataFrame, statistics: pd.DataFrame, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """A solution with such equilibria first. With one stage, they replace those on the steps next to them."""
    rules = game.rules
    assert isinstance(rules, Structure)
    amounts, step = _Amounts(rules, game.scope), max(stage.step or 0.0 for stage in rules.stages)
    found: dict[tuple[float, ...], pd.DataFrame] = {}
    starts = {number: amounts.first_moves(own) for number, own in table.groupby("equilibrium") if amounts.can_refine}
    for start in list(dict.fromkeys(starts.values()))[:MOST_STARTS]:
        if (path := amounts.refined(np.array(start))) is not None:
            found.setdefault(tuple(path["action"][: len(start)].astype(float).round(4)), path)
    if not found:
        caution = "This holds on the steps of the actions. None was found between them, so try a finer `step`."
        return table, statistics, [*notes, Caution(caution)]
    near = [
        n
        for n, at in starts.items()
        if len(rules.in_order) == 1 and abs(np.subtract([*found], at)).max(1).min() <= step
    ]
    table = table[~table["equilibrium"].isin(near)]
    parts = [*found.values(), *(own for _, own in table.groupby("equilibrium"))]
    whole = pd.concat([own.assign(equilibrium=place + 1) for place, own in enumerate(parts)], ignore_index=True)
    kind = "Where `kind` is continuous, any amount is open, and the rows give what is played. There may be others."
    rest = "The rest hold on the steps of the actions alone."
    statistics = statistics.assign(equilibrium=len(parts)) if len(table) and len(statistics) else pd.DataFrame()
    return whole.reindex(columns=table.columns), statistics, [kind, *[rest] * bool(len(table))]


@dataclass(frozen=True)
class _Amounts:
    """Plays of a round, which are the last axis of what is known. All the first movers of a role act alike."""

    rules: Structure
    scope: dict[str, float]

    @property
    def can_refine(self) -> bool:
        rules, later = self.rules, self.rules.in_order[1:]
        work = np.prod([max(21.0, *(len(each.actions) for each in together)) for together in rules.in_order])
        draws = np.prod([float(draw.outcomes(rules.group.size, True)) for draw in rules.chance])
        return not (
            any(len(together) > 1 or rules.roles[together[0].role].count > 1 for together in later)
            or any(stage.about_others or stage.hides for stage in rules.stages)
            or any(draw.per == "player" and not draw.share and draw.name in rules.shared_draws for draw in rules.chance)
            or (rules.informing or rules.needs_positions or rules.is_noisy)
            or work * draws * rules.group.size > MOST_WORK
        )

    def first_moves(self, rows: pd.DataFrame) -> tuple[float, ...]:
        """The mean of each first decision, in one equilibrium's rows."""
        means = []
        for stage in self.rules.in_order[0]:
            own = rows[
                (rows["role"] == self.rules.roles[stage.role].name) & (rows.get("stage", stage.name) == stage.name)
            ]
            labels = dict(zip(stage.actions, stage.values, strict=True))
            means.append(round(own["probability"] @ [float(labels.get(each, each)) for each in own["action"]], 9))
        return tuple(means)

    def refined(self, start: Array) -> pd.DataFrame | None:
        """The rows of an equilibrium near these first moves, if one is found."""
        rules, first = self.rules, self.rules.in_order[0]

        def replies(moves: Array) -> Array:
            return np.concatenate([self._best(stage, self._known(moves)) for stage in first])

        def gaps(moves: AnyArray) -> AnyArray:
            return replies(moves) - moves

        solved = scipy.optimize.fsolve(gaps, start.tolist(), epsfcn=1e-8, maxfev=60, full_output=True)[0]
        for moves in (solved, replies(solved)):
            rows, played = [], self._settled(self._known(moves), 1)
            for stage in rules.stages:
                before = self._known(moves) if stage in first else played
                paid = self._paid(stage, played)[0]
                gain = self._paid(stage, self._after(stage, before, self._best(stage, before)))[0] - paid
                value = self._view(stage, played).value(stage.name).item()
                action = (
                    round(value, 6) + 0.0
                    if stage.step
                    else stage.actions[abs(np.subtract(stage.values, value)).argmin()]
                )
                rows.append((rules.roles[stage.role].name, stage.name, action, paid, max(gain, 0.0), stage.name))
            found = pd.DataFrame(rows, columns=["role", "information_set", "action", "payoff", "regret", "stage"])
            if (found["regret"] <= REGRET * np.ptp(rules.payoff_range(self.scope))).all():
                found["information_set"] = found["stage"].where(found.duplicated("role", keep=False), "start")
                return found.assign(probability=1.0, kind="continuous", reach=1.0)
        return None

    def _known(self, moves: Array) -> Known:
        known = {name: each[..., None] for name, each in before_play(self.rules, self.scope).items()}
        for stage, move in zip(self.rules.in_order[0], moves, strict=True):
            known[stage.name][self.rules.group.seats(stage.role) % len(known[stage.name])] = move
        return known

    def _view(self, stage: Stage, known: Known) -> View:
        return View(self.rules.group, known, np.array(self.rules.first_seat(stage.role)), 1)

    def _paid(self, stage: Stage, known: Known) -> Array:
        payoff = self.rules.payoffs[stage.role]
        view, chance = self.rules.over_chance(stage.role, self._view(stage, known), self.rules.draws_behind(payoff))
        return np.asarray(np.where(chance > 0, chance * view(payoff), 0.0).sum(0))

    def _after(self, stage: Stage, known: Known, amounts: Array) -> Known:
        """The plays, each repeated for several `amounts` of one person's, and then played to the end."""
        tiled = {name: np.tile(each, len(amounts) // each.shape[-1]) for name, each in known.items()}
        tiled[stage.name][self.rules.first_seat(stage.role) % len(tiled[stage.name])] = amounts
        return self._settled(tiled, stage.order + 1)

    def _settled(self, known: Known, order: int) -> Known:
        later = self.rules.in_order[order:]
        return self._after(later[0][0], known, self._best(later[0][0], known)) if later else known

    def _best(self, stage: Stage, known: Known) -> Array:
        """In each play the best amount: of all the steps, then ever closer around it, then at a parabola's top."""
        view, plays = self._view(stage, known), np.arange(known[stage.name].shape[-1])
        low, high = map(view, stage.ends) if stage.ends else (min(stage.values), max(stage.values))
        is_made = stage.choice_set(view).is_made[0] + 0 * plays

        def paid(amounts: Array) -> Array:
            found = self._paid(stage, self._after(stage, known, amounts.ravel())) + 0 * amounts.ravel()
            return np.where(np.isnan(found), -np.inf, found).reshape(amounts.shape)

        def best_of(amounts: Array) -> Array:
            amounts = amounts.clip(low, high) * is_made
            return np.asarray(amounts[paid(amounts).argmax(0), plays])

        best = best_of(np.array(stage.values)[:, None])
        if not (stage.continuous and stage.step):
            return best
        for width in stage.step * 0.1 ** np.arange(7):
            best = best_of(best + width * np.linspace(-1, 1, 21)[:, None])
        before, at, after = paid(best + stage.step * np.array([[-1e-3], [0], [1e-3]]))
        with np.errstate(all="ignore"):
            shift = stage.step * 1e-3 * (after - before) / (2 * (2 * at - before - after))
        top = (best + np.where(abs(shift) < 1e-4 * stage.step, shift, 0.0)).clip(low, high) * is_made
        return np.asarray(np.where(paid(top[None])[0] >= at - 1e-13 * abs(at), top, best))
