"""The table of an experiment's sizes: their power, what they take, and which to choose."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd

from playfit.describing.contrasts import Arm
from playfit.errors import InputError
from playfit.notes import Detail
from playfit.planning.criteria import Outlook
from playfit.planning.experiments import Experiment
from playfit.statistics.ranking import FEWEST_CLUSTERS

COSTS = {"fee": 0.0, "point": 1.0, "seats": 24.0}
"""Unless they are given: a person's fee, the pay for a point, and the most people in a session."""


@dataclass(frozen=True)
class Sizes:
    """The numbers of `groups` to try, and what the lab pays. A ranking of games takes any size, and adds none."""

    groups: Sequence[int]
    costs: Mapping[str, float]
    budget: float | None
    target: float
    is_ranking: bool
    only_listed: bool

    def __post_init__(self) -> None:
        if self.costs.keys() - COSTS.keys() or not all(
            0 <= x < math.inf for x in (*self.costs.values(), self.budget or 0)
        ):
            raise InputError("give `budget=`, and in `costs=` any of fee, point and seats, as numbers of at least 0.")

    @property
    def is_priced(self) -> bool:
        return self.budget is not None or bool(self.costs.keys() - {"seats"})

    @property
    def note(self) -> str:
        text = "A person earns a fee of {fee:g} and {point:g} a point, and a session has {seats:g} seats or one unit."
        return (str if self.is_priced else Detail)(text.format_map(COSTS | dict(self.costs)))

    def _allowed(self, experiment: Experiment) -> range:
        return range(1, experiment.sizes.stop) if self.is_ranking else experiment.sizes

    def listed(self, experiment: Experiment) -> list[int]:
        pool, allowed = experiment.pool, self._allowed(experiment)
        unit = max(each.players * each.protocol.groups_per_pool for each in experiment.games.values())
        if unit > self.costs.get("seats", unit):
            raise InputError(f"{unit} people play together. Give more seats in `costs=`, or smaller groups or pools.")
        sizes = [math.ceil(groups / pool) for groups in self.groups]
        if not all(allowed[0] <= size <= allowed[-1] for size in sizes):
            raise InputError(
                f"give from {(allowed[0] - 1) * pool + 1} to {allowed[-1] * pool:,} groups. An independent unit has"
                f" {pool}, and a test takes two units in each condition, or in each order of them."
            )
        return sizes or ([FEWEST_CLUSTERS] if self.is_ranking else [allowed[0] * 2**k for k in range(6)])

    def table(
        self, experiments: list[Experiment], outlooks: list[list[Outlook]], listed: list[list[int]]
    ) -> tuple[pd.DataFrame, int]:
        """With it, the place of the experiment to choose. A chosen size is marked for all its models and tests."""
        tables = [self._rows(*each) for each in zip(experiments, outlooks, listed, strict=True)]
        table = pd.concat(tables, keys=range(len(tables)), names=["place"]).reset_index(0).reset_index(drop=True)
        place, is_priced = table.pop("place"), self.is_priced
        cost = table["total_pay"] if is_priced else table["people_in_all"] * table["rounds"].astype(float).fillna(1)
        size = table.groupby([place, "groups"]).ngroup()
        worst = pd.DataFrame({"miss": 1 - table["power"], "cost": cost, "place": place}).groupby(size).max()
        marks = {"smallest": worst[worst["miss"] <= 1 - self.target].sort_values(["cost", "miss"])}
        if self.budget is not None:  # a smaller size has more power only by chance, or by missing the test's level
            largest = worst[worst["cost"] <= self.budget].drop_duplicates("place", keep="last")
            marks["best_for_budget"] = largest.sort_values(["miss", "cost"])
        table = table.assign(**{name: size.isin(best.index[:1]) for name, best in marks.items()})
        idle = [name for name in ("model", "test") if name in table and table[name].nunique() == 1]
        return table.drop(columns=idle + ["total_pay"] * (not is_priced)), int((place * table[[*marks][-1]]).max())

    def _rows(self, experiment: Experiment, outlooks: list[Outlook], sizes: list[int]) -> pd.DataFrame:
        def pay(size: int) -> float:
            return max(self._takes(experiment, size, each.points)["total_pay"] for each in outlooks)

        allowed, pool = sorted(sizes) if self.only_listed else self._allowed(experiment), experiment.pool
        curves = [(each, cache(curve.at)) for each in outlooks for curve in each.curves]
        needs = [_least(at, allowed, self.target) for _, at in curves]
        added = [] if self.is_ranking else sorted(filter(None, needs))[-1:]
        added += allowed[: bisect_right(allowed, self.budget, key=pay)][-1:] if self.budget else []
        return pd.DataFrame(
            {**experiment.shows, "model": each.model, "groups": size * pool, "rounds": experiment.rounds}
            | at(size)
            | {"groups_needed": need * pool if need else math.nan, **self._takes(experiment, size, each.points)}
            for (each, at), need in zip(curves, needs, strict=True)
            for size in sorted({*sizes, *added})
        )

    def _takes(self, experiment: Experiment, size: int, points: Mapping[Arm, float]) -> dict[str, float]:
        """A session has whole units of one arm, and at least one."""
        fee, point, seats = (COSTS | dict(self.costs)).values()
        units, people = experiment.units(size), experiment.people(size)
        everyone, heads = sum(people.values()), {f"people[{arm[0]}]": count for arm, count in people.items()}
        if experiment.same_people or len(set(people.values())) == 1:
            heads = {"people": everyone if experiment.same_people else max(people.values())}
        pay = sum(count * (fee + point * points[arm]) for arm, count in people.items())
        if self.is_priced and pay <= 0:
            raise InputError(f"people would earn {pay / everyone:.3g} on average. Give in `costs=` a higher fee.")
        sessions = sum(math.ceil(n / max(seats // (people[arm] // n), 1)) for arm, n in units.items() if n)
        rest = {"people_in_all": everyone, "sessions": sessions, "earnings": pay / everyone, "total_pay": pay}
        return {"units": size, **heads, **rest}


def _least(at: Callable[[int], Any], sizes: Sequence[int], target: float) -> int | None:
    """The least size that reaches the target, found by doubling and then bisection."""
    low = high = 0
    while at(sizes[high])["power"] < target:
        if high == len(sizes) - 1:
            return None
        low, high = high + 1, min(2 * high + 1, len(sizes) - 1)
    return sizes[bisect_left(sizes, target, low, high, key=lambda size: at(size)["power"])]
