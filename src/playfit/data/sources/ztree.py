"""z-Tree's output, in which each line holds a run's stamp, a treatment number, a table's name and then cells."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from playfit.data.sources import usual_names
from playfit.data.sources.cells import plain, typed
from playfit.data.sources.grids import column_names
from playfit.data.sources.sheets import Sheet
from playfit.errors import InputError, listing, unknown
from playfit.spreadsheets.grid import Grid
from playfit.spreadsheets.text import opening, read_text, text_grid

SESSION, TREATMENT = "ztree_session", "ztree_treatment"

_FIRST_LINE = re.compile(
    r'\s*"?(?:\d{6}(?:_\d{4}|\w\w)|(?=.*\bPeriod\b)[^\t,;\n]+?)"?([\t,;]) ?"?\d+"?\1 ?"?[^\W\d]\w*"?\1 ?"?[^\W\d]'
)
"""The header of any table, since the experimenter's own may come first."""
_VARIABLE = re.compile(r"[^\W\d][^\t\"]*")
_CELL = re.compile(r'(?:^|\t)("[^"]*"(?=\t|$)|[^\t]*)')
_PERSONAL = usual_names.SUBJECT | usual_names.ROLE | usual_names.ACTION | usual_names.PAYOFF | usual_names.TIMEOUT
"""Names that a global cannot have in the sense of the subjects' own column. `Timeout` there is a time limit."""


@dataclass
class _Block:
    """A header, and the rows under it by line number. A `fault` matters only if the block is read."""

    stamp: str
    treatment: str
    table: str
    header: list[str]
    rows: dict[int, list[str]] = field(default_factory=dict)
    fault: str | None = None


def ztree_text(path: Path, encoding: str | None, sheet: Grid | None) -> str | None:
    """A file's lines, with tabs between cells, if z-Tree wrote it. It may now be CSV, or a workbook's `sheet`."""
    if sheet:
        return _lines(sheet.cells) if _FIRST_LINE.match(_lines(sheet.cells.head(1))) else None
    start = opening(path).replace(b"\0", b"").decode("ascii", errors="ignore")
    if not (first := _FIRST_LINE.match(start)):
        return None
    # z-Tree writes the lab's code page. Latin-1 reads any of those, and only free text can come out wrong.
    text = read_text(path, encoding or "latin-1").removeprefix("\xef\xbb\xbf")
    return text if first[1] == "\t" else _lines(text_grid(text, first[1]).cells)


def _lines(cells: pd.DataFrame) -> str:
    lines = [""] * max(cells.index, default=0)
    for number, row in zip(cells.index, cells.replace(r"[\t\n]", " ", regex=True).to_numpy().tolist(), strict=True):
        lines[number - 1] = "\t".join(row)
    return "\n".join(lines)


def ztree_sheet(source: str, text: str, table: str | None, treatments: Collection[int]) -> Sheet:
    """One table over the chosen treatments, or all. The `subjects` table borrows each period's `globals`."""
    blocks = [block for block in _blocks(text) if block.rows or block.fault]
    numbers = dict.fromkeys(block.treatment for block in blocks)
    for treatment in treatments:
        if str(treatment) not in numbers:
            raise InputError(f"has no treatment {treatment}. Choose from: {listing(numbers)}.")
    blocks = [block for block in blocks if not treatments or block.treatment in map(str, treatments)]
    tables = {block.table.casefold(): block.table for block in blocks}
    if (name := (table or "subjects").casefold()) not in tables:
        raise unknown("table", table or name, tables.values())
    frame = _stacked(blocks, tables[name])
    keys = [SESSION, TREATMENT, "Period"]
    if name != "subjects" or "globals" not in tables or "Period" not in frame:
        return Sheet(source, frame)
    shared = _stacked(blocks, tables["globals"]).drop_duplicates(keys, keep="last").set_index(keys)
    shared = shared.drop(columns=frame.columns, errors="ignore")
    shared = shared.rename(columns={name: f"globals.{name}" for name in shared.columns if plain(name) in _PERSONAL})
    return Sheet(source, frame.join(shared, on=keys), borrowed=tuple(shared.columns))


def _records(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and cells. A line that z-Tree broke inside a table's name or a text is joined up again."""
    start, pending = 0, ""
    for number, line in enumerate(text.split("\n"), 1):
        if re.match(r"[^\t]+\t-?\d+\t(?:[^\W\d]|<<)", line):
            if pending:
                yield start, pending.rstrip("\t ").split("\t")
            start, pending = number, line
        elif line.strip():
            pending += line
    yield start, pending.rstrip("\t ").split("\t")


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    for number, (stamp, treatment, table, *cells) in _records(text):
        if not cells:
            continue
        last = blocks[-1] if blocks else None
        if last is None or (last.stamp, last.treatment, last.table) != (stamp, treatment, table):
            blocks.append(_Block(stamp, treatment, table, cells))
            if not _VARIABLE.fullmatch(cells[0]):
                blocks[-1].fault = f"row {number}: the table {table} has no header here. Use the file unsorted."
        elif cells[0] == last.header[0]:
            blocks.append(_Block(stamp, treatment, table, cells))
        else:
            if len(cells) > len(last.header):
                cells = _CELL.findall("\t".join(cells))  # a tab between quotes is part of a text
            if len(cells) > len(last.header):
                last.fault = f"row {number} has more cells than its header. Remove any tab inside a cell."
            last.rows[number] = cells
    return blocks


def _stacked(blocks: list[_Block], table: str) -> pd.DataFrame:
    """A table's blocks aligned by column name, since a program can add variables as it runs."""
    by_header: dict[tuple[str, ...], dict[int, list[str]]] = {}
    for block in blocks:
        if block.table == table:
            if block.fault:
                raise InputError(block.fault)
            rows = by_header.setdefault((SESSION, TREATMENT, *block.header), {})
            for number, cells in block.rows.items():
                unset = [""] * (len(block.header) - len(cells))
                rows[number] = [block.stamp, block.treatment, *map(_unquoted, cells), *unset]
    parts = [
        pd.DataFrame(list(rows.values()), index=list(rows), columns=column_names(header), dtype="str")
        for header, rows in by_header.items()
    ]
    return typed(pd.concat(parts).sort_index())


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return re.sub(r'\\(["\\])', r"\1", cell[1:-1])
    return "" if cell == "-" else cell
