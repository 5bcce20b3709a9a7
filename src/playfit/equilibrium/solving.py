"""`solve`: a game's equilibria as a table."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from playfit.equilibrium.forms import Form
from playfit.equilibrium.listing import SHARES, Equilibrium, Listing, list_equilibria
from playfit.equilibrium.logit import listable, logit_play, path_of
from playfit.equilibrium.minimax import WIDE
from playfit.equilibrium.solution import Solution
from playfit.equilibrium.staged.agents import AgentForm
from playfit.equilibrium.staged.continuous import between_steps
from playfit.equilibrium.staged.sequential import APPROXIMATE, sequential_equilibrium
from playfit.equilibrium.staged.tables import tables_of
from playfit.equilibrium.tree_form import TreeForm
from playfit.errors import InputError, listing, located
from playfit.games import Game, GameLike, load_game
from playfit.games.amounts import with_numeric_actions
from playfit.notes import Caution, Detail

ONLY_SET = "start"
"""The name of a simultaneous game's information set."""


def solve(
    game: GameLike, *, qre: float | None = None, agent: bool = False, parameters: Mapping[str, object] | None = None
) -> Solution:
    """The Nash equilibria of one round or, given `qre`, the logit equilibrium at that precision.

    A tree's logit equilibrium is that of its reduced normal form, unless `agent` is set.
    """
    game = load_game(game, parameters)
    if agent and qre is None:
        raise InputError("`agent=True` chooses a kind of logit equilibrium, so give its precision with `qre=` too.")
    statistics = pd.DataFrame()
    if form := listable(game):
        with located(game.source):
            found = list_equilibria(form) if qre is None else _logit(form, qre, agent)
        table, notes = _table(game, form, found.equilibria), found.notes
        statistics = _statistics(form, found) if isinstance(form, TreeForm) else statistics
    else:
        with located(game.source):
            table, statistics, notes = _from_structure(game.as_solved(), qre)
    table = with_numeric_actions(table, [game])
    if qre is None and any(stage.continuous for stage in game.rules.stages):
        table, statistics, notes = between_steps(game.as_solved(), table, statistics, notes)
    what = "Nash equilibria" if qre is None else f"{table['kind'][0].capitalize()} equilibrium, lambda {qre:g}"
    return Solution(
        title=f"{game.name}: {what}",
        table=table,
        notes=(*notes, *_notes(table)),
        settings={"game": game.source, "parameters": dict(game.parameters), "qre": qre, "agent": agent},
        statistics=statistics,
    )


def _from_structure(game: Game, lam: float | None) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    agents = AgentForm(game.rules.strategic_form(game.scope))
    if lam is None or lam == math.inf:
        logs, kind = sequential_equilibrium(agents)
        notes = ["Nobody can gain at any information set, even one that play never reaches. There may be others."]
        if kind == APPROXIMATE:
            notes = [Caution("This is far along the branch of logit equilibria, whose exact limit was not found.")]
    else:
        logs, kind = agents.logit(lam, agents.traced(agents.precision(lam))), "agent logit"
        notes = _logit_notes(bool(agents.unknown) and agents.path.forks_before(lam * agents.unit))
    return *tables_of(game.rules, agents, logs, kind), notes


def _logit_notes(forks: bool) -> list[str]:
    branch = Detail("It lies on the branch that starts from uniform play. `regret` is what a best reply would gain.")
    fork = Caution("The branch turns back or crosses another at a lower lambda, so there may be others here.")
    return [branch, *[fork] * forks]


def _logit(form: Form, lam: float, agent: bool) -> Listing:
    play = logit_play(form, lam, agent)
    kind = "logit" if not isinstance(form, TreeForm) else "agent logit" if agent else "normal-form logit"
    return Listing([Equilibrium.of(form, kind, play)], _logit_notes(path_of(form, agent).forks_before(lam * form.unit)))


def _table(game: Game, form: Form, equilibria: list[Equilibrium]) -> pd.DataFrame:
    labels = []
    for role in game.roles:
        sets = [(each.name if isinstance(form, TreeForm) else ONLY_SET, each.actions) for each in role.sets]
        labels += [(role.name, name, action) for name, actions in sets for action in actions]
    layout = form.layout
    shown = layout.parents[layout.set_of] >= 0 if isinstance(form, TreeForm) else np.ones(len(layout), dtype=bool)
    numbers = {
        key: n + 1 for n, key in enumerate(dict.fromkeys(e.continuum for e in equilibria if e.continuum is not None))
    }
    bounds = np.hstack(
        [np.full((2, len(labels)), np.nan) if e.bounds is None else e.bounds[:, shown] for e in equilibria]
    )
    table = pd.DataFrame(labels * len(equilibria), columns=["role", "information_set", "action"])
    table.insert(0, "equilibrium", np.arange(len(equilibria)).repeat(len(labels)) + 1)
    return table.assign(
        probability=np.concatenate([each.probabilities[shown] for each in equilibria]),
        payoff=np.concatenate([each.payoffs[layout.role_of[shown]] for each in equilibria]),
        regret=np.concatenate([each.regrets[layout.role_of[shown]] for each in equilibria]),
        kind=np.repeat([each.kind for each in equilibria], len(labels)),
        continuum=pd.array([numbers.get(each.continuum) for each in equilibria], dtype="Int64").repeat(len(labels)),
        low=bounds[0],
        high=bounds[1],
    )


def _notes(table: pd.DataFrame) -> list[str]:
    notes: list[str] = []
    linked = table[table["continuum"].notna()]
    if len(linked):
        numbers = linked["equilibrium"].unique()
        which = f"Equilibrium {numbers[0]} lies" if len(numbers) == 1 else f"Equilibria {listing(numbers)} each lie"
        notes.append(Detail(f"{which} in a continuum of equilibria."))
    if linked["low"].notna().any():
        notes.append("A range bounds one figure over its continuum; not every combination is an equilibrium.")
    if (table["kind"] == SHARES).any():
        notes.append(
            Caution(
                f"Where `kind` is {SHARES}, nobody mixes: a probability is the share of the role's people who take the"
                " action, and `payoff` is their mean."
            )
        )
    return notes


def _statistics(form: TreeForm, found: Listing) -> pd.DataFrame:
    """Each statistic's mean where it applies, and its range over its role's optimal play against the other's."""
    play, rows = found.equilibria[0].probabilities, []
    for statistic in form.tree.statistics:
        role, applies = statistic.role, ~np.isnan(statistic.values)
        weights = form.weights(play)[role] * applies
        top, bottom = (
            np.bincount(form.last[role], w, len(play)) for w in (weights * np.nan_to_num(statistic.values), weights)
        )
        plan = form.layout.plan(play)
        value = float(top @ plan / (bottom @ plan)) if bottom @ plan > 0 else np.nan
        low = high = np.nan
        if found.plans and bottom.any():
            own, size = found.plans[role], float(np.nanmax(abs(statistic.values))) or 1.0
            low, high = own.range(top[own.choices] / bottom.max() / size, bottom[own.choices] / bottom.max())
            low, high = (value, value) if high - low <= WIDE else (low * size, high * size)
        rows.append((1, form.tree.roles[role].name, statistic.name, value, low, high))
    frame = pd.DataFrame(rows, columns=["equilibrium", "role", "statistic", "value", "low", "high"])
    return frame.sort_values(["role", "statistic"], ignore_index=True)
