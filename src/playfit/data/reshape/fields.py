"""Fields inside cells of JSON, such as reply.move."""

import json
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from playfit.data.records import Records
from playfit.data.reshape.patterns import matcher
from playfit.data.sources.cells import as_text, typed


def holds_json(column: pd.Series) -> bool:
    return column.dtype == "str" and bool(column.str.startswith(("{", "[")).any())


def entries(records: Records, column: str) -> pd.DataFrame:
    """The `row`, `key` and `value` of every entry in a column's objects. The keys of a list count from 1."""
    codes, texts = records.texts(column)
    blank, found = set(codes[records.blank(column) | records.coded(column)]), list[tuple[int, str, str]]()
    for code in (code for code in range(len(texts)) if code not in blank):
        try:
            held = json.loads(texts[code])
            items = enumerate(held, 1) if isinstance(held, list) else held.items()
        except (ValueError, AttributeError, RecursionError):
            remedy = 'Write such cells as in {"move": "left"}, with double quotes, or leave them empty.'
            records.refuse(codes == code, f"{column} is no object or list in JSON", remedy, [column])
        found += [(code, str(key), as_text(value)) for key, value in items]
    table = pd.DataFrame(found, columns=["code", "key", "value"]).astype({"code": int, "key": "str", "value": "str"})
    return pd.DataFrame({"row": np.arange(len(records)), "code": codes}).merge(table).drop(columns="code")


def with_fields(records: Records, names: Iterable[str]) -> Records:
    """The records with a column for each field on the way to one of the `names`. The longest real name comes first."""
    for name in (name.removesuffix(".{target}") for name in names if "." in name):
        heads = [matcher(name[: cut.start()]) for cut in re.finditer(r"\.|$", name)]
        opened: set[str] = set()
        while not any(heads[-1].fullmatch(each) and each not in opened for each in records.names):
            frame = records.frame
            shut = [each for each in frame.columns if each not in opened]
            columns = ([*filter(head.fullmatch, shut)] for head in heads[::-1])
            if not (nested := [each for each in next(filter(None, columns), []) if holds_json(frame[each])]):
                break
            opened.update(nested)
            for column in nested:
                records = records.with_columns(fields_of(records, column, heads))
    return records


def fields_of(records: Records, column: str, wanted: Iterable[re.Pattern[str]]) -> pd.DataFrame:
    """A column for each of a column's fields whose whole name fits one of the patterns."""
    found = entries(records, column)
    keys = [key for key in found["key"].unique() if any(each.fullmatch(f"{column}.{key}") for each in wanted)]
    table = found[found["key"].isin(keys)].pivot(index="row", columns="key", values="value")
    return typed(table.reindex(range(len(records)), columns=keys).add_prefix(f"{column}."))
