"""oTree's record of the pages that people completed: PageTimes, or TimeSpent before version 3."""

import re

import pandas as pd

from playfit.arrays import Array
from playfit.data.sources import otree, usual_names
from playfit.data.sources.cells import as_text, plain
from playfit.data.sources.sheets import Sheet
from playfit.errors import InputError, listing

AFTER_CHOICE = re.compile(r"result|feedback|outcome|summary|payoff|payment|earning|thank", re.IGNORECASE)
BEFORE_CHOICE = re.compile(r"intro|instruction|welcome|consent", re.IGNORECASE)
WAITING = re.compile(r"wait", re.IGNORECASE)
"""The usual names of pages on which nothing is chosen."""

CHOOSING = re.compile(r"deci[ds]|choice|choose", re.IGNORECASE)
"""The usual names of those on which something is."""

_EITHER = {"participantcode", "appname", "pagename"}
_PAGE_TIMES = _EITHER | {"roundnumber", "timeouthappened"}
_TIME_SPENT = _EITHER | {"subsessionpk", "autosubmitted"}


def takes_choices(page: str) -> bool:
    """Whether a page can be one on which people choose, as far as its name tells."""
    return not AFTER_CHOICE.search(page) and not (BEFORE_CHOICE.search(page) and not CHOOSING.search(page))


def is_page_times(sheet: Sheet) -> bool:
    names = set(map(plain, sheet.frame.columns))
    return names >= _PAGE_TIMES or names >= _TIME_SPENT


def pages_in(sheets: list[Sheet]) -> pd.DataFrame:
    """One row a completed page: its `person`, `app`, `round`, `page`, `index`, `timed_out` and `waiting`."""
    return pd.concat([_pages(sheet.frame.rename(columns=plain)) for sheet in sheets], ignore_index=True)


def _pages(times: pd.DataFrame) -> pd.DataFrame:
    times = times[times["appname"].notna()]
    page = times["pagename"].map(as_text).astype("str")
    if "roundnumber" in times:
        rounds, late = times["roundnumber"], times["timeouthappened"]
    else:  # a session's rounds of one app have consecutive keys
        keys = times.groupby(["sessionid" if "sessionid" in times else "participantcode", "appname"])["subsessionpk"]
        rounds, late = times["subsessionpk"] - keys.transform("min") + 1, times["autosubmitted"]
    return pd.DataFrame(
        {
            "person": times["participantcode"].map(as_text),
            "app": times["appname"].map(as_text),
            "round": rounds,
            "page": page,
            "index": times.get("pageindex"),
            "timed_out": _true(late),
            "waiting": _true(times["iswaitpage"]) if "iswaitpage" in times else page.str.contains(WAITING),
        }
    )


def _true(column: pd.Series) -> pd.Series:
    return column.astype("str").str.casefold().isin(["1", "1.0", "true"])


def key_columns(frame: pd.DataFrame, pages: pd.DataFrame) -> tuple[str, str]:
    """The columns of an export that hold participants' codes and rounds. A custom export has its own names for them."""
    codes = set(pages["person"])
    holders = (name for name in frame.columns if not codes.isdisjoint(map(as_text, frame[name].unique())))
    person = otree.PERSON if otree.PERSON in frame else usual_names.first_named(frame.columns, {"participantcode"})
    person = person or max(holders, key=lambda name: usual_names.bare(name) in usual_names.SUBJECT, default=None)
    number = otree.ROUND if otree.ROUND in frame else usual_names.first_named(frame.columns, {"roundnumber"})
    number = number or usual_names.first_named(frame.columns, usual_names.ROUND)
    if person is None or number is None:
        lacking = "participant.code" if person is None else "round_number"
        raise InputError(
            f"has no column that holds oTree's {lacking}, so the page times cannot be matched to its rows. Add one to"
            " the export, or leave out the page times."
        )
    return person, number


def pages_of_app(pages: pd.DataFrame, app: str | None, source: str, rounds: int) -> pd.DataFrame:
    """The pages of an export's app. That is `app`, the one in the file's name, or the only one that fits `rounds`."""
    longest = pages.groupby("app", sort=False)["round"].max()
    apps = list(longest.index)
    app = app or otree.app_in_name(source, apps)
    fitting = [name for name in apps if min(2, rounds) <= longest[name] <= rounds] or apps
    if app is None and len(fitting) > 1:
        raise InputError(
            f"the page times cover several apps: {listing(fitting)}. Name this file's with `app=`, and those of several"
            " files with commas, in the files' order."
        )
    return pages[pages["app"] == otree.chosen_app(apps, app or fitting[0])]


def timeout_columns(pages: pd.DataFrame, rows: pd.MultiIndex) -> dict[str, Array]:
    """For each page, whether it timed out in each of `rows`. Only the user knows which page took the choice."""
    late = pages[~pages["waiting"]].groupby(["person", "round", "page"])["timed_out"].max().astype("int64").unstack()
    late = late.reindex(rows).fillna(0).astype("int64")
    return {f"{otree.TIMEOUT}{page}": column.to_numpy() for page, column in late.items()}
