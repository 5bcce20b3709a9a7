"""Terms of what a person and the others have chosen. In equations, c marks the action taken."""

from typing import Any, ClassVar

import jax.numpy as jnp

from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, total
from playfit.models.terms.past import others_shares, typical
from playfit.models.terms.term import Term
from playfit.models.terms.trace import Trace


class Stay(Term):
    """Their last action.

    x = [a is the last action]
    """

    def score(self, state: State, setting: Setting) -> ByAction:
        return setting.past["last"]


class Step(Term):
    """The action that is some steps on from their last.

    x = [a is so many steps on]
    """

    allows: ClassVar[dict[str, Any]] = {"by": (1, -1, 2, -2)}

    def score(self, state: State, setting: Setting) -> ByAction:
        return jnp.roll(setting.past["last"], self.arguments.get("by", 1), 1)

    def explained(self, game: Game) -> tuple[str, str]:
        by, (first, *_) = self.arguments.get("by", 1), (actions := max((r.actions for r in game.roles), key=len))
        example = f"as from {first} to {actions[by % len(actions)]}"
        return f"a step of {by:+} from their last action, {example}", f"x = [a is the last action {by:+}, in a ring]"


class Own(Trace):
    """What they have chosen before.

    [a is chosen]
    """

    def signal(self, feedback: Feedback, setting: Setting) -> tuple[ByAction, ByAction | float]:
        return feedback.chosen, total(feedback.chosen)


class Others(Trace):
    """What the others have chosen.

    the others' shares
    """

    needs = "full"

    def signal(self, feedback: Feedback, setting: Setting) -> tuple[ByAction, ByAction | float]:
        return others_shares(feedback, setting), 1.0


class Average(Others):
    """The others' mean amount.

    [a is nearest to the others' mean]
    """

    def signal(self, feedback: Feedback, setting: Setting) -> tuple[ByAction, ByAction | float]:
        return typical(feedback, setting), 1.0


class Cycle(Term):
    """Keeping up their own rhythm, as when people take turns.

    x = sum over k of R[k]^power [a was taken k rounds before]; R[k] += rate ([c is as k rounds before] - R[k])
    """

    rate: float = parameter(0.15, low=0, high=1)
    power: float = parameter(3, low=0, fixed=True)
    lags: int = parameter(3, low=1, high=20, whole=True)

    def start(self, setting: Setting, key: Key) -> State:
        past = jnp.zeros((self.lags, *setting.shape))
        return past, total(past) + total(setting.evenly() ** 2)

    def score(self, state: State, setting: Setting) -> ByAction:
        past, record = state
        return jnp.sum(jnp.maximum(record, 1e-6) ** self.power * past, 0) * (setting.round_in_match > 1)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        (past, record), chosen = state, feedback.chosen
        past, moves = past * (setting.round_in_match > 1), total(chosen)
        record = record + self.rate * (total(past * chosen) - moves * total(past) * record)
        moved = jnp.concatenate([jnp.broadcast_to(chosen, setting.shape)[None], past[:-1]])
        return jnp.where(moves > 0, moved, past), record
