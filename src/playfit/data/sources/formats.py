"""The files of statistics packages, Parquet and JSON lines. Each library is imported when its format is met."""

import json
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from playfit.errors import InputError
from playfit.spreadsheets.text import opening, read_text
from playfit.spreadsheets.workbooks import parsing

Tables = dict[str, tuple[pd.DataFrame, Mapping[str, Mapping[Any, str]]]]
"""A file's tables by name, each with its value labels. The name is empty in a format that holds only one."""

_NOT_READ = {
    "a SAS file": ".sas7bdat .xpt",
    "a portable SPSS file": ".por",
    "an Arrow file": ".feather .arrow",
    "a Python pickle": ".pkl .pickle",
    "a NumPy file": ".npy .npz",
    "an HDF5 file": ".h5 .hdf5",
    "a database": ".db .sqlite .sqlite3 .mdb .accdb",
    "a compressed archive": ".zip .gz .bz2 .xz .7z .rar .tar",
    "a document": ".pdf .doc .docx .numbers",
    "a z-Tree program or its backup": ".ztt .ztq .gsf",
}


def refuse_other_formats(path: Path) -> None:
    if path.suffix.lower() == ".toml":
        raise InputError(
            "is a game or study file, not a table. Give a game as `game=`, and a study alone, in place of the data."
        )
    for kind in (kind for kind, suffixes in _NOT_READ.items() if path.suffix.lower() in suffixes.split()):
        raise InputError(f"is {kind}, which playfit does not read. Save its table as CSV.")


def stored_tables(path: Path, encoding: str | None) -> Tables | None:
    """None if the file is of none of these formats, and so is a workbook or delimited text."""
    start, suffix = opening(path), path.suffix.lower()
    formats: dict[str, tuple[object, Callable[[Path], Tables]]] = {
        "Stata": (suffix == ".dta", _stata),
        "SPSS": (suffix in (".sav", ".zsav") or start.startswith(b"$FL"), _spss),
        "R": (suffix in (".rda", ".rdata", ".rds"), _r),
        "MATLAB": (suffix == ".mat" or re.match(rb"MATLAB [\d.]+ MAT-file", start), _matlab),
        "Parquet": (start.startswith(b"PAR1"), lambda path: {"": (pd.read_parquet(path), {})}),
        "JSON": (
            suffix in (".json", ".jsonl", ".ndjson") or re.match(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"', start),
            lambda path: {"": (_json(read_text(path, encoding or "utf-8")), {})},
        ),
    }
    for name, (is_it, read) in formats.items():
        if is_it:
            with parsing(name), warnings.catch_warnings(action="ignore"):
                return read(path)
    return None


def _stata(path: Path) -> Tables:
    with pd.read_stata(path, iterator=True, convert_categoricals=False) as reader:
        frame, sets = reader.read(), reader.value_labels()  # type: ignore[attr-defined]
        chosen = dict(zip(frame.columns, reader._lbllist, strict=True))  # type: ignore[attr-defined]
    return {"": (frame, {column: sets[name] for column, name in chosen.items() if name in sets})}


def _spss(path: Path) -> Tables:
    import pyreadstat

    frame, about = pyreadstat.read_sav(path)  # which empties the values that the file declares missing
    return {"": (pd.DataFrame(frame), about.variable_value_labels)}


def _r(path: Path) -> Tables:
    """The package haven keeps the labels and the missing codes of Stata and SPSS in a column's attributes."""
    import rdata

    def labelled(values: Any, about: Mapping[str, Any]) -> pd.Series:
        column, named = pd.Series(values), about.get("labels")
        is_missing = column.isin(about.get("na_values", ()))
        column = column.mask(is_missing | column.between(*about["na_range"]) if "na_range" in about else is_missing)
        column.attrs = {} if named is None else {value: label for label, value in named.to_series().items()}
        return column

    def table(columns: Mapping[str, Any], _: object) -> tuple[pd.DataFrame, dict[str, Any]]:
        labels = {name: each.attrs for name, each in columns.items() if isinstance(each, pd.Series) and each.attrs}
        return pd.DataFrame({name: pd.Series(each) for name, each in columns.items()}), labels

    def factor(codes: Any, about: Mapping[str, Any]) -> Any:  # the library takes a code of 0 for the last level
        return pd.Categorical.from_codes(np.ma.filled(codes, 0) - 1, about["levels"])

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "haven_labelled": labelled, "data.frame": table, "factor": factor}
    found = rdata.read_rda(path, constructor_dict=classes, default_encoding="utf-8")
    if not (tables := {name: each for name, each in _within(found) if isinstance(each, tuple)}):
        raise InputError("holds no data frame. In R, make one with as.data.frame(), and save that.")
    return tables


