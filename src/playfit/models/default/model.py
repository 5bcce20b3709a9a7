"""The model `default`: its parameters, and how its parts combine in a round."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import lru_cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array, add_up, once
from playfit.equilibrium.logit import ByValue
from playfit.games import Game, Protocol, Rules
from playfit.games.feedback import FeedbackLevel
from playfit.models.axes import ByAction, Key, Number
from playfit.models.default.first_impression import WARMTH, FirstImpression, Impression
from playfit.models.default.imagination import SLIGHT, Imagination, Strategies, is_told_the_rules
from playfit.models.default.joint_plan import JointPlan, joint_plans, selfish_and_best
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.rules.explorer import Explorer, ExplorerState, Impressions
from playfit.models.setting import Feedback, Setting, highest, total

FEW_OUTCOMES = 16
"""With more outcomes of chance, people judge the others by payoffs as they fell, and not by their averages."""
LEAST_STAKES = 0.1
"""In standard deviations of payoffs. It is added to the stakes that a person has met."""
IMPRECISION = 0.2
"""How far, as a standard deviation, the kindness of an answer strays from its aim."""
REGARD = 0.6
"""The weight of the others' kindness in a round's. The rest is that of one's own."""


class Bond(NamedTuple):
    """What a person makes of the others."""

    warmth: Number
    """Their own, from 0 to 1."""
    trust: Number = 0.0
    """How kind they and the others have lately been to one another, from 0 to 1."""
    opened: Number = 0.0
    """How they opened this match: 1 if with their part in the plan, and -1 if selfishly."""
    experience: Number = 0.0
    """How much better kind openings have paid than selfish ones."""


