"""Terms of what actions have paid. In equations, c marks the action taken, u is its payoff and v each action's."""

from collections.abc import Mapping
from typing import ClassVar

import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.games.feedback import FeedbackLevel
from playfit.models.axes import ByAction
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.payoff_tables import simultaneous_rules
from playfit.models.setting import Feedback, Setting, total
from playfit.models.terms.past import places
from playfit.models.terms.term import Term
from playfit.models.terms.trace import Trace

Signal = tuple[ByAction, ByAction | float]


class Obtained(Trace):
    """What has paid when they chose it, as in reinforcement learning.

    T += rate c (u - T)
    """

    averages = False
    weight: float = parameter(unit=-1)

    def signal(self, feedback: Feedback, setting: Setting) -> Signal:
        return feedback.chosen * feedback.payoff, feedback.chosen


class Surprise(Trace):
    """What has lately paid them more than their mean payoff.

    c (u - mean u so far)
    """

    weight: float = parameter(unit=-1)

    @property
    def aspects(self) -> set[str]:
        return super().aspects | {"luck"}

    def signal(self, feedback: Feedback, setting: Setting) -> Signal:
        return feedback.chosen * (feedback.payoff - setting.past["mean"]) * (setting.round > 1), total(feedback.chosen)


class Tried(Trace):
    """What they have tried at all.

    T += rate c (1 - T)
    """

    averages = False

    def signal(self, feedback: Feedback, setting: Setting) -> Signal:
        return feedback.chosen, feedback.chosen


class Forgone(Obtained):
    """What has paid or would have paid, as in fictitious play.

    T += rate (v - T)
    """

    needs = "forgone"

    def signal(self, feedback: Feedback, setting: Setting) -> Signal:
        return feedback.forgone, 1.0


class Regret(Trace):
    """What would have paid more than they got.

    max(v - u, 0)
    """

    needs: ClassVar[FeedbackLevel] = "forgone"
    weight: float = parameter(unit=-1)

    def signal(self, feedback: Feedback, setting: Setting) -> Signal:
        return (feedback.forgone - feedback.payoff).clip(0), 1.0


class Best(Trace):
    """The best reply to past rounds.

    [v is highest]
    """

    needs = "forgone"

    def signal(self, feedback: Feedback, setting: Setting) -> Signal:
        return setting.best(feedback.forgone), 1.0


class Towards(Best):
    """Moving in the direction of what would have been best.

    sign(a - amount chosen) sign(best amount - amount chosen)
    """

    def signal(self, feedback: Feedback, setting: Setting) -> Signal:
        gaps = (places(setting) - total(feedback.chosen * places(setting))).round(5)
        return jnp.sign(gaps) * jnp.sign(total(setting.best(feedback.forgone) * gaps).round(4)), 1.0


class Envy(Regret):
    """What would have left them behind the others.

    mean of max(another's v - v, 0)
    """

    needs = "full"

    def signal(self, feedback: Feedback, setting: Setting) -> Signal:
        return (feedback.others_forgone - feedback.forgone).clip(0).mean(0), 1.0


class Guilt(Envy):
    """What would have put them ahead of the others.

    mean of max(v - another's v, 0)
    """

    def signal(self, feedback: Feedback, setting: Setting) -> Signal:
        return (feedback.forgone - feedback.others_forgone).clip(0).mean(0), 1.0


class Ahead(Envy):
    """What pays if the others give their best reply to past rounds.

    payoff of a against the others' best reply
    """

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        mine, theirs = (_against_all(game, each, self.name) for each in (role, game.rules.others_of(role)[0]))
        replies = np.isclose(theirs, theirs.max(0))
        replied = mine @ (replies / replies.sum(0)) if game.players == 2 else mine
        return {"replied": replied, **super().prepare(game, role)}

    def signal(self, feedback: Feedback, setting: Setting) -> Signal:
        """In a larger group, the others' best reply is taken to be one's own."""
        played = feedback.realised if len(setting.rules.seats) == 2 else setting.best(feedback.forgone)
        return (setting.prepared["replied"] * played).sum(1)[None], 1.0


class Prospect(Term):
    """What pays against others who choose at random.

    x = the mean payoff of a over the actions that the others might all take
    """

    needs = "full"
    weight: float = parameter(unit=-1)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        return {"prospect": _against_all(game, role, self.name).mean(1), **super().prepare(game, role)}

    def score(self, state: State, setting: Setting) -> ByAction:
        return setting.prepared["prospect"][None]


def _against_all(game: Game, role: int, term: str) -> Array:
    """Expected payoffs [own action, action that all the others take]."""
    form, others = simultaneous_rules(game, term), game.rules.others_of(role)
    if len(set(others)) != 1 or (game.players > 2 and len(game.roles) > 1):
        raise NotApplicable(f"term {term} is for two players, or for a group with one role. Leave it out.")
    alike = np.tile(np.arange(game.roles[others[0]].width), (len(others), 1))
    return np.array(form.expected_payoffs(role, game.scope, form.facing(role, alike)))
