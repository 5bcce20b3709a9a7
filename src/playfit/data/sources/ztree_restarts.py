"""One session in several z-Tree files. Each start of z-Tree is a *run*, with a stamp and a file of its own."""

from dataclasses import dataclass, replace

import pandas as pd
from pandas.api.types import is_numeric_dtype

from playfit.data.sources.cells import as_text
from playfit.data.sources.joining import Question
from playfit.data.sources.sheets import Sheet
from playfit.data.sources.ztree import SESSION, TREATMENT
from playfit.errors import listing, option

RUN, JOINED, PART = "ztree_run", "ztree_joined", "ztree_part"
"""Added columns, which number each run alone, the runs with suspected restarts joined, and their treatments."""


@dataclass(frozen=True)
class _Run:
    """`periods` has the `first`, `last` and `planned` period of each treatment, by its number."""

    stamp: str
    subjects: frozenset[object]
    periods: pd.DataFrame

    @property
    def last_period(self) -> int:
        return int(self.periods["last"].iloc[-1])

    @property
    def cut_short(self) -> bool:
        return bool(self.last_period < self.periods["planned"].iloc[-1])

    def is_like(self, other: "_Run") -> bool:
        """Whether two runs have the same day and the same subject numbers."""
        return self.stamp[:6] == other.stamp[:6] and self.subjects == other.subjects


@dataclass(frozen=True)
class _Restart:
    """A run that may carry on an `earlier` one. Its treatment `resumed`, if any, goes on with that one's last."""

    earlier: _Run
    evidence: str
    resumed: int | None = None
    certain: bool = False


def with_restarts(sheet: Sheet) -> tuple[Sheet, list[Question]]:
    """The sheet with each run that plainly carries on another in that one's session, and questions about the rest."""
    frame = sheet.frame
    if not {SESSION, TREATMENT, "Period", "Subject"} <= set(frame.columns) or frame[SESSION].nunique() < 2:
        return sheet, []
    if not all(is_numeric_dtype(frame[name]) and frame[name].notna().all() for name in (TREATMENT, "Period")):
        return sheet, []
    stamps = frame[SESSION].map(as_text)
    runs = [_run(str(stamp), rows) for stamp, rows in frame.groupby(stamps.to_numpy())]
    restarts: dict[str, _Restart] = {}
    for place, run in enumerate(runs):
        carried_on = {each.earlier.stamp for each in restarts.values()}
        if restart := _restart(run, [each for each in runs[:place] if each.stamp not in carried_on]):
            restarts[run.stamp] = restart
    certain = {stamp: each for stamp, each in restarts.items() if each.certain}
    keys = pd.MultiIndex.from_arrays([stamps, frame[TREATMENT]])
    suspected, plain = (_joined(runs, each).reindex(keys).set_axis(frame.index) for each in (restarts, certain))
    added = {RUN: stamps, JOINED: suspected[SESSION], PART: suspected[PART]}
    frame = frame.assign(**added, **({name: plain[name] for name in (SESSION, TREATMENT)} if certain else {}))
    for stamp, each in certain.items():
        sheet.note(
            f"z-Tree's run {stamp} {each.evidence}, so they are read as one session in which people kept their subject"
            f" numbers. {option('columns', {'session': RUN})} keeps them apart."
        )
    questions = []
    if doubts := [f"{stamp} {each.evidence}" for stamp, each in restarts.items() if not each.certain]:
        sheet.note(f"z-Tree may have been restarted within a session: run {listing(doubts, 3)}.")
        options = (
            "If the same people went on under the same subject numbers, add"
            f" {option('columns', {'session': JOINED, 'match': PART})} to join the runs. If they were other people,"
            f" add {option('columns', {'session': SESSION})}"
        )
        questions.append(Question(f"{sheet.notes[-1]} {options}", ("session",)))
    return replace(sheet, frame=frame, borrowed=(*sheet.borrowed, *added)), questions


def _run(stamp: str, rows: pd.DataFrame) -> _Run:
    planned = pd.to_numeric(rows["NumPeriods"], errors="coerce") if "NumPeriods" in rows else float("nan")
    by_treatment = rows.assign(NumPeriods=planned).groupby(TREATMENT)
    periods = by_treatment.agg(first=("Period", "min"), last=("Period", "max"), planned=("NumPeriods", "last"))
    return _Run(stamp, frozenset(rows["Subject"]), periods)


def _restart(run: _Run, earlier: list[_Run]) -> _Restart | None:
    """The likeliest of the earlier runs for this one to carry on, if there is any sign that it does."""
    for treatment, first in zip(run.periods.index, run.periods["first"].astype(int), strict=True):
        # A treatment that starts late in the other run as well does so by design.
        before = [each for each in earlier if first > 1 and each.periods["first"].max() < first]
        exact = [each for each in before if each.last_period == first - 1]
        alike = [each for each in exact if each.is_like(run)]
        if before:
            other = (alike or exact or before)[-1]
            evidence = f"starts at period {first}, and {other.stamp} ends with period {other.last_period}"
            return _Restart(other, evidence, treatment if other.last_period < first else None, len(alike) == 1)
    for other in reversed([each for each in earlier if each.is_like(run)][-1:]):
        if other.cut_short and not run.cut_short:
            return _Restart(other, f"follows {other.stamp}, which breaks off after period {other.last_period}")
        if run.periods.index[0] > other.periods.index[-1]:
            return _Restart(other, f"starts with treatment {run.periods.index[0]}, after those of {other.stamp}")
    return None


def _joined(runs: list[_Run], restarts: dict[str, _Restart]) -> pd.DataFrame:
    """For each run's treatments: the stamp of the session's first run, a rising number for the part, and the number
    that the treatment would have had without restarts. One that is resumed shares all three with its beginning."""
    found: dict[tuple[str, int], tuple[str, int, int]] = {}
    for run in runs:
        restart = restarts.get(run.stamp)
        before = found[restart.earlier.stamp, restart.earlier.periods.index[-1]] if restart else (run.stamp, 0, 0)
        for treatment in run.periods.index:
            part = 1 + max((part for _, part, _ in found.values()), default=0)
            number = 1 + max(n for session, _, n in found.values() if session == before[0]) if restart else treatment
            is_resumed = restart and treatment == restart.resumed
            found[run.stamp, treatment] = before if is_resumed else (before[0], part, number)
    return pd.DataFrame(found.values(), pd.MultiIndex.from_tuples(list(found)), [SESSION, PART, TREATMENT])
