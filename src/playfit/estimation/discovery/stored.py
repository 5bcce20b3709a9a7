"""Every term's score of every option, replayed once and kept for the search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.engine import replaying
from playfit.errors import InputError
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.first_round import FirstRound
from playfit.estimation.likelihood.forecasting.forecaster import Forecaster
from playfit.estimation.likelihood.forecasting.role_data import role_replay
from playfit.games.stages import overlap
from playfit.models import Rule, Term
from playfit.models.axes import ByAction, Key
from playfit.models.layout import Layout
from playfit.models.model import State
from playfit.models.positions import Positions
from playfit.models.setting import Setting
from playfit.runtime.xla import on_cpu

RATES = np.array([0.015, 0.05, 0.13, 0.3, 0.6, 1.0])
"""The rates of forgetting at which scores are stored. Between them they are interpolated."""
_MOST_SCORES = 80_000_000
"""Where everyone's scores would be more numbers than this, only those of a random share of the people are stored."""


class Parts(NamedTuple):
    """The few entries of each row that are not 0, as [part, row]."""

    place: Array
    weight: Array

    @classmethod
    def of(cls, table: Array) -> "Parts":
        place = np.argsort(-table, kind="stable")[:, : (table > 0).sum(1).max()]
        return cls(place.T, np.take_along_axis(table, place, 1).T.astype(np.float32))

    def at(self, rows: Array) -> "Parts":
        return Parts(self.place[:, rows], self.weight[:, rows])


class _Recorder(Rule):
    """Leaves in `setting.worked_out` each term's score, and the gates of its last few with the round's number."""

    compiled_in = ("gates",)
    gates: ClassVar[int]

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        known = replace(setting, past=state[1])
        for at, (term, own) in enumerate(zip(self.terms[: -self.gates], state[2], strict=False)):
            setting.worked_out[f"score {at}"] = (term.score(own, known) + setting.zeros()).astype(jnp.float32)
        gates = [*(term.gate(known) for term in self.terms[-self.gates :]), setting.round]
        setting.worked_out["gates"] = jnp.concatenate([each + setting.zeros()[:, :1] for each in gates], 1)
        return setting.evenly()


