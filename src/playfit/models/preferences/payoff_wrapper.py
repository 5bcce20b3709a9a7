"""The base of the wrappers that turn payoffs into utilities."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game, Protocol
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.rules.knowing import KnowsPayoffs
from playfit.models.sampling.ibl import Ibl
from playfit.models.setting import Feedback, Setting
from playfit.models.simple.of_thumb import RuleOfThumb
from playfit.models.stationary.qre import Qre
from playfit.models.utilities import PAYOFF_FACTS, Utilities, outcome_tables
from playfit.models.wrappers.from_experience import FromExperience
from playfit.models.wrappers.wrapper import Wrapper


class PayoffWrapper(Wrapper):
    """Another model that gets a `utility` in place of every payoff: its own, the forgone ones and the others'.

    Where wrappers nest, the outer one acts first. A model that this cannot reach is refused.
    """

    start_lasts = False
    social: ClassVar[bool] = False
    """Whether utility depends on the others' payoffs. If not, it must rise with one's own."""
    reciprocates: ClassVar[bool] = False
    """Whether utility also depends on `kindness`."""
    kindness: ClassVar[Any] = 0.0

    def treated(self, kindness: jax.Array) -> Self:
        """These people when the other has been so kind to them, as the game's term `kindness` has it [..., person]."""
        return self._copy(kindness=kindness)

    def utility(self, own: jax.Array, others: jax.Array) -> jax.Array:
        """What a payoff [..., person] is worth beside the others' [other member, ..., person], if those count."""
        raise NotImplementedError

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        if self.social and game.players == 1:
            raise NotApplicable(f"model {self.name} is about other players' payoffs, and {game.source} has none.")
        for member in reversed(self.inner.members):
            if not self._reaches(member, game, role):
                raise NotApplicable(
                    f"model {self.name} cannot change the payoffs for {member.name}, which works from the rules of"
                    f" {game.source} before play. Put {self.name} directly around a learner such as rl, sfp or ewa."
                )
        prepared = self._told(self.inner).prepare(game, role)
        if not self._has(KnowsPayoffs):
            return prepared
        with_others = any(isinstance(each, PayoffWrapper) and each.social for each in self.members)
        return {**prepared, **outcome_tables(game, role, repr(self), with_others)}

    def start(self, setting: Setting, key: Key) -> State:
        learner, own = self._learner(setting)
        return learner.start(own, key)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        learner, own = self._learner(setting)
        return learner.choose(state, own, key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        if self._only_solves:
            return self.inner.learn(state, feedback, setting)
        nobody = jnp.zeros(0)  # what is not needed is not read, so data need not give it

        def own(name: str, theirs: str, kindness: str) -> jax.Array:
            is_felt = self.reciprocates and kindness in feedback.revealed
            felt = self.treated(getattr(feedback, kindness)) if is_felt else self
            return felt.utility(getattr(feedback, name), getattr(feedback, theirs) if self.social else nobody)

        def others(name: str, own: str) -> jax.Array:
            return self.of_others(getattr(feedback, own) if self.social else nobody, getattr(feedback, name))

        def expected() -> jax.Array:
            if setting.rules.chance:
                raise NotApplicable(
                    f"model {self.name} cannot change the payoffs for {self.inner!r} in this game, because that model"
                    " learns from their averages. Use rl, sfp or ewa."
                )
            return own("expected", "others_forgone", "kindness_forgone")

        def forgone() -> jax.Array:
            if "odds" in feedback.revealed:  # the mean of the utilities, and not the utility of a mean
                return jnp.where(feedback.odds > 0, feedback.odds * changed["prospects"](), 0.0).sum(0)
            return jnp.where(setting.legal, own("forgone", "others_forgone", "kindness_forgone"), 0.0)

        changed: dict[str, Callable[[], jax.Array]] = {
            "forgone": forgone,
            "prospects": partial(own, "prospects", "others_prospects", "kindness_forgone"),
            "expected": expected,
            "others_payoffs": partial(others, "others_payoffs", "payoff"),
            "others_forgone": partial(others, "others_forgone", "forgone"),
            "others_prospects": partial(others, "others_prospects", "prospects"),
        }
        if "odds" in feedback.revealed:
            changed["others_forgone"] = lambda: (feedback.odds * changed["others_prospects"]()).sum(1)
        revealed = {name: changed.get(name, part) for name, part in feedback.revealed.items()}
        told = replace(feedback, payoff=own("payoff", "others_payoffs", "kindness"), revealed=revealed)
        setting.note(utility=told.payoff)
        learner, inner = self._learner(setting)
        return learner.learn(state, told, inner)

    def _learner(self, setting: Setting) -> tuple[Model, Setting]:
        """The inner model and its setting. Where forgone payoffs are not defined, it gets its mean utilities so far."""
        own = self._setting(setting)
        lacks = own.feedback != "obtained" and setting.rules.lacks_forgone(setting.role)
        return FromExperience(self._told(self.inner)) if lacks else self._told(self.inner), own

    def _told(self, model: Model) -> Model:
        """A model inside, in which every equilibrium is among people with these preferences."""
        if isinstance(model, Qre):
            return model._copy(preferences=(*model.preferences, self))
        return model._copy(parts=tuple(map(self._told, model.parts)))

    @property
    def passes_strategies(self) -> bool:
        return True

    @property
    def _only_solves(self) -> bool:
        """Whether nothing inside learns from payoffs, so that no feedback has to tell of them."""
        return all(isinstance(each, Qre) or (each.parts and each.passes_strategies) for each in self.members)

    def of_others(self, own: jax.Array, others: jax.Array) -> jax.Array:
        """The other members' utilities, if they feel as one does oneself."""
        if not self.social:
            return self.utility(others, own)
        everyone = jnp.concatenate([jnp.broadcast_to(own, others.shape[1:])[None], others])
        places = np.arange(len(others))
        return self.utility(others, everyone[places[:, None] + (places[:, None] > places)])

    def _setting(self, setting: Setting) -> Setting:
        """With the feedback that the inner model would get alone, and what each outcome is worth to it."""
        level = self.inner.feedback_in(setting.rules, Protocol(feedback=setting.feedback))
        before = setting.utilities or Utilities.in_money(setting.prepared)
        if before is None:
            return replace(setting, feedback=level)
        own, others = self.utility(before.own, before.others), self.of_others(before.own, before.others)
        lowest = own.min((0, 1)) if self.social else self.utility(before.lowest, before.others)
        if self.social and len(setting.rules.roles) > 1:
            lowest = jnp.minimum(lowest, others.min((0, 1, 2)))
        return replace(setting, feedback=level, utilities=Utilities(own, others, before.beliefs, lowest))

    def _reaches(self, member: Model, game: Game, role: int) -> bool:
        """Whether a model inside takes nothing from the game that a change of payoffs would make wrong."""
        if isinstance(member, PayoffWrapper | Qre) or (member.parts and member.is_contingent and member.keeps_means):
            return True
        if isinstance(member, Ibl):  # it takes only the number of different payoffs
            return not self.social
        prepared = member.prepare(game, role)
        if isinstance(member, KnowsPayoffs):
            return prepared.keys() <= PAYOFF_FACTS
        return len(prepared) <= sum(len(part.prepare(game, role)) for part in member.parts)

    def _has(self, kind: type[Model]) -> bool:
        return any(isinstance(each, kind) for each in self.members)

    def _build_on(self, parts: tuple[Model, ...]) -> None:
        super()._build_on(parts)
        if self._has(Qre):
            own = (shown for shown, (place, _) in self._paths().items() if place is None)
            vars(self)["prepares_with"] = (*self.prepares_with, *own)
        if self._only_solves:
            vars(self).update(needs=self.inner.needs, uses=self.inner.uses)
        if self._has(RuleOfThumb):  # it only ranks utilities, so its choices jump as they change
            vars(self)["smooth"] = False
