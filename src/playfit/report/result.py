"""What every command returns: a small immutable result that prints well and has `to_frame()`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self, TypeVar, dataclass_transform

import pandas as pd

from playfit import files
from playfit.errors import counted
from playfit.notes import Caution, foremost, kind_of, ranked
from playfit.report import tables
from playfit.report.content import Charts, Section, in_text

if TYPE_CHECKING:
    from playfit.report.charts.canvas import Plot
    from playfit.report.figures import Figures

T = TypeVar("T")


@dataclass_transform(eq_default=False, kw_only_default=True, frozen_default=True)
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A titled table, the `notes` that a reader of it needs, and the `settings` that reproduce it.

    It prints its finding, its table and its foremost notes. Each kind of result is a subclass, with its own `finding`,
    `charts` and `sections`. Pages are made from those.

    Examples
    --------
    >>> import pandas as pd
    >>> result = playfit.Result(title="Entry", table=pd.DataFrame({"k": [2], "rate": [0.75]}))
    >>> result.render("csv").splitlines()
    ['k,rate', '2,0.75']
    """

    title: str
    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    parts: Mapping[str, "Result"] = field(default_factory=dict)
    """Further tables by name, which the command line shows one at a time."""
    condition_names: Mapping[str, str] = field(default_factory=dict)
    """What text and figures call the conditions that the tables only number, such as "k=5" for "2"."""

    def __init_subclass__(cls) -> None:
        """A kind of result declares its further fields as this class does."""
        dataclass(cls, frozen=True, eq=False, repr=False, kw_only=True)

    def to_frame(self) -> pd.DataFrame:
        """The table, as a copy that is yours to change."""
        return self.table.copy()

    def render(self, format: str = "text") -> str:
        """The result as `text`, `csv`, `json`, `markdown` or `latex`, without its notes.

        In the last two, estimates are laid out as journals print them.

        Parameters
        ----------
        format
            One of those five names.
        """
        if format == "text":
            return self.opening() + self.for_reading()._body()
        if format in tables.FOR_READING and (grid := self.journal()):
            return tables.FOR_READING[format](grid)
        return tables.render((self.for_reading() if format in tables.FOR_READING else self).table, format)

    def opening(self) -> str:
        """What stands above the table in text: the title, and the finding if this kind of result has one."""
        findings = self.for_reading().findings() if type(self).finding is not Result.finding else []
        return "".join(f"{text}\n\n" for text in (self.title, "\n".join(findings)) if text)

    def for_reading(self) -> Self:
        """A copy whose tables have the `condition_names`."""
        if not (names := self.condition_names):
            return self
        named = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, pd.DataFrame) and "condition" in value:
                own = value.columns.intersection(["condition", "against"])
                vars(named)[name] = value.assign(**{c: value[c].map(lambda each: names.get(each, each)) for c in own})
        vars(named).update(parts={name: part.for_reading() for name, part in self.parts.items()}, condition_names={})
        return named

    def finding(self) -> str:
        """What the result shows, in a sentence or two."""
        return f"The table has {counted(len(self.table), 'row')}."

    def findings(self) -> list[str]:
        """The finding in paragraphs, the main one first."""
        return [self.finding()]

    def charts(self) -> Charts:
        """The figures, not yet drawn. They keep participants' labels, which `plot` and `figures` replace."""
        yield from ()

    def sections(self) -> Iterator[Section]:
        """The tables of the page."""
        yield Section("", self.table)
        yield from self._sections_of_parts()

    def journal(self) -> tables.Grid | None:
        """The table as journals lay it out, if it holds estimates."""
        return None

    def provenance(self) -> Mapping[str, object]:
        """What the page lists as having produced the result."""
        return self.settings

    # These methods import what they need when called, since it is slow to load or itself depends on this class.
    @property
    def figures(self) -> "Figures":
        """Every figure by name, the main one first."""
        return self._figures(keep_labels=False)

    def plot(self, name: str | None = None, *, width: float | None = None, keep_labels: bool = False) -> "Plot":
        """Draw a figure. Its `savefig` writes PDF, SVG or PNG.

        Parameters
        ----------
        name
            One of `figures`. By default, the main one.
        width
            In inches.
        keep_labels
            Show the labels of participants, groups and sessions, which are otherwise replaced.

        Examples
        --------
        >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
        >>> fit = playfit.fit(play, "sfp", game="stag-hunt", heterogeneity="none")
        >>> fit.plot(width=3.4).savefig("estimates.pdf")
        """
        return self._figures(keep_labels).draw(name, width)

    def report(
        self, path: str | os.PathLike[str], *, command: str | Sequence[str] | None = None, keep_labels: bool = False
    ) -> None:
        """Write one HTML page that opens offline. It holds no absolute path.

        Parameters
        ----------
        path
            The file to write, ending in `.html`.
        command
            A command line, or its words, to show as what reproduces the page.
        keep_labels
            Show the labels of participants, groups and sessions, which are otherwise replaced.

        Examples
        --------
        >>> playfit.solve("stag-hunt").report("equilibria.html")
        """
        from playfit.report.page import page
        from playfit.report.sharing import shareable

        files.write(files.ending_in(path, files.PAGES), page(*shareable(self, keep_labels, command)))

    def _figures(self, keep_labels: bool) -> "Figures":
        from playfit.report.figures import Figures
        from playfit.report.sharing import shareable

        return Figures(shareable(self, keep_labels)[0].charts())

    def _sections_of_parts(self) -> Iterator[Section]:
        for name, part in self.parts.items():
            grid, notes = part.journal(), tuple(note for note in part.notes if note not in self.notes)
            yield Section(part.title, part.table.iloc[:0] if grid else part.table, grid, notes, name)

    def _repr_html_(self) -> str:
        from playfit.report.page import fragment

        return fragment(self)

    def _body(self) -> str:
        """The text under the title. A result with more to show than its table overrides this."""
        return in_text(self.table)

    def __repr__(self) -> str:
        is_long = len(self.table) > 200 and type(self) is Result
        body = f"{self.table}\n" if is_long else self.for_reading()._body()
        body = f"{self.table}\n" if body.count("\n") > 250 else body
        printed = foremost(self.notes)
        cautions = [f"{note}\n\n" for note in printed if isinstance(note, Caution)]
        more = [f"`notes` has {len(self.notes) - len(printed)} more."] * (len(printed) < len(self.notes))
        return "\n".join(["".join([self.opening(), *cautions, body]), *printed[len(cautions) :], *more]).rstrip()


class OnRequest(Mapping[str, T]):
    """Parts or figures that take long to make, and so are made when they are first read."""

    def __init__(self, makers: Mapping[str, Callable[[], T]]) -> None:
        self._makers, self._made = makers, dict[str, T]()

    def __getitem__(self, name: str) -> T:
        return self._made.get(name) or self._made.setdefault(name, self._makers[name]())

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


def note_list(notes: Iterable[str], spelt: Callable[[str], str]) -> Result:
    """A row for each note, the weightiest first. `spelt` gives one as its reader would type the options in it."""
    rows = [(kind_of(note), spelt(note)) for note in ranked(notes)]
    return Result(title="Notes", table=pd.DataFrame(rows, columns=["kind", "note"]))


def stacked(tables: Mapping[str, pd.DataFrame], column: str = "model") -> pd.DataFrame:
    """One table from several, with their names in a first column."""
    return pd.concat(tables, names=[column]).reset_index(0).reset_index(drop=True)
