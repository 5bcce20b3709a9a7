from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, cast

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array, pick
from playfit.errors import InputError
from playfit.games import Game
from playfit.models.axes import ByAction, Count, Key
from playfit.models.model import Model, State
from playfit.models.parameters import Parameter
from playfit.models.setting import Feedback, Setting
from playfit.models.strategies.cooperation import choice, cooperation, outcome
from playfit.models.strategies.machines import Machine, standard_machines

TREMBLE = Parameter(0.05, 0, 0.5)


class Automaton(Model):
    """A strategy with a few states, each with a chance of cooperating and a next state after each outcome.

    Every match starts in the first state. A state that prescribes one action gives the other with chance `tremble`.
    The next state follows the moves that were made, not those prescribed. Dal Bó and Fréchette (2011).
    """

    start_lasts = False
    needs = "full"
    compiled_in = ("machine", "name")
    machine: ClassVar[Machine]

    def __init__(self, *parts: Any, machine: Machine | Mapping[str, Any] | str, **values: float | str) -> None:
        """`machine` is a built-in automaton's name, a `Machine`, or a name and the tables of its file."""
        if isinstance(machine, str):
            machine = standard_machines()[machine]
        elif not isinstance(machine, Machine):
            machine = Machine.of(machine["name"], machine["table"])
        if taken := [name for name in machine.chances if name == "tremble" or hasattr(type(self), name)]:
            raise InputError(f"model {machine.name}: {taken[0]} cannot be the name of a chance. Choose another.")
        vars(self).update(machine=machine, name=machine.name)
        super().__init__(*parts, **values)

    @property
    def own_parameters(self) -> dict[str, Parameter]:
        chances = dict.fromkeys(self.machine.chances, Parameter(0.5, 0, 1))
        return chances | ({"tremble": TREMBLE} if self.machine.trembles else {})

    @property
    def arguments(self) -> dict[str, Any]:
        return {"machine": {"name": self.machine.name, "table": self.machine.table()}}

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        return cooperation(game, self.name)

    def start(self, setting: Setting, key: Key) -> State:
        return jnp.int32(0)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        automata = Automata([self])
        return choice(automata.chance(automata.now(state, 0, setting)), setting)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        automata = Automata([self])
        return automata.after(automata.now(state, 0, setting), outcome(feedback, setting))


class Automata:
    """Several automata's states numbered end to end, so that one array can say where anyone is in any of them."""

    def __init__(self, automata: Sequence[Automaton]) -> None:
        sizes = [len(each.machine.states) for each in automata]
        self._firsts = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        self._states = [(each, state) for each in automata for state in each.machine.states]
        after = np.array([state.after for _, state in self._states]) + np.repeat(self._firsts, sizes)[:, None]
        self._after = after.astype(np.int32).ravel()

    def now(self, state: jax.Array, which: Count | Array, setting: Setting) -> jax.Array:
        """The state in this round, of people who follow the automaton `which`: its first, if a match begins."""
        return jnp.where(setting.round_in_match == 1, jnp.asarray(self._firsts)[which], state)

    def after(self, state: jax.Array, latest: jax.Array) -> jax.Array:
        return cast(jax.Array, pick(self._after, 4 * state + latest, jnp))

    def chance(self, state: jax.Array) -> jax.Array:
        """The chance of cooperating in each state. The automata that tremble must all have the same tremble."""
        given = np.array([0.5 if isinstance(each.cooperate, str) else each.cooperate for _, each in self._states])
        found = pick(given, state, jnp).astype(float)
        if tremblers := [automaton for automaton, _ in self._states if automaton.machine.trembles]:
            tremble = vars(tremblers[0])["tremble"]
            found = jnp.where(found == 1, 1 - tremble, jnp.where(found == 0, tremble, found))
        for place, (automaton, each) in enumerate(self._states):
            if isinstance(each.cooperate, str):
                found = jnp.where(state == place, getattr(automaton, each.cooperate), found)
        return cast(jax.Array, found)
