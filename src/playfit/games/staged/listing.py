"""Every way in which a round of a game in stages can be played, listed move by move."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games.chance import Chance
from playfit.games.feedback import KINDNESS
from playfit.games.formulas.formula import Scope
from playfit.games.formulas.view import Known, View
from playfit.games.staged.knowledge import facts_before, knowledge
from playfit.games.staged.structure import Structure
from playfit.games.stages import Stage
from playfit.games.strategic.form import Mover
from playfit.games.strategic.plays import Plays


def movers_by_seat(rules: Structure) -> tuple[Mover, ...]:
    return tuple(
        Mover(stage.role, int(seat), rules.roles[stage.role].stages.index(stage), target, len(stage.columns))
        for together in rules.in_order
        for stage in together
        for seat in rules.group.seats(stage.role)
        for target in range(stage.about_others or 1)
    )


def ways_to_play(rules: Structure) -> int:
    """At most how many ways a round can go."""
    draws = math.prod(draw.outcomes(rules.group.size, True) for draw, _ in rules.draws_that_matter)
    return draws * math.prod(len(stage_of(rules, each).actions) for each in movers_by_seat(rules))


def too_large(rules: Structure) -> NotApplicable:
    ways = ways_to_play(rules)
    return NotApplicable(
        f"a round can be played in up to {f'{ways:,}' if ways < 1e12 else f'10^{math.log10(ways):.0f}'} ways, which is"
        " too many to reckon with. Use fewer players, or a coarser `step`."
    )


def stage_of(rules: Structure, mover: Mover) -> Stage:
    return rules.roles[mover.role].stages[mover.stage]


def before_play(rules: Structure, scope: Scope) -> Known:
    """What formulas read as the first round begins. Whatever is still to come is 0, or unknown to other roles."""
    known = {name: np.array([value], float) for name, value in {**scope, "round": 1, "match": 1}.items()}
    known |= {stock.name: np.array([stock.start(scope)]) for stock in rules.stocks}
    for name in (*(draw.name for draw in rules.chance), *(stage.name for stage in rules.stages)):
        seats = rules.group.size if name in rules.group.personal else 1
        known[name] = np.zeros((rules.group.size,) * 2 if name in rules.group.pairwise else seats)
    return known


def information_sets(facts: Array) -> tuple[Array, Array]:
    """From what is known [fact, case]: each case's set, in order of those facts, and a case of each set."""
    table = pd.DataFrame(np.nan_to_num(facts.T).round(9))
    sets = table.groupby(list(table.columns)).ngroup().to_numpy()
    return sets, np.unique(sets, return_index=True)[1]


