from typing import NamedTuple

import jax
import jax.numpy as jnp

from playfit.arrays import Array
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.saw import Saw
from playfit.models.setting import Feedback, Setting, total


class Habit(NamedTuple):
    log_pi: Array
    inertia: Array
    """The chance of repeating the last choice, short of exploring."""
    chosen: Array
    payoffs: Array
    mean_gap: Array


class Isaw(Saw):
    """Inertia, sampling and weighting: `saw` players who repeat their last choice unless payoffs surprise them.

    Short of exploring, a person repeats with chance pi^surprise, their pi being uniform between 0 and the parameter.
    The gap is the mean absolute difference of the payoffs from the last ones and from their grand means. Surprise is
    gap/(mean gap + gap), and the mean gap moves from 1e-5 by 1/rounds. Erev, Ert and Roth (2010), section 5.5.
    """

    eps: float = parameter(0.28, low=0, high=1)
    pi: float = parameter(0.4, low=0, high=1)

    def start(self, setting: Setting, key: Array) -> State:
        pi = self.pi * setting.uniform(jax.random.fold_in(key, 1), 1)[0]
        return *super().start(setting, key), Habit(jnp.log(pi), 0.0, setting.zeros(), setting.zeros(), 1e-5)

    def choose(self, state: State, setting: Setting, key: Array) -> Array:
        traits, memory, habit = state
        deliberate = self.exploit(traits, memory, setting, key)
        return self.explore(traits, habit.inertia * habit.chosen + (1 - habit.inertia) * deliberate, setting)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        traits, memory, habit = state
        payoffs = feedback.forgone
        gap = total(abs(habit.payoffs - payoffs) + abs(memory.mean(setting) - payoffs)) / (2 * setting.shape[1])
        surprise = gap / jnp.maximum(habit.mean_gap + gap, 1e-30)
        inertia = jnp.where(habit.log_pi > -jnp.inf, jnp.exp(surprise * habit.log_pi), 0.0)
        mean_gap = habit.mean_gap + (gap - habit.mean_gap) / setting.rounds
        return traits, memory.after(feedback, setting), Habit(habit.log_pi, inertia, feedback.chosen, payoffs, mean_gap)
