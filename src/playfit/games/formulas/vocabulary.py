"""The entries of a game file that are formulas of its parameters."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

import numpy as np

from playfit import limits
from playfit.errors import InputError, located
from playfit.games.formulas.formula import Formula, text_code


@dataclass(frozen=True)
class Vocabulary:
    """Parses formulas over a game's parameters, and works out those that give the game its shape."""

    parameters: Mapping[str, float | str]
    shaping: set[str] = field(default_factory=set)
    """The parameters that have been read for a shape so far."""

    @property
    def scope(self) -> dict[str, float]:
        return {name: text_code(value) if isinstance(value, str) else value for name, value in self.parameters.items()}

    def parse(self, source: float | str, extra: Collection[str] = (), over: Collection[str] = ()) -> Formula:
        """Given the sets of members to go `over`, it may also test the text `role`."""
        texts = [name for name, value in self.parameters.items() if isinstance(value, str)]
        numbers = [*(name for name in self.parameters if name not in texts), *extra]
        return Formula.parse(source, numbers, texts + ["role"] * bool(over), over)

    def terms(
        self, terms: Mapping[str, float | str], names: Collection[str], over: Collection[str]
    ) -> dict[str, Formula]:
        """Formulas that others use by name, each after those that it uses. They may also use `names`."""
        formulas = {}
        for name, source in terms.items():
            with located(f"terms.{name}"):
                formulas[name] = self.parse(source, dict.fromkeys([*names, *terms]), over)
        return {name: formulas[name] for name in in_order({name: each.names for name, each in formulas.items()})}

    def number(self, source: float | str) -> float:
        formula = self.parse(source)
        self.shaping.update(formula.names)
        if not np.isfinite(value := float(formula(self.scope))):
            raise InputError(f"{formula.text} divides by zero or has no result. Change it or the parameters.")
        return value

    def whole(self, source: float | str) -> int:
        """A count."""
        value = self.number(source)
        if value < 1 or abs(value - round(value)) > 1e-9:
            raise InputError(f"this comes to {value:g}. It must be a whole number of at least 1.")
        return round(value)

    def step(self, source: float | str) -> float:
        if (step := self.number(source)) <= 0:
            raise InputError(f"`step` is {step:g}. Give a number above 0.")
        return step


def grid(low: float, high: float, step: float, what: str) -> list[tuple[str, float]]:
    """The labels and values from `low` up to `high`. There may be none."""
    count = np.floor((high - low) / step + 1e-9) + 1
    limits.within(count, limits.ACTIONS, what, "Use a coarser grid, with `step`.")
    values = [round(low + place * step, 10) + 0.0 for place in range(int(count))]
    return [(np.format_float_positional(value, trim="-"), value) for value in values]


def in_order(uses: Mapping[str, Collection[str]]) -> list[str]:
    """The names, each after those of them that it `uses`."""
    try:
        order = TopologicalSorter({name: sorted(set(used) & uses.keys()) for name, used in uses.items()})
        return list(order.static_order())
    except CycleError as error:
        raise InputError(f"{' uses '.join(reversed(error.args[1]))}, so none can be worked out. Mend one.") from None
