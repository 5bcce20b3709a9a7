"""A panel laid out for the engine's replay."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np

from playfit.arrays import Array, changes, run_starts
from playfit.data.further_columns import numbers_in
from playfit.data.keys import numbered
from playfit.data.panel import Panel
from playfit.engine.players import prepare
from playfit.engine.replay import ChoiceSets, ModelProperties, ReplayData, UnlearnedSteps
from playfit.errors import InputError, NotApplicable
from playfit.estimation.likelihood.forecasting.steps import Places, by_length, in_turns, lay_out
from playfit.games.feedback import FEEDBACK, kinds_at
from playfit.models import Model
from playfit.models.layout import Layout, nearest_options, option_labels

PIECE = 2_500_000
"""Choice probabilities that are scored at a time. A replay holds about a dozen arrays of that size."""


@dataclass(frozen=True, eq=False)
class Choices:
    """A panel, and which of its rows count: the choices in some rounds of each match."""

    panel: Panel
    from_round: int = 1
    before_round: float = math.inf
    is_part: bool = False
    """Whether these are some of a panel's choices, so that there may be none to score."""

    def __post_init__(self) -> None:
        if self.is_part:
            return
        if not self.real.any():
            raise InputError(f"{self.panel.source}: nobody ever has more than one action to choose from.")
        if self.from_round < 1 or not self.scored.any():
            last = self.panel.rows["round"].max()
            raise InputError(f"{self.panel.source}: `from_round=` is {self.from_round}. Give one from 1 to {last}.")

    @cached_property
    def real(self) -> Array:
        """The rows in which someone chose: no timeouts, and no forced moves."""
        return self.panel.chosen

    @cached_property
    def scored(self) -> Array:
        return self.real & (self.column("round") >= self.from_round) & (self.column("round") < self.before_round)

    @cached_property
    def roles(self) -> list[int]:
        """The roles that have rows in the data."""
        return sorted(map(int, self.panel.rows["role_index"].unique()))

    @cached_property
    def sets(self) -> Array:
        """Each row's information set."""
        return self.column("set_index").astype(int)

    @cached_property
    def legal(self) -> Array:
        """[row, action]: the actions that were open."""
        return self.panel.legal

    @cached_property
    def decisions(self) -> Array:
        """A number for each row's decision. Those that are the same but for their target or the group's size agree."""
        kinds: dict[tuple[int, str, tuple[str, ...]], int] = {}
        found = np.zeros(len(self.sets), int)
        for part, rows in self.by_shape():
            for role, places in part.places.items():
                decisions = part.panel.game.roles[role].decisions
                numbers = [kinds.setdefault((role, each.name, each.actions), len(kinds)) for each in decisions]
                found[rows[places.row]] = np.array(numbers)[places.set]
        return numbered(found)

    @cached_property
    def credited(self) -> tuple[Array, Array]:
        """The cell and the option of each row's choice, among those that its role has in the panel's own game."""
        cell, option = np.zeros((2, len(self.sets)), int)
        for part, rows in self.by_shape():
            for role, places in part.places.items():
                layout, common = (Layout.of(each.panel.game.rules, role) for each in (part, self))
                cells, options = (part.column(name)[places.row] for name in ("cell", "option"))
                if len(layout.legal) == len(common.legal):
                    cell[rows[places.row]] = cells
                    option[rows[places.row]] = nearest_options(layout.legal, common.legal)[cells, options]
        return cell, option

    def by_shape(self, model: Model | None = None) -> list[tuple["Choices", Array]]:
        """The choices in parts that each have one set of rules, with their rows. A learning sequence that goes on in
        groups of another size belongs to the rules under which it began.

        One part, and so one compilation, serves a `model` to which groups of all sizes look alike.
        """
        if model and self._shapes and self._look_alike_to(model):
            return [(self, np.arange(len(self.sets)))]
        return self._shapes or [(self, np.arange(len(self.sets)))]

    def _look_alike_to(self, model: Model) -> bool:
        """Given the same actions, they do if it `sees_shares`, or is built in and knows only its own payoffs."""
        games = [part.panel.game for part, _ in self._shapes]
        is_built_in = all(type(each).__module__.startswith("playfit.") for each in model.members)
        is_blind = is_built_in and "full" not in (model.needs, model.uses) and not model.keeps_seat
        return all(
            game.rules.has_one_choice
            and option_labels(game.rules, role) == option_labels(self.panel.game.rules, role)
            and (model.sees_shares or (is_blind and not prepare(model, [game], role)))
            for game in games
            for role in range(len(game.roles))
        )

    @cached_property
    def _shapes(self) -> list[tuple["Choices", Array]]:
        panel, sequence = self.panel, self.column("sequence")
        shapes = {game.rules: game for game in panel.games}
        if self.is_part or len(shapes) == 1:
            return []
        of_game = np.array([list(shapes).index(game.rules) for game in panel.games])
        shape = of_game[self.column("condition")[np.unique(sequence, return_index=True)[1]]][sequence]
        panel = replace(panel, others_differ=panel.mixes_conditions)
        return [
            (replace(self, panel=replace(panel.select(own), game=game), is_part=True), np.flatnonzero(own))
            for place, game in enumerate(shapes.values())
            if (own := shape == place).any()
        ]

    @cached_property
    def places(self) -> dict[int, Places]:
        places = {}
        for role in self.roles:
            row = np.flatnonzero(self.column("role_index") == role)
            sequence = np.unique(self.column("sequence")[row], return_inverse=True)[1]
            places[role] = Places(row, self.column("step")[row], self.sets[row], sequence)
        return places

    def column(self, name: str) -> Array:
        return self.panel.rows[name].to_numpy()

    def pieces(self) -> Iterator["Choices"]:
        """The choices of a few whole people at a time, in order, so that scoring takes bounded memory."""
        if self.legal.size <= PIECE:
            yield self
            return
        person, mixed = self.column("person"), self.panel.mixes_conditions
        piece: Array = np.searchsorted(person, person) // max(1, PIECE // self.legal.shape[1])
        for each in np.unique(piece[self.scored]):
            yield replace(self, panel=replace(self.panel.select(piece == each), others_differ=mixed))

    def replay_data(
        self, role: int, model: Model, reads: ModelProperties | None = None
    ) -> list[tuple[ReplayData, Places, Array]]:
        """The role's rows as the model needs them, where each stands, and whether it is learned from, in groups of
        sequences of like length.

        The model learns from the rounds in which all that it needs is known. Raises `NotApplicable` where the data
        cannot give that at all. `reads` is None until the model has been traced, which takes replay data.
        """
        panel, places = self.panel, self.places[role]
        payoff, condition = self.column("payoff")[places.row], self._conditions(role)[1]
        if model.one_game and (changes(condition) & ~changes(places.sequence)).any():
            raise NotApplicable(
                f"model {model.name} learns about one game, and here the game's parameters change while learning"
                " carries on. Use another model."
            )
        is_counting = model.needs == "full" and not model.sees_shares
        if is_counting and len({panel.games[each].players for each in self._conditions(role)[0]}) > 1:
            raise NotApplicable(
                f"model {model.name} learns about one group, and here its size changes while learning carries on. Use"
                " another model."
            )
        revealed, known = self._revealed(role, model, reads.requested if reads else ())
        known, choice_sets = known & panel.teaches[places.row], self._choice_sets(role, model)
        if panel.realised is not None:
            revealed, known = self._under_noise(role, model, reads, revealed, known)
        if reads and reads.payoff:
            if panel.lacks(role, np.isnan(payoff)):
                raise NotApplicable(
                    f"model {model.name} needs every payoff, which {panel.source} cannot give."
                    " Add or name a column of payoffs (`columns={'payoff': 'COLUMN'}`), or of groups."
                )
            known &= ~np.isnan(payoff)
        facts = self.facts(role, model)
        sees_condition = bool(facts["prepared"]) or np.ptp(facts["rounds"]) > 0 or bool(reads and reads.signals)
        columns = {f"column {k}": numbers_in(panel, k, role) for k in model.data_columns if k not in facts["signals"]}
        takes_turns = (reads and reads.matches) or ((choice_sets or columns) and not known.all())
        matches = self._matches(role, known) if takes_turns else None
        groups, width = [], len(Layout.of(panel.game.rules, role).cell_of) * self.legal.shape[1]
        credited = panel.revealed(role, ["chosen"])["chosen"].astype(np.float32) if choice_sets else None
        lengths = np.zeros(places.sequence.max() + 1, int)
        np.maximum.at(lengths, places.sequence, places.step + 1)
        for sequences in by_length(lengths, width):
            own = np.flatnonzero(np.isin(places.sequence, sequences))
            part = Places(places.row[own], places.step[own], places.set[own], numbered(places.sequence[own]))
            steps, turns = lay_out(part, known[own], condition[own] * (sees_condition and not matches)), None
            if matches:
                steps, step = in_turns(part, steps)
                numbers = np.broadcast_arrays(step[:, None], *(each[own[steps.played]] for each in matches))
                turns = UnlearnedSteps(*np.array(numbers, np.int32))
            tally = self._marks(role, steps.places, self.scored[part.row])
            played = condition[own[steps.played]]
            learned = own[steps.learned] if known[own].any() else np.full_like(steps.learned, known.argmax())
            if credited is None:
                moves = self._marks(role, part, part.set >= 0)[
                    part.step[steps.learned], ..., part.sequence[steps.learned]
                ]
            replay_data = ReplayData(
                np.moveaxis(moves, 1, -1) if credited is None else _by_step(credited, learned),
                tally.any(2),
                payoff[learned],
                _by_step(revealed, learned),
                played[:1] if (played == played[0]).all() else played,
                facts,
                None if known[own].all() or choice_sets else tally,
                turns,
                _by_step(choice_sets, own[steps.played]),
                _by_step(columns, own[steps.played]),
            )
            groups.append((replay_data, steps.places, known[own]))
        return groups

    def _choice_sets(self, role: int, model: Model) -> list[ChoiceSets]:
        knowing = model.is_contingent and self.panel.game.rules.is_contingent(role)
        found = [ChoiceSets(*each) for each in self.panel.choice_sets(role, knowing) or ()]
        row, _, decision, _ = self.places[role]
        lacking = [own for each in found if each.known is not None for own in np.isnan(each.known).any(0)]
        if knowing and (count := (np.array(lacking)[decision, np.arange(len(row))] & self.real[row]).sum()):
            raise NotApplicable(
                f"model {model.name} needs all that people knew as they chose, and {self.panel.source} lacks some of"
                f" that for {count:,} choices. Add the groups, or leave out incomplete ones with `where=`."
            )
        return found

    def _under_noise(
        self, role: int, model: Model, reads: ModelProperties | None, revealed: dict[str, Any], known: Array
    ) -> tuple[dict[str, Any], Array]:
        """`revealed` with the moves that took effect, and `known` without the rows in which the model lacks those."""
        panel = self.panel
        if (model.solves_game or (reads and reads.expected)) and panel.has_undeclared_noise:
            raise NotApplicable(
                f"model {model.name} needs expected payoffs, and so the chance that a move is changed, as some are in"
                f" {panel.source}. Give that chance as `noise` in the role's table of the game file."
            )
        realised = self.column("realised_index")[self.places[role].row]
        if reads and reads.realised:
            if (realised < 0).all() or panel.lacks(role, realised < 0):
                raise NotApplicable(
                    f"model {model.name} needs the moves that took effect, which {panel.source} cannot give. Add or"
                    " name a column for them (`columns={'realised': 'COLUMN'}`)."
                )
            known = known & (realised >= 0)
        return revealed | {
            "realised": (realised == np.arange(panel.game.roles[role].width)[:, None]).astype(np.float32)
        }, known

    def _matches(self, role: int, known: Array) -> tuple[Array, Array]:
        """The `match` and the `round_in_match` of the `Setting`, for each of the role's rows."""
        places = self.places[role]
        person, match, round = (self.column(name)[places.row] for name in ("person", "match_index", "round"))
        start = run_starts(changes(places.sequence, match))
        restarted = ~changes(person, match)[start]  # a new treatment within a match counts its rounds anew
        known_before = np.cumsum(known) - known
        round = np.where(known_before == known_before[start], 1, round - restarted * (round[start] - 1))
        return match - match[run_starts(changes(places.sequence))] + 1, round

    def _marks(self, role: int, places: Places, marked: Array) -> Array:
        """How many of the `marked` rows take each action, as [step, set, action, sequence]."""
        decisions = self.panel.game.roles[role].decisions
        width = max(len(each.actions) for each in decisions)
        shape = (places.step.max() + 1, len(decisions), width, places.sequence.max() + 1)
        marks = np.zeros(shape, np.float32)
        np.add.at(marks, (places.step, places.set, self.column("action_index")[places.row], places.sequence), marked)
        return marks

    def facts(self, role: int, model: Model) -> dict[str, Any]:
        """The parts of the `Setting` that depend on the condition, with the role's conditions as the last axis."""
        if model.solves_game and self.panel.mixes_conditions:
            raise NotApplicable(
                f"model {_cause(model, 'solves_game').name} takes everyone in a group to have the same payoffs, and"
                " here the game's parameters differ within groups. Select groups in which they do not, with `where=`."
            )
        games = [self.panel.games[index] for index in self._conditions(role)[0]]
        rounds = [game.protocol.matches_per_sequence * game.protocol.mean_length(game.scope) for game in games]
        signals = {name: np.array([game.parameters[name] for game in games], float) for name in games[0].signals}
        return {"prepared": prepare(model, games, role), "rounds": np.array(rounds), "signals": signals}

    def _conditions(self, role: int) -> tuple[Array, Array]:
        """The conditions that the role meets, and each of its rows' place among them."""
        return np.unique(self.column("condition")[self.places[role].row], return_inverse=True)

    def _revealed(self, role: int, model: Model, requested: tuple[str, ...]) -> tuple[dict[str, Any], Array]:
        """The parts of the model's feedback, with rows last, and whether they are all known in each row."""
        panel, known = self.panel, np.ones(len(self.places[role].row), bool)
        level = model.feedback_in(panel.game.rules, panel.game.protocol)
        names = [*kinds_at(level, panel.game.rules.reveals, on_request=False), *requested]
        revealed = panel.revealed(role, names) if names else {}
        optional = {"shown", *["forgone"] * (model.needs == "full")}  # beliefs can do without the chance draws
        if lacking := set(names) - revealed.keys() - optional:
            name = _cause(model, "needs").name
            wanted = "the others' payoffs" if lacking <= set(requested) - {"play"} else FEEDBACK[level]
            raise NotApplicable(
                f"model {name} needs {wanted}, which {panel.source} cannot give. {panel.missing or ''}".rstrip()
                + " If people saw only their own payoffs, add `protocol={'feedback': 'obtained'}`."
                * (level != model.needs)
            )
        for part in jax.tree.leaves(revealed):
            known &= ~np.isnan(part).reshape(-1, len(known)).any(0)
        return revealed, known


def _by_step(by_row: Any, rows: Array) -> Any:
    """Arrays [..., row] at the rows of a table [step, sequence], as [step, ..., sequence]."""
    return jax.tree.map(lambda each: np.moveaxis(each[..., rows], -2, 0), by_row)


def _cause(model: Model, attribute: str) -> Model:
    """The innermost model from which a nested one has this attribute's value."""
    return next(each for each in reversed(model.members) if getattr(each, attribute) == getattr(model, attribute))
