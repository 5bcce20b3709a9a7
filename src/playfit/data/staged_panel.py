"""A panel of play in a game in stages, or in a game whose shape differs between conditions."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.panel import LABELS, Panel
from playfit.data.rounds.recorded import RecordedRounds
from playfit.errors import option
from playfit.games.rules import Outcome
from playfit.games.staged.outcome import StagedOutcome
from playfit.games.stages import ChoiceSet


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StagedPanel(Panel):
    """One row a decision. A person's rows of one round and role share their `turn`, `step` and `payoff`.

    `rows` also has the `stage` and any `target`, the decision's `set_index` among the role's, the `first_open` action
    and how many are `open`, and the `cell` and `option` that a learner credits. A decision whose situation the data do
    not give counts as forced.
    """

    rounds: RecordedRounds

    @property
    def chosen(self) -> Array:
        return super().chosen & (self.rows["open"].to_numpy() > 1)

    @property
    def incomplete(self) -> Array:
        return self.rows["incomplete"].to_numpy()

    @property
    def legal(self) -> Array:
        first, count = (self.rows[name].to_numpy()[:, None] for name in ("first_open", "open"))
        width = max(len(stage.actions) for rules in self.rounds.shapes for turn in rules.in_order for stage in turn)
        return np.asarray((np.arange(width) >= first) & (np.arange(width) < first + count))

    @property
    def missing(self) -> str | None:
        names = [draw.name for draw in self.rounds.shapes[0].chance if draw.name not in self.draws]
        wanted = [f"the chance draw {name} ({option('columns', {name: 'COLUMN'})})" for name in names]
        if self.game.players > 1 and self.rows["group"].isna().all():
            wanted.insert(0, "who played with whom (`columns={'group': 'COLUMN'}`)")
        return f"Add or name a column for {', and for '.join(wanted)}." if wanted else None

    def revealed(self, role: int, names: Collection[str]) -> dict[str, Any]:
        """Arrays over options have an axis for cells. `"chosen"` gives the options that a learner credits."""
        found: dict[str, Any] = {}
        for name in names:
            parts = self._by_row(role, lambda outcome, name=name: _parts(outcome, name))  # type: ignore[misc]
            if parts and not self.lacks(
                role, np.isnan(np.vstack([part.reshape(-1, part.shape[-1]) for part in parts])).any(0)
            ):
                shown = dict(zip(self.rounds.shapes[0].shown, parts, strict=False))
                found[name] = tuple(parts) if name == "others" else shown if name == "shown" else parts[0]
        return found

    def choice_sets(self, role: int) -> list[tuple[Array, ...]] | None:
        if self.game.in_stages().roles[role].is_plain:
            return None

        def of_stages(outcome: StagedOutcome) -> list[Array]:
            found = []
            for stage, (faced, action) in zip(outcome.rules.roles[role].stages, outcome.decisions, strict=True):
                left = stage.in_turn(faced, action).budget
                is_known = ~np.isnan(left + faced.count + faced.up_to_amount + faced.near.sum(0) + action)
                near, action = np.where(is_known, faced.near, 1 / stage.cells), np.nan_to_num(action)
                count, up_to_amount = (np.where(is_known, size, 1.0) for size in (faced.count, faced.up_to_amount))
                faced = ChoiceSet(
                    near, np.where(is_known, faced.first, action), count, up_to_amount, faced.is_made, left
                )
                found += [near, stage.edges(faced, np), action, np.where(is_known, left, np.inf)]
            return found

        parts = self._by_row(role, of_stages)
        return [tuple(parts[first : first + 4]) for first in range(0, len(parts), 4)]

    def _by_row(self, role: int, parts_of: Callable[[StagedOutcome], list[Array]]) -> list[Array]:
        """Arrays that end in a role's rows, from those of each batch of its turns. None if their shapes differ."""
        rows = self.rows[self.rows["role_index"] == role]
        turns, first, of_row = np.unique(rows["turn"], return_index=True, return_inverse=True)
        found: list[Array] = []
        for places in self.rounds.batches(turns):
            parts = parts_of(self.rounds.outcome(turns[places], rows["payoff"].to_numpy()[first[places]]))
            found = found or [np.empty((*part.shape[:-1], len(turns))) for part in parts]
            for whole, part in zip(found, parts, strict=True):
                if whole.shape[:-1] != part.shape[:-1]:
                    return []
                whole[..., places] = part
        return found if len(turns) == len(rows) else [whole[..., of_row] for whole in found]

    def outcome(self, role: int, places: Array) -> Outcome:
        return self.rounds.outcome(*(self.rows[name].to_numpy()[places] for name in ("turn", "payoff")))

    def to_frame(self) -> pd.DataFrame:
        frame = self.rows[[*LABELS[:-1], "position", "stage", "target", "action", "payoff", "timed_out"]]
        unused = [name for name in ("position", "target") if frame[name].isna().all()]
        has_stages = max(len(role.decisions) for game in self.games for role in game.roles) > 1
        return self._with_setting(frame.drop(columns=unused + ["stage"] * (not has_stages)))

    def _context_columns(self) -> list[Array]:
        group_round = self.rounds.group_round[self.rows["turn"]]
        totals = (np.nansum(values.reshape(-1, values.shape[-1]), 0) for _, values in sorted(self.rounds.known.items()))
        own = (self.draws[name].to_numpy() for name in sorted(self.draws.columns))
        return [*(total.round(9)[group_round] for total in totals), *own]


def _parts(outcome: StagedOutcome, name: str) -> list[Array]:
    found = outcome.moves if name == "chosen" else outcome.revealed(name)
    return list(found.values()) if name == "shown" else list(found) if name == "others" else [found]