@dataclass(frozen=True, eq=False)
class Stored:
    """Choices as a conditional logit sees them: among the options of a cell. Arrays end in the panel's `rows`.

    A person's first round is left out, since a fit gives it probabilities of its own.
    """

    terms: Sequence[Term]
    gated: Sequence[Term]
    people: Array
    """Marks of the panel's rows whose people are stored."""
    rows: Array
    cells: Parts
    """Where a person is between cells, scores are the weighted means of theirs, which is nearly the same."""
    taken: Parts
    """The options that stand for the action, each with the share of it that does."""
    closed: Array
    """[option, row]: the logarithm of how many open actions each option stands for."""
    scores: list[Array]
    """For each term, [rate, option, row]. One without a rate has a single entry."""
    gates: Array

    @classmethod
    def of(cls, whole: Choices, terms: Sequence[Term], gated: Sequence[Term], seed: int) -> "Stored":
        panel, recorder, person = whole.panel, _Recorder(*terms, *gated)._copy(gates=len(gated)), whole.column("person")
        width = max(game.roles[role].width for game in panel.games for role in whole.roles)
        rates = [len(RATES) if "rate" in term.free else 1 for term in terms]
        share = _MOST_SCORES / (sum(rates) * width * len(person))
        people = np.random.default_rng(seed).permutation(person.max() + 1)[person] < share * (person.max() + 1)
        choices = replace(whole, panel=replace(panel.select(people), others_differ=panel.mixes_conditions))
        scores = [np.zeros((count, width, people.sum()), np.float32) for count in rates]
        gates, (cells, taken, widths) = np.zeros((len(gated) + 1, people.sum()), np.float32), _faced(choices, width)
        positions = Positions(tuple((name, 0) for name in recorder.free if name.startswith("rate[")))
        for part, at in choices.by_shape(recorder):
            for role in part.roles:
                replay, _, _, parts = role_replay(part, role, recorder, positions, np.ones((1, 1)), 0 * at, at)
                for data, (place, rate) in product(parts, enumerate(RATES)):
                    found = replaying.worked_out((replay, positions), data, np.array([[rate]]))
                    (row, step, _, sequence), count = data.places, found["gates"].shape[1]
                    tables = {f"score {k}": each[place] for k, each in enumerate(scores) if place < len(each)}
                    for name, table in (tables | {"gates": gates}).items():
                        own = np.asarray(found.pop(name))[step, cells.place[:, row].clip(max=count - 1), :, sequence]
                        table[: own.shape[-1], row] = np.einsum("kra,kr->ar", own, cells.weight[:, row])
                    found.clear()
        kept = np.flatnonzero((gates[-1] > 1.5) & choices.scored)
        if not len(kept):
            raise InputError(f"{panel.source}: nobody chooses again after feedback, so there is no rule of learning.")
        for number, table in enumerate(scores):  # about their means, for single precision
            scores[number] = table.take(kept, -1) - table.mean(1, keepdims=True).take(kept, -1)
            if not np.isfinite(scores[number]).all():
                raise InputError(f"term {terms[number]!r} gives a score that is not a finite number. Correct it.")
        rows, closed = np.flatnonzero(people)[kept], np.log(widths[kept].T.clip(1e-300)).astype(np.float32, "C")
        distinct = np.sort(np.unique(gates[:-1, kept], axis=0, return_index=True)[1])
        gated, gates = [gated[at] for at in distinct], gates[np.ix_(distinct, kept)]
        return cls(terms, gated, people, rows, cells.at(kept), taken.at(kept), closed, scores, gates)

    @cached_property
    def screened(self) -> tuple[list[tuple[int, float]], Array]:
        """The terms and rates that score tests take, and their scores as [row, each of those, option]."""
        listed = [(term, at) for term, table in enumerate(self.scores) for at in range(len(table) > 1, len(table), 2)]
        return [(term, RATES[at]) for term, at in listed], np.stack([self.scores[k][at].T for k, at in listed], 1)

    @cached_property
    def variances(self) -> list[float]:
        return [float(table[len(table) // 2].var(0).mean()) for table in self.scores]

    def constants(self, choices: Choices, fitted: Array, estimated: Sequence[int]) -> tuple[Array, Array]:
        """The features [feature, option, row] of the start that lasts, in the roles whose start is `estimated`; and
        whether each is a pattern, whose weight lies from 0 to 1."""
        found, patterns = [], []
        for role in estimated:
            start, places = FirstRound.of(choices, role, 0 * fitted, fitted, "contrasts", (True,)), choices.places[role]
            lasting = np.flatnonzero([*~start.of_first_choice, start.pattern_is_fitted])
            own = np.zeros((len(lasting), *self.closed.shape), np.float32)
            for part, at in (each for each in choices.by_shape() if role in each[0].roles):
                rows = np.flatnonzero(np.isin(self.rows, at[part.places[role].row]))
                features = start.features(part.panel.game.rules, np.arange(places.sequence.max() + 1))[lasting, 0]
                cells, sequence = self.cells.at(rows), places.sequence[np.searchsorted(places.row, self.rows[rows])]
                features = features[:, cells.place.clip(max=features.shape[1] - 1), :, sequence]
                own[:, : features.shape[-1], rows] = np.einsum("krfa,kr->far", features, cells.weight)
            found += list(own)
            patterns += list(lasting == len(start.contrasts))
        return np.reshape(found, (-1, *self.closed.shape)), np.array(patterns, bool)


def _faced(choices: Choices, width: int) -> tuple[Parts, Parts, Array]:
    """Each row's `cells` and the options `taken`, and how many open actions each option stands for."""
    cell, most = choices.column("cell"), max(len(role.cells) for game in choices.panel.games for role in game.roles)
    near, covered, widths = np.eye(most)[cell], np.eye(width)[choices.column("option")], np.zeros((len(cell), width))
    for part, at in choices.by_shape():
        for role, places in part.places.items():
            rows, legal = at[places.row], Layout.of(part.panel.game.rules, role).legal
            widths[rows, : legal.shape[1]] = legal[cell[rows]]
            stages = zip(part.panel.game.roles[role].with_cells(), part.panel.choice_sets(role) or (), strict=False)
            decisions = [(own, n[:, k], e[:, k], a[k]) for (_, own), (n, e, a, _) in stages for k in range(len(a))]
            for number, (cells, weights, edges, action) in enumerate(decisions):
                own, options = places.set == number, slice(len(edges) - 1)
                near[rows[own], cells], widths[rows[own], options] = weights.T[own], np.diff(edges.T)[own]
                covered[rows[own], options] = overlap(edges, action, np).T[own]
    return Parts.of(near), Parts.of(covered / widths.clip(1e-9)), widths


def with_scores(forecaster: Forecaster) -> Forecaster:
    """The forecaster of a rule, or of its types, with the terms' scores worked out once for all weights."""
    data = []
    for (replay, _), own in zip(forecaster.program.roles, forecaster.data, strict=True):
        terms = next(each for each in own.model.members if isinstance(each, Rule)).terms
        facts = own.replay_data.facts  # in which a mixture puts each type's number before its names
        facts = facts | {"prepared": {name.removeprefix("0 "): each for name, each in facts["prepared"].items()}}
        recording = own._replace(
            model=_Recorder(*terms, terms[0])._copy(gates=1), replay_data=own.replay_data._replace(facts=facts)
        )
        with on_cpu():
            found = replaying.worked_out((replay, Positions()), recording, np.ones((0, forecaster.subjects)))
        data.append(own._replace(replay_data=own.replay_data._replace(worked_out=found)))
    return replace(forecaster, data=data)
