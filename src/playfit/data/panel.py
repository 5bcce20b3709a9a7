"""A panel: checked choices, in each person's order of play, and what each one revealed."""

import hashlib
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.keys import any_in, numbered
from playfit.data.records import counted
from playfit.data.rounds.payoffs import batches, unrecorded
from playfit.data.rounds.realised import undeclared
from playfit.data.rounds.seating import Seating
from playfit.data.sources.cells import as_text
from playfit.errors import InputError, option
from playfit.games import Game, Simultaneous
from playfit.games.formulas.formula import text_code
from playfit.games.rules import Outcome
from playfit.games.staged.simultaneous import SimultaneousOutcome

MOST_MIXED_CONDITIONS = 100
"""Where parameters differ within groups, the others' payoffs are worked out once for each set of parameters."""
LABELS = ("session", "subject", "match", "round", "group", "role", "action")
NUMBERS = ("person", "unit", "condition", "treatment", "role_index", "action_index", "match_index", "sequence", "step")


@dataclass(frozen=True, eq=False)
class Observed:
    """What one role's rows revealed, with rows on the last axis. Whatever the data cannot give is None.

    What they give of some rounds only is NaN in the rest.
    `forgone[action]` is what the action would have paid, and `expected[action]` its mean over chance.
    `others[role][action]` counts the other members of the group who have that role and chose that action.
    """

    forgone: Array | None = None
    expected: Array | None = None
    others: tuple[Array, ...] | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Panel:
    """Choices, one a row of `rows`, sorted by person and then by time.

    `rows` has the `LABELS`, `timed_out`, `payoff`, and the `NUMBERS`, which count from 0. `condition` is a place in
    `games` and `condition_names`, and conditions that differ only in redrawn parameters share a `treatment`.
    `match_index` is among the person's matches. Learning carries on over a `sequence`: one person's, in one role.
    Among a role's rows it is one unbroken run. `draws` (chance) and `extra` (the file's other columns) are aligned with
    `rows`. Under noise, `rows` also has `realised_index`: the action that took effect, or -1 if that is unknown.

    Examples
    --------
    Get one from `load_panel`. Every function that takes choices then takes it without a `game`.

    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> panel = playfit.load_panel(play, "stag-hunt")
    >>> panel.rows["person"].nunique(), panel.rows["unit"].nunique()
    (48, 6)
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
        refusal = f"{self.game.source}: this is defined only for games in which everyone moves at once."
        return self.game.rules.simultaneous(refusal)

    @property
    def chosen(self) -> Array:
        """Whether each row is a choice that its person made."""
        return ~self.rows["timed_out"].to_numpy()

    @property
    def incomplete(self) -> Array:
        """Whether each row is of a round in which another member's move is missing."""
        return self.seating.incomplete if self.seating else np.zeros(len(self.rows), bool)

    @property
    def teaches(self) -> Array:
        """Whether each row is of a round from which its person could learn, as they cannot without feedback."""
        if not self.game.protocol.feedback_if:
            return np.ones(len(self.rows), bool)
        scope = {
            name: np.array([game.scope[name] for game in self.games])[self.rows["condition"]]
            for name in self.game.scope
        }
        match, round = self.rows["match_index"].to_numpy() + 1, self.rows["round"].to_numpy()
        return self.game.protocol.gives_feedback(scope, match, round)

    @property
    def legal(self) -> Array:
        """[row, action]: the actions that were open."""
        role, sets = self.rows["role_index"].to_numpy(), np.asarray(self.rows.get("set_index", 0 * self.rows["step"]))
        roles = {index: self.game.roles[index] for index in np.unique(role)}
        legal = np.zeros((len(role), max(each.width for each in roles.values())), bool)
        for index, each in roles.items():
            legal[role == index, : each.width] = each.legal[sets[role == index]]
        return legal

    def choice_sets(self, role: int) -> list[tuple[Array, ...]] | None:
        """Where a learner's options are not simply the actions: what a role's rows faced in each of its stages.

        For each it gives the weights of the cells, the edges of the options and the actions taken, with rows last.

        Parameters
        ----------
        role
            The role's place in `game.roles`.
        """
        return None

    @property
    def realised(self) -> Array | None:
        """Each row's `realised_index`. None unless the game or the data have moves changed by noise."""
        return self.rows["realised_index"].to_numpy() if "realised_index" in self.rows else None

    @property
    def has_undeclared_noise(self) -> bool:
        """Whether moves were changed by noise that the game does not have."""
        return self.realised is not None and undeclared(self.rules, self.games, self.rows)

    def lacks(self, role: int, unknown: Array) -> bool:
        """Whether something that is `unknown` in some of a role's rows is too often so for anyone to learn from it.

        Missing play and stray empty cells are passed over. But the rest are no fair sample if, in whole rounds, it is
        unknown a quarter of the time, or mostly after some action, or always for some person.

        Parameters
        ----------
        role
            The role's place in `game.roles`.
        unknown
            Booleans, one for each of that role's rows.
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
        names = dict.fromkeys(name for role in roles for name in self._unrecorded(role, [role]))
        wanted = [f"the chance draw {name} in every row ({option('columns', {name: 'COLUMN'})})" for name in names]
        if self.realised is not None and (self.realised < 0).mean() > 0.25:
            wanted.insert(0, "the move that took effect (`columns={'realised': 'COLUMN'}`)")
        elif self.seating is None or self.seating.totals_only or not all(map(self._knows_others, roles)):
            partner = (
                " or the partner's action (`columns={'other_action': 'COLUMN'}`)" if self.game.players == 2 else ""
            )
            if self.seating is None and self.game.players > 2 and self.rules.total_suffices:
                partner = " or the group's total (`columns={'total': 'COLUMN'}`)"
            wanted.insert(0, "who played with whom (`columns={'group': 'COLUMN'}`)" + partner)
        return f"Add or name a column for {', and for '.join(wanted)}." if wanted else None

    @property
    def mixes_conditions(self) -> bool:
        """Whether the members of some group have different parameters, so that no one of `games` is their game."""
        pairs = self.rows[["session", "match", "round", "group", "condition"]].dropna(subset="group").drop_duplicates()
        return self.others_differ or bool(pairs.duplicated(["session", "match", "round", "group"]).any())

    def _knows_others(self, role: int) -> bool:
        return not self.lacks(role, self.incomplete[self.rows["role_index"].to_numpy() == role])

    def _unrecorded(self, role: int, paid: Iterable[int]) -> list[str]:
        """The draws that a role's rows lack too often, of those on which the `paid` roles' payoffs depend."""
        draws = self.draws[self.rows["role_index"] == role]
        names = [name for each in dict.fromkeys(paid) for name in unrecorded(self.rules, draws, each)]
        return [name for name in names if name not in draws or self.lacks(role, draws[name].isna().to_numpy())]

    def feedback(self, role_index: int) -> Observed:
        """What each of a role's rows revealed, in the order of `rows`.

        Parameters
        ----------
        role_index
            The role's place in `game.roles`.
        """
        names = [name for name in ("forgone", "expected", "others") if name in self.game.rules.reveals]
        return Observed(**self.revealed(role_index, names))

    def revealed(self, role: int, names: Collection[str]) -> dict[str, Any]:
        """The named parts of `Outcome.revealed` for a role's rows, if the data give them, and NaN where unknown.

        Parameters
        ----------
        role
            The role's place in `game.roles`.
        names
            The parts wanted, such as `"forgone"`. Each has the role's rows as its last axis.
        """
        if self.seating is None or not self._knows_others(role):
            return {}
        if self.mixes_conditions and (paid := [name for name in names if name.startswith("others_")]):
            return self.revealed(role, set(names) - set(paid)) | self._at_their_own_parameters(role, paid)
        own = self.rows["role_index"].to_numpy() == role
        unknown = {name: rows for name in names if (rows := self._unknown(role, name)) is not None}
        seating, payoff = self.seating.take(own), self.rows["payoff"].to_numpy()[own]
        chosen = self.rows["action_index"].to_numpy()[own]
        found: dict[str, list[Array]] = {}
        for batch in batches(self.rules, self.games, self.rows, self.draws, self.seating, role):
            given = {"scope": batch.scope, "draws": batch.draws, "others": batch.others, "payoff": payoff[batch.places]}
            intended = None if self.realised is None else chosen[batch.places]
            outcome = seating.take(batch.places).outcome(self.rules, role, intended, **given)
            for name, rows in unknown.items():
                parts = outcome.revealed(name) if name == "others" else [outcome.revealed(name)]
                found[name] = found.get(name) or [np.empty((*part.shape[:-1], len(rows))) for part in parts]
                for whole, part in zip(found[name], parts, strict=True):
                    whole[..., batch.places] = np.where(rows[batch.places], np.nan, part)
        return {name: tuple(parts) if name == "others" else parts[0] for name, parts in found.items()}

    def _at_their_own_parameters(self, role: int, names: list[str]) -> dict[str, Array]:
        """The others' payoffs, [other member, ..., row], where the members of a group have different parameters."""
        seating, condition = self.seating, self.rows["condition"].to_numpy()
        if seating is None or self.others_differ or len(np.unique(condition)) > MOST_MIXED_CONDITIONS:
            return {}
        by_seat = np.full(seating.actions.shape, -1)
        by_seat[seating.seat, seating.group_round] = condition
        own, places = seating.take(self.rows["role_index"].to_numpy() == role), np.arange(len(by_seat) - 1)[:, None]
        theirs = by_seat[places + (places >= own.seat), own.group_round]
        found: dict[str, Array] = {}
        for each in np.unique(theirs[theirs >= 0]):
            for name, paid in replace(self, rows=self.rows.assign(condition=each)).revealed(role, names).items():
                applies = np.expand_dims(theirs == each, tuple(range(1, paid.ndim - 1)))
                found[name] = np.where(applies, paid, found.get(name, np.nan))
        return found

    def _unknown(self, role: int, name: str) -> Array | None:
        """In which of a role's rows a part of the feedback is unknown. None if the data cannot give it at all."""
        paid = {"forgone": {role}, "expected": (), "others": ()}.get(name, set(self.rules.others_of(role)))
        if (name.startswith("others") and self.seating and self.seating.totals_only) or self._unrecorded(role, paid):
            return None
        own = self.rows["role_index"].to_numpy() == role
        lacking = [draw for each in paid for draw in unrecorded(self.rules, self.draws[own], each)]
        return cast(Array | None, (self.incomplete | self.draws[lacking].isna().any(axis=1).to_numpy())[own])

    def outcome(self, role: int, places: Array) -> Outcome:
        """For statistics, the rounds that begin at these places in `rows`. They are all of one role.

        Parameters
        ----------
        role
            The role's place in `game.roles`.
        places
            Row numbers, from 0.
        """
        rules, rows = self.rules, self.rows.take(places)
        played, parameters = rows["action_index"].to_numpy(), pd.DataFrame([game.scope for game in self.games])
        scope, draws = (
            {str(name): column.to_numpy() for name, column in frame.items()}
            for frame in (parameters.take(rows["condition"].to_numpy()), self.draws.take(places))
        )
        anyone = np.zeros((len(rules.seats) - 1, 1))
        others = self.seating.take(places).facing(rules, role) if self.seating else rules.facing(role, anyone)
        others = {name: np.where(self.incomplete[places] | (not self.seating), np.nan, v) for name, v in others.items()}
        own = {"played": played, "moves": rules.roles[role].marks(played)[None], "payoff": rows["payoff"].to_numpy()}
        own["realised"] = None if self.realised is None else self.realised[places]
        return SimultaneousOutcome(rules=rules, role=role, scope=scope, draws=draws, others=others, **own)

    def select(self, mask: Array) -> "Panel":
        """The rows under a mask, which may split no learning sequence. All but conditions are numbered anew.

        Parameters
        ----------
        mask
            Booleans, one for each of `rows`.

        Examples
        --------
        >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
        >>> panel = playfit.load_panel(play, "stag-hunt")
        >>> len(panel.select(panel.rows["unit"] == 0).rows)
        160
        """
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
            role = np.array(self.rules.seats)[1 - self.seating.seat]
            other = pd.Series(self.rules.action_labels(role, self.seating.other_action()), dtype="str")
            frame.insert(len(LABELS), "other_action", other.mask(self.incomplete))
        elif self.seating and self.game.players > 2 and self.rows["group"].isna().all():
            values = [np.array(self.rules.roles[role].values) for role in self.rules.seats]
            total = pd.Series(sum(map(np.take, values, self.seating.actions[:, self.seating.group_round])))
            frame.insert(len(LABELS), "total", total.mask(self.incomplete))
        if self.realised is not None:
            labels = pd.Series(self.rules.action_labels(self.rows["role_index"].to_numpy(), self.realised), dtype="str")
            frame.insert(len(LABELS), "realised", labels.mask(self.realised < 0))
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
        """The `digest` of the clean data together with further columns that an analysis read, a value a row.

        Parameters
        ----------
        *columns
            Series aligned with `rows`.
        """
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
        columns += [] if self.realised is None else [self.realised]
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
