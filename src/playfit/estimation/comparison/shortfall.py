"""Where a model forecasts held-out choices worse than the network does: by round, by last outcome and by person."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from playfit.arrays import Array
from playfit.data.panel import Panel
from playfit.describing.blocks import block_of, round_starts
from playfit.estimation.comparison.holding_out import Split
from playfit.results.shortfall import BY_OUTCOME, BY_PERSON, BY_ROUND
from playfit.statistics.ranking import Units

_FIFTHS = ("first", "second", "third", "fourth", "last")
_MOST_ACTIONS = 6
"""With more actions than this, an outcome names only the third of the range in which the last one lay, if any."""
_FEWEST_PEOPLE = 10


def shortfall_table(split: Split, gaps: Array) -> pd.DataFrame:
    """The mean of `gaps`, each row's loss beyond the network's, in groups of choices, with clustered 95% intervals."""
    panel, scored = split.choices.panel, split.scored
    fifths = [f"in the {name} fifth of play" for name in _FIFTHS]
    groupings: dict[str, pd.Categorical[Any]] = {
        BY_ROUND: pd.Categorical.from_codes(block_of(panel, len(fifths)), pd.Index(fifths)),
        BY_OUTCOME: _last_outcomes(panel),
    }
    if len(np.unique(split.choices.column("person")[scored])) >= _FEWEST_PEOPLE:
        groupings[BY_PERSON] = _people_by_gap(panel, np.where(scored, gaps, np.nan))
    unit, rows = split.subjects.unit[split.subjects.of_row], []
    for by, groups in groupings.items():
        for code, group in enumerate(groups.categories):
            if not (own := scored & (groups.codes == code)).any():
                continue
            units, totals = Units.of_choices(np.bincount(unit[own])), np.bincount(unit[own], gaps[own])
            gap, reach = gaps[own].mean(), stdtrit(units.degrees, 0.975) * units.error(totals[None])[0]
            rows.append((by, group, int(own.sum()), gap, gap - reach, gap + reach))
    return pd.DataFrame(rows, columns=["by", "where", "choices", "gap", "lower", "upper"])


def _last_outcomes(panel: Panel) -> pd.Categorical:
    """What each row's person first did in the match's round before, and whether it paid more than it does on average.

    That average is in the same condition. In a prisoner's dilemma these are therefore its four outcomes.
    """
    rows = panel.rows
    rounds = rows.assign(kind=_kinds_of_action(panel)).drop_duplicates(["sequence", "step"])
    alike = rounds.groupby(["condition", "role_index", "kind"])["payoff"]
    surprise = rounds["payoff"] - alike.transform("mean")
    varies = alike.transform("max") - alike.transform("min") > 1e-9 * rounds["payoff"].std()
    paid = np.where(varies & surprise.notna(), np.where(surprise > 0, " that paid well", " that paid badly"), "")
    is_told_apart = pd.Series(paid != "", rounds.index).groupby([rounds["role_index"], rounds["kind"]]).transform("any")
    paid = np.where(is_told_apart & (paid == ""), " that paid as usual", paid)
    whose = (" as " + rounds["role"].astype(str)) if rounds["role_index"].nunique() > 1 else ""
    outcome: pd.Series = ("after " + rounds["kind"] + whose + paid).mask(rounds["timed_out"], "after a timeout")
    before = outcome.groupby([rounds["sequence"], rounds["match_index"]]).shift()
    names = before.fillna(opening := "in a match's first round")
    return pd.Categorical(names.reindex(rows.index).ffill(), list(dict.fromkeys([opening, *sorted(set(names))])))


def _kinds_of_action(panel: Panel) -> pd.Series:
    """Each row's action in words: its label or, among many, where it lies in the range that was open."""
    rows, legal = panel.rows, panel.legal
    place = (rows["action_index"].to_numpy() - legal.argmax(1)) / legal.sum(1).clip(1)
    amounts = np.array(["a low choice", "a middling choice", "a high choice"])[(3 * place).astype(int).clip(0, 2)]
    few, ordered = np.array([(len(each.actions) <= _MOST_ACTIONS, bool(each.scales)) for each in panel.game.roles]).T
    role = rows["role_index"].to_numpy()
    labels = rows["action"].astype(str).str.replace(r"^(?=[-+.\d])", "action ", regex=True)
    return labels.where(few[role], np.where(ordered[role], amounts, "a choice"))


def _people_by_gap(panel: Panel, gaps: Array) -> "pd.Categorical[Any]":
    """Each row's fifth of the people, by their mean gap. It is taken from their even rounds for their odd ones, and the
    other way round, since in the very choices by which people were ranked the worst would stand out by chance alone."""
    person = panel.rows["person"].to_numpy()
    half: Array = pd.Series(round_starts(panel)).groupby(person).cumsum().to_numpy(int) % 2
    means = pd.Series(gaps).groupby([person, half]).mean().unstack().reindex(columns=[0, 1])
    fifth = (5 * (means.rank(ascending=False, method="first") - 0.5) / means.count()).fillna(-1).to_numpy(int)
    names = [f"for the {name} fifth of people" for name in ("worst", "second", "middle", "fourth", "best")]
    return pd.Categorical.from_codes(fifth[person, 1 - half], pd.Index(names))
