"""The people of one role with their model. The engine calls a model's code only through `Players`."""

from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array, once
from playfit.errors import InputError, NotApplicable
from playfit.games import Game, Rules
from playfit.games.feedback import KINDS, kinds_at
from playfit.models import Feedback, Model, Setting
from playfit.models.axes import ByPerson, Count, Key
from playfit.models.layout import Layout
from playfit.models.model import State
from playfit.models.randomness import TraitNodes
from playfit.models.setting import Contingent
from playfit.models.wrappers.from_experience import FromExperience


def prepare(model: Model, games: Sequence[Game], role: int) -> dict[str, Array]:
    """What the model takes from each game, zero-padded to one shape, with games as the last axis."""
    for game in games:
        model.check(game)
    parts = [{name: np.asarray(part, float) for name, part in model.prepare(game, role).items()} for game in games]
    if any(part.keys() != parts[0].keys() for part in parts):
        raise NotApplicable(
            f"these conditions differ too much for model {model.name} to take at once. Take them apart."
        )
    stacked = {}
    for name in parts[0]:
        shape = np.max([part[name].shape for part in parts], axis=0).astype(int)
        stacked[name] = np.zeros((*shape, len(games)))
        for index, part in enumerate(parts):
            stacked[name][..., index][tuple(slice(size) for size in part[name].shape)] = part[name]
    return stacked


def zeros_of(name: str, rules: Rules, role: int, people: int) -> Any:
    """Zeros in the shape of a kind of feedback."""

    def zeros(own: int) -> Array:
        sizes = {"other": len(rules.seats) - 1, "cell": len(rules.roles[own].cells), "action": rules.roles[own].width}
        sizes["case"] = rules.cases(own)
        if "role" in KINDS[name].axes and (stages := rules.roles[own].stages):
            sizes |= {"cell": len(stages), "action": max(len(stage.actions) for stage in stages)}
        amounts = max((len(stage.actions) for stage in rules.stages), default=0)
        sizes |= {"whose": 2, "stage": len(rules.stages), "amount": amounts}
        return np.zeros((*(sizes[axis] for axis in KINDS[name].axes if axis in sizes), people))

    if "term" in KINDS[name].axes:
        return dict.fromkeys(rules.shown, zeros(role))
    return tuple(map(zeros, range(len(rules.roles)))) if "role" in KINDS[name].axes else zeros(role)


class Choice(NamedTuple):
    """What a model's `choose` gave, as [information set, action, person]."""

    probabilities: jax.Array
    scores: jax.Array | None = None
    """Where the probabilities are a logit's, its scores. They tell how unlikely an action is when that rounds to 0."""
    contingent: Sequence[Contingent] = ()
    worked_out: Mapping[str, jax.Array] = {}
    """As in the `Setting`."""

    @property
    def logs(self) -> jax.Array:
        """The logarithms of the probabilities."""
        return jnp.log(self.probabilities) if self.scores is None else jax.nn.log_softmax(self.scores, axis=1)


