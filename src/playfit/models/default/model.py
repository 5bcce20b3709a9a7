"""The model `default`: its parameters, and how its parts combine in a round."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import NamedTuple

import jax
import jax.numpy as jnp

from playfit.arrays import Array, once
from playfit.games import Game, Protocol, Rules
from playfit.games.feedback import FeedbackLevel
from playfit.models.axes import ByAction, Key, Number
from playfit.models.default.first_impression import FirstImpression
from playfit.models.default.joint_plan import JointPlan, joint_plan
from playfit.models.default.reduced_game import chance_outcomes, is_thought_through, reduced_game
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.rules.explorer import Explorer
from playfit.models.setting import Feedback, Setting, highest, total

FEW_OUTCOMES = 16
"""With more outcomes of chance, people judge the others by payoffs as they fell, and not by their averages."""
IMPRECISION = 0.2
"""How far, as a standard deviation, the kindness of an answer strays from its aim."""
FORESIGHT = 0.25
"""The lure of a known end is this much of itself a round earlier."""


class Bond(NamedTuple):
    """What a person makes of the others."""

    trust: Number
    """How kind they and the others have lately been to one another, from 0 to 1."""
    opened: Number
    """How they opened this match: 1 if with their part in the plan, and -1 if selfishly."""
    experience: Number
    """How much better kind openings have paid than selfish ones."""
    content_with: jax.Array
    """1 for their last action, if no other would have paid more."""


class Default(Explorer):
    """playfit's own model for any game: a first impression, an attempt at cooperation, and `explorer` beneath them.

    People who are told the rules of a game with others form a first impression of it, which gives their first choice
    and guides their exploring. If one outcome is better for all than selfish play, they may open a match with their
    part in it, and then answer kindness in kind for as long as trust and the match last. Otherwise they tend to keep an
    action that they do not regret, or else they learn as `explorer` does. In every other game they only learn.

    A fit estimates `eps`, `pi`, `w` and `lam`, and holds the rest unless they are named as `free`.
    """

    prepares_with = tuple(each.name for each in fields(FirstImpression))

    eps: float = parameter(0.103, low=0, high=1)
    novelty: float = parameter(1.03, low=0, fixed=True)
    pi: float = parameter(0.525, low=0, high=1)
    w: float = parameter(0.585, low=0, high=1)
    lam: float = parameter(7.67, low=0)
    anchor: float = parameter(0.597, low=0, fixed=True)
    curiosity: float = parameter(2.05, low=0, fixed=True)
    cap: float = parameter(3.5, low=0, fixed=True)

    reasoners: float = parameter(0.451, low=0, high=1, fixed=True)
    acuity: float = parameter(6.87, low=0, fixed=True)
    fairness: float = parameter(1.42, fixed=True)
    caution: float = parameter(0.887, fixed=True)

    goodwill: float = parameter(-0.909, fixed=True)
    shadow: float = parameter(0.398, fixed=True)
    reinforcement: float = parameter(0.149, low=0, fixed=True)
    endgame: float = parameter(0.834, low=0, fixed=True)

    loyalty: float = parameter(4.54, fixed=True)
    reciprocity: float = parameter(12.6, fixed=True)
    regard: float = parameter(0.547, low=0, high=1, fixed=True)
    memory: float = parameter(0.915, low=0, high=1, fixed=True)
    shading: float = parameter(0.187, fixed=True)
    settling: float = parameter(0.435, low=0, high=1, fixed=True)

    def feedback_in(self, rules: Rules, protocol: Protocol) -> FeedbackLevel:
        """Forgone payoffs show what the others did, unless chance blurs them. Expected payoffs are then needed."""
        if is_thought_through(rules, protocol):
            simultaneous = rules.normal_form()
            if (rules.chance or simultaneous.is_noisy) and chance_outcomes(simultaneous) <= FEW_OUTCOMES:
                return "full"
        return super().feedback_in(rules, protocol)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        if not is_thought_through(game.rules, game.protocol):
            return {}
        reduced, protocol = reduced_game(game), game.protocol
        impression = FirstImpression(*(float(getattr(self, name)) for name in self.prepares_with))
        match_length = protocol.mean_length(game.scope)
        together = match_length if protocol.matching == "fixed" or protocol.groups_per_pool == 1 else 1.0
        # Nobody tries for the plan in a single round of two. More rounds, or more people, give more occasion to.
        occasions = protocol.matches * match_length * (game.players - 1)
        return {
            "impression": impression.of(reduced, role),
            **(joint_plan(reduced, role) if occasions > 1 else JointPlan.none(game.roles[role].width))._asdict(),
            "can rest on": reduced.can_rest_on(role),
            "occasion": 1 - 1 / occasions,
            "rounds together": together,
            "end is known": float(protocol.rounds is not None and together > 1),
        }

    def start(self, setting: Setting, key: Key) -> State:
        if not _knows_the_game(setting):
            return super().start(setting, key)
        unanchored = self.traced({"anchor": 0.0})  # the first impression takes the anchor's place
        return Explorer.start(unanchored, setting, key), Bond(0.0, 0.0, 0.0, setting.zeros())

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        if not _knows_the_game(setting):
            return super().choose(state, setting, key)
        learner, bond = state
        is_given = setting.first_round_estimated or setting.rules.roles[setting.role].sets_first_round
        first_round = setting.first_round if is_given else _instinct(setting)
        learned = super().choose(learner, replace(setting, first_round=first_round), key)
        kept = jnp.where(_opens(setting), 0.0, self.settling) * bond.content_with
        selfish = kept + (1 - total(kept)) * learned
        willing, cooperative = self._cooperation(bond, setting)
        willing = once(jnp.where(setting.round == 1, 0.0, willing) if is_given else willing)
        mixed: ByAction = willing * cooperative + (1 - willing) * selfish
        return mixed

    def _cooperation(self, bond: Bond, setting: Setting) -> tuple[jax.Array, ByAction]:
        """The chance that a person cooperates in this round, and what they choose if so."""
        plan, opens, ahead = _plan(setting), _opens(setting), _rounds_ahead(setting)
        promise = self.shadow * (jnp.log1p(ahead / (len(setting.rules.seats) - 1)) + plan.log_gain_to_cost / 2)
        will = jnp.where(opens, self.goodwill + bond.experience, self.loyalty - self.reciprocity * (1 - bond.trust))
        near_the_end = setting.prepared["end is known"] * jnp.exp(ahead * math.log(FORESIGHT))
        lure = self.endgame * plan.temptation * jnp.sqrt(setting.match) * near_the_end
        willing = plan.exists * setting.prepared["occasion"] * jax.nn.sigmoid(will + promise) * jnp.exp(-lure)
        aim = once(bond.trust + jax.nn.sigmoid(promise) * (1 - bond.trust) - self.shading * plan.temptation)
        in_kind = setting.logit(-0.5 * ((plan.kindness[None] - aim) / IMPRECISION) ** 2)
        return willing, jnp.where(opens, plan.part[None], in_kind)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        if not _knows_the_game(setting):
            return super().learn(state, feedback, setting)
        learner, bond = state
        plan, opens = _plan(setting), _opens(setting)
        payoffs = feedback.expected if setting.feedback == "full" else feedback.forgone
        earned, best = total(feedback.chosen * payoffs)[0, 0], once(highest(payoffs))[0, 0]
        given = jnp.clip(total(feedback.chosen * plan.kindness)[0, 0], 0, 1)
        received = jnp.clip((total(plan.part * payoffs)[0, 0] - plan.sucker) / plan.at_stake, 0, 1)
        kindness = given + self.regard * (received - given)
        has_no_regret = earned >= best - setting.slack(abs(best))
        opened = jnp.where(opens, 2 * given - 1, bond.opened)
        bond = Bond(
            trust=kindness + jnp.where(opens, 0.0, self.memory) * (bond.trust - kindness),
            opened=opened,
            experience=bond.experience + self.reinforcement * opened * (earned - plan.punishment) / plan.gain,
            content_with=feedback.chosen * setting.prepared["can rest on"] * has_no_regret,
        )
        return super().learn(learner, feedback, setting), bond


def _knows_the_game(setting: Setting) -> bool:
    return "impression" in setting.prepared


def _instinct(setting: Setting) -> ByAction:
    """How people choose at first and when they explore. If play can rest nowhere, they explore unpredictably."""
    can_rest = total(setting.prepared["can rest on"][None]) > 0
    return jnp.where(can_rest | (setting.round == 1), setting.prepared["impression"][None], setting.evenly())


def _plan(setting: Setting) -> JointPlan:
    return JointPlan(*(setting.prepared[name] for name in JointPlan._fields))


def _opens(setting: Setting) -> jax.Array:
    """Whether the round is the first of all, or the first with new partners who will stay."""
    return (setting.round == 1) | ((setting.round_in_match == 1) & (setting.prepared["rounds together"] > 1))


def _rounds_ahead(setting: Setting) -> jax.Array:
    """How many further rounds people expect with their present partners."""
    played = setting.prepared["end is known"] * (setting.round_in_match - 1)
    return jnp.maximum(setting.prepared["rounds together"] - 1 - played, 0)
