"""z-Tree's output, in which each line holds a run's stamp, a treatment number, a table's name and then cells."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from playfit.data.cells import typed
from playfit.data.grids import column_names
from playfit.data.tables import Sheet, is_workbook, opening, read_text, workbook_grid
from playfit.errors import InputError, listing, unknown

SESSION, TREATMENT = "ztree_session", "ztree_treatment"

_FIRST_LINE = re.compile(r"\s*[^\t\n]+\t\d+\t(?:globals|subjects)\tPeriod\b")
_VARIABLE = re.compile(r"[^\W\d][^\t\"]*")


@dataclass
class _Block:
    """A header, and the rows under it by line number."""

    stamp: str
    treatment: str
    table: str
    header: list[str]
    rows: dict[int, list[str]] = field(default_factory=dict)


def ztree_text(path: Path, encoding: str | None) -> str | None:
    """The file's text if z-Tree wrote it, even if Excel has saved it since."""
    if is_workbook(path):
        if path.suffix.lower() not in (".xls", ".xlsx") or not _FIRST_LINE.match(_lines(workbook_grid(path, 0, 5))):
            return None
        return _lines(workbook_grid(path, 0))
    start = opening(path).replace(b"\0", b"").decode("ascii", errors="ignore")
    if not _FIRST_LINE.match(start):
        return None
    # z-Tree writes the lab's code page. Latin-1 reads any of those, and only free text can come out wrong.
    return read_text(path, encoding or "latin-1").removeprefix("\xef\xbb\xbf")


def _lines(grid: pd.DataFrame) -> str:
    return "\n".join("\t".join(row) for row in grid.to_numpy().tolist())


def ztree_sheet(source: str, text: str, table: str | None, treatments: Collection[int]) -> Sheet:
    """One table over the chosen treatments, or all. The `subjects` table borrows each period's `globals`."""
    blocks = [block for block in _blocks(text) if block.rows]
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
    borrowed = [column for column in shared.columns if column not in frame]
    return Sheet(source, frame.join(shared[borrowed], on=keys), borrowed=tuple(borrowed))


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
            if not _VARIABLE.fullmatch(cells[0]):
                raise InputError(f"row {number}: the table {table} has no header here. Use the file unsorted.")
            blocks.append(_Block(stamp, treatment, table, cells))
        elif cells[0] == last.header[0]:
            blocks.append(_Block(stamp, treatment, table, cells))
        elif len(cells) > len(last.header):
            raise InputError(f"row {number} has more cells than its header. Remove any tab inside a cell.")
        else:
            last.rows[number] = cells
    return blocks


def _stacked(blocks: list[_Block], table: str) -> pd.DataFrame:
    """A table's blocks aligned by column name, since a program can add variables as it runs."""
    by_header: dict[tuple[str, ...], dict[int, list[str]]] = {}
    for block in blocks:
        if block.table == table:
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
