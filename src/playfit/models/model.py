"""The base of every model: a frozen dataclass of parameters with three pure functions."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields
from functools import cache
from typing import Any, ClassVar, Self, TypeAlias

import jax

from playfit.arrays import Array
from playfit.errors import InputError, NotApplicable, listing, located, unknown
from playfit.games import Game, Protocol, Rules
from playfit.games.feedback import FEEDBACK, FeedbackLevel
from playfit.models.axes import ByAction, Count, Key, Number
from playfit.models.parameters import FREE, Parameter
from playfit.models.setting import Feedback, Setting
from playfit.shell import quoted

State: TypeAlias = Any
"""JAX arrays, alone or in tuples and dicts. Each model lays out its own, and may annotate it with that type.

A model's functions return a new state, and never change the one that they are given.
"""

_INHERITED = ("by_set", "one_game", "keeps_seat", "solves_game", "start_lasts", "is_contingent")
"""What holds of a model if it holds of any of its parts."""


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Model:
    """A rule of play. Subclass it, declare parameters as annotated fields, and write `start`, `choose` and `learn`.

    The functions act on many people at once: people are the last axis of every array, and actions the one before.
    Inside them a parameter is a JAX number, or one number a person. `Ewa(phi=0.8)` names a value, which a fit holds,
    `Ewa(rho="phi")` ties one parameter to another, and `Ewa(n0="free")` has a fit estimate one that is usually fixed.

    A model may be built on others, its `parts`, as in `Lapse(Ewa(), rate=0.1)`. It then has their parameters too.

    Parameters
    ----------
    *parts
        The models on which this one is built, if it is a wrapper or a mixture.
    **values
        By parameter: a number, `"free"`, or the name of the parameter to which it is tied.

    Examples
    --------
    >>> class Tally(playfit.Model):
    ...     lam: float = playfit.parameter(1.0, low=0, unit=-1)
    ...
    ...     def start(self, setting, key):
    ...         return setting.zeros()
    ...
    ...     def choose(self, earned, setting, key):
    ...         return setting.logit(self.lam * earned)
    ...
    ...     def learn(self, earned, feedback, setting):
    ...         return earned + feedback.chosen * feedback.payoff
    >>> len(playfit.simulate("stag-hunt", Tally(lam=0.5), groups=4, protocol={"rounds": 2}).table)
    16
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
    solves_game: ClassVar[bool] = False
    """Whether it plays an equilibrium, which takes one game for the whole group."""
    is_contingent: ClassVar[bool] = False
    """Whether it gives a `Contingent` strategy, in a game whose information sets are finer than a learner's cells."""
    works_out: ClassVar[bool] = False
    """Whether it fills in `setting.worked_out`."""
    keeps_means: ClassVar[bool] = False
    """Whether this wrapper's probabilities are linear in its parts', so that those may be averaged over their noise."""
    sees_shares: ClassVar[bool] = False
    """Whether it reads the others' moves only as shares, so that one compilation serves groups of every size."""
    start_lasts: ClassVar[bool] = True
    """Whether `first_round` still bears on choices after a person's first. A fit then estimates the two apart.

    A wrapper says this of itself alone."""
    first_round_note: ClassVar[str] = ""
    """What `first_round` means to the model, if it is not simply its choice probabilities in the first round."""

    parts: ClassVar[tuple["Model", ...]] = ()
    """The models on which this one is built."""
    takes: ClassVar[tuple[int, int]] = (0, 0)
    """The fewest and the most `parts` that it may have."""
    compiled_in: ClassVar[tuple[str, ...]] = ()
    """Further attributes that shape the compiled code. They must be hashable."""
    arrays: ClassVar[tuple[str, ...]] = ()
    """Further attributes that hold numbers."""

    def __init_subclass__(cls) -> None:
        cls.name = cls.__dict__.get("name", cls.__name__.lower())
        dataclass(frozen=True, init=False, repr=False, eq=False, kw_only=True)(cls)
        jax.tree_util.register_pytree_node(cls, cls._flatten, cls._unflatten)

    def __init__(self, *parts: "Model", **values: float | str) -> None:
        with located(f"model {self.name}"):
            _check_parts(self, parts)
        self._build_on(parts)
        self._name(values)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        """Work out, in NumPy, what the model takes from the game, or raise `NotApplicable`.

        The arrays come back as `setting.prepared`, with a last axis for people, and padded with zeros to one shape
        where conditions differ.

        Parameters
        ----------
        game
            One condition's game.
        role
            The place, in `game.roles`, of the role that the model plays.
        """
        return {}

    def prepares_in(self, game: Game) -> tuple[str, ...]:
        """Those of `prepares_with` that `prepare` reads in this game.

        Parameters
        ----------
        game
            One condition's game.
        """
        reads = type(self).prepares_with or any(part.prepares_in(game) for part in self.parts)
        return self.prepares_with if reads else ()

    def start(self, setting: Setting, key: Key) -> State:
        """Draw each person's lasting traits and set up their memory.

        Parameters
        ----------
        setting
            What people know before the first round.
        key
            A random key for lasting traits, to give to `setting.uniform`.

        Returns
        -------
        State
            An array, or a tuple or mapping of arrays, each with people as its last axis.
        """
        return ()

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        """The probability of each action, as [cell, action, person]. `key` is for noise within the round.

        Parameters
        ----------
        state
            What `start` or the last `learn` returned.
        setting
            What people know in this round.
        key
            A random key, new in each round, to give to `setting.uniform`.
        """
        raise InputError(f"model {self.name}: add the method `choose(self, state, setting, key)`.")

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        """The state after a round.

        Parameters
        ----------
        state
            The state before the round. The one returned must have the same shapes.
        feedback
            What the round revealed.
        setting
            What people knew in that round.
        """
        return state

    @classmethod
    @cache
    def declared(cls) -> dict[str, Parameter]:
        """The parameters that the class declares, by name."""
        return {
            each.name: each.metadata.get("parameter") or Parameter(None if each.default is MISSING else each.default)
            for each in fields(cls)
        }

    @classmethod
    def summary(cls) -> str:
        """The first line of the docstring."""
        return (inspect.getdoc(cls) or "").partition("\n")[0]

    @property
    def own_parameters(self) -> dict[str, Parameter]:
        """Those that do not belong to a part."""
        return self.declared()

    @property
    def owners(self) -> dict[str, tuple["Model", str]]:
        """For each parameter, by the name that results print: the model that declares it, and its name there."""
        return {
            shown: (self, name) if place is None else self.parts[place].owners[name]
            for shown, (place, name) in self._paths().items()
        }

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Every parameter's declaration, those of the parts included."""
        return {shown: owner.own_parameters[name] for shown, (owner, name) in self.owners.items()}

    @property
    def values(self) -> dict[str, Any]:
        """Every parameter's value: None where none is given or published."""
        return {shown: getattr(owner, name) for shown, (owner, name) in self.owners.items()}

    @property
    def named(self) -> dict[str, float | str]:
        """What was given: a value, `free`, or the name of the parameter to which this one is tied."""
        given = {shown: owner.own_named.get(name) for shown, (owner, name) in self.owners.items()}
        return {shown: value for shown, value in given.items() if value is not None}

    @property
    def own_named(self) -> dict[str, float | str]:
        """`named`, without what was given to the parts."""
        return dict(vars(self).get("_named", {}))

    @property
    def free(self) -> dict[str, Parameter]:
        """The parameters that a fit estimates."""
        named = self.named
        return {
            name: each
            for name, each in self.parameters.items()
            if (named[name] == FREE if name in named else not (each.whole or each.fixed))
        }

    @property
    def arguments(self) -> dict[str, Any]:
        """The keywords, beside parameters, that build this model again. A saved fit holds them as JSON."""
        return {}

    @property
    def data_columns(self) -> list[str]:
        """The columns of the data that it reads by `setting.column`."""
        return [name for part in self.parts for name in part.data_columns]

    @property
    def members(self) -> list["Model"]:
        """This model and all those inside it."""
        return [self, *(each for part in self.parts for each in part.members)]

    @property
    def passes_strategies(self) -> bool:
        """Whether a part's `Contingent` strategy is played as this model means it to be."""
        return self.keeps_means

    @property
    def type_shares(self) -> list[Any]:
        """The share of each type of person. A model has one type, unless it is a mixture or is wrapped around one."""
        return self.parts[0].type_shares if len(self.parts) == 1 else [1.0]

    @property
    def types_alike(self) -> bool:
        """Whether the types differ in numbers alone, so that `of_type` takes an array and one compilation serves."""
        return len(self.parts) == 1 and self.parts[0].types_alike

    def of_type(self, index: Count) -> Self:
        """This model as it is for people of one type.

        Parameters
        ----------
        index
            The type's place in `type_shares`; or one for each person, if `types_alike`.
        """
        return self._copy(parts=(self.parts[0].of_type(index),)) if len(self.parts) == 1 else self

    def at(self, **values: float | str | None) -> Self:
        """This model with more values named. None takes back what was named.

        Parameters
        ----------
        **values
            By parameter: a number, `"free"`, another parameter's name, or None.

        Examples
        --------
        >>> playfit.load_model("ewa(delta=0)").at(rho="phi", delta=None)
        ewa(rho=phi)
        """
        with located(f"model {self.name}"):
            own, by_part = self._split(values)
        model = self._copy(parts=tuple(part.at(**each) for part, each in zip(self.parts, by_part, strict=True)))
        model._name({name: value for name, value in (self.own_named | own).items() if value is not None})
        return model

    def traced(self, values: Mapping[str, Number]) -> Self:
        """This model with arrays, unchecked, in place of some values and of those tied to them.

        Parameters
        ----------
        values
            By parameter: one number, or an array [person].
        """
        own, by_part = self._split(values)
        tied = {name: own[to] for name, to in self.own_named.items() if isinstance(to, str) and to in own}
        parts = tuple(part.traced(each) for part, each in zip(self.parts, by_part, strict=True))
        return self._copy(parts=parts, **own, **tied)

    def in_unit(self, unit: float) -> Self:
        """This model for a game in which every payoff is `unit` times as large, so that it plays as before.

        Parameters
        ----------
        unit
            What a payoff of 1 becomes, such as 0.01 from cents to dollars.

        Examples
        --------
        >>> playfit.load_model("sfp(lam=2, w=0.3)").in_unit(0.01)
        sfp(lam=200, w=0.3)
        """
        own = {
            name: value * unit**each.unit
            for name, each in self.own_parameters.items()
            if each.unit and (value := getattr(self, name)) and not isinstance(self.own_named.get(name), str)
        }
        model = self._copy(parts=tuple(part.in_unit(unit) for part in self.parts))
        model._name(self.own_named | own)
        return model

    def check(self, game: Game) -> None:
        """Refuse a protocol that withholds what the model learns from.

        Parameters
        ----------
        game
            The game that the model is to play.
        """
        for part in self.parts:
            part.check(game)
        if not game.protocol.reveals(self.needs) and game.rules.shown:
            raise NotApplicable(
                f"model {self.name} needs {FEEDBACK[self.needs]}, but people in {game.source} are shown only"
                f" {listing(game.rules.shown)}. They can work out forgone payoffs if that list has every term through"
                " which their payoff depends on the others or on chance. Add those that they saw, or use another"
                " model."
            )
        if not game.protocol.reveals(self.needs):
            raise NotApplicable(
                f'model {self.name} needs {FEEDBACK[self.needs]} (feedback = "{self.needs}"), but the protocol of'
                f' {game.source} has feedback = "{game.protocol.feedback}". Change the protocol or use another model.'
            )
        is_finer = self.is_contingent and any(map(game.rules.is_contingent, range(len(game.roles))))
        if is_finer and self.parts and not self.passes_strategies:
            raise NotApplicable(
                f"model {self.name} works on a learner's options, and in {game.source} {self.parts[0]!r} has a strategy"
                " over all that people know. Use it alone, in a mixture, or inside lapse."
            )
        if self.needs == "forgone":
            self.check_forgone(game)
        for role in game.roles:
            if not role.sets:
                raise NotApplicable(f"{game.source}: {role.name} never moves. Remove that player from the game.")

    def feedback_in(self, rules: Rules, protocol: Protocol) -> FeedbackLevel:
        """The level of feedback that the model gets. A tree has no forgone payoffs to add to what it needs.

        Parameters
        ----------
        rules, protocol
            Those of the game.
        """
        if self.uses is None or "forgone" not in rules.reveals:
            return self.needs
        return self.uses if protocol.reveals(self.uses) else protocol.feedback

    def check_forgone(self, game: Game) -> None:
        """Refuse a game that does not define forgone payoffs.

        Parameters
        ----------
        game
            The game that the model is to play.
        """
        if "forgone" not in game.rules.reveals:
            raise NotApplicable(
                f"model {self.name} needs forgone payoffs, which the game tree {game.source} does not define: they"
                " depend on moves that nobody made. Use a model such as rl, re0 or ba."
            )

    def check_complete(self) -> None:
        """Refuse to play without a value for every parameter."""
        for part in self.parts:
            part.check_complete()
        if missing := [name for name in self.own_parameters if getattr(self, name) is None]:
            example = ", ".join(f"{name}=..." for name in missing)
            raise NotApplicable(
                f"model {self.name} has no published value of {' or '.join(missing)}. Give one:"
                f" {quoted(f'{self.name}({example})')}"
            )

    def __repr__(self) -> str:
        named = (f"{k}={v}" if isinstance(v, str) else f"{k}={v:.10g}" for k, v in self.own_named.items())
        inside = ", ".join([*map(repr, self.parts), *named])
        return f"{self.name}({inside})" if inside else self.name

    def _build_on(self, parts: tuple["Model", ...]) -> None:
        """A model needs whatever its parts need, and is as smooth as the least smooth of them."""
        vars(self)["parts"] = parts
        if not parts:
            return
        everyone: list[Any] = [type(self), *parts]
        paths, levels = self._paths().items(), list(FEEDBACK)
        vars(self).update(
            {flag: any(getattr(each, flag) for each in everyone) for flag in _INHERITED},
            needs=max((each.needs for each in everyone), key=levels.index),
            uses=max((each.uses or each.needs for each in everyone), key=levels.index),
            smooth=all(each.smooth for each in everyone),
            first_round_note=max(each.first_round_note for each in everyone),
            prepares_with=tuple(
                shown for shown, (at, name) in paths if name in everyone[0 if at is None else at + 1].prepares_with
            ),
        )

    def _name(self, values: Mapping[str, float | str]) -> None:
        """Check the values given to this model's own parameters, and give the rest their defaults."""
        declared = self.own_parameters
        with located(f"model {self.name}"):
            for name in values.keys() - declared.keys():
                if name in self._paths():
                    owner, own_name = self.owners[name]
                    raise InputError(
                        f"{name} belongs to {owner.name}. Give it there, as in {owner.name}({own_name}=1)."
                    )
                raise unknown("parameter", name, declared)
            ties = {name: to for name, to in values.items() if isinstance(to, str) and to in declared}
            freed = {name: FREE for name, to in values.items() if to == FREE and not declared[name].whole}
            checked = {name: declared[name].checked(name, values[name]) for name in values.keys() - {*ties, *freed}}
            for name, to in ties.items():
                if to in ties or not declared[name].covers(declared[to]):
                    raise InputError(f"{name} cannot be tied to {to}. Tie it to an untied parameter within its bounds.")
        found = {name: each.default for name, each in declared.items()} | checked
        given = {name: (freed | checked | ties)[name] for name in declared if name in values}
        vars(self).update(found | {name: found[to] for name, to in ties.items()}, _named=given)

    def _paths(self) -> dict[str, tuple[int | None, str]]:
        """For each parameter's printed name: the part that has it, or None for this model, and its name there.

        A part's parameter keeps its name. One of this model's own that has the same name is printed as name[model].
        """
        paths: dict[str, tuple[int | None, str]] = {}
        for place, part in enumerate(self.parts):
            paths |= {name: (place, name) for name in part._paths()}
        for name in self.own_parameters:
            shown = name
            while shown in paths:
                shown += f"[{self.name}]"
            paths[shown] = None, name
        return paths

    def _split(self, values: Mapping[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """Values by printed name, as this model's own and each part's."""
        paths = self._paths()
        by_place: dict[int | None, dict[str, Any]] = {place: {} for place in (None, *range(len(self.parts)))}
        for shown, value in values.items():
            if shown not in paths:
                raise unknown("parameter", shown, paths)
            by_place[paths[shown][0]][paths[shown][1]] = value
        return by_place.pop(None), list(by_place.values())

    def _copy(self, **changes: Any) -> Self:
        model = object.__new__(type(self))
        vars(model).update(vars(self), **changes)
        return model

    def _flatten(self) -> tuple[list[Any], tuple[Any, ...]]:
        """Whole numbers and infinities are compiled in. Other values are arguments, so that a search compiles once."""
        declared, static = self.own_parameters, {name: getattr(self, name) for name in self.compiled_in}
        for name, each in declared.items():
            if each.whole or (isinstance(value := getattr(self, name), float) and value == math.inf):
                static[name] = getattr(self, name)
        ties = tuple((name, to) for name, to in self.own_named.items() if isinstance(to, str))
        numbers = tuple(name for name in (*declared, *self.arrays) if name not in static)
        return [self.parts, *(getattr(self, name) for name in numbers)], (tuple(static.items()), ties, numbers)

    @classmethod
    def _unflatten(cls, structure: tuple[Any, ...], rest: Any) -> Self:
        (static, ties, numbers), (parts, *values) = structure, rest
        model = object.__new__(cls)
        vars(model).update(static, **dict(zip(numbers, values, strict=True)), _named=dict(ties))
        model._build_on(parts)
        return model


def _check_parts(model: Model, parts: tuple[Any, ...]) -> None:
    (fewest, most), name = model.takes, model.name
    if strays := [part for part in parts if not isinstance(part, Model)]:
        raise InputError(f"{strays[0]!r} is no model. Give values by name, as in ewa(phi=0.8).")
    if len(parts) > most:
        allowed = {0: "no other model", 1: "one model"}.get(most, f"at most {most} models")
        raise InputError(f"it is built on {allowed}, and is given {len(parts)}.")
    if len(parts) < fewest:
        example = ", ".join(("sfp", "rl")[:fewest])
        raise InputError(f"say what it is built on, as in {quoted(f'{name}({example})')}")
