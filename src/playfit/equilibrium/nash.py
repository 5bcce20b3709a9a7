"""One Nash equilibrium of any game, chosen by a stated rule."""

from functools import lru_cache

from playfit import limits
from playfit.arrays import Array
from playfit.equilibrium.forms import Form
from playfit.equilibrium.logit import form_of, limit, path_of
from playfit.equilibrium.minimax import OptimalPlans, minimax
from playfit.equilibrium.strategic import Profile
from playfit.errors import NotApplicable, located
from playfit.games import Game

LOGIT_LIMIT, LINEAR_PROGRAMME = "logit limit", "linear programme"


def nash_equilibrium(game: Game) -> Profile:
    """For each role [information set, action], at the end of the branch of agent logit equilibria from uniform play.

    It lies inside a continuum wherever the game gives no reason to prefer an end. In a tree, weight is then moved off
    plainly dominated actions. A constant-sum game too large for that gets a solution of its linear programme.
    """
    form = form_of(game)
    with located(game.source):
        return form.strategies(selected(form)[0])


@lru_cache(maxsize=256)
def selected(form: Form) -> tuple[Array, str]:
    """The equilibrium, and the method that gave it."""
    plans = OptimalPlans.of(form)
    if plans is None or len(form.layout) <= limits.LOGIT_CHOICES:
        found = limit(path_of(form, True))
        if found is not None:
            return form.undominated(found), LOGIT_LIMIT
    if plans is not None and (found := minimax(form, plans)) is not None:
        return found, LINEAR_PROGRAMME
    raise NotApplicable(
        "rounding error kept every candidate from passing the check of regret, so no equilibrium is given."
        " Make the payoffs or the chances less extreme, or use a logit equilibrium."
    )