@dataclass(frozen=True)
class Players:
    """Calls a model in single or double precision, whatever the caller's, and checks the shapes that it returns."""

    model: Model
    setting: Setting
    double: bool
    cell_of: Array
    """For each information set, its place along the first axis of the model's arrays."""

    @classmethod
    def of(
        cls, model: Model, rules: Rules, role: int, first_round: jax.Array | Array | None, double: bool, **facts: Any
    ) -> "Players":
        """`first_round` is by cell, or None for the game's own. `facts` are the rest of the `Setting`."""
        layout = Layout.of(rules, role)
        rows = layout.cell_of if model.by_set else slice(None)
        facts["first_round_estimated"] = first_round is not None
        first_round = layout.first_round[..., None] if first_round is None else first_round
        numbers = {"first_round": first_round[rows], **{k: facts.get(k, {}) for k in ("rounds", "prepared", "signals")}}
        kind = jnp.float64 if double else jnp.float32
        model, numbers = jax.tree.map(lambda part: jnp.asarray(part, kind), (model, numbers))
        if facts["feedback"] != "obtained" and rules.lacks_forgone(role):
            model = FromExperience(model)
        actions = {"legal": layout.legal[rows, :, None], "action_values": layout.values[rows, :, None]}
        setting = Setting(rules=rules, role=role, **(facts | numbers | actions))
        return cls(model, setting, double, np.arange(len(layout.cell_of)) if model.by_set else layout.cell_of)

    def told(self, **facts: Any) -> "Players":
        """These people with some fields of their `Setting` changed."""
        return replace(self, setting=replace(self.setting, **facts))

    @property
    def _shares_cells(self) -> bool:
        return bool((self.cell_of != np.arange(len(self.cell_of))).any())

    def start(
        self, key: Key, example: Feedback, identity: jax.Array | None = None, traits: jax.Array | None = None
    ) -> State:
        """The first state, broadcast to the shapes and types that learning will give it.

        `traits` are the uniform numbers [trait, person] that the model draws, if they are not to come from the key.
        """
        setting = replace(self.at(1), identity=identity, traits=None if traits is None else TraitNodes(traits))
        with jax.enable_x64(self.double):
            state = jax.tree.map(jnp.asarray, self.model.start(setting, key))
            for _ in range(4):
                later = jax.eval_shape(lambda earlier: self.learn(earlier, example, 1), state)
                if jax.tree.structure(later) != jax.tree.structure(state):  # type: ignore[operator]
                    raise InputError(f"model {self.model.name}: `learn` must return a state laid out as `start` does.")
                settled = all(jax.tree.leaves(jax.tree.map(lambda a, b: a.shape == b.shape, state, later)))
                state = jax.tree.map(_like, state, later)
                if settled:
                    return state
        raise InputError(f"model {self.model.name}: `learn` keeps changing the shape of the state. Keep it fixed.")

    def choose(self, state: State, key: Key, round: Count) -> jax.Array:
        """Probabilities [information set, action, person]."""
        return self.choice(state, key, round).probabilities

    def choice(self, state: State, key: Key, round: Count) -> Choice:
        setting = self.at(round)
        with jax.enable_x64(self.double):
            returned = self.model.choose(state, setting, key)
            probabilities = jnp.asarray(returned, float)
        shape, wanted = probabilities.shape, self.setting.shape
        if not (2 <= len(shape) <= 3 and all(a in (1, b) for a, b in zip(shape[::-1], wanted[::-1], strict=False))):
            raise InputError(
                f"model {self.model.name}: `choose` returned the shape {shape}. Return [cell, action, person]."
            )
        if not self.setting.legal.all():  # so that weight on an action that a set lacks fails the engine's check
            probabilities = jnp.where(self.setting.legal, probabilities, 0.0)
        scores = setting.scores_of(returned) if shape[-2] > 1 else None
        scores = None if scores is None else self._by_set(scores)
        return Choice(self._by_set(probabilities), scores, setting.contingent, setting.worked_out)

    def inner_values(self, state: State, key: Key, feedback: Feedback, round: Count) -> tuple[dict[str, Any], ...]:
        """What every model has to show of a choice, and what this one notes as it chooses and as it learns.

        A model that notes nothing shows the parts of its state that run over people.
        """
        choosing, learning = (replace(self.at(round), noted={}) for _ in range(2))
        with jax.enable_x64(self.double):
            probabilities = self.model.choose(state, choosing, key)
            self.model.learn(state, feedback, learning)
        usual = {"probability": probabilities, "score": choosing.scores_of(probabilities)}
        if choosing.contingent:  # which is played in place of the cells' probabilities
            usual = {}
        elif not (choosing.noted or learning.noted):
            usual |= {
                f"state{jax.tree_util.keystr(path)}": part
                for path, part in jax.tree.leaves_with_path(state)
                if part.shape in (self.setting.shape, (self.setting.people,))
            }
        found = (usual, choosing.noted or {}, learning.noted or {})
        return tuple(OrderedDict((k, v * jnp.ones(1)) for k, v in each.items() if v is not None) for each in found)

    def _by_set(self, by_cell: jax.Array) -> jax.Array:
        by_cell = jnp.broadcast_to(by_cell, self.setting.shape)
        return by_cell[self.cell_of] if self._shares_cells else by_cell

    def learn(self, state: State, feedback: Feedback, round: Count) -> State:
        with jax.enable_x64(self.double):
            later = jax.tree.map(jnp.asarray, self.model.learn(state, feedback, self.at(round)))
        return later if self.double else jax.tree.map(once, later)  # in a likelihood, gradients would pay for it

    def feedback(
        self,
        moves: jax.Array,
        payoff: jax.Array,
        revealed: Mapping[str, jax.Array],
        match_ends: ByPerson | bool = False,
    ) -> Feedback:
        """`moves` marks the actions taken, by information set."""
        chosen = jax.ops.segment_max(moves, self.cell_of, self.setting.shape[0]) if self._shares_cells else moves
        kind = jnp.float64 if self.double else jnp.float32
        with_cells = partial(jax.tree.map, lambda part: part.reshape(-1, *part.shape[-2:]))
        by_action = {"realised", *(name for name, kind in KINDS.items() if "cell" in kind.axes and not kind.on_request)}
        revealed = {name: with_cells(part) if name in by_action else part for name, part in revealed.items()}
        chosen, payoff, revealed = jax.tree.map(lambda part: once(part.astype(kind)), (chosen, payoff, revealed))
        return Feedback(chosen, payoff, revealed, jnp.broadcast_to(match_ends, self.setting.people))

    def on_request(self, feedback: Feedback, work_out: Callable[[str], jax.Array]) -> Feedback:
        """The feedback with the kinds that are `on_request`, each worked out when the model reads it."""
        names = kinds_at(self.setting.feedback, self.setting.rules.reveals, on_request=True)
        return replace(feedback, revealed={**feedback.revealed, **{name: partial(work_out, name) for name in names}})

    def at(self, round: Count) -> Setting:
        fresh: dict[str, Any] = {"logits": [], "contingent": [], "worked_out": dict(self.setting.worked_out)}
        return replace(self.setting, round=jnp.asarray(round, jnp.int32), **fresh)


def _like(part: jax.Array, later: jax.Array) -> jax.Array:
    return jnp.broadcast_to(part, np.broadcast_shapes(part.shape, later.shape)).astype(later.dtype)
