"""Every term's score of every option, replayed once and kept for the search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import ClassVar

import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.engine import replaying
from playfit.errors import InputError
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.first_round import FirstRound
from playfit.estimation.likelihood.forecasting.role_data import role_replay
from playfit.models import Rule, Term
from playfit.models.axes import ByAction, Key
from playfit.models.layout import Layout
from playfit.models.model import State
from playfit.models.positions import Positions
from playfit.models.setting import Setting

RATES = np.array([0.015, 0.05, 0.13, 0.3, 0.6, 1.0])
"""The rates of forgetting at which scores are stored. Between them they are interpolated."""
_MOST_SCORES = 90_000_000
"""Where everyone's scores would be more numbers than this, only those of a random share of the people are stored."""


class _Recorder(Rule):
    """Leaves in `setting.worked_out` each term's score, and the gates of its last few with the round's number."""

    compiled_in = ("gates",)
    gates: ClassVar[int]

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        known = replace(setting, past=state[1])
        for at, (term, own) in enumerate(zip(self.terms[: -self.gates], state[2], strict=False)):
            setting.worked_out[str(at)] = (term.score(own, known) + setting.zeros()).astype(jnp.float32)
        gates = [*(term.gate(known) for term in self.terms[-self.gates :]), setting.round]
        setting.worked_out["gates"] = jnp.stack([each + setting.zeros()[:, :1] for each in gates])
        return setting.evenly()


@dataclass(frozen=True, eq=False)
class Stored:
    """Choices as a conditional logit sees them: each is of an `option` in a cell. Arrays end in the panel's `rows`.

    A person's first round is left out, since a fit gives it probabilities of its own.
    """

    terms: Sequence[Term]
    gated: Sequence[Term]
    people: Array
    """Marks of the panel's rows whose people are stored."""
    rows: Array
    option: Array
    closed: Array
    """[option, row]: 0 for an option that is open, and far below that for any other."""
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
        gates, legal = np.zeros((len(gated) + 1, people.sum()), np.float32), np.zeros((width, people.sum()), bool)
        positions = Positions(tuple((name, 0) for name in recorder.free if name.startswith("rate[")))
        for part, at in choices.by_shape(recorder):
            for role in part.roles:
                replay, _, _, parts = role_replay(part, role, recorder, positions, np.ones((1, 1)), 0 * at, at)
                for data, (place, rate) in product(parts, enumerate(RATES)):
                    found = replaying.worked_out((replay, positions), data, np.array([[rate]]))
                    row, step, _, sequence = data.places
                    cell, legal_in = choices.column("cell")[row], Layout.of(replay.rules, role).legal
                    for number, table in ((k, each) for k, each in enumerate(scores) if place < len(each)):
                        table[place][: legal_in.shape[1], row] = np.asarray(found[str(number)])[
                            step, cell, :, sequence
                        ].T
                    gates[:, row] = np.asarray(found["gates"])[step, :, cell, 0, sequence].T
                    legal[: legal_in.shape[1], row] = legal_in[cell].T
        kept = np.flatnonzero((gates[-1] > 1) & choices.scored)
        if not len(kept):
            raise InputError(f"{panel.source}: nobody chooses again after feedback, so there is no rule of learning.")
        for number, table in enumerate(scores):  # about their means, for single precision
            scores[number] = table.take(kept, -1) - table.mean(1, keepdims=True).take(kept, -1)
            if not np.isfinite(scores[number]).all():
                raise InputError(f"term {terms[number]!r} gives a score that is not a finite number. Correct it.")
        rows, closed = np.flatnonzero(people)[kept], np.float32(-1e4) * ~legal.take(kept, -1)
        distinct = np.sort(np.unique(gates[:-1, kept], axis=0, return_index=True)[1])
        own, gates = [gated[at] for at in distinct], gates[np.ix_(distinct, kept)]
        return cls(terms, own, people, rows, whole.column("option")[rows], closed, scores, gates)

    @cached_property
    def screened(self) -> tuple[list[tuple[int, float]], Array]:
        """The terms and rates that score tests take, and their scores as [row, each of those, option]."""
        listed = [(term, at) for term, table in enumerate(self.scores) for at in range(len(table) > 1, len(table), 2)]
        return [(term, RATES[at]) for term, at in listed], np.stack([self.scores[k][at].T for k, at in listed], 1)

    @cached_property
    def variances(self) -> list[float]:
        return [float(table[len(table) // 2].var(0).mean()) for table in self.scores]

    def constants(self, choices: Choices, fitted: Array, estimated: Sequence[int]) -> Array:
        """The features [feature, option, row] of the start that lasts, in the roles whose start is `estimated`."""
        found, cell = [], choices.column("cell")
        for role in estimated:
            first_round, places = (
                FirstRound.of(choices, role, 0 * cell, fitted, "contrasts", (True,)),
                choices.places[role],
            )
            own = np.zeros((first_round.observed.shape[1], len(self.closed), len(cell)), np.float32)
            for part, at in (each for each in choices.by_shape() if role in each[0].roles):
                rows = at[part.places[role].row]
                features = first_round.features(part.panel.game.rules, np.arange(places.sequence.max() + 1))[
                    : len(own), 0
                ]
                sequence = places.sequence[np.searchsorted(places.row, rows)]
                own[:, : features.shape[2], rows] = features[:, cell[rows], :, sequence].transpose(1, 2, 0)
            found += [each[:, self.rows] for each in own if each.any()]
        return np.reshape(found, (-1, *self.closed.shape))