def _matlab(path: Path) -> Tables:
    """A table is a struct of columns, an array of structs, or the file's own vectors."""
    from scipy.io import loadmat

    remedy = "In MATLAB, save a struct with a field for each column, by save(..., '-v7'), or use writetable."
    if opening(path).startswith(b"MATLAB 7.3"):
        raise InputError(f"is in MATLAB's format 7.3, which playfit does not read. {remedy}")
    found = loadmat(path, simplify_cells=True)
    tables: Tables = {name or path.stem: (rows, {}) for name, each in _within(found) if len(rows := _of_structs(each))}
    if not tables:
        is_matrix = any(np.ndim(each) > 1 for _, each in _within(found))
        what = "a MATLAB matrix, whose columns have no names" if is_matrix else "no struct of columns"
        raise InputError(f"holds {what}. {remedy}")
    return tables


def _of_structs(held: Any) -> pd.DataFrame:
    """A struct gives a row for each entry of its vectors. A matrix with as many rows gives columns such as choice1."""
    if isinstance(held, list) and held and all(isinstance(each, dict) for each in held):
        parts = list(map(_of_structs, held))
        return pd.concat(parts) if all(map(len, parts)) else pd.DataFrame(held)
    fields = held if isinstance(held, dict) else {}
    arrays = {key: own for key, own in fields.items() if isinstance(own, np.ndarray) and own.ndim in (1, 2)}
    lengths, columns = [len(own) for own in arrays.values()], dict[str, Any]()
    for key, own in ((key, own) for key, own in arrays.items() if len(own) == max(lengths, key=lengths.count) > 1):
        columns |= {key: own} if own.ndim == 1 else {f"{key}{place}": each for place, each in enumerate(own.T, 1)}
    constants = {key: own for key, own in fields.items() if np.isscalar(own) and not key.startswith("__")}
    return pd.DataFrame(columns | constants if len(arrays) > 1 and len(columns) > 1 else {})


def _within(held: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """An object and all that it holds by name, as in study.choices."""
    yield name, held
    for key, each in held.items() if isinstance(held, dict) else ():
        yield from _within(each, f"{name}.{key}" if name else str(key))


def _json(text: str) -> pd.DataFrame:
    """An object a line, or a list of objects."""
    if not re.match(r"\s*(\[|\{.*\}.{0,9}\n\s*\S)", text) or '"playfit fit"' in text[:100]:
        raise InputError("is JSON, not a table. Give a saved fit as `model=`, and data as one object a row.")
    rows: list[Any] = []
    for number, line in enumerate([text] if text.lstrip().startswith("[") else text.split("\n"), 1):
        try:
            found = json.loads(line) if line.strip() else {}
        except json.JSONDecodeError as error:
            raise InputError(f"line {number + error.lineno - 1} is not JSON ({error.msg}). Correct it.") from None
        rows += found if isinstance(found, list) else [found]
    if not all(isinstance(row, dict) for row in rows):
        raise InputError('is JSON, but its rows are not objects with named fields, such as {"round": 1}.')
    return pd.DataFrame(rows, dtype=object)