class Default(Explorer):
    """playfit's own model for any game: a first impression, an attempt at cooperation, and `explorer` beneath them.

    People who are told the rules imagine a round, from its last stage back, with feelings about what the others get.
    That gives their first choice. As far as some outcome is better for all than selfish play, they may open a match
    with their part in it, and then answer kindness in kind. Otherwise they learn as `explorer` does, from their first
    impression on and with the same feelings. People who are not told the rules only learn.

    A fit estimates `eps`, `pi`, `w` and `lam`, and holds the rest unless they are named as `free`.
    """

    prepares_with = tuple(each.name for each in fields(FirstImpression))

    eps: float = parameter(0.113, low=0, high=1)
    novelty: float = parameter(1.18, low=0, fixed=True)
    pi: float = parameter(0.579, low=0, high=1)
    w: float = parameter(0.58, low=0, high=1)
    lam: float = parameter(7.94, low=0)
    anchor: float = parameter(0.533, low=0, fixed=True)
    curiosity: float = parameter(1.91, low=0, fixed=True)
    cap: float = parameter(3.98, low=0, fixed=True)
    settling: float = parameter(0.425, low=0, high=1, fixed=True)
    reach: float = parameter(0.24, low=0.01, fixed=True)

    acuity: float = parameter(5.56, low=0, fixed=True)
    blur: float = parameter(0.159, low=0.01, fixed=True)
    prudence: float = parameter(10.1, low=0, fixed=True)
    intuition: float = parameter(0.633, low=0, high=1, fixed=True)
    fairness: float = parameter(0.393, fixed=True)
    caution: float = parameter(0.501, fixed=True)

    coldness: float = parameter(0.229, low=0, high=1, fixed=True)
    altruism: float = parameter(0.471, fixed=True)
    guilt: float = parameter(0.801, fixed=True)
    anger: float = parameter(1.11, fixed=True)
    envy: float = parameter(0.489, fixed=True)

    goodwill: float = parameter(-1.42, fixed=True)
    variety: float = parameter(2.84, fixed=True)
    shadow: float = parameter(0.467, fixed=True)
    reinforcement: float = parameter(0.151, low=0, fixed=True)
    endgame: float = parameter(0.745, low=0, fixed=True)
    loyalty: float = parameter(5, fixed=True)
    reciprocity: float = parameter(10.8, fixed=True)
    memory: float = parameter(0.939, low=0, high=1, fixed=True)
    shading: float = parameter(0.361, fixed=True)

    def feedback_in(self, rules: Rules, protocol: Protocol) -> FeedbackLevel:
        """Forgone payoffs show what the others did, unless chance blurs them. Expected payoffs are then needed."""
        is_blurred = protocol.reveals("full") and rules.aggregates and (rules.chance or rules.is_noisy)
        if is_blurred and math.prod(len(draw.values) for draw in rules.chance) <= FEW_OUTCOMES:
            return "full"
        return super().feedback_in(rules, protocol)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        if not is_told_the_rules(game):
            return {}
        protocol, length = game.protocol, game.protocol.mean_length(game.scope)
        together = length if protocol.matching == "fixed" or protocol.groups_per_pool == 1 else 1.0
        # Nobody tries for the plan in a single round of two. More rounds, or more people, give more occasion to.
        occasion = 1 - 1 / max(protocol.matches * length * (game.players - 1), 1)
        values = FirstImpression(*(float(getattr(self, name)) for name in self.prepares_with))
        zero, unit, impressions, plans = _thoughts(ByValue.of(game), values, occasion > 0)
        return {
            "impression": np.stack(impressions[role], 1),
            **plans[role]._asdict(),
            "zero": zero,
            "unit": unit,
            "occasion": occasion,
            "rounds together": together,
            "end is known": float(protocol.rounds is not None and together > 1),
        }

    def start(self, setting: Setting, key: Key) -> State:
        if not _knows_the_game(setting):
            return super().start(setting, key)
        traits, _, here = super().start(setting, key)
        warmth = setting.uniform(key, 4)[3]  # the draw that would be the explorer's anchor
        worth = _impression(warmth, setting).worth
        sightings = setting.zeros() + np.where(_told(setting)[0], SLIGHT**3, 1)  # what it counts for beside experience
        known = Impressions(worth, worth, sightings, setting.zeros())
        return (traits._replace(anchor=jnp.asarray(1 / (self.lam + SLIGHT))), known, here), Bond(warmth)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        if not _knows_the_game(setting):
            return super().choose(state, setting, key)
        (traits, known, here), bond = state
        first, stakes = _impression(bond.warmth, setting), here.stakes + LEAST_STAKES
        regret = highest(jnp.where(setting.legal, known.latest, -jnp.inf)) - total(here.last * known.latest)
        content = jnp.exp(-self.lam * jnp.maximum(regret, 0) / stakes)
        traits = traits._replace(pi=once(traits.pi + self.settling * (content - traits.pi)))
        # The explorer's anchor, of one logit, is put on the lasting bias and on nearness to the last choice.
        here = here._replace(stakes=stakes, first=first.bias - _distance(here.last, setting) / self.reach)
        is_given = _is_given(setting)
        informed = replace(setting, first_round=jnp.where(is_given, setting.first_round, first.chances))
        learned = Explorer.choose(self.traced({"novelty": 0.0}), (traits, known, here), informed, key)
        willing, cooperative = self._cooperation(bond, setting)
        willing = once(jnp.where(is_given & (setting.round == 1), 0.0, willing))
        setting.note(warmth=bond.warmth, trust=bond.trust, cooperating=willing)
        mixed: ByAction = willing * cooperative + (1 - willing) * learned
        return mixed

    def _cooperation(self, bond: Bond, setting: Setting) -> tuple[jax.Array, ByAction]:
        """The chance that a person cooperates in this round, and what they choose if so."""
        plan, opens, ahead = _plan(setting), _opens(setting), _rounds_ahead(setting)
        promise = self.shadow * (jnp.log1p(ahead / max(len(setting.rules.seats) - 1, 1)) + plan.log_gain_to_cost)
        will = jnp.where(opens, self.goodwill + bond.experience, self.loyalty - self.reciprocity * (1 - bond.trust))
        will = jax.nn.sigmoid(will + promise + self.variety * (bond.warmth - 0.5))
        near_the_end = setting.prepared["end is known"] * jnp.exp(-math.log(4) * ahead)
        lure = self.endgame * plan.temptation * jnp.sqrt(setting.match) * near_the_end
        willing = plan.matters * once(setting.prepared["occasion"] * will * jnp.exp(-lure))
        aim = once(bond.trust + jax.nn.sigmoid(promise) * (1 - bond.trust) - self.shading * plan.temptation)
        in_kind = setting.logit(-0.5 * ((plan.kindness - aim) / IMPRECISION) ** 2)
        return willing, jnp.where(opens, plan.part, in_kind)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        if not _knows_the_game(setting):
            return super().learn(state, feedback, setting)
        learner, bond = state
        feeling = _impression(bond.warmth, setting).feeling
        return self._taught(learner, feeling, feedback, setting), self._bond_after(bond, feedback, setting)

    def _taught(self, learner: ExplorerState, feeling: ByAction, feedback: Feedback, setting: Setting) -> ExplorerState:
        """Where forgone payoffs are not shown, the surprise of the option taken is shared by its neighbours."""
        chosen, (is_told, is_anywhere), usual = feedback.chosen, _told(setting), learner[1].usual
        moves = total(chosen)
        surprise = _scaled(feedback.payoff, setting) - total(chosen * (usual - feeling)) / jnp.maximum(moves, 1)
        near = moves * jnp.exp(-((_distance(chosen, setting) / self.reach) ** 2))
        seen = jnp.where(is_told, 1.0 * (is_anywhere | (moves > 0)), jnp.where(_places(setting)[0], near, chosen))
        forgone = _scaled(feedback.forgone, setting) if is_told.any() else 0.0
        payoffs = jnp.where(is_told, forgone + feeling, usual + surprise)
        return self.taught(learner, jnp.minimum(seen, 1), payoffs, chosen, setting)

    def _bond_after(self, bond: Bond, feedback: Feedback, setting: Setting) -> Bond:
        """The others were as kind as the most that one could have earned was high, from P to T."""
        plan, opens, chosen, is_told = _plan(setting), _opens(setting), feedback.chosen, _told(setting)[0]
        earned, lost = _scaled(feedback.payoff, setting), total(chosen * plan.sacrifice)
        if is_told.any():
            payoffs = _scaled(feedback.expected if setting.feedback == "full" else feedback.forgone, setting)
            own, moves = total(chosen * payoffs), total(chosen)
            best = jnp.minimum(moves, 1) * highest(jnp.where(setting.legal, payoffs, -1e9))
            lost = jnp.where(is_told, best - own / jnp.maximum(moves, 1), lost)
            earned = own[0, 0] if len(own) == 1 and setting.rules.has_one_choice else earned
        received = once(jnp.clip((earned + add_up(lost)[0] - plan.selfish) / plan.most, 0, 1))
        given, giving = (add_up(total(each) * plan.matters)[0] for each in (chosen * plan.kindness, chosen))
        given = once(jnp.clip((given + SLIGHT**2 * received) / (giving + SLIGHT**2), 0, 1))
        kindness = given + REGARD * (received - given)
        opened = jnp.where(opens, 2 * given - 1, bond.opened)
        return bond._replace(
            trust=kindness + jnp.where(opens, 0.0, self.memory) * (bond.trust - kindness),
            opened=opened,
            experience=bond.experience + self.reinforcement * opened * (earned - plan.selfish) / plan.gain,
        )


