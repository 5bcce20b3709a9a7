"""One Nash equilibrium of any game, chosen by a stated rule."""

from functools import lru_cache

from playfit import limits
from playfit.arrays import Array
from playfit.equilibrium.forms import Form, Profile
from playfit.equilibrium.logit import form_of, limit, path_of
from playfit.equilibrium.minimax import OptimalPlans, minimax
from playfit.equilibrium.payoff_tables import PayoffTables
from playfit.equilibrium.pure import search_pure
from playfit.errors import NotApplicable, located
from playfit.games import Game

LOGIT_LIMIT, LINEAR_PROGRAMME = "logit limit", "linear programme"


def nash_equilibrium(game: Game) -> Profile:
    """For each role [information set, action], at the end of the branch of agent logit equilibria from uniform play.

    It lies inside a continuum wherever the game gives no reason to prefer an end. In a tree, weight is then moved off
    plainly dominated actions. Where the branch cannot be followed, a constant-sum game gets a solution of its linear
    programme, and a simultaneous game its pure equilibrium, if it has just one.
    """
    form = form_of(game)
    with located(game.source):
        return form.strategies(selected(form)[0])


@lru_cache(maxsize=256)
def selected(form: Form) -> tuple[Array, str]:
    """The equilibrium, and the method that gave it."""
    plans = OptimalPlans.of(form)
    if plans is None or len(form.layout) <= limits.LOGIT_CHOICES:
        found = limit(form, path_of(form, True))
        if found is not None:
            return form.undominated(found), LOGIT_LIMIT
    if plans is not None and (found := minimax(form, plans)) is not None:
        return found, LINEAR_PROGRAMME
    if isinstance(form, PayoffTables) and (pure := search_pure(form)) and len(pure.payoffs) == 1:
        found = form.layout.normalised(pure.counts[0])
        if form.is_equilibrium(found):
            return found, "pure"
    raise NotApplicable(
        "the branch of logit equilibria winds too much, or is lost in rounding error, before it reaches a Nash"
        " equilibrium. Use a logit equilibrium, or a smaller game."
    )
