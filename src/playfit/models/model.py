"""The base of every model: a frozen dataclass of parameters with three pure functions."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields
from functools import cache
from typing import Any, ClassVar, Self, TypeAlias

import jax

from playfit.arrays import Array
from playfit.errors import InputError, NotApplicable, located, unknown
from playfit.games import Game, Protocol, Simultaneous, Tree
from playfit.games.protocol import FEEDBACK, FeedbackLevel
from playfit.models.parameters import FREE, Parameter
from playfit.models.setting import Feedback, Setting
from playfit.shell import quoted

State: TypeAlias = Any
"""Arrays, alone or in tuples and dicts. A model's functions return new ones and change none."""


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Model:
    """A rule of play. Subclass it, declare parameters as annotated fields, and write `start`, `choose` and `learn`.

    The functions act on many people at once: people are the last axis of every array, and actions the one before.
    Inside them a parameter is a JAX number, or one number a person. `Ewa(phi=0.8)` names a value, which a fit holds,
    `Ewa(rho="phi")` ties one parameter to another, and `Ewa(n0="free")` has a fit estimate one that is usually fixed.
    """

    name: ClassVar[str]
    needs: ClassVar[FeedbackLevel] = "obtained"
    """The least feedback from which the model can learn."""
    uses: ClassVar[FeedbackLevel | None] = None
    """The most feedback that it can use, if that is more than it needs. `setting.feedback` says which it gets."""
    smooth: ClassVar[bool] = True
    """Whether the probabilities have useful gradients in the parameters."""
    by_set: ClassVar[bool] = False
    """Whether, in a tree, the model's arrays run over information sets, so that sets of one cell may differ."""
    one_game: ClassVar[bool] = False
    """Whether what is learned holds only while the game's parameters stay the same."""
    prepares_with: ClassVar[tuple[str, ...]] = ()
    """The parameters that `prepare` reads. A fit then prepares anew for each value that it tries."""
    keeps_seat: ClassVar[bool] = False
    """Whether play belongs to a group's seats and not to people, so that rematching leaves it alone."""

    first_round_note: ClassVar[str] = ""
    """What `first_round` means to the model, if it is not simply its choice probabilities in the first round."""

    def __init_subclass__(cls) -> None:
        cls.name = cls.__dict__.get("name", cls.__name__.lower())
        dataclass(frozen=True, init=False, repr=False, eq=False, kw_only=True)(cls)
        jax.tree_util.register_pytree_node(cls, cls._flatten, cls._unflatten)

    def __init__(self, **values: float | str) -> None:
        declared = self.declared()
        with located(f"model {self.name}"):
            for name in values.keys() - declared.keys():
                raise unknown("parameter", name, declared)
            ties = {name: to for name, to in values.items() if isinstance(to, str) and to in declared}
            freed = {name: FREE for name, to in values.items() if to == FREE and not declared[name].whole}
            checked = {name: declared[name].checked(name, values[name]) for name in values.keys() - {*ties, *freed}}
            for name, to in ties.items():
                if to in ties or not declared[name].covers(declared[to]):
                    raise InputError(f"{name} cannot be tied to {to}. Tie it to an untied parameter within its bounds.")
        found = {name: each.default for name, each in declared.items()} | checked
        given = {name: (freed | checked | ties)[name] for name in declared if name in values}
        self.__dict__.update(found | {name: found[to] for name, to in ties.items()}, _named=given)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        """Work out, in NumPy, what the model takes from the game, or raise `NotApplicable`.

        The arrays come back as `setting.prepared`, with a last axis for people, and padded with zeros to one shape
        where conditions differ.
        """
        return {}

    def start(self, setting: Setting, key: Array) -> State:
        """Draw each person's lasting traits and set up their memory."""
        return ()

    def choose(self, state: State, setting: Setting, key: Array) -> Array:
        """The probability of each action, as [cell, action, person]. `key` is for noise within the round."""
        raise InputError(f"model {self.name}: add the method `choose(self, state, setting, key)`.")

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        """The state after a round."""
        return state

    @classmethod
    @cache
    def declared(cls) -> dict[str, Parameter]:
        """The parameters by name."""
        return {
            each.name: each.metadata.get("parameter") or Parameter(None if each.default is MISSING else each.default)
            for each in fields(cls)
        }

    @classmethod
    def summary(cls) -> str:
        return (inspect.getdoc(cls) or "").partition("\n")[0]

    @property
    def values(self) -> dict[str, Any]:
        """Every parameter's value: None where none is given or published."""
        return {name: getattr(self, name) for name in self.declared()}

    @property
    def named(self) -> dict[str, float | str]:
        """What was given: a value, `free`, or the name of the parameter to which this one is tied."""
        return dict(self.__dict__.get("_named", {}))

    @property
    def free(self) -> dict[str, Parameter]:
        """The parameters that a fit estimates."""
        named = self.named
        return {
            name: each
            for name, each in self.declared().items()
            if (named[name] == FREE if name in named else not (each.whole or each.fixed))
        }

    @property
    def members(self) -> list["Model"]:
        """The models that do the work: this one, unless it is made of others."""
        return [self]

    def at(self, **values: float | str) -> Self:
        """This model with more values named."""
        return type(self)(**{**self.named, **values})

    def traced(self, values: Mapping[str, Array]) -> Self:
        """This model with arrays, unchecked, in place of some values and of those tied to them."""
        tied = {name: values[to] for name, to in self.named.items() if isinstance(to, str) and to in values}
        model = object.__new__(type(self))
        model.__dict__.update(self.values | dict(values) | tied)
        return model

    def check(self, game: Game) -> None:
        """Refuse a protocol that withholds what the model learns from."""
        if not game.protocol.reveals(self.needs):
            raise NotApplicable(
                f'model {self.name} needs {FEEDBACK[self.needs]} (feedback = "{self.needs}"), but the protocol of'
                f' {game.source} has feedback = "{game.protocol.feedback}". Change the protocol or use another model.'
            )
        if self.needs == "forgone":
            self.check_forgone(game)
        for role in game.rules.roles if isinstance(game.rules, Tree) else ():
            if not role.sets:
                raise NotApplicable(f"{game.source}: {role.name} never moves. Remove that player from the game.")

    def feedback_in(self, rules: Simultaneous | Tree, protocol: Protocol) -> FeedbackLevel:
        """The level of feedback that the model gets. A tree has no forgone payoffs to add to what it needs."""
        if self.uses is None or isinstance(rules, Tree):
            return self.needs
        return self.uses if protocol.reveals(self.uses) else protocol.feedback

    def check_forgone(self, game: Game) -> None:
        if isinstance(game.rules, Tree):
            raise NotApplicable(
                f"model {self.name} needs forgone payoffs, which the game tree {game.source} does not define: they"
                " depend on moves that nobody made. Use a model such as rl, re0 or ba."
            )

    def check_complete(self) -> None:
        """Refuse to play without a value for every parameter."""
        if missing := [name for name, value in self.values.items() if value is None]:
            example = ", ".join(f"{name}=..." for name in missing)
            raise NotApplicable(
                f"model {self.name} has no published value of {' or '.join(missing)}. Give one:"
                f" {quoted(f'{self.name}({example})')}"
            )

    def __repr__(self) -> str:
        named = ", ".join(f"{k}={v}" if isinstance(v, str) else f"{k}={v:.10g}" for k, v in self.named.items())
        return f"{self.name}({named})" if named else self.name

    def _flatten(self) -> tuple[list[Any], tuple[Any, ...]]:
        """Whole numbers and infinities are compiled in. Other values are arguments, so that a search compiles once."""
        declared = self.declared()
        static = {k: v for k, v in self.values.items() if declared[k].whole or (isinstance(v, float) and v == math.inf)}
        ties = tuple((name, to) for name, to in self.named.items() if isinstance(to, str))
        return [value for name, value in self.values.items() if name not in static], (tuple(static.items()), ties)

    @classmethod
    def _unflatten(cls, structure: tuple[Any, ...], rest: Any) -> Self:
        static, ties = structure
        model = object.__new__(cls)
        names = [name for name in cls.declared() if name not in dict(static)]
        model.__dict__.update(static, **dict(zip(names, rest, strict=True)), _named=dict(ties))
        return model
