"""A term of an additive rule: a score for each action, its weight, and the gates that say when it counts."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import InputError, NotApplicable, located, unknown
from playfit.games import Game
from playfit.games.feedback import FEEDBACK
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Setting
from playfit.models.terms.past import ASPECTS, OUTCOMES, rounds_behind, seen_places


def _ending(setting: Setting) -> jax.Array:
    length = setting.prepared["length"]
    return (length > 1) / jnp.maximum(length - rounds_behind(setting), 1)


TIMES: dict[str, tuple[str, str, Callable[[Setting], Any]]] = {
    "opening": ("in a match's first round", "[opening]", lambda setting: rounds_behind(setting) == 0),
    "later": ("after a match's first round", "[not opening]", lambda setting: rounds_behind(setting) > 0),
    "early": ("mostly early on", "1/sqrt(t)", lambda setting: setting.round**-0.5),
    "late": ("more with experience", "ln(t)", lambda setting: jnp.log(setting.round)),
    "ending": ("as a match nears its end", "1/(rounds left)", _ending),
    "seen": ("the more that they see in a stage", "(what is seen, from -1 to 1)", seen_places),
}
"""The gates that follow the clock or the situation, each with its words, its symbol and its value."""


class Term(Model):
    """One part of a `rule`. Subclass it, and write `score`, with `start` and `learn` if it has a memory.

    The docstring's first line says what people are drawn to, and its next paragraph is the equation. `discover`
    searches over the `weight`, and over a parameter named `rate` if there is one.

    Parameters
    ----------
    **values
        Parameters, and options. Every term has the gates `when` (an outcome or a time), `only` (a role or a stage) and
        `times` (a column of the data or a parameter of the game).

    Examples
    --------
    >>> class Odd(playfit.Term):
    ...     '''The second action in odd rounds.'''
    ...
    ...     def score(self, state, setting):
    ...         return setting.action_values * (setting.round % 2)
    >>> playfit.models.Rule(Odd(when="won"))
    rule(odd(when=won))
    """

    compiled_in = ("options",)
    options: ClassVar[tuple[tuple[str, Any], ...]] = ()
    """What was given beside parameters."""
    allows: ClassVar[Mapping[str, Collection[Any]]] = {}
    """The values that each of its own options may have. None are listed where any name will do."""
    weight: float = parameter()

    def __init__(self, *parts: Model, **values: Any) -> None:
        allowed = {**self.allows, "when": [*OUTCOMES, *TIMES], "only": (), "times": ()}
        given = {name: values.pop(name) for name in allowed if name in values}
        vars(self)["options"] = tuple((k, v if isinstance(v, str) or v % 1 else int(v)) for k, v in given.items())
        with located(f"term {self.name}"):
            for name, value in self.options:
                if allowed[name] and value not in allowed[name]:
                    raise unknown(f"value of {name}", str(value), map(str, list(allowed[name])[:30]))
        super().__init__(*parts, **values)

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.options)

    @property
    def label(self) -> str:
        """What the names of its parameters call it."""
        return "_".join([self.name, *(str(value) for _, value in self.options)])

    @property
    def aspects(self) -> set[str]:
        """Those of a round's `ASPECTS` that it reads."""
        return {OUTCOMES[value] for name, value in self.options if name == "when" and value in OUTCOMES}

    @property
    def data_columns(self) -> list[str]:
        return [str(value) for name, value in self.options if name in ("times", "column")]

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        names = dict.fromkeys(each.name for each in (*game.roles, *game.rules.stages))
        if (only := self.arguments.get("only")) and only not in names:
            raise NotApplicable(f"term {self.name}: {unknown('role or stage', str(only), names)}")
        return {}

    def score(self, state: State, setting: Setting) -> ByAction:
        """What the weight multiplies, as [cell, action, person].

        Parameters
        ----------
        state, setting
            As in a model's `choose`. `setting.past["last"]` marks the action last taken.
        """
        raise InputError(f"term {self.name}: add the method `score(self, state, setting)`.")

    def gate(self, setting: Setting) -> ByAction:
        """What its gates multiply the score by, as [cell, 1, person].

        Parameters
        ----------
        setting
            What people know in this round.
        """
        given, role, gate = self.arguments, setting.rules.roles[setting.role], jnp.ones((setting.shape[0], 1, 1))
        if (when := given.get("when")) in TIMES:
            gate *= TIMES[when][2](setting)
        elif when:
            case = list(ASPECTS[OUTCOMES[when]].cases).index(when)
            gate *= (setting.past[OUTCOMES[when]][0] == case) & (rounds_behind(setting) > 0)
        if (only := given.get("only", role.name)) != role.name:
            gate *= np.array([s.name == only for s in role.stages for _ in range(s.cells)] or [False])[:, None, None]
        return gate * setting.column(given["times"]) if "times" in given else gate

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        raise InputError(f"{self.name} is a term, and no model by itself. Write 'rule({self!r})'.")

    def explained(self, game: Game) -> tuple[str, str]:
        """What it draws people to, in words, and the equation of its score.

        Parameters
        ----------
        game
            The game whose actions the words name.
        """
        words, equation, *_ = f"{inspect.getdoc(self)}\n\n".split("\n\n")
        return words[:1].lower() + words[1:].rstrip("."), " ".join(equation.split()) or f"x = {self.name}"

    def sentence(self, game: Game, weights: Collection[float]) -> tuple[str, str]:
        """`explained` as a sentence about people, with the gates.

        Parameters
        ----------
        game, weights
            The game, and each type of person's estimate of the weight, whose signs set the verb.
        """
        (words, equation), given = self.explained(game), self.arguments
        gates = (
            [
                (
                    f"{'as' if given['only'] in {r.name for r in game.roles} else 'in the stage'} {given['only']}",
                    f"[{given['only']}]",
                )
            ]
            if "only" in given
            else []
        )
        if when := given.get("when"):
            gates += [
                TIMES[when][:2] if when in TIMES else (f"after {ASPECTS[OUTCOMES[when]].cases[when]}", f"[{when}]")
            ]
        gates += [(f"in proportion to {given['times']}", given["times"])] if "times" in given else []
        verb = (
            "favour" if min(weights) > 0 else "avoid" if max(weights) <= 0 else "of one type favour, and others avoid,"
        )
        opening = "".join(f"{each}, " for each, _ in gates) + f"people {verb} {words}."
        return opening[0].upper() + opening[1:], equation.replace(
            "x = ", "".join(["x = ", *(f"{k} * " for _, k in gates)]), 1
        )

    def __repr__(self) -> str:
        inside = [*(f"{k}={v}" for k, v in self.options), *filter(None, [super().__repr__()[len(self.name) + 1 : -1]])]
        return f"{self.name}({', '.join(inside)})" if inside else self.name

    def _build_on(self, parts: tuple[Model, ...]) -> None:
        levels = [type(self).needs, *(ASPECTS[name].needs for name in self.aspects)]
        vars(self).update(parts=parts, needs=max(levels, key=list(FEEDBACK).index))
