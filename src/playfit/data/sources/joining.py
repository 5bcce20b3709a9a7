"""Several files as one table. They are sessions, or parts of one session, and must all hold choices."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.sources import otree, usual_names, ztree
from playfit.data.sources.cells import as_text, typed
from playfit.data.sources.otree_progress import FIRST_PAGE
from playfit.data.sources.page_times import takes_choices
from playfit.data.sources.sheets import Sheet
from playfit.data.sources.usual_names import bare, first_named
from playfit.errors import InputError, listing, option

FILE = "source_file"
"""The column that tells the rows of several files apart."""

FILE_ORDER = "source_order"
"""The column that numbers the files as they were given."""


@dataclass(frozen=True)
class Question:
    """A choice between two readings of the files. Naming a column for any meaning in `settled_by` answers it."""

    text: str
    settled_by: tuple[str, ...]


def joined(sheets: list[Sheet]) -> tuple[Sheet, list[Question]]:
    """The sheets one under another, with columns matched by name whatever their case."""
    names = [sheet.source for sheet in sheets]
    names = [f"{name} {place}" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]
    frames, labels = _spelled_alike(sheets, names)
    own = {name for sheet in sheets for name in sheet.frame.columns if name not in sheet.borrowed}
    borrowed = [name for name in dict.fromkeys(name for sheet in sheets for name in sheet.borrowed) if name not in own]
    _refuse_other_tables(dict(zip(names, frames, strict=True)), borrowed)
    frame = pd.concat(_pages_named_alike(frames), keys=names)
    notes, questions = [note for sheet in sheets for note in sheet.notes], list[Question]()
    if len(sheets) > 1:
        frame = typed(frame)
        order = np.repeat(np.arange(1, len(frames) + 1), [len(each) for each in frames])
        code = first_named(frame.columns, {"participantcode"})
        if code and (matches := _matches(frame, code, order, names)) is not None:
            frame["match"] = matches
            by = "the page times give" if FIRST_PAGE in frame else f"given: {listing(names)}"
            notes.append(f"The same participants are in several exports, which are read as matches in the order {by}.")
        elif not {FILE, ztree.SESSION, otree.PERSON} & set(frame.columns):
            frame.insert(0, FILE, frame.index.get_level_values(0))
            questions += _overlaps(frame, order)
        if FILE_ORDER not in frame:
            frame[FILE_ORDER] = order
            borrowed.append(FILE_ORDER)
    frame = frame.drop(columns=FIRST_PAGE, errors="ignore")
    kept = tuple(name for name in borrowed if name in frame)
    return Sheet(listing(names, 3), frame, labels, kept, list(dict.fromkeys(notes))), questions


def _spelled_alike(sheets: list[Sheet], names: list[str]) -> tuple[list[pd.DataFrame], dict[str, dict[float, str]]]:
    """Each sheet's table with the first spelling of each column's name, and the value labels of all."""
    spelling: dict[str, str] = {}
    labels: dict[str, dict[float, str]] = {}
    frames: list[pd.DataFrame] = []
    for sheet in sheets:
        if twins := [name for name, frame in zip(names, frames, strict=False) if frame.equals(sheet.frame)]:
            raise InputError(f"{sheet.source} holds the same rows as {twins[0]}. Give each file once.")
        renamed = {name: spelling.get(name.casefold(), name) for name in sheet.frame.columns}
        renamed = {name: name if new in sheet.frame else new for name, new in renamed.items()}
        spelling = {name.casefold(): name for name in renamed.values()} | spelling
        frames.append(sheet.frame.rename(columns=renamed))
        for column, given in sheet.labels.items():
            known = labels.setdefault(renamed[column], {})
            if any(known.setdefault(value, label) != label for value, label in given.items()):
                raise InputError(f"{sheet.source}: {column} has other value labels than in {names[0]}. Recode one.")
    return frames, labels


def _pages_named_alike(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Where each app has its own name for the one page that takes a choice, the tables with one column for them all."""
    pages = [
        [name for name in frame.columns if name.startswith(otree.TIMEOUT) and takes_choices(name)] for frame in frames
    ]
    if any(len(own) != 1 for own in pages):
        return frames
    return [frame.rename(columns={own[0]: pages[0][0]}) for frame, own in zip(frames, pages, strict=True)]


