"""A file's rounds in the tables that a game's rules read, and the batches in which they are worked out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from playfit.arrays import Array, changes
from playfit.data.keys import places_by
from playfit.games import Rules
from playfit.games.recorded import Recorded

NUMBERS = 2_000_000
"""About how many are worked out at a time."""

AnyRules = TypeVar("AnyRules", bound=Rules)


@dataclass(frozen=True, eq=False, kw_only=True)
class Rounds(Recorded, Generic[AnyRules]):
    """Each person-round has a `role`, and a `shape`, which is a place among the rules of the `shapes`."""

    shapes: tuple[AnyRules, ...]
    shape: Array
    role: Array
    tells_others: bool
    """Whether the data say anything of what the rest of a group did."""
    only_total: Array
    """Whether the others' actions merely stand for their total, which is all that the data hold of that round."""

    @classmethod
    def blank(
        cls, shapes: tuple[AnyRules, ...], rows: dict[str, Array], scope: dict[str, Array], tells_others: bool
    ) -> "Rounds[AnyRules]":
        """The rounds of `rows`, which are one a person-round, with their parameters and nothing else yet."""
        group_round, seat = rows["group_round"], rows["seat"]
        size, first, known = max(len(each.seats) for each in shapes), np.zeros(group_round.max() + 1, int), {}
        first[group_round[::-1]] = np.arange(len(seat))[::-1]
        for name, own in (scope | {"round": rows["round"], "match": rows["match_index"] + 1}).items():
            known[name] = np.tile(own[first].astype(float), (1 if (own[first][group_round] == own).all() else size, 1))
            known[name][np.minimum(seat, len(known[name]) - 1), group_round] = own
        return cls(
            known,
            np.full((size, len(first)), -1, np.int16),
            group_round,
            seat,
            {},
            shapes=shapes,
            shape=rows["shape"],
            role=rows["role_index"],
            tells_others=tells_others,
            only_total=np.zeros(len(seat), bool),
        )

    @cached_property
    def size(self) -> Array:
        """Of each person-round's group."""
        return np.asarray(np.array([len(each.seats) for each in self.shapes])[self.shape])

    def take(self, rounds: Array) -> Self:
        own = {"shape": self.shape[rounds], "role": self.role[rounds], "only_total": self.only_total[rounds]}
        return replace(super().take(rounds), **own)  # type: ignore[arg-type]

    def kinds(self) -> Iterator[tuple[AnyRules, int, Array]]:
        """The rules and the role of each kind of person-round, with their places."""
        for _, places in places_by(self.shape * len(self.shapes[0].roles) + self.role):
            yield self.shapes[self.shape[places[0]]], int(self.role[places[0]]), places

    def batches(self) -> Iterator[tuple[AnyRules, int, Array]]:
        """The `kinds`, in runs that are small enough to work out together."""
        for rules, role, places in self.kinds():
            members = len(rules.seats) ** (1 if rules.aggregates else 2)
            outcomes = (len(draw.values) for draw in rules.chance if rules.stages)
            most = NUMBERS // max(rules.numbers_a_round(role), rules.roles[role].slots.size, members, *outcomes) or 1
            yield from ((rules, role, part) for part in np.split(places, range(most, len(places), most)))

    def by_row(
        self, rows: pd.DataFrame, role: int, parts_of: Callable[[AnyRules, Self, Array], dict[str, Any]]
    ) -> dict[str, Any]:
        """Named arrays that end in a role's `rows` of a panel, from those of each batch's rules, rounds and payoffs.

        A name may have several arrays, as `each_array` takes them. It is left out if their shapes differ by batch.
        """
        own = rows["role_index"].to_numpy() == role
        first = changes(person_round := rows["person_round"].to_numpy()[own])
        rounds, payoff = self.take(person_round[first]), rows["payoff"].to_numpy()[own][first]
        found: dict[str, Any] = {}
        for rules, _, at in rounds.batches():
            for name, part in parts_of(rules, rounds.take(at), payoff[at]).items():
                if name not in found:
                    found[name] = each_array(lambda array: np.empty((*array.shape[:-1], len(payoff))), part)
                for whole, array in zip(arrays(found[name]), arrays(part), strict=False):
                    if whole.shape[:-1] == array.shape[:-1]:
                        whole[..., at] = array
                    else:
                        found[name] = ()
        found = {name: part for name, part in found.items() if len(arrays(part))}
        return found if first.all() else each_array(lambda array: array[..., np.cumsum(first) - 1], found)


def each_array(function: Callable[[Array], Array], part: Any) -> Any:
    """Apply a function to an array, or to each one of a tuple or a dict."""
    if isinstance(part, dict):
        return {name: each_array(function, each) for name, each in part.items()}
    return tuple(map(function, part)) if isinstance(part, tuple) else function(part)


def arrays(part: Any) -> list[Array]:
    return list(part.values() if isinstance(part, dict) else part if isinstance(part, tuple) else [part])


class Decisions(NamedTuple):
    """What following a file's rounds through a game gives."""

    rows: pd.DataFrame
    """One a decision, with what a `Panel` holds of it. `row` is its place among the records."""
    draws: pd.DataFrame
    rounds: Rounds[Any]
