"""Named terms: formulas that other formulas use by name."""

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter

from playfit.errors import InputError, located
from playfit.games.formulas.formula import Formula
from playfit.games.formulas.vocabulary import Vocabulary


def read_terms(
    terms: Mapping[str, float | str], words: Vocabulary, names: Collection[str], over: Collection[str]
) -> tuple[tuple[str, Formula], ...]:
    """The terms, each after those that it uses. They may also use `names`, and go `over` those sets of members."""
    formulas = {}
    for name, source in terms.items():
        with located(f"terms.{name}"):
            formulas[name] = words.parse(source, dict.fromkeys([*names, *terms]), over)
    return tuple((name, formulas[name]) for name in in_order({name: each.names for name, each in formulas.items()}))


def in_order(uses: Mapping[str, Collection[str]]) -> list[str]:
    """The names, each after those of them that it `uses`."""
    try:
        order = TopologicalSorter({name: sorted(set(used) & uses.keys()) for name, used in uses.items()})
        return list(order.static_order())
    except CycleError as error:
        raise InputError(f"{' uses '.join(reversed(error.args[1]))}, so none can be worked out. Mend one.") from None
