"""What a game file's rules say: who decides what and when, and on what each payoff depends.

There may be one stage or several, private draws, a network or a stock. Decisions are held as their values.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from playfit.arrays import AnyArray, Array
from playfit.errors import NotApplicable
from playfit.games.chance import Chance, Stock
from playfit.games.formulas.formula import Formula, Scope, named
from playfit.games.formulas.group import Group
from playfit.games.formulas.view import View
from playfit.games.networks import Edges
from playfit.games.roles import Role
from playfit.games.rules import Rules
from playfit.games.stages import Stage


@dataclass(frozen=True)
class Structure(Rules):
    """`chance` is in an order in which it can be drawn."""

    group: Group
    roles: tuple[Role, ...]
    chance: tuple[Chance, ...]
    payoffs: tuple[Formula, ...]
    statistics: tuple[tuple[str, Formula], ...] = ()
    stocks: tuple[Stock, ...] = ()
    shown: tuple[str, ...] = ()
    rounds: int = field(default=1, compare=False)
    """The length of a match, for random play."""
    counted: tuple[tuple[str, Formula], ...] = ()
    """For each statistic that is a mean over only some rounds, the test of those. In the others its formula is 0."""

    @cached_property
    def in_order(self) -> list[list[Stage]]:
        """The stages that are played at once, in order of play."""
        stages = self.stages
        return [[each for each in stages if each.order == order] for order in range(max(s.order for s in stages) + 1)]

    @property
    def has_one_choice(self) -> bool:
        return len(self.in_order) == 1 and all(role.is_plain for role in self.roles)

    @property
    def quantities(self) -> list[Stock | Chance]:
        """What has a value in each round without being anyone's decision."""
        return [*self.stocks, *self.chance]

    @property
    def carried(self) -> list[Stock | Chance]:
        return [*self.stocks, *(draw for draw in self.chance if draw.every != "round")]

    def is_answered(self, stage: Stage) -> bool:
        """Whether later moves may respond to a decision, so that what another would have paid is not defined."""
        return stage.order < len(self.in_order) - 1

    def supposes_levels(self, stage: Stage) -> bool:
        """Whether a round tells what each option would have paid at the other levels of what is seen.

        It does if a level says nothing of what is hidden or of what the others will do. That holds of a private value
        that is drawn on its own, and of all that the only last mover of an open game sees.
        """
        seen = {formula.text for formula, _ in stage.sees}
        linked = {name for draw in self.chance for name in self.group.names(*draw.formulas)}
        values = {
            draw.name
            for draw in self.chance
            if (draw.per, draw.seen_by, draw.every) == ("player", "self", "round") or self.group.size == 1
            if draw.name not in linked and len(self.draws_behind(named(draw.name))) == 1
        }
        if not seen or (seen <= values and not stage.about_others and len(self.in_order) == 1):
            return True
        decided = {each.name for together in self.in_order[: stage.order] for each in together}
        is_alone = self.in_order[-1] == [stage] and self.group.counts[stage.role] == 1 and not stage.about_others
        is_open = not self.stocks and not self.informing
        return is_alone and is_open and decided & self.group.names(self.payoffs[stage.role]) <= seen <= decided

    @cached_property
    def informing(self) -> list[Chance]:
        """The draws that someone sees before deciding, wholly or through a signal."""
        seen = [named(draw.name) for draw in self.chance if draw.seen_by != "nobody"]
        return self.draws_behind(*seen, *(formula for each in self.stages for formula in each.formulas))

    def lacks_forgone(self, role: int) -> tuple[Array, Array] | None:
        stages = [stage for stage in self.roles[role].stages for _ in range(stage.cells)]
        answered = np.array([self.is_answered(stage) for stage in stages])
        elsewhere = np.array([not self.supposes_levels(stage) for stage in stages])
        return (answered, elsewhere) if (answered | elsewhere).any() else None

    def draws_behind(self, *formulas: Formula) -> list[Chance]:
        """The draws on which the formulas depend, directly or through other draws."""
        names = self.group.names(*formulas)
        for draw in reversed(self.chance):
            names |= self.group.names(*draw.formulas) if draw.name in names else set()
        return [draw for draw in self.chance if draw.name in names]

    def reads_others(self, draw: Chance, role: int) -> bool:
        """Whether a role's payoff depends on what other members drew."""
        formulas = [self.payoffs[role], *(f for each in self.draws_behind(self.payoffs[role]) for f in each.formulas)]
        return (draw.name, False) in self.group.uses(*formulas)

    def averaged(self, role: int, stage: Stage, all_unseen: bool, social: bool = False) -> list[Chance]:
        """The draws over which forgone payoffs are averaged: those that the decision changes, and for expected
        payoffs also all others of the round of which nobody saw anything beforehand. With `social`, for anyone's."""
        return [
            draw
            for draw in self.draws_behind(*(self.payoffs if social else [self.payoffs[role]]))
            if draw.after >= stage.order or (all_unseen and draw not in self.informing and draw.every == "round")
        ]

    def cases(self, role: int) -> int:
        return max(
            (stage.about_others or 1)
            * math.prod(d.outcomes(self.group.size, True) for d in self.averaged(role, stage, False, True))
            if not self.is_answered(stage)
            else 1
            for stage in self.roles[role].stages
        )

    def numbers_a_round(self, role: int) -> int:
        most, size = 1, self.group.size
        for stage in (each for each in self.roles[role].stages if not self.is_answered(each)):
            draws = self.averaged(role, stage, True)
            outcomes = math.prod(draw.outcomes(size, self.reads_others(draw, role)) for draw in draws)
            most = max(most, outcomes * stage.targets * stage.cells * len(stage.options))
        for stage in self.roles[role].stages:
            most = max(most, stage.most_spent * len(stage.options) * stage.targets // size)
        nests = any(
            0 in self.group.varies_with(inner)
            for outer, *_ in self.group.calls(self.payoffs[role])
            for inner, *_ in self.group.calls(replace(self.payoffs[role], tree=outer.args[0]))
        )
        return most * size * (size if nests else 1)

    def is_contingent(self, role: int) -> bool:
        own = self.roles[role]
        return bool(not own.is_plain or own.stages[0].order or self.needs_positions or self.informing)

    def require_same_rounds(self) -> None:
        """Refuse a game for which no one round can stand."""
        if self.stocks or self.group.names(*self.payoffs, *self.shaping_formulas) & {"round", "match"}:
            cause = "has a stock" if self.stocks else "changes with `round` or `match`"
            raise NotApplicable(f"this takes a game whose rounds are all alike, and this one {cause}.")

    @cached_property
    def shared_draws(self) -> set[str]:
        """The names of the draws that some member's payoff, choice or draw takes from another member."""
        uses = self.group.uses(*self.payoffs, *self.shaping_formulas)
        return {draw.name for draw in self.chance if (draw.name, False) in uses or draw.seen_by == "all"}

    @cached_property
    def draws_that_matter(self) -> list[tuple[Chance, int]]:
        """Those on which a choice or a payoff depends, each with the seat for which it is made, or else the first."""
        behind = [named(name) for name in self.shared_draws]
        matter = []
        for index, role in enumerate(self.roles):
            seen = [named(each.name) for each in self.chance if each.is_shown_to(index)]
            own = [*self.payoffs[index : index + 1], *(formula for stage in role.stages for formula in stage.formulas)]
            matter.append(self.draws_behind(*behind, *seen, *own))
        found = [(draw, seat) for draw in self.chance for seat, role in enumerate(self.seats) if draw in matter[role]]
        return list(dict.fromkeys((draw, seat * (draw.per == "player" and not draw.share)) for draw, seat in found))

    def paid_to_others(self, view: View) -> AnyArray:
        """[other member, ...]: what the rest of the group gets."""
        roles, payoffs = np.array(self.seats)[view.member(0)], enumerate(self.payoffs)
        return view.without_own(
            sum(view.xp.where(roles == role, view.of_everyone(each), 0.0) for role, each in payoffs)
        )

    def over_chance(
        self, role: int, view: View, draws: Sequence[Chance], social: bool = False
    ) -> tuple[View, AnyArray]:
        """The view with a first axis for every way in which some draws can come out, and the probability of each.

        With `social`, it matters who else wins a lottery even if the role's own payoff does not depend on that.
        """
        of_everyone = [bool(draw.share) and (social or self.reads_others(draw, role)) for draw in draws]
        sizes = [draw.outcomes(self.group.size, each) for draw, each in zip(draws, of_everyone, strict=True)]
        view, probability = view.widened(1), np.ones([1] * (view.rank + 1))
        for draw, outcome, each in zip(draws, np.indices(sizes), of_everyone, strict=True):
            view, chance = draw.supposed(view, outcome.reshape(-1, *[1] * (view.rank - 1)), each)
            probability = probability * chance
        return view, probability

    @property
    def round_statistics(self) -> list[str]:
        return [name for name in self._named_statistics if name not in dict(self.counted)]

    @property
    def _named_statistics(self) -> list[str]:
        return list(dict.fromkeys(["efficiency", *(name for name, _ in self.statistics)]))

    def statistic_names(self, role: int) -> list[str]:
        decisions = [name for summary in self.roles[role].summaries for name in summary.names]
        return [*decisions, *self._named_statistics, *["alternation"] * self.has_one_choice]

    def mean_statistics(self, role: int, scope: Scope, strategies: Sequence[Array]) -> dict[str, float]:
        return self.roles[role].summaries[0].means(strategies[role][0])

    def labelled(self, rounds: pd.DataFrame) -> pd.DataFrame:
        """Decisions come as their places among the actions, in the columns of `decision_columns`."""
        labels: dict[str, Array] = {}
        for index, role in enumerate(self.roles):
            own = rounds["role"].to_numpy() == index
            for stage, columns in zip(role.stages, self.decision_columns(index), strict=True):
                is_first_plan = bool(stage.plans) and stage is role.stages[0]
                for name in columns + ["realised"] * ("realised" in rounds) + ["action"] * is_first_plan:
                    places = rounds[name].fillna(-1).to_numpy(int)[own]
                    labels.setdefault(name, np.full(len(rounds), None))[own] = np.array([*stage.actions, None])[places]
        return rounds.assign(**labels)

    @property
    def file_columns(self) -> list[str]:
        """A role's first decision is in `action`."""
        later = [s.name for role in self.roles for s in role.stages[1:] if not (s.about_others or s.plans)]
        later += [column for stage in self.stages for column, _ in stage.plans]
        positions = ["position"] * bool(self.needs_positions or self.group.pairwise)
        return list(dict.fromkeys([*later, *(stock.name for stock in self.stocks), *positions]))

    def decision_columns(self, role: int) -> list[list[str]]:
        """For each stage its column in a file, or one for each position if it is about each other member."""
        own = self.roles[role]
        return [
            [f"{name}_{seat + 1}" for seat in range(self.group.size)]
            if stage.about_others
            else stage.columns
            if stage.plans
            else [name]
            for stage, name in zip(own.stages, own.columns, strict=True)
        ]

    @property
    def shaping_formulas(self) -> list[Formula]:
        """Those of the stages, draws and stocks."""
        parts: list[Stage | Stock | Chance] = [*self.stages, *self.quantities]
        return [formula for each in parts for formula in each.formulas]

    @property
    def formulas(self) -> list[Formula]:
        return [*self.payoffs, *self.shaping_formulas, *(formula for _, formula in self.statistics)]

    @property
    def edges(self) -> Edges | None:
        return self.group.edges

    @cached_property
    def needs_positions(self) -> bool:
        return self.edges is not None or "position" in self.group.names(*self.formulas) & self.group.personal

    @property
    def shared_names(self) -> set[str]:
        of_others = {name for name, is_own in self.group.uses(*self.formulas) if not is_own}
        return of_others | self.group.names(*self.shaping_formulas)
