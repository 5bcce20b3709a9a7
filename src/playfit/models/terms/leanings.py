"""Terms that have no memory: leanings towards some actions, and towards what a column of the data says."""

from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np

from playfit.errors import InputError
from playfit.games import Game
from playfit.models.axes import ByAction
from playfit.models.model import State
from playfit.models.setting import Setting
from playfit.models.terms.past import places
from playfit.models.terms.term import Term


class Lean(Term):
    """One action.

    x = [a is that action]
    """

    allows: ClassVar[dict[str, Any]] = {"to": range(1, 10_000)}

    def score(self, state: State, setting: Setting) -> ByAction:
        return jnp.asarray(np.arange(setting.shape[1])[:, None] + 1 == self.arguments.get("to", 1), float)

    def explained(self, game: Game) -> tuple[str, str]:
        to = self.arguments.get("to", 1)
        label = " or ".join(dict.fromkeys(k for r in game.roles for c in r.cells for k in c.slots[to - 1 : to]))
        return f"the action {label}", f"x = [a is {label}]"


class Amount(Term):
    """Higher amounts.

    x = a, with the range from 0 to 1
    """

    def score(self, state: State, setting: Setting) -> ByAction:
        return jnp.asarray(places(setting), float)


class Ends(Term):
    """The lowest and the highest amount.

    x = [a is an end of the range]
    """

    def score(self, state: State, setting: Setting) -> ByAction:
        return jnp.asarray(places(setting) % 1 == 0, float)


class Focal(Term):
    """Round numbers.

    x = ([a is a multiple of 5] + [a is a multiple of 10])
    """

    def score(self, state: State, setting: Setting) -> ByAction:
        return jnp.asarray(setting.action_values % 5 == 0, float) * jnp.where(setting.action_values % 10, 1, 2)


class Stated(Term):
    """The action that a column names, or amounts near its number.

    x = -|a - column|, or [a is the column's action]
    """

    allows: ClassVar[dict[str, Any]] = {"column": (), "by": (0, 1, -1)}

    def score(self, state: State, setting: Setting) -> ByAction:
        if not self.data_columns:
            raise InputError("term stated: name its column, as in stated(column=belief).")
        gaps = abs(setting.action_values - setting.column(self.data_columns[0])) + setting.zeros()
        return jnp.roll(gaps < 1e-6, self.arguments["by"], 1) * 1.0 if "by" in self.arguments else -gaps

    def explained(self, game: Game) -> tuple[str, str]:
        column, by = self.data_columns[0], self.arguments.get("by")
        if by is None:
            return f"amounts near {column}", f"x = -|a - {column}|, in the actions' own units"
        return f"a step of {by:+} from " * bool(by) + f"the action in {column}", f"x = [a is {column} {by:+}]"
