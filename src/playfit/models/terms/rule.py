"""The additive model: a logit whose score is the sum of named terms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import jax
import jax.numpy as jnp

from playfit.arrays import Array
from playfit.errors import InputError, NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.setting import Feedback, Setting, total
from playfit.models.terms.past import first_past, later_past
from playfit.models.terms.term import Term
from playfit.models.wrappers.wrapper import Wrapper


class Additive(Wrapper):
    """A model to whose logit scores some `terms` are added. Its state is that model's, the `Past`, and each term's."""

    start_lasts = False

    @property
    def terms(self) -> Sequence[Term]:
        raise NotImplementedError

    @property
    def labels(self) -> list[str]:
        """The terms' labels, with a number for each that has come before."""
        own = [term.label for term in self.terms]
        return [label + f"#{own[:at].count(label) + 1}" * (label in own[:at]) for at, label in enumerate(own)]

    def start(self, setting: Setting, key: Key) -> State:
        past = first_past(set().union(*(term.aspects for term in self.terms)), setting)
        own = [term.start(setting, jax.random.fold_in(key, at)) for at, term in enumerate(self.terms)]
        return self.inner.start(setting, key), past, own

    def contributions(self, state: State, setting: Setting) -> Iterator[ByAction]:
        """What each term adds to the scores."""
        setting = replace(setting, past=state[1])
        for at, (term, own) in enumerate(zip(self.terms, state[2], strict=True)):
            stored = setting.worked_out.get(f"score {at}")  # by `discover`, whose fits move nothing but the weights
            yield term.weight * term.gate(setting) * (term.score(own, setting) if stored is None else stored)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        scores = setting.logs(self.inner.choose(state[0], setting, key))
        added = list(self.contributions(state, setting))
        setting.note(**{f"term[{label}]": each for label, each in zip(self.labels, added, strict=True)})
        return setting.logit(sum(added, scores))

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        known, told = replace(setting, past=state[1]), self._told(feedback)
        own = [term.learn(each, told, known) for term, each in zip(self.terms, state[2], strict=True)]
        return self.inner.learn(state[0], feedback, setting), later_past(told, known), own

    def _told(self, feedback: Feedback) -> Feedback:
        return feedback


class _Leanings(Model):
    """What a rule without a model starts from. An estimated start lasts, as the constants of a regression do."""

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        lasts = setting.first_round_estimated | (setting.round == 1)
        return setting.logit(lasts * jnp.log(setting.first_round + 1e-30) + setting.zeros())


class Rule(Additive):
    """A logit whose score is a sum of terms, which `discover` finds. A model may come first, to have them added to it.

    Each term has its own parameters, as in `weight[stay]`.
    """

    takes = (1, 1000)

    def __init__(self, *parts: Model) -> None:
        super().__init__(*parts)
        if strays := [part for part in parts[1:] if not isinstance(part, Term)]:
            raise InputError(f"model rule: {strays[0]!r} is no term. Give at most one model, and give it first.")

    @property
    def inner(self) -> Model:
        return _Leanings() if isinstance(self.parts[0], Term) else self.parts[0]

    @property
    def terms(self) -> Sequence[Term]:
        return [part for part in self.parts if isinstance(part, Term)]

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        if self.needs == "full" and (game.players == 1 or not game.rules.stages):
            raise NotApplicable(f"{game.source} is a tree or has one player, so no term can read the others' play.")
        prepared = {name: array for part in self.parts for name, array in part.prepare(game, role).items()}
        return {**prepared, "length": game.protocol.rounds or 0}

    def _told(self, feedback: Feedback) -> Feedback:
        """Several decisions in one cell share one round's weight."""
        return replace(feedback, chosen=feedback.chosen / jnp.maximum(total(feedback.chosen), 1))

    def _paths(self) -> dict[str, tuple[int | None, str]]:
        marks = [""] * (len(self.parts) - len(self.terms)) + [f"[{label}]" for label in self.labels]
        return {name + marks[at]: (at, name) for at, part in enumerate(self.parts) for name in part._paths()}
