"""Each row's payoff by the game's rules, checked against the one that the lab recorded."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from playfit.arrays import Array
from playfit.data.keys import places_by
from playfit.data.records import Records
from playfit.data.rounds.recorded import Rounds
from playfit.errors import NotApplicable, counted
from playfit.games import Game, Staged
from playfit.games.normal_form.checks import possible_payoffs, wholly_checked
from playfit.games.recorded import Recorded

MARGIN = 0.1
"""The share of a role's range of payoffs by which a record may pass its action's, where those come from a sample."""

_REMEDY = (
    "Check the game file, its parameters and the columns. If this column is not the round's payoff in the game's"
    " units, name the one that is with `columns={'payoff': 'COLUMN'}`, or none with `columns={'payoff': None}`"
)


def recorded_payoffs(records: Records, games: Iterable[Game]) -> Array:
    """The payoff column. A label for a missing value counts as one there if it is past what the games can pay."""
    if "payoff" not in records:
        return np.full(len(records), np.nan)
    is_code, values = records.coded("payoff"), records.values("payoff")
    for game in games if is_code.any() else ():
        with suppress(NotApplicable):  # too large to list
            low, high = game.rules.payoff_range(game.scope)
            is_code = is_code & ~((low <= values) & (values <= high))
    return records.emptied("payoff", is_code).numbers("payoff")


def nearest_payoffs(rules: Staged, rounds: Recorded, role: int, recorded: Array) -> tuple[Array, Array]:
    """The payoff nearest to the record over the draws that are unknown, and whether those make no difference."""
    nearest, least, low, high = (np.full(len(recorded), value) for value in (np.nan, np.inf, np.inf, -np.inf))
    for paid, possible in rules.possible_payoffs(rounds, role):
        gap = np.where(possible, np.nan_to_num(abs(paid - recorded)), np.inf)
        nearest, least = np.where(gap < least, paid, nearest), np.minimum(gap, least)
        low, high = np.where(possible, np.minimum(low, paid), low), np.where(possible, np.maximum(high, paid), high)
    return nearest, low == high


def obtained(records: Records, rounds: Rounds[Staged], games: tuple[Game, ...], recorded: Array) -> Array:
    """Each person-round's payoff, once checked. It is NaN where neither the game nor the record gives it."""
    if games[0].rules.aggregates and not rounds.tells_others:
        _check_possible(records, games, rounds.effects[rounds.seat, rounds.group_round], recorded)
        return recorded
    nearest, certain = np.empty(len(records)), np.empty(len(records), dtype=bool)
    for rules, role, at in rounds.batches():
        nearest[at], certain[at] = nearest_payoffs(rules, rounds.take(at), role, recorded[at])
    if rounds.shapes[0].aggregates:  # a large game of aggregates was checked only on a sample
        undefined = ~np.isfinite(nearest) & ~records.rows["incomplete"] & records.own
        records.refuse(undefined, "the game's payoff divides by zero or has no result", "Mend the formula.")
    return checked(records, games[0].name, recorded, nearest, certain, records.rows["timed_out"])


def checked(records: Records, game: str, recorded: Array, nearest: Array, certain: Array, late: Array) -> Array:
    """The payoffs to use, if the record is the game's `nearest` payoff in all rows but `late` ones.

    Where a move is missing the game gives no payoff, so `nearest` is NaN and the record stands unchecked.
    """
    payoff = np.where(certain, nearest, recorded)
    if np.isnan(recorded).all():
        records.note("There is no payoff column, so nothing checks the game's payoffs against the lab's.")
        return payoff
    gap, noise, unit = abs(recorded - nearest), _noise(nearest), rounding_unit(recorded)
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
    records.detail(f"The game gives the recorded payoff in {counted(agreed.sum(), 'row')}{possible}{rounded}.")
    if unchecked := (np.isnan(nearest) & ~np.isnan(recorded)).sum():
        records.note(f"The recorded payoff is used unchecked in {counted(unchecked, 'row')} where a move is missing.")
    if wrong.any():
        records.note(f"{counted(wrong.sum(), 'timeout')} paid otherwise than the game does; the record is kept.")
    return np.where(wrong, recorded, payoff)


def _check_possible(records: Records, games: tuple[Game, ...], action: Array, recorded: Array) -> None:
    """Refuse payoffs that the action cannot pay, whatever the others and chance did; and note the check."""
    if np.isnan(recorded).all():
        return records.note("Payoffs are unknown, since the data hold neither them nor the others' actions.")
    rows, nearest, listed = records.rows, np.empty(len(records)), True
    for role, own in places_by(rows["role_index"]):
        for index, places in places_by(rows["condition"][own]):
            form, at = games[index].rules.normal_form(), own[places]
            possible, whole = possible_payoffs(form, role, games[index].scope), wholly_checked(form, role)
            listed &= whole
            margin = MARGIN * np.ptp(possible)
            for chosen, alike in places_by(action[at]):
                values, record = np.unique(possible[chosen]), recorded[at[alike]]
                nearest[at[alike]] = (
                    values[np.searchsorted((values[1:] + values[:-1]) / 2, record)]
                    if whole
                    else record.clip(values[0] - margin, values[-1] + margin)
                )
    wrong = abs(recorded - nearest) > rounding_unit(recorded) / 2 + _noise(nearest)
    records.refuse(
        wrong & ~rows["timed_out"] & (action >= 0),
        f"{records.name('payoff')} is not what the action can pay in {games[0].name}, whatever the others do,",
        _REMEDY,
        ["role", "action", "realised", "payoff"],
        **{"nearest allowed": nearest},
    )
    how = "one that its action can pay" if listed else "in or near the range of its action's payoffs"
    records.detail(f"The others' actions are not in the data, so each payoff is checked only to be {how}.")


def _noise(payoffs: Array) -> Array:
    return 1e-6 * abs(payoffs) + 1e-9


def rounding_unit(recorded: Array) -> float:
    """The last decimal place that the record uses, or 0 if rounding to it could hide a different game."""
    recorded = recorded[~np.isnan(recorded)]
    for decimals in range(7):
        if np.allclose(recorded, recorded.round(decimals), rtol=0, atol=1e-9):
            return 10.0**-decimals if np.ptp(recorded) >= 5 * 10.0**-decimals else 0.0
    return 0.0
