"""The eight regularities of Erev, Ert and Roth (2010, section 3), measured on any panel. See docs/describe.md."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.keys import numbered
from playfit.data.panel import Panel
from playfit.describing.benchmarks import pure_level
from playfit.describing.play import MOST_CONDITIONS, Play
from playfit.errors import NotApplicable
from playfit.report.result import Result

LAGS = 12
FEWEST = 3
"""The fewest conditions, people or choices for which a correlation is given."""


class Measure(NamedTuple):
    """A number, and how many choices, conditions or pairs of conditions it rests on."""

    name: str
    value: float
    n: int


def regularities(panel: Panel) -> Result:
    """A table of `regularity, role, statistic, value, n`. The notes say what these data cannot give, and why."""
    found, notes = [], []
    roles = np.unique(panel.rows["role_index"])
    if reason := _undefined(panel):
        roles = roles[:0]
        notes = [f"The regularities are left out: {reason}"]
    for role in roles:
        play = Play(panel, int(role))
        for title, measure in REGULARITIES.items():
            name = "level of play" if measure is _excess_entry and not play.enters else title
            measures, reason = [], "there are too few choices, or they do not vary."
            try:
                for each in measure(play):
                    measures += [(name, play.role.name, *each)] if np.isfinite(each.value) else []
                complete = bool(measures)
            except NotApplicable as error:
                complete, reason = False, str(error)
            if not complete:
                whose = f" for {play.role.name}" if len(roles) > 1 else ""
                notes.append(f"{name.capitalize()} is {'partly ' if measures else ''}left out{whose}: {reason}")
            found += measures
    table = pd.DataFrame(found, columns=["regularity", "role", "statistic", "value", "n"])
    return Result(title=f"Regularities in {panel.source}", table=table, notes=tuple(notes))


def _undefined(panel: Panel) -> str | None:
    """Why the game has no regularities, if it has none."""
    try:
        forms = [
            rules.normal_form("they are defined for one choice each, made at once.") for rules in panel.rounds.shapes
        ]
    except NotApplicable as error:
        return str(error)
    if len({tuple(role.actions for role in form.roles) for form in forms}) > 1:
        return "the conditions differ in their actions. Select one with `where=`."
    return None


def _payoff_variability(play: Play) -> Iterator[Measure]:
    """Equilibria predict play well, and worse the more that chance moves payoffs."""
    _need_chance(play)
    _need_conditions(play)
    name, late = play.levels[0], play.by_condition(play.late(play.level))
    equilibrium, predicted = play.equilibrium
    yield _correlation(f"correlation of late {name} with {equilibrium}", late, predicted)
    if play.panel.game.players > 1:
        with suppress(NotApplicable):  # many games have no pure equilibrium
            pure = pd.Series(play.solved(pure_level))
            yield _correlation(f"correlation of late {name} with the pure equilibrium", late, pure)
    error, whose = (late - predicted).abs(), equilibrium.replace("symmetric equilibrium", "symmetric one")
    yield _correlation(f"correlation of {whose}'s error with risk", error, play.risks["deviation"])


def _forgone_payoffs(play: Play) -> Iterator[Measure]:
    """Whether a choice is repeated depends on what the alternative paid as much as on what it paid itself."""
    repeated = 1 - play.switched
    yield _correlation("correlation of repeating with the last obtained payoff", repeated, np.roll(play.payoff, 1))
    if len(play.role.actions) > 1:
        taken = np.arange(len(play.role.actions))[:, None] == play.action
        best_other = np.where(taken, -np.inf, play.forgone).max(axis=0)
        yield _correlation("correlation of repeating with the last forgone payoff", repeated, np.roll(best_other, 1))


def _excess_entry(play: Play) -> Iterator[Measure]:
    """People enter more often than risk-neutral players would in equilibrium. In other games, the level."""
    name, observed = play.levels[0], play.by_condition(play.level).dropna()
    yield _mean(name, observed)
    yield _mean(f"{name} in the first round", np.where(play.rows["step"] == 0, play.level, np.nan))
    equilibrium, predicted = play.equilibrium
    yield _mean(f"{name} in {equilibrium}", predicted.reindex(observed.index))
    yield _mean("excess over the equilibrium", observed - predicted)


def _rare_events(play: Play) -> Iterator[Measure]:
    """A risk is taken more where it usually turns out well, whatever the size of its rare outcome."""
    _need_chance(play)
    _need_conditions(play)
    formulas = [formula for draw in play.form.chance for formula in (*draw.probabilities, *draw.values)]
    for parameter in dict.fromkeys(name for formula in formulas for name in sorted(formula.names - formula.texts)):
        values = pd.Series([game.scope[parameter] for game in play.panel.games])
        yield _correlation(f"correlation of {play.levels[0]} with {parameter}", play.by_condition(play.level), values)
    took_it = play.action == play.risks["action"].reindex(play.rows["condition"]).to_numpy()
    rates = play.by_condition(play.chosen(took_it))
    yield _correlation("correlation of taking the risk with its chance of a good outcome", rates, play.risks["better"])


def _surprise(play: Play) -> Iterator[Measure]:
    """People change their choice more after a payoff far from the usual, and where chance is hardest to foresee."""
    if play.form.chance and play.rows["condition"].nunique() >= FEWEST:
        chances = (play.form.chance_outcomes(game.scope)[1] for game in play.panel.games)
        entropy = pd.Series([-(p * np.log(p)).sum() for p in chances])
        yield _correlation(
            "correlation of alternation with the entropy of chance", play.by_condition(play.switched), entropy
        )
    payoff = pd.Series(play.payoff).astype(float)
    same_action = numbered(play.rows["sequence"].to_numpy(), play.action)
    earlier = payoff.notna().groupby(same_action).cumsum() - 1
    usual = (payoff.groupby(same_action).cumsum() - payoff) / earlier.where(earlier > 0)
    surprise = (payoff - usual).abs().round(9)
    excess = (surprise - surprise.groupby(play.rows["sequence"]).transform("mean")).round(9).shift()
    yield _mean("alternation after a surprising payoff", play.switched[excess > 0])
    yield _mean("alternation after any other", play.switched[excess <= 0])


def _very_recent(play: Play) -> Iterator[Measure]:
    """The last round sways a choice more than earlier ones, among which recency hardly matters."""
    for lag in range(1, LAGS + 1):
        yield _mean(f"late best replies at lag {lag}", play.late(play.best_reply(lag)))


def _inertia(play: Play) -> Iterator[Measure]:
    """People repeat their last choice more often than they take the action that last paid most."""
    yield _mean("repeats", 1 - play.switched)
    yield _mean("best replies to the last round", np.where(np.isnan(play.switched), np.nan, play.best_reply(1)))


def _individual_differences(play: Play) -> Iterator[Measure]:
    """How someone plays one game foretells how they play another."""
    rows = play.rows
    linked = (rows.groupby("person")["treatment"].transform("nunique") > 1).to_numpy()
    if not linked.any():
        raise NotApplicable("nobody plays in two treatments.")
    if rows["treatment"][linked].nunique() > MOST_CONDITIONS:
        raise NotApplicable(f"there are more than {MOST_CONDITIONS} conditions to pair.")

    def across_games(name: str, values: Array) -> Iterator[Measure]:
        means = pd.Series(values)[linked].groupby([rows["person"], rows["treatment"]]).mean().unstack().round(12)
        pairs = means.corr(min_periods=FEWEST).to_numpy()[np.triu_indices(means.shape[1], 1)]
        yield _mean(f"{name}: mean correlation between games", pairs)
        yield _mean(f"{name}: share of correlations above 0", pairs[~np.isnan(pairs)] > 1e-12)

    with suppress(NotApplicable):  # actions that are not amounts have no level
        yield from across_games(play.levels[0], play.level)
    yield from across_games("alternation", play.switched)
    if play.seen.expected is not None:
        yield from across_games("expected payoff", play.chosen(play.seen.expected[play.action, rows.index]))
    yield from across_games("best replies", play.best_reply(1))


REGULARITIES: dict[str, Callable[[Play], Iterator[Measure]]] = {
    "payoff variability effect": _payoff_variability,
    "sensitivity to forgone payoffs": _forgone_payoffs,
    "excess entry": _excess_entry,
    "underweighting of rare events": _rare_events,
    "surprise triggers change": _surprise,
    "very recent effect": _very_recent,
    "inertia": _inertia,
    "individual differences": _individual_differences,
}


def _need_chance(play: Play) -> None:
    if not play.form.chance:
        raise NotApplicable(
            "the game has no chance draws that a group shares, beside payoffs of aggregates."
            if play.panel.game.rules.chance
            else "the game has no chance draws."
        )


def _need_conditions(play: Play) -> None:
    if play.rows["condition"].nunique() < FEWEST:
        raise NotApplicable(f"it compares conditions, and the data have fewer than {FEWEST}.")


def _mean(name: str, values: Array | pd.Series) -> Measure:
    known = pd.Series(values).astype(float).dropna()
    return Measure(name, float(known.mean()), len(known))


def _correlation(name: str, first: Array | pd.Series, second: Array | pd.Series) -> Measure:
    pairs = pd.DataFrame({"first": first, "second": second}).dropna()
    varied = len(pairs) >= FEWEST and (pairs.max() - pairs.min() > 1e-9).all()
    return Measure(name, float(pairs["first"].corr(pairs["second"])) if varied else np.nan, len(pairs))
