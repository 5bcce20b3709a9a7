"""Each row's payoff by the game's rules, checked against the one that the lab recorded."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.keys import places_by
from playfit.data.records import Records, counted
from playfit.data.rounds.seating import Seating
from playfit.games import Game
from playfit.games.normal_form.checks import possible_payoffs, wholly_checked
from playfit.games.normal_form.form import Others, Simultaneous

CELLS = 4_000_000
"""Payoffs (actions x rows) worked out at a time."""

MARGIN = 0.1
"""The share of a role's range of payoffs by which a record may pass its action's, where those come from a sample."""

_REMEDY = (
    "Check the game file, its parameters and the columns. If this column is not the round's payoff in the game's"
    " units, name the one that is with `columns={'payoff': 'COLUMN'}`, or none with `columns={'payoff': None}`"
)


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows of one role and condition: their `places`, the parameters, the recorded draws and the others' actions."""

    places: Array
    scope: dict[str, float]
    draws: dict[str, Array]
    others: Others


def batches(
    rules: Simultaneous, games: tuple[Game, ...], rows: pd.DataFrame, draws: pd.DataFrame, seating: Seating, role: int
) -> Iterator[Batch]:
    """A role's rows in batches, with places that count within that role's rows. With no rows, one empty batch."""
    own = rows["role_index"].to_numpy() == role
    others = seating.take(own).facing(rules, role)
    drawn = {str(name): column.to_numpy()[own] for name, column in draws.items()}
    size = CELLS // len(rules.roles[role].actions)
    for condition, everywhere in list(places_by(rows["condition"].to_numpy()[own])) or [(0, np.arange(0))]:
        for start in range(0, len(everywhere) or 1, size):
            places = everywhere[start : start + size]
            part = [{name: values[places] for name, values in whole.items()} for whole in (drawn, others)]
            yield Batch(places, games[condition].scope, *part)


def unrecorded(rules: Simultaneous, draws: pd.DataFrame, role: int) -> list[str]:
    """The draws on which a role's payoff depends, and which some of these rows lack."""
    used = [draw.name for draw in rules.chance if draw.name in rules.payoff_names(role)]
    return [name for name in used if name not in draws or draws[name].hasnans]


def obtained(
    records: Records,
    rules: Simultaneous,
    games: tuple[Game, ...],
    rows: pd.DataFrame,
    draws: pd.DataFrame,
    seating: Seating | None,
) -> tuple[Array, list[str]]:
    """Each row's payoff, and notes on the check. It is NaN where neither the game nor the record gives it."""
    recorded = records.numbers("payoff") if "payoff" in records else np.full(len(rows), np.nan)
    if seating is None:
        return recorded, _check_possible(records, rules, games, rows, recorded)
    nearest, certain = np.empty(len(rows)), np.empty(len(rows), dtype=bool)
    realised = rows["realised_index"].to_numpy()
    for role, own in places_by(rows["role_index"].to_numpy()):
        for batch in batches(rules, games, rows, draws, seating, role):
            at = own[batch.places]
            nearest[at], certain[at] = _nearest(rules, role, batch, realised[at], recorded[at])
    unknown = seating.incomplete
    problem = "the game's payoff divides by zero or has no result"
    records.refuse(~np.isfinite(nearest) & ~unknown, problem, "Mend the formula.")
    nearest[unknown], certain[unknown] = np.nan, False
    return checked(records, games[0].name, recorded, nearest, certain, rows["timed_out"].to_numpy())


