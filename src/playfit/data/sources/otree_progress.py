"""Rounds that oTree never showed. An export has a row for each, with every field at its initial value."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from playfit.arrays import Array
from playfit.data.sources import otree, page_times, usual_names
from playfit.data.sources.cells import as_text, plain
from playfit.data.sources.otree_stops import stops
from playfit.data.sources.page_times import AFTER_CHOICE, CHOOSING, WAITING, takes_choices
from playfit.data.sources.sheets import Sheet
from playfit.errors import InputError, listing, option

FIRST_PAGE = "otree_first_page"
"""The column, where there are page times, of the place in the session at which each person began the app."""

_PROGRESS = [otree.PAGE_INDEX, otree.LAST_PAGE_INDEX, otree.CURRENT_APP]


def without_unplayed(sheet: Sheet, app: str | None, pages: pd.DataFrame | None, other_apps: bool = False) -> Sheet:
    """An export with its fields emptied where nobody entered them, and with the timeouts that `pages` record.

    Page times decide for the people whom they cover, and the export's own record of progress for the others.
    `other_apps` says that the session is known to have had more apps than this one.
    """
    frame = sheet.frame
    if frame.empty or (pages is None and not {otree.PERSON, otree.ROUND, *_PROGRESS} <= set(frame.columns)):
        return sheet
    keys = (otree.PERSON, otree.ROUND) if pages is None else page_times.key_columns(frame, pages)
    rows, added = _Rows(sheet, *keys), dict[str, Array]()
    covered = np.zeros(len(frame), dtype=bool)
    if pages is not None:
        pages = pages[pages["person"].isin(rows.person)]
        covered = rows.person.isin(pages["person"]).to_numpy()
        if uncovered := rows.person[~covered].nunique():
            sheet.caution(f"The page times have no pages for {uncovered:,} of {rows.person.nunique():,} participants.")
        if covered.any():
            pages = page_times.pages_of_app(pages, app, sheet.source, int(rows.round.max()))
            app = pages["app"].iloc[0]
            rows.mark_by_pages(pages, covered)
            added = page_times.timeout_columns(pages, rows.keys)
            added[FIRST_PAGE] = rows.person.map(pages.groupby("person")["index"].min()).to_numpy(float)
    if set(_PROGRESS) <= set(frame.columns):
        app = app or otree.app_in_name(sheet.source, frame[otree.CURRENT_APP].dropna().astype("str").unique())
        rows.mark_by_progress(~covered, app, other_apps)
    emptied, changed = rows.emptied()
    if changed.any():
        sheet.note(
            f"oTree's initial values are not read as choices in {changed.sum():,} rows: those of rounds that"
            f" {len(set(rows.person.to_numpy()[changed])):,} of the participants never saw or did not finish."
        )
    borrowed = (*sheet.borrowed, FIRST_PAGE) if added else sheet.borrowed
    return replace(sheet, frame=emptied.assign(**added), borrowed=borrowed)


class _Rows:
    """An export's rows, of which some get marked: as `unseen` by their participant, as `interrupted` perhaps before the
    choice, or as `waiting` after it for a payoff that never came.
    """

    def __init__(self, sheet: Sheet, person: str, number: str) -> None:
        self.sheet, self.frame = sheet, (frame := sheet.frame.reset_index(drop=True))
        self.person = self.frame[person].map(as_text)
        self.round = pd.to_numeric(self.frame[number], errors="coerce")
        self.keys = pd.MultiIndex.from_arrays([self.person, self.round])
        session = usual_names.first_named(frame.columns, usual_names.SESSION)
        self.session = self.frame[session].map(as_text) if session else pd.Series("", index=self.frame.index)
        self.payoff = usual_names.first_named(frame.columns, {"payoff"})
        payoffs = pd.to_numeric(self.frame[self.payoff], errors="coerce") if self.payoff else 0 * self.round
        self.paid = payoffs.fillna(0).to_numpy() != 0
        self.fields = [name for name in frame.columns if name not in (person, number, self.payoff) and _is_field(name)]
        self.unseen, self.interrupted, self.waiting = np.zeros((3, len(frame)), dtype=bool)

    def mark_by_pages(self, pages: pd.DataFrame, covered: Array) -> None:
        """A round is unseen if it has no completed page that could take a choice."""
        forms = pages[~pages["waiting"]]
        choosing = forms[forms["page"].isin(list(filter(takes_choices, forms["page"].unique())))]
        done = (choosing if len(choosing) else forms).groupby(["person", "round"])["page"].nunique()
        count = done.reindex(self.keys, fill_value=0).to_numpy()
        unseen = covered & (count == 0)
        # A payoff shows that a round took place, so it counts against page times that are patchy or end too soon.
        recorded_to = self.person.map(pages.groupby("person")["round"].max()).groupby(self.session).transform("max")
        patchy = 2 * (unseen & self.paid).sum() >= (covered & self.paid).sum()
        lost = unseen & self.paid & (patchy | (self.round > recorded_to).to_numpy())
        lost_to = self.round.where(lost & (self.round > recorded_to)).groupby(self.session).transform("max")
        lost |= unseen & ((self.round > recorded_to) & (self.round <= lost_to)).to_numpy()
        self.unseen |= unseen & ~lost
        last = self.round.where(count > 0).groupby(self.person).transform("max")
        earlier = pd.Series(count).where((count > 0) & (self.round < last)).groupby(self.person).transform("min")
        self.interrupted |= ((self.round == last) & (count < earlier)).to_numpy() & ~self.paid
        if lost.any():
            self.sheet.caution(
                f"The page times lack {lost.sum():,} rows that were played, so timeouts there are not known."
            )

    def mark_by_progress(self, among: Array, app: str | None, other_apps: bool) -> None:
        """A round is unseen if it comes after the one in which the participant stopped."""
        frame = self.frame
        if not (is_numeric_dtype(frame[otree.PAGE_INDEX]) and is_numeric_dtype(frame[otree.LAST_PAGE_INDEX])):
            return
        known = frame[[otree.PAGE_INDEX, otree.LAST_PAGE_INDEX]].notna().all(axis=1) & self.round.notna()
        among = among & (frame[otree.PAGE_INDEX] <= frame[otree.LAST_PAGE_INDEX]).to_numpy() & known.to_numpy()
        if not among.any():
            return
        reached = self._reached()
        people = frame.filter([*_PROGRESS, otree.CURRENT_PAGE]).assign(reached=reached, session=self.session)
        people = people[known].groupby(self.person[known]).first()
        rounds = self.round.groupby(self.session).max()
        found = pd.concat(
            stops(those, int(rounds[str(name)]), app, other_apps) for name, those in people.groupby("session")
        )
        stop = found.reindex(self.person).reset_index(drop=True)
        page = frame.get(otree.CURRENT_PAGE, pd.Series("", index=frame.index)).map(as_text)
        over = self._past_the_choice(page, self.session.map(rounds))
        self.waiting |= among & ((self.round == stop["earliest"]) & page.str.contains(WAITING)).to_numpy()
        unseen = among & (self.round > stop["earliest"]).to_numpy()
        interrupted = among & ((self.round == stop["earliest"]) & ~over).to_numpy() & ~self.paid
        filled = frame[self._initial_fields(unseen | interrupted)].notna().any(axis=1).to_numpy()
        doubtful = (unseen | interrupted) & filled & (self.round < stop["latest"]).to_numpy()
        if app is None and (unsure := doubtful & stop["elsewhere"].eq(True).to_numpy()).any():
            names = frame[otree.CURRENT_APP][unsure].unique()
            raise InputError(
                f"{listing(self.person[unsure].unique(), 3)} stopped in the app {listing(names)}, and this export does"
                " not say which app it holds. If it holds that one, their last rounds are initial values: add"
                f" {option('app', str(names[0]))}. If it holds another, give that one's name to `app=`. Or add the"
                " PageTimes file."
            )
        self.unseen |= unseen
        self.interrupted |= interrupted
        if doubtful.any():
            self.sheet.caution(
                f"In {doubtful.sum():,} unpaid rows before a participant stopped, the export cannot tell choices"
                " from initial values, so they are not read as choices. The PageTimes file would tell."
            )

    def _past_the_choice(self, page: pd.Series, rounds: pd.Series) -> pd.Series:
        """Whether each row's participant stopped at the results or the wait for them, or on the closing page."""
        index, last = self.frame[otree.PAGE_INDEX], self.frame[otree.LAST_PAGE_INDEX]
        closing = (index == last) & (last > rounds) & ~page.str.contains(CHOOSING)
        return page.str.contains(AFTER_CHOICE) | closing

    def _reached(self) -> pd.Series:
        """For each row, the last round in which its participant is seen to have played."""
        own = self.frame[[name for name in self.fields if not name.startswith("group.")]]
        final = own.iloc[self.round.fillna(0).groupby(self.person).transform("idxmax")].reset_index(drop=True)
        seen = self.paid | (own.notna() & final.isna()).any(axis=1)
        if not self.paid.any():  # the app keeps its earnings in a field of its own
            seen |= (own.notna() & (own != final)).any(axis=1)
        return self.round.where(seen, 0).groupby(self.person).transform("max")

    def _initial_fields(self, unplayed: Array) -> list[str]:
        """The fields that people change from round to round, and that are filled before they do."""
        fields = self.frame[self.fields]
        changing = (fields.groupby(self.person).nunique() > 1).any()
        return [name for name in self.fields if changing[name] and fields[name][unplayed].notna().all()]

    def _in_whole_group(self, flags: Array) -> Array:
        """For each row, whether all the rows of its group in that round are flagged."""
        group = usual_names.first_named(self.frame.columns, usual_names.GROUP)
        group_round = [self.session, self.round, self.frame[group] if group else self.person]
        return pd.Series(flags).groupby(group_round, dropna=False).transform("all").to_numpy(bool)

    def emptied(self) -> tuple[pd.DataFrame, Array]:
        """The export without initial values, and the rows that had any."""
        frame, unplayed = self.sheet.frame.copy(), self.unseen | self.interrupted
        changed = np.zeros(len(frame), dtype=bool)
        if not (unplayed | self.waiting).any():
            return frame, changed
        nobody_played, nobody_saw = self._in_whole_group(unplayed), self._in_whole_group(self.unseen)
        if otree.VISITED in frame:  # groups of no-shows are known as such, and keep their rows as they are
            unplayed &= ~self._in_whole_group((frame[otree.VISITED] == 0).to_numpy())
        initial = self._initial_fields(unplayed)
        for name in self.fields:
            if name.startswith("group."):
                empty = unplayed & (nobody_played if name in initial else nobody_saw)
            else:
                empty = unplayed if name in initial else unplayed & self.unseen
            if (empty := empty & frame[name].notna().to_numpy()).any():
                frame[name] = frame[name].mask(empty)
                changed |= empty
        if self.payoff:
            frame[self.payoff] = frame[self.payoff].mask((unplayed | self.waiting) & ~self.paid)
        return frame, changed


def _is_field(name: str) -> bool:
    """Whether a column can hold what was entered in a round, as opposed to labels and what lasts a whole session."""
    lasting = plain(name).startswith(("participant", "session", "subsession", "treat", "condition"))
    return not lasting and usual_names.bare(name) not in usual_names.LABELS
