"""Decisions against what people had seen, in the data and in simulated copies of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit.arrays import Array, changes
from playfit.data.keys import any_in, numbered
from playfit.data.panel import Panel
from playfit.describing.blocks import Treatments, over_units
from playfit.games.responses import SETS, Quantity, seen_and_chosen
from playfit.games.summaries import BINS, MOST_RATES

KEYS = ["condition", "role", "decision", "seen", "statistic", "at"]

Quantities = Mapping[Quantity, Array]
"""Each as [target, person-round, copy]."""


class Curve(NamedTuple):
    role: int
    decision: Quantity
    seen: Quantity


class Levels(NamedTuple):
    """The values at which a curve is measured or, if they have a `width`, the middles of its bins."""

    values: Array
    width: float
    names: Array
    means: Array

    @classmethod
    def of(cls, seen: Array, labels: tuple[str, ...]) -> "Levels":
        """A bin is named by the lowest and the highest value that the data have in it."""
        width = 0.0
        if not labels and len(np.unique(_rounded(seen, 0))) > MOST_RATES:
            widths = 10 ** np.floor(np.log10(np.ptp(seen) / BINS)) * np.array([1, 2, 5, 10])
            width = widths[np.argmax(np.ptp(seen) / widths < 1.6 * BINS)]
        bins = pd.Series(seen).groupby(_rounded(seen, width)).agg(["min", "max", "mean"])
        ends = bins[["min", "max"]].round(2 - int(np.log10(width)) if width else 6).to_numpy() + 0.0
        names = [" to ".join(f"{end:.12g}" for end in sorted({*own})) for own in ends]
        if labels:
            names, bins["mean"] = [labels[int(each)] for each in bins.index], np.nan
        return cls(bins.index.to_numpy(), width, np.array(names), bins["mean"].round(9).to_numpy())

    def places(self, seen: Array) -> Array:
        """-1 for a value at none of the levels."""
        place = np.searchsorted(self.values, seen := _rounded(seen, self.width)).clip(max=len(self.values) - 1)
        return np.where(self.values[place] == seen, place, -1)


def _rounded(seen: Array, width: float) -> Array:
    return (np.floor(seen / width + 0.5 + 1e-9) * width if width else seen).round(6) + 0.0


@dataclass(frozen=True, eq=False)
class Responses:
    """A panel's `rounds`, by `person_round`, and the `levels` of each curve that they give."""

    panel: Panel
    rounds: pd.DataFrame
    redrawn: pd.DataFrame
    """By condition, the parameters that change within a treatment. People see them before they choose."""
    levels: dict[Curve, Levels]

    @classmethod
    def measured(cls, panel: Panel, treatments: Treatments) -> tuple["Responses", pd.DataFrame]:
        """With a table of each curve in the `treatments` of the rows. Those within a round come first."""
        rows = panel.rows.assign(name=treatments, teaches=panel.teaches)
        rows["timed_out"] = any_in(rows["person_round"].to_numpy(), rows["timed_out"].to_numpy())
        rounds = rows[changes(rows["person_round"].to_numpy())].sort_values(["sequence", "step"], kind="stable")
        before = rounds.groupby("sequence")[["person_round", "match_index", "round", "teaches"]].shift()
        follows = (before["match_index"] == rounds["match_index"]) | (before["round"] + rounds["round"] == 2)
        rounds["previous"] = before["person_round"].where(follows & before["teaches"].eq(True), -1).astype(int)
        parameters = pd.DataFrame([dict(game.parameters) for game in panel.games])
        treatment = numbered(rounds["treatment"].to_numpy(), rounds["name"].cat.codes.to_numpy())
        varies = parameters.iloc[rounds["condition"]].groupby(treatment).nunique().max() > 1
        own = cls(panel, rounds.set_index("person_round"), parameters.loc[:, varies], {})
        tables = {k: v for role in np.unique(rounds["role_index"]) for k, v in own._observed(int(role))}
        in_order = [tables[curve] for curve in sorted(tables, key=lambda curve: curve.seen.is_feedback)]
        empty = pd.DataFrame(columns=[*KEYS, "level", "value", "std_error", "n", "units"])
        return own, pd.concat(in_order or [empty], ignore_index=True).astype({"condition": "str"})

    def _observed(self, role: int) -> Iterator[tuple[Curve, pd.DataFrame]]:
        at, found = self.rounds.index[self.rounds["role_index"] == role].to_numpy(), dict[Quantity, Array]()
        rounds, payoff = self.panel.rounds.take(at), self.rounds.loc[at, "payoff"].to_numpy()
        for rules, _, part in rounds.batches():
            outcome = rules.recorded(rounds.take(part), role, payoff[part])
            for name, value in seen_and_chosen(rules, outcome, self.panel.game.protocol.feedback).items():
                if len(whole := found.get(name, np.zeros((0, len(at), 1)))) < len(value):
                    whole = found[name] = np.append(whole, np.full((len(value) - len(whole), len(at), 1), np.nan), 0)
                whole[: len(value), part, 0] = value
        own = self.rounds.loc[at]
        cell = numbered(own["name"].cat.codes.to_numpy(), own["unit"].to_numpy())
        for curve, seen, chosen in self._pairs(role, at, found):
            if len((levels := Levels.of(seen[np.isfinite(seen + chosen)], curve.seen.labels)).values) > 1:
                self.levels[curve] = levels
                table = self._table(curve, own["name"].groupby(cell).first(), self._sums(curve, seen, chosen, cell))
                table = table[table["n"] > 0].sort_values(["condition", "order"])
                yield curve, over_units(table, [*KEYS, "level"])

    def summed(self, role: int, at: Array, found: Quantities) -> dict[Curve, Array]:
        """Of simulated person-rounds, sums [treatment, level, 1 + statistic, copy], in which the cases come first."""
        cell, pairs = numbered(self.rounds.loc[at, "name"].cat.codes.to_numpy()), self._pairs(role, at, found)
        return {curve: self._sums(curve, seen, chosen, cell) for curve, seen, chosen in pairs if curve in self.levels}

    def banded(self, curve: Curve, at: Array, sums: Array) -> pd.DataFrame:
        """From what is `summed`, the mean, and the band of 95% of those copies that reach a level, if a tenth do."""
        with np.errstate(invalid="ignore"):
            copies = pd.DataFrame((sums[:, :, 1:] / sums[:, :, :1]).swapaxes(1, 2).reshape(-1, sums.shape[-1]).T)
        band = copies.loc[:, copies.count() >= len(copies) / 10].quantile([0.025, 0.975]).set_axis(["lower", "upper"])
        table = self._table(curve, self.rounds.loc[at, "name"].drop_duplicates().sort_values(), sums)
        table = table.join(band.T).astype({"condition": "str"})
        return table[[*KEYS, "value", "lower", "upper"]].rename(columns={"value": "predicted"})

    def _pairs(self, role: int, at: Array, found: Quantities) -> Iterator[tuple[Curve, Array, Array]]:
        """Each curve, with what was seen and what was chosen. Later decisions come first, since they answer others."""
        rounds = self.rounds.loc[at]
        previous = rounds.index.get_indexer(pd.Index(rounds["previous"]))
        for decision in [each for each in found if not each.before and len(each.labels) != 1][::-1]:
            chosen, seen = np.where(rounds["timed_out"].to_numpy()[:, None], np.nan, found[decision]), {}
            for name, column in self.redrawn.items():
                codes, labels = (column, ()) if column.dtype.kind in "if" else pd.factorize(column)
                seen[Quantity(str(name), tuple(labels))] = np.array(codes, float)[rounds["condition"], None]
            for each in (each for each in found if each.before == decision.name):
                last = np.where(previous[:, None] < 0, np.nan, found[each][:, previous]) if each.is_feedback else None
                seen[each] = found[each] if last is None else last
            for each in sorted(seen, key=lambda each: (each.is_feedback, not each.before)):
                yield Curve(role, decision, each), np.broadcast_to(seen[each], chosen.shape), chosen

    def _sums(self, curve: Curve, seen: Array, chosen: Array, cell: Array) -> Array:
        levels, labels = self.levels[curve], len(curve.decision.labels)
        shape, place = (cell.max() + 1, len(levels.values), labels or 1, chosen.shape[-1]), levels.places(seen)
        counts = (place >= 0) & ~np.isnan(chosen)
        key = ((cell[:, None] * shape[1] + place) * shape[2] + chosen * bool(labels)) * shape[3] + np.arange(shape[3])
        cases, amounts = (
            np.bincount(key[counts].astype(np.int64), each, np.prod(shape)).reshape(shape)
            for each in (None, chosen[counts])
        )
        return np.concatenate([cases.sum(2, keepdims=True), cases[:, :, labels == 2 :] if labels else amounts], 2)

    def _table(self, curve: Curve, conditions: pd.Series, sums: Array) -> pd.DataFrame:
        """A row for each cell, statistic and level, over all the copies."""
        (_, decision, seen), role, levels = curve, self.panel.game.roles[curve.role], self.levels[curve]
        labels, sums = decision.labels[len(decision.labels) == 2 :], sums.sum(-1)
        cell, rank, level = (each.ravel() for each in np.indices(sums[:, :, 1:].swapaxes(1, 2).shape))
        n = sums[cell, level, 0]
        if seen.name.endswith(SETS) and labels:
            is_open = np.array([[label in each.actions for each in role.sets] for label in labels])
            n = n * is_open[rank, levels.values.astype(int)[level]]
        return pd.DataFrame(
            {"condition": conditions.array.take(cell), "role": role.name, "decision": decision.name, "seen": seen.name}
            | {"statistic": np.array([f"rate_{label}" for label in labels] or [f"mean_{decision.name}"])[rank]}
            | {"at": levels.names[level], "level": levels.means[level], "order": rank * len(levels.values) + level}
            | {"value": sums[cell, level, 1 + rank] / np.where(n, n, np.nan), "n": n}
        )