def _knows_the_game(setting: Setting) -> bool:
    return "impression" in setting.prepared


def _impression(warmth: Number, setting: Setting) -> Impression:
    """That of each person's temperament, in this round's game."""
    temperament, tables = jnp.int32(warmth * len(WARMTH)), jnp.swapaxes(setting.prepared["impression"], 0, 1)
    return Impression(*(jnp.take_along_axis(each, temperament[None, None, None], 0)[0] for each in tables))


def _scaled(payoffs: jax.Array, setting: Setting) -> jax.Array:
    return (payoffs - setting.prepared["zero"]) / setting.prepared["unit"]


def _told(setting: Setting) -> tuple[Array, Array]:
    """[cell, 1, 1]: whether a round tells what each option would have paid, and whether even if one was not there."""
    none = np.zeros(setting.shape[0], bool)
    answered, elsewhere = setting.rules.lacks_forgone(setting.role) or (none, none)
    return ~answered[:, None, None] & (setting.feedback != "obtained"), ~elsewhere[:, None, None]


def _is_given(setting: Setting) -> Array:
    """[cell, 1, 1]: where `first_round` is set or estimated, and so replaces the first impression."""
    role = setting.rules.roles[setting.role]
    is_set = [role.sets_first_round and (at == 0 or np.ptp(cell.first_round) > 0) for at, cell in enumerate(role.cells)]
    return np.array(np.reshape(is_set, (-1, 1, 1)) | setting.first_round_estimated)


def _places(setting: Setting) -> tuple[Array, Array]:
    """Which cells have amounts for options, and each one's place on their span, from 0 to 1."""
    places = np.zeros(setting.legal.shape, np.float32)
    for cells, amounts in setting.rules.roles[setting.role].scales:
        places[cells, : len(amounts), 0] = (amounts - amounts.min()) / (np.ptp(amounts) or 1)
    return np.array(places.any(1, keepdims=True)), places


def _distance(marks: ByAction, setting: Setting) -> ByAction:
    """Of each amount from the mean of those marked. Options that are no amounts are all at 0."""
    places = _places(setting)[1]
    return jnp.abs(places - once(total(marks * places) / jnp.maximum(total(marks), 1))) if places.any() else 0 * marks


def _plan(setting: Setting) -> JointPlan:
    return JointPlan(*(setting.prepared[name] for name in JointPlan._fields))


def _opens(setting: Setting) -> jax.Array:
    """Whether the round is the first of all, or the first with new partners who will stay."""
    return (setting.round == 1) | ((setting.round_in_match == 1) & (setting.prepared["rounds together"] > 1))


def _rounds_ahead(setting: Setting) -> jax.Array:
    """How many further rounds people expect with their present partners."""
    played = setting.prepared["end is known"] * (setting.round_in_match - 1)
    return jnp.maximum(setting.prepared["rounds together"] - 1 - played, 0)


@lru_cache(maxsize=4096)  # each role asks in turn, for all the conditions
def _thoughts(
    held: ByValue, values: FirstImpression, tries: bool
) -> tuple[float, float, list[Impression], list[JointPlan]]:
    game = Imagination(held.game)
    impressions, plans = values.of(game), [JointPlan(each, 0 * each, 0 * each, 0 * each[:, :1]) for each in game.even]
    if tries:
        plans = joint_plans(game, *_selfish_and_best(held), [each.chances.mean(0) for each in impressions])
    return game.zero, game.unit, impressions, plans


@lru_cache(maxsize=256)  # no parameter bears on them
def _selfish_and_best(held: ByValue) -> tuple[Strategies, Strategies]:
    return selfish_and_best(Imagination(held.game))
