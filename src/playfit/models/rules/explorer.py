from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import once
from playfit.models.axes import ByAction, Key, Number
from playfit.models.model import Model
from playfit.models.parameters import parameter
from playfit.models.sampling.memory import observed
from playfit.models.setting import Feedback, Setting, total


class Traits(NamedTuple):
    eps: jax.Array
    pi: jax.Array
    w: jax.Array
    anchor: jax.Array


class Impressions(NamedTuple):
    """What a person remembers of each action."""

    usual: jax.Array
    latest: jax.Array
    sightings: jax.Array
    unseen_for: jax.Array


class Situation(NamedTuple):
    """What a person remembers of each cell. `first` and `last` mark the choices made there."""

    visits: Number
    mean_payoff: Number
    stakes: Number
    first: jax.Array
    last: jax.Array


ExplorerState = tuple[Traits, Impressions, Situation]


class Explorer(Model):
    """playfit's own learner: explore, repeat, or weigh what each action usually and lately paid.

    In round t a person explores, by `first_round`, with chance eps + (1 - eps) novelty/(novelty + t - 1). Otherwise
    they repeat their last choice with chance pi, or else choose by logit, with precision `lam`, over

        ((1 - w) usual + w latest)/stakes + anchor [it was their first choice]
            + curiosity (rounds since it was seen)/((times seen + 1)(actions - 1)).

    Their eps, pi, w and anchor are uniform between 0 and the parameter. The stakes are the mean distance of the payoffs
    seen from the person's mean payoff until then. `latest` is the last payoff seen of an action, and `usual` the
    running mean of those seen, in which a surprise counts for at most `cap` times the stakes. An action never seen is
    taken to pay the person's mean. In a tree, each cell counts the rounds in which the person moved there.
    """

    uses = "forgone"
    eps: float = parameter(0.096, low=0, high=1)
    novelty: float = parameter(1.0, low=0)
    pi: float = parameter(0.535, low=0, high=1)
    w: float = parameter(0.545, low=0, high=1)
    lam: float = parameter(6.57, low=0)
    anchor: float = parameter(0.543, low=0)
    curiosity: float = parameter(1.88, low=0)
    cap: float = parameter(3.74, low=0)

    def start(self, setting: Setting, key: Key) -> ExplorerState:
        eps, pi, w, anchor = setting.uniform(key, 4)
        traits, nothing = Traits(self.eps * eps, self.pi * pi, self.w * w, self.anchor * anchor), setting.zeros()
        return traits, Impressions(*[nothing] * 4), Situation(0.0, 0.0, 0.0, nothing, nothing)

    def choose(self, state: ExplorerState, setting: Setting, key: Key) -> ByAction:
        traits, known, here = state
        gain = known.usual - here.mean_payoff + traits.w * (known.latest - known.usual)
        others = np.maximum(setting.legal.sum(-2, keepdims=True) - 1, 1).astype(np.float32)
        staleness = known.unseen_for / ((known.sightings + 1) * others)
        appeal = gain / jnp.where(here.stakes > 0, here.stakes, jnp.inf) + traits.anchor * here.first
        deliberate = setting.logit(once(self.lam * (appeal + self.curiosity * staleness)))
        new = jnp.where(here.visits == 0, 1.0, self.novelty / (self.novelty + jnp.maximum(here.visits, 1)))
        explore = traits.eps + (1 - traits.eps) * new
        setting.note(**traits._asdict(), usual=known.usual, latest=known.latest, stakes=here.stakes, exploring=explore)
        return explore * setting.first_round + (1 - explore) * (traits.pi * here.last + (1 - traits.pi) * deliberate)

    def learn(self, state: ExplorerState, feedback: Feedback, setting: Setting) -> ExplorerState:
        return self.taught(state, *observed(feedback, setting), feedback.chosen, setting)

    def taught(
        self, state: ExplorerState, seen: Number, payoffs: jax.Array, chosen: ByAction, setting: Setting
    ) -> ExplorerState:
        """The state once some payoffs are `seen`, each with a weight from 0 to 1."""
        traits, known, before = state
        seen = jnp.broadcast_to(seen, setting.shape)
        here = _after(before, seen, payoffs, chosen, setting)
        sightings, limit = known.sightings + seen, self.cap * here.stakes
        latest = seen * payoffs + (1 - seen) * jnp.where(sightings > 0, known.latest, here.mean_payoff)
        moved = known.usual + seen * jnp.clip(payoffs - known.usual, -limit, limit) / jnp.maximum(sightings, 1)
        unseen_for = (1 - seen) * (known.unseen_for + here.visits - before.visits)
        return traits, Impressions(jnp.where(known.sightings > 0, moved, latest), latest, sightings, unseen_for), here


def _after(here: Situation, seen: jax.Array, payoffs: jax.Array, chosen: ByAction, setting: Setting) -> Situation:
    """Each cell after a round. One in which the person did not move stays as it was."""
    moves = total(chosen)
    last = jnp.where(moves > 0, chosen / jnp.maximum(moves, 1), here.last)
    obtained = total(last * payoffs)
    visits = here.visits + jnp.minimum(moves, 1)
    step = jnp.minimum(moves, 1) / jnp.maximum(visits, 1)
    accustomed = jnp.where(here.visits > 0, here.mean_payoff, obtained)
    distance = total(seen * abs(payoffs - accustomed)) / jnp.maximum(total(seen), 1)
    distance = jnp.where(distance > setting.slack(abs(accustomed)), distance, 0.0)  # rounding error is no stake
    mean_payoff = once(here.mean_payoff + step * (obtained - here.mean_payoff))
    stakes = once(here.stakes + step * (distance - here.stakes))
    return Situation(visits, mean_payoff, stakes, jnp.where(here.visits > 0, here.first, last), last)
