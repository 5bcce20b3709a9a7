"""A panel: checked choices, in each person's order of play, and what each one revealed."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.conditions import named_by_values
from playfit.data.digests import digest_of
from playfit.data.keys import any_in, numbered
from playfit.data.rounds.others import suffices
from playfit.data.rounds.realised import undeclared
from playfit.data.rounds.recorded import Rounds, arrays, each_array
from playfit.data.sources.cells import as_text
from playfit.errors import InputError, counted, option
from playfit.games import Game, Rules
from playfit.games.amounts import with_numeric_actions
from playfit.games.feedback import KINDS
from playfit.games.recorded import Recorded
from playfit.games.rules import Outcome
from playfit.games.stages import ChoiceSet
from playfit.notes import ranked

LABELS = ("session", "subject", "match", "round", "group", "role", "action")
NUMBERS = (
    "person",
    "unit",
    "condition",
    "treatment",
    "role_index",
    "action_index",
    "match_index",
    "sequence",
    "step",
    "person_round",
)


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
    """Decisions, one a row of `rows`, sorted by person and then by time.

    `rows` has the `LABELS`, `timed_out`, the round's whole `payoff`, and the `NUMBERS`, which count from 0. `condition`
    is a place in `games` and `condition_names`, and conditions that differ only in redrawn parameters share a
    `treatment`. `match_index` is among the person's matches. Learning carries on over a `sequence`: one person's, in
    one role. Among a role's rows it is one unbroken run. The decisions of a `person_round` share their `step`.

    A decision has a `set_index` among its role's, the `first_open` action and how many are `open`, and the `cell` and
    `option` that a learner credits. Some games add a `stage`, `target` and `position`, and noise adds
    `realised_index`: the action that took effect, or -1 if that is unknown. A tree adds the `information_set` and the
    group's `terminal` history, or -1, and its `action_index` is a slot of the cell. There a round in which a person
    decides nothing has one row, with `set_index` -1. `draws` and `extra` (the file's other columns) align with `rows`.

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
    rounds: Rounds[Any]
    unit_name: str
    source: str
    notes: tuple[str, ...] = ()
    others_differ: bool = False
    """Whether members of these people's groups who are not in `rows` had other parameters than theirs."""

    @property
    def names_by_values(self) -> dict[str, str]:
        """What text and figures call the conditions that the file only numbers."""
        return named_by_values(dict(zip(self.condition_names, self.games, strict=True)))

    @property
    def chosen(self) -> Array:
        """Whether each row is a choice that its person made, among several actions."""
        return (~self.rows["timed_out"] & (self.rows["open"] > 1) & (self.rows["set_index"] >= 0)).to_numpy()

    @property
    def incomplete(self) -> Array:
        """Whether each row is of a round in which another member's move is missing."""
        return self.rows["incomplete"].to_numpy()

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
        first, count = (self.rows[name].to_numpy()[:, None] for name in ("first_open", "open"))
        roles = (role for rules in self.rounds.shapes for role in rules.roles)
        actions = np.arange(max(len(each.actions) for role in roles for each in role.decisions), dtype=first.dtype)
        return np.asarray((actions >= first) & (actions < first + count))

    def choice_sets(self, role: int, knowing: bool = False) -> list[tuple[Array, ...]] | None:
        """Where a learner's options are not simply the actions: what a role's rows faced in each of its stages.

        For each it gives the weights of the cells, the edges of the options, the actions taken and what was left of
        any limit `in_all`, with rows last. A decision whose situation is not all known counts as forced.

        Parameters
        ----------
        role
            The role's place in `game.roles`.
        knowing
            Whether to add all that the person knew, as [fact, target, row], for a role of any kind.
        """
        if not self.game.rules.stages or (self.game.roles[role].is_plain and not knowing):
            return None

        def of_stages(rules: Any, rounds: Recorded, _: Array) -> dict[str, Any]:
            found: dict[str, Any] = {}
            for stage, (faced, action) in zip(rules.roles[role].stages, rules.decisions(rounds, role), strict=True):
                left = stage.in_turn(faced, action).budget
                is_known = ~np.isnan(left + faced.count + faced.up_to_amount + faced.near.sum(0) + action)
                near, action = np.where(is_known, faced.near, 1 / stage.cells), np.nan_to_num(action)
                count, up_to_amount = (np.where(is_known, size, 1.0) for size in (faced.count, faced.up_to_amount))
                faced = ChoiceSet(
                    near, np.where(is_known, faced.first, action), count, up_to_amount, faced.is_made, left
                )
                found[stage.name] = near, stage.edges(faced, np), action, np.where(is_known, left, np.inf)
                found[stage.name] += (rules.known_in(rounds, stage),) if knowing else ()
            return found

        return list(self.rounds.by_row(self.rows, role, of_stages).values())

    @property
    def realised(self) -> Array | None:
        """Each row's `realised_index`. None unless the game or the data have moves changed by noise."""
        return self.rows["realised_index"].to_numpy() if "realised_index" in self.rows else None

    @property
    def has_undeclared_noise(self) -> bool:
        """Whether moves were changed by noise that the game does not have."""
        return self.realised is not None and undeclared(self.games, self.rows)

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
        rounds, role = self.rounds, self.rows["role_index"].to_numpy()

        def lacking(unknown: Array) -> bool:
            return any(self.lacks(each, unknown[role == each]) for each in np.unique(role))

        draws = self.draws.reindex(columns=[draw.name for draw in self.game.rules.chance if self.game.rules.stages])
        names = [str(name) for name, drawn in draws.items() if lacking(drawn.isna().to_numpy())]
        wanted = [f"the chance draw {name} in every row ({option('columns', {name: 'COLUMN'})})" for name in names]
        if self.realised is not None and (self.realised < 0).mean() > 0.25:
            wanted.insert(0, "the move that took effect (`columns={'realised': 'COLUMN'}`)")
        elif not rounds.tells_others or rounds.only_total.any() or lacking(self.incomplete):
            partner = " or the partner's action (`columns={'other_action': 'COLUMN'}`)" * (self.game.players == 2)
            if not rounds.tells_others and self.game.players > 2 and suffices(self.game.rules):
                partner = " or the group's total (`columns={'total': 'COLUMN'}`)"
            wanted.insert(0, "who played with whom (`columns={'group': 'COLUMN'}`)" + partner)
        return f"Add or name a column for {', and for '.join(wanted)}." if wanted else None

    @property
    def mixes_conditions(self) -> bool:
        """Whether the members of some group have different parameters, so that no one of `games` is their game."""
        pairs = self.rows[["session", "match", "round", "group", "condition"]].dropna(subset="group").drop_duplicates()
        return self.others_differ or bool(pairs.duplicated(["session", "match", "round", "group"]).any())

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
            The parts wanted, such as `"forgone"`, or `"chosen"` for the options that a learner credits. Each has the
            role's rows as its last axis.
        """

        def of_batch(rules: Rules, rounds: Rounds[Any], payoff: Array) -> dict[str, Any]:
            outcome, found = rules.recorded(rounds, role, payoff), {}
            for name in names:
                unknown = (rounds.realised is not None and rounds.realised < 0) | (
                    rounds.only_total & (name in KINDS and KINDS[name].tells_of_members)
                )
                part = outcome.moves if name == "chosen" else outcome.revealed(name)
                found[name] = each_array(lambda array: np.where(unknown, np.nan, array), part)  # noqa: B023
            return found

        found = self.rounds.by_row(self.rows, role, of_batch) if names else {}
        gaps = {
            name: [np.isnan(each).reshape(-1, each.shape[-1]).any(0) for each in arrays(part)]
            for name, part in found.items()
        }
        return {name: part for name, part in found.items() if not self.lacks(role, np.sum(gaps[name], 0) > 0)}

    def outcome(self, role: int, places: Array) -> Outcome:
        """For statistics, the rounds that begin at these places in `rows`. They are all of one role and shape.

        Parameters
        ----------
        role
            The role's place in `game.roles`.
        places
            Row numbers, from 0.
        """
        rounds = self.rounds.take(self.rows["person_round"].to_numpy()[places])
        rules: Rules = rounds.shapes[rounds.shape[0]]
        return rules.recorded(rounds, role, self.rows["payoff"].to_numpy()[places])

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
        return replace(self, rows=rows, draws=draws, extra=extra)

    def to_frame(self) -> pd.DataFrame:
        """The tidy table, which loads again as this panel."""
        rows, rules, rounds = self.rows, self.game.rules, self.rounds.take(self.rows["person_round"].to_numpy())
        is_one = bool(rules.stages) and all(len(role.decisions) == 1 for each in rounds.shapes for role in each.roles)
        places = [name for name in ("position", "stage", "target", "information_set") if name in rows]
        places = [name for name in places if rows[name].notna().any() and not (is_one and name == "stage")]
        frame = (rows.assign(stage=rows["plan"]) if "plan" in rows else rows)[[*LABELS[:-1], *places, "action"]]
        if rounds.realised is not None:
            frame["realised"] = self._labels(rounds.role, rounds.realised)
        if rounds.tells_others and rounds.shapes[0].aggregates and self.game.players == 2:
            other = np.where(self.incomplete, -1, rounds.effects[1 - rounds.seat, rounds.group_round])
            frame["other_action"] = self._labels(np.array(rules.seats)[1 - rounds.seat], other)
        elif rounds.tells_others and rules.aggregates and self.game.players > 2 and rows["group"].isna().all():
            total = np.nansum(rounds.known["action"], 0).round(10)[rounds.group_round]
            frame["total"] = np.where(self.incomplete, np.nan, total)
        parameters = pd.DataFrame([dict(game.parameters) for game in self.games]).iloc[rows["condition"]]
        frame = with_numeric_actions(frame, self.games)
        return pd.concat([frame, rows[["payoff", "timed_out"]], parameters.reset_index(drop=True), self.draws], axis=1)

    def _labels(self, role: Array, action: Array) -> pd.Series:
        """Of each row's first action in a role, which is -1 if unknown."""
        lists = [(*each.actions, None) for rules in self.rounds.shapes for each in rules.roles]
        kind = self.rounds.shape[self.rows["person_round"]] * len(self.game.roles) + role
        lengths = np.array(list(map(len, lists)))
        places = (lengths.cumsum() - lengths)[kind] + action % lengths[kind]
        return pd.Series(pd.array([label for each in lists for label in each], dtype="str").take(places))

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the clean data, which a file's format, column names and row order do not change."""
        return digest_of(self.games, self.rows, self.draws, self.rounds)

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

    def __repr__(self) -> str:
        people, units = (self.rows[name].max() + 1 for name in ("person", "unit"))
        choices = counted(self.chosen.sum(), "choice")
        summary = f"{self.source}: {choices} by {counted(people, 'person', 'people')} in {self.game.name}"
        return "\n".join([summary, f"Independent units ({self.unit_name}): {units:,}", *ranked(self.notes)])
