"""A panel: checked choices, in each person's order of play, and what each one revealed."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.cells import as_text
from playfit.data.keys import any_in, numbered
from playfit.data.payoffs import batches, unrecorded
from playfit.data.records import counted
from playfit.data.seating import Seating
from playfit.data.totals import total_suffices
from playfit.errors import InputError, NotApplicable
from playfit.games import Game, Simultaneous
from playfit.games.formula import text_code

LABELS = ("session", "subject", "match", "round", "group", "role", "action")
NUMBERS = ("person", "unit", "condition", "treatment", "role_index", "action_index", "match_index", "sequence", "step")


def simultaneous(game: Game) -> Simultaneous:
    """The rules of a game that is not a tree."""
    if not isinstance(game.rules, Simultaneous):
        raise NotApplicable(f"{game.source}: this is defined only for games in which everyone moves at once.")
    return game.rules


@dataclass(frozen=True, eq=False)
class Observed:
    """What one role's rows revealed, with rows on the last axis. Whatever the data cannot give is None.

    What they give of some rounds only is NaN in the rest.
    `forgone[action]` is what the action would have paid, and `expected[action]` its mean over chance.
    `others[role][action]` counts the other members of the group who have that role and chose that action.
    """

    forgone: Array | None
    expected: Array | None
    others: tuple[Array, ...] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Panel:
    """Choices, one a row of `rows`, sorted by person and then by time.

    `rows` has the `LABELS`, `timed_out`, `payoff`, and the `NUMBERS`, which count from 0. `condition` is a place in
    `games` and `condition_names`, and conditions that differ only in redrawn parameters share a `treatment`.
    `match_index` is among the person's matches. Learning carries on over a `sequence`: one person's, in one role.
    Among a role's rows it is one unbroken run. `draws` (chance) and `extra` (the file's other columns) are aligned with
    `rows`.
    """

    game: Game
    games: tuple[Game, ...]
    condition_names: tuple[str, ...]
    rows: pd.DataFrame
    draws: pd.DataFrame
    extra: pd.DataFrame
    seating: Seating | None
    unit_name: str
    source: str
    notes: tuple[str, ...] = ()
    others_differ: bool = False
    """Whether members of these people's groups who are not in `rows` had other parameters than theirs."""

    @property
    def rules(self) -> Simultaneous:
        return simultaneous(self.game)

    @property
    def chosen(self) -> Array:
        """Whether each row is a choice that its person made."""
        return ~self.rows["timed_out"].to_numpy()

    @property
    def incomplete(self) -> Array:
        """Whether each row is of a round in which another member's move is missing."""
        return self.seating.incomplete if self.seating else np.zeros(len(self.rows), bool)

    def lacks(self, role: int, unknown: Array) -> bool:
        """Whether something that is `unknown` in some of a role's rows is too often so for anyone to learn from it.

        Missing play and stray empty cells are passed over. But the rest are no fair sample if, in whole rounds, it is
        unknown a quarter of the time, or mostly after some action, or always for some person.
        """
        own = self.rows["role_index"].to_numpy() == role
        whole = ~self.incomplete[own]
        if not unknown[whole].any():
            return bool(unknown.any() and unknown.all())
        rows = self.rows[own].assign(unknown=unknown)[whole]
        if len(rows.loc[rows["unknown"], ["match_index", "round"]].drop_duplicates()) == 1:
            return bool(unknown.all())
        action, person = (rows.groupby(key)["unknown"].agg(["sum", "mean"]) for key in ("action_index", "person"))
        return bool(
            rows["unknown"].mean() > 0.25
            or ((action["sum"] >= 3) & (action["mean"] > 0.5)).any()
            or ((person["sum"] >= 5) & (person["mean"] == 1)).any()
        )

    @property
    def missing(self) -> str | None:
        """What to add to the data to get the feedback that they cannot give."""
        roles = self.rows["role_index"].unique()
        names = dict.fromkeys(name for role in roles for name in self._unrecorded(role))
        wanted = [f"the chance draw {name} in every row (--columns {name}=COLUMN)" for name in names]
        if self.seating is None or self.seating.totals_only or not all(map(self._knows_others, roles)):
            partner = " or the partner's action (--columns other_action=COLUMN)" if self.game.players == 2 else ""
            if self.seating is None and self.game.players > 2 and total_suffices(self.rules):
                partner = " or the group's total (--columns total=COLUMN)"
            wanted.insert(0, f"who played with whom (--columns group=COLUMN){partner}")
        return f"Add or name a column for {', and for '.join(wanted)}." if wanted else None

    @property
    def mixes_conditions(self) -> bool:
        """Whether the members of some group have different parameters, so that no one of `games` is their game."""
        pairs = self.rows[["session", "match", "round", "group", "condition"]].dropna(subset="group").drop_duplicates()
        return self.others_differ or bool(pairs.duplicated(["session", "match", "round", "group"]).any())

    def _knows_others(self, role: int) -> bool:
        return not self.lacks(role, self.incomplete[self.rows["role_index"].to_numpy() == role])

    def _unrecorded(self, role: int) -> list[str]:
        draws = self.draws[self.rows["role_index"] == role]
        names = unrecorded(self.rules, draws, role)
        return [name for name in names if name not in draws or self.lacks(role, draws[name].isna().to_numpy())]

    def feedback(self, role_index: int) -> Observed:
        """What each of a role's rows revealed, in the order of `rows`."""
        if self.seating is None or not self._knows_others(role_index):
            return Observed(None, None, None)
        rules, own = self.rules, self.rows["role_index"].to_numpy() == role_index
        expected = np.empty((len(rules.roles[role_index].actions), own.sum()))
        forgone = None if self._unrecorded(role_index) else np.empty_like(expected)
        for batch in batches(rules, self.games, self.rows, self.draws, self.seating, role_index):
            expected[:, batch.places] = rules.expected_payoffs(role_index, batch.scope, batch.others)
            if forgone is not None:
                forgone[:, batch.places] = rules.payoffs(role_index, {**batch.scope, **batch.draws}, batch.others)
        others = None if self.seating.totals_only else self.seating.take(own).counts(rules, role_index)
        unknown = self.incomplete[own]
        for part in (expected, *(others or ())):
            part[:, unknown] = np.nan
        if forgone is not None:
            draws = self.draws[own]
            forgone[:, unknown | draws[unrecorded(rules, draws, role_index)].isna().any(axis=1).to_numpy()] = np.nan
        return Observed(forgone, expected, others)

    def others_payoffs(self, role: int, forgone: bool) -> Array | None:
        """`Feedback.others_payoffs`, or `others_forgone`, of each of a role's rows. None if the data cannot give it."""
        rules, own = self.rules, self.rows["role_index"].to_numpy() == role
        lacking = {name for other in rules.others_of(role) for name in unrecorded(rules, self.draws[own], other)}
        if self.seating is None or self.seating.totals_only or self.mixes_conditions or lacking - set(self.draws):
            return None
        seating, places = self.seating.take(own), np.arange(len(rules.seats) - 1)[:, None]
        actions = np.maximum(seating.actions, 0)
        others = actions[places + (places >= seating.seat), seating.meeting][:, None, None]
        taken = actions[seating.seat, seating.meeting]
        each = np.arange(len(rules.roles[role].actions))[None, :, None]
        found = np.empty((len(others), *each.shape[:2], len(taken)))
        for batch in batches(rules, self.games, self.rows, self.draws, self.seating, role):
            scope = batch.scope | batch.draws
            found[..., batch.places] = rules.others_payoffs(role, scope, each, others[..., batch.places])
        unknown = seating.incomplete | self.draws[own][list(lacking)].isna().any(axis=1).to_numpy()
        found[..., unknown] = np.nan
        return None if self.lacks(role, unknown) else found if forgone else found[:, 0, taken, np.arange(len(taken))]

    def select(self, mask: Array) -> "Panel":
        """The rows under a mask, which may split no learning sequence. All but conditions are numbered anew."""
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != (len(self.rows),) or not mask.any():
            raise InputError(f"select rows with {len(self.rows):,} true or false values, at least one of them true.")
        if (any_in(self.rows["sequence"].to_numpy(), mask) != mask).any():
            raise InputError("the selection splits a learning sequence. Select by what stays the same within one.")
        rows, draws, extra = (frame[mask].reset_index(drop=True) for frame in (self.rows, self.draws, self.extra))
        rows = rows.assign(**{name: numbered(rows[name].to_numpy()) for name in ("person", "unit", "sequence")})
        return replace(self, rows=rows, draws=draws, extra=extra, seating=self.seating and self.seating.take(mask))

    def to_frame(self) -> pd.DataFrame:
        """The tidy table, which loads again as this panel."""
        frame = self.rows[[*LABELS, "payoff", "timed_out"]].copy()
        if self.seating and self.game.players == 2:
            offsets = np.cumsum([0, *(len(role.actions) for role in self.rules.roles)])
            labels = pd.array([label for role in self.rules.roles for label in role.actions], dtype="str")
            other = offsets[np.array(self.rules.seats)[1 - self.seating.seat]] + self.seating.other_action()
            frame.insert(len(LABELS), "other_action", pd.Series(labels.take(other)).mask(self.incomplete))
        elif self.seating and self.game.players > 2 and self.rows["group"].isna().all():
            values = [np.array(self.rules.roles[role].values) for role in self.rules.seats]
            total = pd.Series(sum(map(np.take, values, self.seating.actions[:, self.seating.meeting])))
            frame.insert(len(LABELS), "total", total.mask(self.incomplete))
        return self._with_setting(frame)

    def _with_setting(self, frame: pd.DataFrame) -> pd.DataFrame:
        parameters = pd.DataFrame([dict(game.parameters) for game in self.games]).iloc[self.rows["condition"]]
        return pd.concat([frame, parameters.reset_index(drop=True), self.draws], axis=1)

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the clean data, which a file's format, column names and row order do not change."""
        digest = hashlib.sha256()
        for column in (*self._own_columns(), *self._context_columns()):
            digest.update(np.nan_to_num(column.astype("<f8") + 0.0, nan=np.inf).tobytes())
        return digest.hexdigest()

    def digest_with(self, *columns: pd.Series) -> str:
        """The `digest` of the clean data together with further columns that an analysis read, a value a row."""
        if not columns:
            return self.digest
        cells = [[as_text(cell).casefold() for cell in column] for column in columns]
        return hashlib.sha256(json.dumps([self.digest, *cells]).encode()).hexdigest()

    def _own_columns(self) -> list[Array]:
        names = ["person", "unit", "match_index", "round", "role_index", "action_index", "timed_out", "payoff"]
        columns = [self.rows[name].to_numpy() for name in names]
        for name in sorted(self.game.parameters):
            values = [game.parameters[name] for game in self.games]
            codes = np.array([text_code(value) if isinstance(value, str) else value for value in values])
            columns.append(codes[self.rows["condition"]])
        return columns

    def _context_columns(self) -> list[Array]:
        """What chance and the others did."""
        columns = [self.draws[name].to_numpy() for name in sorted(self.draws.columns)]
        if self.seating:
            for role in range(len(self.rules.roles)):
                seating = self.seating.take(self.rows["role_index"].to_numpy() == role)
                others = seating.facing(self.rules, role)
                columns += [np.where(seating.incomplete, np.nan, others[name]) for name in sorted(others)]
        return columns

    def __repr__(self) -> str:
        people, units = (self.rows[name].max() + 1 for name in ("person", "unit"))
        choices = counted(self.chosen.sum(), "choice")
        summary = f"{self.source}: {choices} by {counted(people, 'person', 'people')} in {self.game.name}"
        return "\n".join([summary, f"Independent units ({self.unit_name}): {units:,}", *self.notes])