def _refuse_other_tables(frames: dict[str, pd.DataFrame], borrowed: list[str]) -> None:
    """Stop at a file, such as a questionnaire or a list of payments, whose rows would pass for moves not made."""
    remedy = "Leave it out if it holds no choices, and otherwise name its columns as in the other file."
    for usual in (usual_names.ROUND, usual_names.ACTION, usual_names.SUBJECT):
        held = {name: {column for column in frame.columns if bare(column) in usual} for name, frame in frames.items()}
        fullest = max(held, key=lambda name: (bool(held[name]), len(frames[name])))
        for name, columns in held.items():
            if held[fullest] and not columns & held[fullest]:
                raise InputError(f"{name} has no column {min(held[fullest])}, as {fullest} has. {remedy}")
    contents = {name: set(_contents(frame)) - set(borrowed) for name, frame in frames.items()}
    longest = max(frames, key=lambda name: (bool(contents[name]), len(frames[name])))
    for name, columns in contents.items():
        if contents[longest] and not columns & contents[longest]:
            lacking = listing(sorted(contents[longest]), 5)
            raise InputError(f"{name} has none of these columns of {longest}: {lacking}. {remedy}")


def _contents(frame: pd.DataFrame) -> list[str]:
    """The columns that could hold a choice."""
    not_choices = usual_names.LABELS | usual_names.PAYOFF | {"totalprofit", "participate"}
    lasting = ("participant.", "session.", "ztree_", otree.TIMEOUT, FIRST_PAGE)
    return [name for name in frame.columns if bare(name) not in not_choices and not name.startswith(lasting)]


def _matches(frame: pd.DataFrame, code: str, order: Array, names: list[str]) -> Array | None:
    """Each row's match, if oTree's participants start their rounds again in another file. Their codes are unique."""
    number = otree.ROUND if otree.ROUND in frame else first_named(frame.columns, usual_names.ROUND)
    if number is None:
        return None
    rows = frame.reset_index(drop=True)
    own = first_named(frame.columns, usual_names.MATCH)
    keys = [code, number, *([own] if own else [])]
    if not rows.assign(**{FILE_ORDER: order}).drop_duplicates([*keys, FILE_ORDER]).duplicated(keys).any():
        return None
    parts = {name: rows[order == place].drop_duplicates(keys).set_index(keys) for place, name in enumerate(names, 1)}
    for first, second in combinations(parts, 2):
        if _same_play(parts[first], parts[second]):
            raise InputError(f"{first} and {second} hold the same play, as two downloads do. Give only the later one.")
    session = rows[first_named(frame.columns, usual_names.SESSION) or code]
    times = pd.DataFrame({"file": order, "own": rows[own] if own else 0})
    if FIRST_PAGE in rows:
        times.insert(0, "start", rows[FIRST_PAGE].groupby([session, times["file"]], dropna=False).transform("min"))
    in_time = times.groupby(list(times.columns), dropna=False).ngroup()
    return in_time.groupby(session, dropna=False).rank(method="dense").to_numpy(np.int64)


def _same_play(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether two exports agree in all the rows that both have and, if they record payoffs, that both have paid."""
    shared = first.index.intersection(second.index)
    first, second = first.loc[shared], second.loc[shared]
    if payoff := first_named(first.columns, usual_names.PAYOFF):
        paid = (first[payoff].fillna(0) != 0) & (second[payoff].fillna(0) != 0)
        first, second = (first[paid], second[paid]) if paid.any() else (first, second)
    columns = [*_contents(first), *([payoff] if payoff else [])]
    both = first[columns].notna() & second[columns].notna()
    return bool(both.any(axis=None) and not (both & (first[columns] != second[columns])).any(axis=None))


def _overlaps(frame: pd.DataFrame, order: Array) -> list[Question]:
    """Ask what it means that files repeat one another's sessions, subjects and rounds."""
    meanings = (usual_names.SESSION, usual_names.SUBJECT, usual_names.ROUND)
    keys = [first_named(frame.columns, usual) for usual in meanings]
    if None in keys:
        return []
    named = list(filter(None, [*keys, first_named(frame.columns, usual_names.MATCH)]))
    distinct = frame[named].assign(**{FILE_ORDER: order}).drop_duplicates()
    if not (repeated := distinct[distinct.duplicated(named)]).size:
        return []
    cells = ", ".join(f"{name} {as_text(repeated[name].iloc[0])}" for name in named)
    text = (
        f"more than one file has {cells}. If the files are successive matches of the same people, give them in the"
        f" order of play and add {option('columns', {'match': FILE_ORDER})}. If each has other people, add"
        f" {option('columns', {'session': FILE})}"
    )
    return [Question(text, ("match", "session", "subject", "round"))]
