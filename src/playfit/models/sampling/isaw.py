from typing import NamedTuple

import jax
import jax.numpy as jnp

from playfit.arrays import once
from playfit.models.axes import ByAction, Key, Number
from playfit.models.model import State
from playfit.models.parameters import parameter, payoff_reference
from playfit.models.sampling.saw import Saw
from playfit.models.setting import Feedback, Setting, total


class Habit(NamedTuple):
    log_pi: jax.Array
    inertia: Number
    """The chance of repeating the last choice, short of exploring."""
    chosen: jax.Array
    payoffs: jax.Array
    mean_gap: Number


class Isaw(Saw):
    """Inertia, sampling and weighting: `saw` players who repeat their last choice unless payoffs surprise them.

    Short of exploring, a person repeats with chance pi^surprise, their pi being uniform between 0 and the parameter.
    The gap is the mean absolute difference of the payoffs from the last ones and from their grand means. Surprise is
    gap/(mean gap + gap), and the mean gap moves from `first_gap` by 1/rounds. Before round 1, last payoffs and grand
    means are `reference`. Erev, Ert and Roth (2010), section 5.5.

    Without forgone payoffs the gap is that of the action taken. In a tree, the last choice is the last in that cell.
    """

    eps: float = parameter(0.28, low=0, high=1)
    pi: float = parameter(0.4, low=0, high=1)
    first_gap: float = parameter(1e-5, low=0, fixed=True, unit=1)
    reference: float = payoff_reference()

    def start(self, setting: Setting, key: Key) -> State:
        sampling = super().start(setting, key)
        pi = self.pi * self.shares(setting, jax.random.fold_in(key, 1), 1)[0]
        habit = Habit(jnp.log(pi), 0.0, setting.zeros(), setting.zeros() + self.reference, self.first_gap)
        return *sampling, habit

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        traits, memory, habit = state
        setting.note(pi=jnp.exp(habit.log_pi), inertia=habit.inertia)
        deliberate = self.exploit(traits, memory, setting, key)
        return self.explore(traits, habit.inertia * habit.chosen + (1 - habit.inertia) * deliberate, setting)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        traits, memory, habit = state
        mean = memory.mean(setting) + (setting.round == 1) * self.reference
        if setting.feedback == "obtained":
            gap, chosen, payoffs = _from_own_payoff(habit, mean, feedback)
        else:
            chosen, payoffs = feedback.chosen, feedback.forgone
            gap = total(abs(habit.payoffs - payoffs) + abs(mean - payoffs)) / (2 * setting.shape[1])
        gap = once(gap)
        surprise = gap / jnp.maximum(habit.mean_gap + gap, 1e-30)
        setting.note(surprise=surprise)
        inertia = jnp.exp(surprise * jnp.where(surprise > 0, habit.log_pi, 0.0))
        inertia = inertia * total(chosen) if setting.feedback == "obtained" else inertia
        mean_gap = habit.mean_gap + (gap - habit.mean_gap) / setting.rounds
        return (
            traits,
            self.remembering(memory, feedback, setting),
            Habit(habit.log_pi, inertia, chosen, payoffs, mean_gap),
        )


def _from_own_payoff(habit: Habit, mean: jax.Array, feedback: Feedback) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The gap over the actions taken, each cell's last choice, and each action's last payoff."""
    taken, payoff = feedback.chosen, feedback.payoff
    moves = total(taken)
    gap = total(taken * (abs(habit.payoffs - payoff) + abs(mean - payoff))).sum(0) / jnp.maximum(2 * moves.sum(0), 1)
    chosen = jnp.where(moves > 0, taken / jnp.maximum(moves, 1), habit.chosen)
    return gap, chosen, jnp.where(taken > 0, payoff, habit.payoffs)
