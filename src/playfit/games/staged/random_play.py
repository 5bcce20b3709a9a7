"""Random play of a game in stages, which shows the ranges of its amounts and whether its formulas hold."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.errors import InputError, listing, located
from playfit.games.chance import Chance, Stock
from playfit.games.formulas.formula import Formula, Scope
from playfit.games.formulas.group import Group
from playfit.games.staged.outcome import Decision, StagedOutcome
from playfit.games.staged.structure import Structure
from playfit.games.staged.whole_groups import WholeGroups
from playfit.games.stages import ChoiceSet, Stage

_NUMBERS = 1_000_000
"""Random play has as many rounds as keep an array over every two members within this size."""
_HELP = (
    "Say what happens then, as in `x / total if total > 0 else 0`. If only some roles make a decision, sum it over"
    " those, as in `sum(bid, over=buyer)`."
)


class RandomPlay:
    """Random rounds. In half of them everything is at one end of its range or the other."""

    def __init__(self, group: Group, scope: Scope, rounds: int, even: int = 0) -> None:
        """`rounds` is the length of a match. Given `even`, there are at most so many rounds, all drawn evenly."""
        self.count = min(int(np.clip(_NUMBERS // group.size**2, 200, 4000)), even or 4000)
        self._random, self._even = np.random.default_rng(0), even
        self.play = WholeGroups(group, self.count, {name: np.array([value]) for name, value in scope.items()}, np)
        self.play.set("round", 1 + np.floor(self._uniform(1) * rounds))
        self.play.set("match", 1.0)

    @classmethod
    def of(cls, rules: Structure, scope: Scope, even: int = 0) -> tuple["RandomPlay", list[StagedOutcome]]:
        """Whole rounds, and each role's outcomes. It refuses a formula that has no usable value."""
        tried, decided = cls(rules.group, scope, rules.rounds, even), dict[Stage, Decision]()
        tried.begin(rules.stocks, rules.chance)
        for order, stages in enumerate(rules.in_order):
            decided |= {stage: tried.decide(stage) for stage in stages}
            tried.draw(rules.chance, order)
        outcomes = []
        for index, role in enumerate(rules.roles):
            with located(f"roles.{role.name}.payoff"):
                payoff = tried.values(rules.payoffs[index], index)
            view = tried.play.view(index)
            outcomes.append(StagedOutcome.of(rules, index, view, [decided[stage] for stage in role.stages], payoff))
        return tried, outcomes

    def begin(self, stocks: Iterable[Stock], chance: Iterable[Chance]) -> None:
        for stock in stocks:
            with located(f"stock.{stock.name}"):
                low, high = (self.values(end) for end in stock.ends)
                if (low > high).any():
                    raise InputError("put the lower end of `range` first.")
            self.play.set(stock.name, low + (high - low) * np.round(self._uniform(self.play.group.size), 9))
        self.draw(chance, -1)

    def draw(self, chance: Iterable[Chance], order: int) -> None:
        for each in (each for each in chance if each.after == order):
            with located(f"chance.{each.name}"):
                for formula in each.formulas:
                    self.values(formula)
                self.play.draw([each], order, lambda _: self._uniform(self.play.group.size))
                if (unsound := np.isnan(self.play.known[each.name][:, 0])).any():
                    raise InputError(
                        f"the probabilities are not all at least 0 with a sum of 1{self._case(each.formulas, unsound)}."
                        ' Correct them; a fraction can be written as "1/3".'
                    )

    def decide(self, stage: Stage) -> Decision:
        seats = self.play.group.counts[stage.role]

        def pick(faced: ChoiceSet) -> Array:
            if (closed := np.isnan(faced.count)).any():
                case = self._case(stage.formulas, closed.any(0))
                raise InputError(f"stage {stage.name} leaves no action open{case}. Mend its range, or add `only_if`.")
            if not stage.in_all:
                uniform = self._uniform(stage.targets * seats).reshape(stage.targets, seats, -1)
                return np.asarray(faced.first + np.floor(uniform * faced.count))
            actions = np.zeros((stage.targets, seats, self.count))
            for target in range(stage.targets):
                actions[target] = np.floor(self._uniform(seats) * stage.within(faced, actions.sum(0), np).count[target])
            return actions

        return self.play.decide(stage, pick)

    def values(self, formula: Formula, role: int | None = None, towards_others: bool = False) -> Array:
        """A formula's values for the people of a role, or for everyone, as [..., seat, round]."""
        view = self.play.view(role)
        values: Array = (view.towards_others if towards_others else view)(formula) + np.zeros(
            (len(view.seat), self.count)
        )
        self.require_usable(formula, values)
        return values

    def require_usable(self, formula: Formula, values: Array) -> None:
        if (wrong := ~(abs(values) <= limits.PAYOFF)).any():
            case = self._case([formula], np.asarray(wrong.reshape(-1, *wrong.shape[-2:]).any(0)))
            if np.isnan(values[wrong][0]):
                raise InputError(
                    f"the formula divides by zero, overflows, goes over no members or has no real result{case}. {_HELP}"
                )
            raise InputError(f"the value is {values[wrong][0]:g}{case}, past the limit of {limits.PAYOFF:g}.")

    def _case(self, formulas: Iterable[Formula], wrong: Array) -> str:
        """The values of play in the first round in which something is `wrong`, which is [seat, round]."""
        place, group = int(np.argwhere(wrong)[0, 1]), self.play.group
        known = {name: self.play.known[name] for name in sorted(group.names(*formulas) & self.play.known.keys())}
        told = [
            f"{name} is {listing((f'{value:g}' for value in values[:, 0, place]), 8)}"
            for name, values in known.items()
            if values.ndim == 3
        ]
        return f", when {' and '.join(told)}" if told else ""

    def _uniform(self, seats: int) -> Array:
        """[seat, round]. At the ends, the share of the seats at the top is none, one, half, all but one, or all."""
        uniform = self._random.random((seats, self.count))
        if not self._even:
            share = self._random.choice([0, 1 / seats, 0.5, 1 - 1 / seats, 1], self.count // 2)
            uniform[:, : self.count // 2] = (uniform[:, : self.count // 2] < share) * (1 - 1e-12)
        return uniform


@lru_cache(maxsize=1024)
def payoff_range(rules: Structure, scope: tuple[tuple[str, float], ...]) -> tuple[float, float]:
    """The lowest and highest payoff of random play, which also checks every formula of the game."""
    tried, outcomes = RandomPlay.of(rules, dict(scope))
    after = [(f"statistics.{name}", formula) for name, formula in rules.statistics]
    after += [(f"stock.{stock.name}", formula) for stock in rules.stocks for formula in (stock.start, stock.next)]
    for outcome in outcomes:
        for place, formula in after:
            with located(place):
                tried.require_usable(formula, outcome.view(formula) + 0 * outcome.payoff)
    return min(each.payoff.min() for each in outcomes), max(each.payoff.max() for each in outcomes)


def mean_payoffs(rules: Structure, role: int, scope: Scope) -> Array:
    """[cell, option]: what each option pays on average when everyone plays evenly, or where that is not defined the
    mean payoff. Both are those of random play."""
    rounds = max(20, 10 * _NUMBERS // (rules.numbers_a_round(role) * rules.roles[role].count))
    means: Array = RandomPlay.of(rules, scope, rounds)[1][role].revealed("expected").mean((2, 3))
    return means
