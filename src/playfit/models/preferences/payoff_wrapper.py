"""The base of the wrappers that turn payoffs into utilities."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import ClassVar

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
from playfit.models.utilities import PAYOFF_FACTS, Utilities, outcome_tables
from playfit.models.wrappers.wrapper import Wrapper


class PayoffWrapper(Wrapper):
    """Another model that gets a `utility` in place of every payoff: its own, the forgone ones and the others'.

    Where wrappers nest, the outer one acts first. A model that this cannot reach is refused.
    """

    start_lasts = False
    social: ClassVar[bool] = False
    """Whether utility depends on the others' payoffs. If not, it must rise with one's own."""

    def utility(self, own: jax.Array, others: jax.Array) -> jax.Array:
        """What a payoff [..., person] is worth beside the others' [other member, ..., person], if those count."""
        raise NotImplementedError

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        if self.social and game.players == 1:
            raise NotApplicable(f"model {self.name} is about other players' payoffs, and {game.source} has none.")
        takes_forgone = self.inner.feedback_in(game.rules, game.protocol) != "obtained"
        if self.social and takes_forgone and "forgone" in game.rules.reveals and not game.rules.has_one_choice:
            raise NotApplicable(
                f"model {self!r} needs what the others would have earned had one chosen otherwise, which a game with"
                f" stages or private values does not define. Use {self.name}(rl)."
            )
        for member in reversed(self.inner.members):
            if not self._reaches(member, game, role):
                raise NotApplicable(
                    f"model {self.name} cannot change the payoffs for {member.name}, which works from the rules of"
                    f" {game.source} before play. Put {self.name} directly around a learner such as rl, sfp or ewa."
                )
        if not self._has(KnowsPayoffs):
            return super().prepare(game, role)
        with_others = any(isinstance(each, PayoffWrapper) and each.social for each in self.members)
        return {**super().prepare(game, role), **outcome_tables(game, role, repr(self), with_others)}

    def start(self, setting: Setting, key: Key) -> State:
        return self.inner.start(self._setting(setting), key)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        return self.inner.choose(state, self._setting(setting), key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        nobody = jnp.zeros(0)  # what is not needed is not read, so data need not give it

        def own(name: str, theirs: str) -> jax.Array:
            if (name == "expected" and setting.rules.chance) or (name == "forgone" and not setting.rules.exact_forgone):
                raise NotApplicable(
                    f"model {self.name} cannot change the payoffs for {self.inner!r} in this game, because that model"
                    f" learns from their averages. Use {'rl, sfp or ewa' if setting.rules.exact_forgone else 'rl'}."
                )
            return self.utility(getattr(feedback, name), getattr(feedback, theirs) if self.social else nobody)

        def others(name: str, own: str) -> jax.Array:
            return self._of_others(getattr(feedback, own) if self.social else nobody, getattr(feedback, name))

        changed = {
            "forgone": partial(own, "forgone", "others_forgone"),
            "expected": partial(own, "expected", "others_forgone"),
            "others_payoffs": partial(others, "others_payoffs", "payoff"),
            "others_forgone": partial(others, "others_forgone", "forgone"),
        }
        revealed = {name: changed.get(name, part) for name, part in feedback.revealed.items()}
        told = replace(feedback, payoff=own("payoff", "others_payoffs"), revealed=revealed)
        return self.inner.learn(state, told, self._setting(setting))

    def _of_others(self, own: jax.Array, others: jax.Array) -> jax.Array:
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
        own, others = self.utility(before.own, before.others), self._of_others(before.own, before.others)
        lowest = own.min((0, 1)) if self.social else self.utility(before.lowest, before.others)
        if self.social and len(setting.rules.roles) > 1:
            lowest = jnp.minimum(lowest, others.min((0, 1, 2)))
        return replace(setting, feedback=level, utilities=Utilities(own, others, before.beliefs, lowest))

    def _reaches(self, member: Model, game: Game, role: int) -> bool:
        """Whether a model inside takes nothing from the game that a change of payoffs would make wrong."""
        if isinstance(member, PayoffWrapper):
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
        if self._has(RuleOfThumb):  # it only ranks utilities, so its choices jump as they change
            vars(self)["smooth"] = False