@dataclass
class Listing:
    """The plays so far, in the order of a tree's branches. They are the last axis of every array."""

    rules: Structure
    known: Known
    chance: Array = field(default_factory=lambda: np.ones(1))
    moves: list[Mover | str] = field(default_factory=list)
    """In order of play: the mover, or the name of the draw."""
    places: list[Array] = field(default_factory=list)
    branches: list[Array] = field(default_factory=list)
    """For each of the `moves`: the information set or the node of chance, and the action or the outcome."""
    tables: list[tuple[Array, Array, list[str]]] = field(default_factory=list)
    """For each of the `moves`: what is known [fact, set], what is open [set, action], and the facts' names; or the
    draw's values and their probabilities, as [node, outcome]."""

    @classmethod
    def of(cls, rules: Structure, scope: Scope) -> "Listing":
        listed = cls(rules, {name: each[..., None] for name, each in before_play(rules, scope).items()})
        for order in range(-1, len(rules.in_order)):
            for mover in (each for each in movers_by_seat(rules) if stage_of(rules, each).order == order):
                listed._decide(mover)
            for draw, seat in (each for each in rules.draws_that_matter if each[0].after == order):
                listed._draw(draw, seat)
        return listed

    def payoffs(self) -> list[Array]:
        """For each seat, [play]."""
        paid = [
            self._view(seat)(self.rules.payoffs[role]) + 0 * self.chance for seat, role in enumerate(self.rules.seats)
        ]
        if np.isnan(paid).any():
            raise NotApplicable("a payoff divides by zero, or has no real result, in some play. Say what happens then.")
        return paid

    def form(self) -> Plays:
        at = [place for place, move in enumerate(self.moves) if isinstance(move, Mover)]
        choices = [self.places[k] * self.tables[k][1].shape[1] + self.branches[k] for k in at]

        def sees_all_before(mover: int) -> bool:
            sets = self.places[at[mover]]
            case = np.unique(sets, return_index=True)[1][sets]
            is_free = self.tables[at[mover]][1].sum(1)[sets] > 1
            had_choice = (self.tables[k][1].sum(1)[self.places[k]] > 1 for k in at[:mover])
            return not any(
                (is_free & (had | had[case]) & (made != made[case])).any()
                for had, made in zip(had_choice, choices, strict=False)
            )

        felt_by = range(self.rules.group.size * (KINDNESS in self.rules.group.formulas))
        return Plays(
            movers_by_seat(self.rules),
            known=[self.tables[k][0][..., None] for k in at],
            open=[self.tables[k][1][..., None] for k in at],
            guessing=next((mover + 1 for mover in reversed(range(len(at))) if not sees_all_before(mover)), 0),
            facts=[self.tables[k][2] for k in at],
            sets=[self.places[k][:, None] for k in at],
            actions=[self.branches[k][:, None] for k in at],
            payoffs=[each[:, None] for each in self.payoffs()],
            kindness=[(self._view(seat).value(KINDNESS) + 0 * self.chance)[:, None] for seat in felt_by],
            chance=[self.chance[:, None]],
        )

    def _view(self, seat: int) -> View:
        return View(self.rules.group, dict(self.known), np.array(seat), 1)

    def _decide(self, mover: Mover) -> None:
        stage, zeros = stage_of(self.rules, mover), 0 * self.chance
        view = stage.as_planned(self._view(mover.seat))
        earlier = np.array(
            [*self.branches[len(self.branches) - mover.target :], *[zeros] * ((stage.about_others or 1) - mover.target)]
        )
        faced = stage.in_turn(stage.choice_set(view), earlier)
        first, count, is_made = (
            np.broadcast_to(each, earlier.shape)[mover.target] for each in (faced.first, faced.count, faced.is_made)
        )
        if np.isnan(count).any():
            raise NotApplicable(
                f"stage {stage.name} leaves no action open in some play. Mend its range, or add `only_if`."
            )
        known = knowledge(self.rules, stage, view)
        facts = facts_before(np.array([each + zeros for each in known.values()]), earlier, mover.target, np)
        sets, case = information_sets(facts)
        actions = np.arange(len(stage.actions))
        is_open = 1.0 * ((actions >= first[case, None]) & (actions < (first + count)[case, None]))
        names = [*known, *(f"{stage.name} for other {place}" for place in range(1, stage.about_others))]
        play = self._branch(mover, sets, is_open > 0, (np.nan_to_num(facts[:, case]), is_open, names))
        value = stage.value_of(faced._replace(is_made=is_made[play]), self.branches[-1], np)
        self._set(stage.name, (mover.seat, mover.target + (mover.target >= mover.seat)), value)

    def _draw(self, draw: Chance, seat: int) -> None:
        view, size = self._view(seat), self.rules.group.size
        values, chances = draw.in_view(view)
        if draw.share:
            values, chances = np.arange(1.0, size + 1)[:, None], view.of_everyone(draw.share) + np.zeros((size, 1))
        both = np.concatenate(np.broadcast_arrays(values, chances))
        node, case = information_sets(both)
        values, chances = np.split(both[:, case].T, 2, axis=1)
        name = draw.name + f" of {seat + 1}" * (draw.per == "player" and not draw.share and size > 1)
        self._branch(name, node + np.zeros(len(self.chance), int), chances > 0, (values, chances, []))
        outcome = self.places[-1], self.branches[-1]
        self.chance = self.chance * chances[outcome]
        for member in range(size) if draw.share else [seat]:
            self._set(draw.name, (member,), 1.0 * (outcome[1] == member) if draw.share else values[outcome])

    def _branch(self, move: Mover | str, place: Array, is_open: Array, table: tuple[Array, Array, list[str]]) -> Array:
        """Give each play a branch for all that is open at its `place`. It returns the play from which each one came."""
        counts, moves = is_open.sum(1), len(movers_by_seat(self.rules)) + len(self.rules.draws_that_matter)
        if counts[place].sum() > limits.LISTED_MOVES / (moves + self.rules.group.size):
            raise too_large(self.rules)
        play = np.repeat(np.arange(len(place)), counts[place])
        within = np.arange(len(play)) - np.repeat(counts[place].cumsum() - counts[place], counts[place])
        branch = np.nonzero(is_open)[1][(counts.cumsum() - counts)[place[play]] + within]
        self.known = {name: each if each.shape[-1] == 1 else each[..., play] for name, each in self.known.items()}
        self.places, self.branches = (
            [each[play] for each in lists] for lists in ([*self.places, place], self.branches)
        )
        self.chance, self.moves, self.tables = self.chance[play], [*self.moves, move], [*self.tables, table]
        self.branches.append(branch)
        return play

    def _set(self, name: str, seats: tuple[int, ...], values: Array) -> None:
        table = self.known[name] = self.known[name] + 0 * self.chance
        table[seats[: table.ndim - 1] if len(table) > 1 else 0] = values
