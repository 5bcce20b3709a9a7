"""oTree's exports: the wide one laid out as the per-app one is, and the columns that say who really played."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from playfit.data.sources.cells import plain, typed
from playfit.data.sources.sheets import Sheet
from playfit.errors import InputError, listing, unknown

PERSON, ROUND = "participant.code", "subsession.round_number"
VISITED, DEMO, BOT = "participant.visited", "session.is_demo", "participant._is_bot"
PAGE_INDEX, LAST_PAGE_INDEX = "participant._index_in_pages", "participant._max_page_index"
CURRENT_APP, CURRENT_PAGE = "participant._current_app_name", "participant._current_page_name"
TIMEOUT = "timeout."
"""In front of a page's name, the column that says whether the page timed out."""

_WIDE = re.compile(r"(\w+)\.(\d+)\.((?:player|group|subsession)\..+)", re.IGNORECASE)


def respelled(sheet: Sheet) -> Sheet:
    """An export with oTree's spelling of the columns that say who really played, which Stata and R change."""
    spellings = (PERSON, ROUND, VISITED, DEMO, BOT, PAGE_INDEX, LAST_PAGE_INDEX, CURRENT_APP, CURRENT_PAGE)
    own = {plain(name): name for name in spellings if name not in sheet.frame}
    names = {name: own.pop(plain(name)) for name in sheet.frame.columns if plain(name) in own}
    if len(names) + (PERSON in sheet.frame) < 2:
        return sheet
    return replace(sheet, frame=sheet.frame.rename(columns=names))


def apps_of(sheet: Sheet) -> list[str]:
    """The apps of a wide export that anyone has rows in. Any other table has none."""
    found = filter(None, map(_WIDE.fullmatch, sheet.frame.columns))
    return list({match[1].casefold(): match[1] for match in found if sheet.frame[match[0]].count()}.values())


def chosen_app(apps: list[str], app: str | None) -> str:
    if app is None and len(apps) > 1:
        raise InputError(f"covers several apps: {listing(apps)}. Name the game's with `app=`, or several with commas.")
    if not (named := [each for each in apps if app is None or each.casefold() == app.casefold()]):
        raise unknown("app", app, apps)
    return named[0]


def app_in_name(source: str, apps: Iterable[str]) -> str | None:
    """The app whose name is part of a file's, as it is when oTree names a download."""
    stem = Path(source).stem.casefold()
    named = [app for app in apps if re.search(rf"(?<![a-z0-9]){re.escape(app.casefold())}(?![a-z0-9])", stem)]
    return max(named, key=len, default=None)


def lengthened(sheet: Sheet, app: str) -> Sheet:
    """One app of a wide export, with a row for each participant and round."""
    rounds: dict[int, dict[str, str]] = {}
    for name in sheet.frame.columns:
        if (match := _WIDE.fullmatch(name)) and match[1].casefold() == app.casefold():
            rounds.setdefault(int(match[2]), {})[name] = ROUND if plain(match[3]) == plain(ROUND) else match[3]
    lasting = sheet.frame[[name for name in sheet.frame.columns if not _WIDE.fullmatch(name)]]
    parts = [
        sheet.frame[list(names)].rename(columns=names).dropna(how="all").assign(**{ROUND: number})
        for number, names in sorted(rounds.items())
    ]
    played = typed(pd.concat(parts))
    return replace(sheet, frame=pd.concat([lasting.loc[played.index], played], axis=1))
