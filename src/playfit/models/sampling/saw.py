from typing import NamedTuple

import jax
import jax.numpy as jnp

from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.sampling.memory import Memory, OwnMemory, empty_memory
from playfit.models.sampling.sample_means import Tally, can_list
from playfit.models.setting import Feedback, Setting

AnyMemory = Memory | OwnMemory | Tally


class Traits(NamedTuple):
    eps: jax.Array
    w: jax.Array
    rho: jax.Array
    stretch: jax.Array
    """1/(1 - rho), which rescales a uniform number above rho to lie between 0 and 1."""
    weights: list[jax.Array]
    """The weight of each draw in the estimate: (1 - w)/mu for the first mu, and 0 after."""
    mu: jax.Array


class Saw(Model):
    """Sampling and weighting: explore, or take the action that looks best in a small sample of past rounds.

    Each person's eps, w and rho are uniform between 0 and the parameter, and their sample size uniform on 1..mu.
    Round 1 explores, and later rounds with chance eps; exploring follows `first_round`. Otherwise the choice is the
    highest (1 - w) sample mean + w grand mean. A draw is the last round with chance rho, else any past round, and one
    draw serves all actions. Erev, Ert and Roth (2010), section 5.4.

    With identical=1 everyone's traits are the parameters themselves. The paper's players see forgone payoffs; without
    them, each action is sampled from its own experience, and one never tried is taken to pay the person's mean.
    """

    uses = "forgone"
    smooth = False
    eps: float = parameter(0.08, low=0, high=1)
    w: float = parameter(1, low=0, high=1)
    rho: float = parameter(0.4, low=0, high=1)
    mu: int = parameter(3, low=1, high=50, whole=True)
    identical: int = parameter(0, low=0, high=1, whole=True, fixed=True)

    def start(self, setting: Setting, key: Key) -> State:
        eps, w, rho, mu = self.shares(setting, key, 4)
        w, rho, mu = self.w * w, self.rho * rho, jnp.minimum(1 + jnp.floor(self.mu * mu), self.mu)
        weights = [jnp.where(draw < mu, (1 - w) / mu, 0.0) for draw in range(self.mu)]
        memory = Tally.empty(setting) if can_list(setting, self.mu) else empty_memory(setting)
        return Traits(self.eps * eps, w, rho, 1 / jnp.maximum(1 - rho, 1e-30), weights, mu), memory

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        traits, memory = state
        return self.explore(traits, self.exploit(traits, memory, setting, key), setting)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        traits, memory = state
        return traits, self.remembering(memory, feedback, setting)

    def remembering(self, memory: AnyMemory, feedback: Feedback, setting: Setting) -> AnyMemory:
        if isinstance(memory, Tally):
            return memory.after(feedback, setting, self.reach(setting))
        return memory.after(feedback, setting)

    def shares(self, setting: Setting, key: Key, count: int) -> jax.Array:
        """Each person's traits as shares of their parameters, as [trait, person]."""
        return jnp.ones((count, setting.people)) if self.identical else setting.uniform(key, count)

    def reach(self, setting: Setting) -> int:
        """How many of the latest rounds a sample can come from."""
        return setting.horizon

    def explore(self, traits: Traits, otherwise: jax.Array, setting: Setting) -> jax.Array:
        eps = jnp.where(setting.round == 1, 1.0, traits.eps)
        return eps * setting.first_round + (1 - eps) * otherwise

    def exploit(self, traits: Traits, memory: AnyMemory, setting: Setting, key: Key) -> jax.Array:
        setting.note(eps=traits.eps, w=traits.w, rho=traits.rho, mu=traits.mu, grand_mean=memory.mean(setting))
        if isinstance(memory, Tally):
            return memory.best(traits.rho, traits.w, traits.mu, self.mu, setting)
        # One uniform decides both whether a draw is the last round and, rescaled, which round it is if not.
        ages = jnp.maximum(setting.uniform(key, self.mu) - traits.rho, 0.0) * traits.stretch
        sample = memory.sample(ages, traits.weights, self.reach(setting), setting)
        return setting.best(sample + traits.w * memory.mean(setting))
