"""oTree's exports: the wide one laid out as the per-app one is, and the timeouts that PageTimes records."""

import re
from dataclasses import replace

import pandas as pd

from playfit.data.cells import as_text, plain, typed
from playfit.data.tables import Sheet
from playfit.errors import InputError, listing, unknown

PERSON, ROUND = "participant.code", "subsession.round_number"
VISITED, DEMO, BOT = "participant.visited", "session.is_demo", "participant._is_bot"
TIMEOUT = "timeout."
"""In front of a page's name, the column that says whether the page timed out."""

_WIDE = re.compile(r"(\w+)\.(\d+)\.((?:player|group|subsession)\..+)", re.IGNORECASE)
_PAGE_TIMES = {"participant_code", "app_name", "page_name", "round_number", "timeout_happened", "is_wait_page"}


def respelled(sheet: Sheet) -> Sheet:
    """An export with oTree's spelling of the columns that say who really played, which Stata and R change."""
    own = {plain(name): name for name in (PERSON, ROUND, VISITED, DEMO, BOT) if name not in sheet.frame}
    names = {name: own.pop(plain(name)) for name in sheet.frame.columns if plain(name) in own}
    if len(names) + (PERSON in sheet.frame) < 2:
        return sheet
    return replace(sheet, frame=sheet.frame.rename(columns=names))


def is_page_times(sheet: Sheet) -> bool:
    return set(sheet.frame.columns) >= _PAGE_TIMES


def apps_of(sheet: Sheet) -> list[str]:
    """The apps of a wide export that anyone has rows in. Any other table has none."""
    found = (_WIDE.fullmatch(name) for name, column in sheet.frame.items() if isinstance(name, str) and column.count())
    return list({match[1].casefold(): match[1] for match in found if match}.values())


def chosen_app(apps: list[str], app: str | None) -> str:
    if app is None and len(apps) > 1:
        raise InputError(f"covers several apps: {listing(apps)}. Name the game's with --app.")
    if not (named := [each for each in apps if app is None or each.casefold() == app.casefold()]):
        raise unknown("app", app, apps)
    return named[0]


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


def with_timeouts(frame: pd.DataFrame, times: pd.DataFrame, app: str | None) -> tuple[pd.DataFrame, list[str]]:
    """The table with a column for each page of the app, and notes. Only the user knows which page took the choice."""
    if PERSON not in frame or ROUND not in frame:
        raise InputError("is oTree's PageTimes, but the other files are not oTree exports. Leave it out.")
    people = frame[PERSON].map(as_text)
    times = times.assign(participant_code=times["participant_code"].map(as_text))
    times = times[times["participant_code"].isin(people) & times["app_name"].notna()]
    notes = []
    if uncovered := people[~people.isin(times["participant_code"])].nunique():
        notes.append(f"PageTimes has no pages for {uncovered:,} of {people.nunique():,} participants.")
    if times.empty:
        return frame, notes
    app = chosen_app(list(times["app_name"].unique()), app)
    pages = times[(times["app_name"] == app) & (times["is_wait_page"] == 0)]
    late = pages.groupby(["participant_code", "round_number", "page_name"])["timeout_happened"].max().unstack()
    late = late.reindex(pd.MultiIndex.from_arrays([people, frame[ROUND]])).fillna(0).astype("int64")
    return frame.assign(**{f"{TIMEOUT}{page}": column.to_numpy() for page, column in late.items()}), notes