def checked(
    records: Records, game: str, recorded: Array, nearest: Array, certain: Array, late: Array
) -> tuple[Array, list[str]]:
    """The payoffs to use, and notes, if the record is the game's `nearest` payoff in all rows but `late` ones.

    Where a move is missing the game gives no payoff, so `nearest` is NaN and the record stands unchecked.
    """
    payoff = np.where(certain, nearest, recorded)
    if np.isnan(recorded).all():
        return payoff, ["There is no payoff column, so nothing checks the game's payoffs against the lab's."]
    gap, noise = abs(recorded - nearest), _noise(nearest)
    unit = rounding_unit(recorded[~np.isnan(recorded)])
    wrong = gap > unit / 2 + noise
    records.refuse(
        wrong & ~late,
        f"{records.name('payoff')} is not what {game} pays",
        _REMEDY,
        ["group", "action", "realised", "other_action", "payoff"],
        **{"game's payoff": nearest},
    )
    agreed = ~np.isnan(gap) & ~wrong
    rounded = f", once rounded to the nearest {unit:g}" if (agreed & (gap > noise)).any() else ""
    possible = "" if (certain | np.isnan(nearest)).all() else " for some outcome of chance"
    notes = [f"The game gives the recorded payoff in {counted(agreed.sum(), 'row')}{possible}{rounded}."]
    if unchecked := (np.isnan(nearest) & ~np.isnan(recorded)).sum():
        notes.append(f"The recorded payoff is used unchecked in {counted(unchecked, 'row')} where a move is missing.")
    if wrong.any():
        notes.append(f"{counted(wrong.sum(), 'timeout')} paid otherwise than the game does; the record is kept.")
    return np.where(wrong, recorded, payoff), notes


def _check_possible(
    records: Records, rules: Simultaneous, games: tuple[Game, ...], rows: pd.DataFrame, recorded: Array
) -> list[str]:
    """Refuse payoffs that the action cannot pay, whatever the others and chance did; and note the check."""
    if np.isnan(recorded).all():
        return ["Payoffs are unknown, since the data hold neither them nor the others' actions."]
    condition, action = rows["condition"].to_numpy(), rows["realised_index"].to_numpy()
    nearest, listed = np.empty(len(rows)), True
    for role, own in places_by(rows["role_index"].to_numpy()):
        whole = wholly_checked(rules, role)
        listed &= whole
        for index, places in places_by(condition[own]):
            possible, at = possible_payoffs(rules, role, games[index].scope), own[places]
            margin = MARGIN * np.ptp(possible)
            for chosen, alike in places_by(action[at]):
                values, record = np.unique(possible[chosen]), recorded[at[alike]]
                nearest[at[alike]] = (
                    values[np.searchsorted((values[1:] + values[:-1]) / 2, record)]
                    if whole
                    else record.clip(values[0] - margin, values[-1] + margin)
                )
    wrong = abs(recorded - nearest) > rounding_unit(recorded[~np.isnan(recorded)]) / 2 + _noise(nearest)
    records.refuse(
        wrong & ~rows["timed_out"].to_numpy() & (action >= 0),
        f"{records.name('payoff')} is not what the action can pay in {games[0].name}, whatever the others do,",
        _REMEDY,
        ["role", "action", "realised", "payoff"],
        **{"nearest allowed": nearest},
    )
    how = "one that its action can pay" if listed else "in or near the range of its action's payoffs"
    return [f"The others' actions are not in the data, so each payoff is checked only to be {how}."]


def _noise(payoffs: Array) -> Array:
    return 1e-6 * abs(payoffs) + 1e-9


def _nearest(rules: Simultaneous, role: int, batch: Batch, action: Array, recorded: Array) -> tuple[Array, Array]:
    """The payoff nearest to the record over the draws that are unknown, and whether those draws make no difference."""
    lacking = unrecorded(rules, pd.DataFrame(batch.draws), role)
    outcomes = pd.DataFrame(rules.chance_outcomes(batch.scope)[0])[lacking].drop_duplicates().to_dict("records")
    nearest, certain = None, np.ones(len(action), dtype=bool)
    for outcome in outcomes if lacking else [{}]:
        given = {name: batch.draws.get(name, np.nan) for name in lacking}
        draws = batch.draws | {name: np.where(np.isnan(value), outcome[name], value) for name, value in given.items()}
        paid = rules.payoffs(role, {**batch.scope, **draws}, batch.others)[action, np.arange(len(action))]
        nearest = paid if nearest is None else nearest
        certain &= paid == nearest
        nearest = np.where(abs(paid - recorded) < abs(nearest - recorded), paid, nearest)
    return cast(Array, nearest), certain


def rounding_unit(recorded: Array) -> float:
    """The last decimal place that the record uses, or 0 if rounding to it could hide a different game."""
    for decimals in range(7):
        if np.allclose(recorded, recorded.round(decimals), rtol=0, atol=1e-9):
            return 10.0**-decimals if np.ptp(recorded) >= 5 * 10.0**-decimals else 0.0
    return 0.0
