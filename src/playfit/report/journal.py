"""Estimates as journals print them: errors in brackets beneath, fits side by side, and statistics below."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from playfit.report.shown import Shown
from playfit.report.tables import Grid, decimal

WHOLE = "all"
"""The column of a fit by treatment that holds what its treatments share."""
_BENEATH = {
    "first_round": ("First round", "{}"),
    "heterogeneity": ("Heterogeneity", "{}"),
    "n": ("Choices", "{:,.0f}"),
    "log_likelihood": ("Log-likelihood (in sample)", "{:,.1f}"),
    "aic": ("AIC", "{:,.1f}"),
    "bic": ("BIC", "{:,.1f}"),
    "msd": ("MSD (in sample)", "{:#.3g}"),
    "poi": ("POI (in sample)", "{:#.3g}"),
    "nmsd": ("nMSD (in sample)", "{:#.3g}"),
    "in_sample": ("Score in sample", "{:#.4g}"),
    "held_out": ("Score held out", "{:#.4g}"),
    "std_error": ("", "({:#.2g})"),
}


def journal(result: Shown) -> Grid | None:
    """The table of a fit or of several, or None for any other result. A fit person by person is too wide for one."""
    if result.kind not in ("fit", "estimates") or result.settings.get("by") == "person":
        return None
    table = result.table
    statistics = result.parts["statistics"].table if "statistics" in result.parts else pd.DataFrame(columns=["model"])
    if result.kind == "fit":
        table, statistics = table.assign(model=""), statistics.assign(model="")
    table = table.assign(treatment=table["treatment"].fillna("") if "treatment" in table else "")
    if result.kind == "estimates":
        table = table[~is_difference(table)]
    starts = is_first_round(table)
    statistics = statistics.assign(
        first_round=statistics["model"].map(dict.fromkeys(table["model"][starts], "estimated"))
    )
    table = table[~starts]
    body: dict[str, dict[tuple[str, str], list[str]]] = {}
    for row in table.to_dict("records"):
        body.setdefault(row["parameter"], {})[row["model"], row["treatment"]] = _cell(row)
    divided = set(table["model"][table["treatment"] != ""])
    beneath = {(row["model"], WHOLE * (row["model"] in divided)): row for row in statistics.to_dict("records")}
    models = list(dict.fromkeys([*statistics["model"], *table["model"]]))
    columns = sorted(
        dict.fromkeys([*zip(table["model"], table["treatment"], strict=True), *beneath]),
        key=lambda column: (models.index(column[0]), column[1] == WHOLE),
    )
    rows = []
    for name, cells in body.items():
        for line in range(3):
            texts = [cells[column][line] if column in cells else "" for column in columns]
            rows += [[name * (line == 0), *texts]] * any(texts)
    rule = len(rows)
    for key, (label, form) in _BENEATH.items():
        values = [beneath.get(column, {}).get(key) for column in columns]
        texts = ["" if pd.isna(value) else _written(value, form) for value in values]
        rows += [[label, *texts]] * any(texts)
    headings = [column[1:] if len(models) == 1 and divided else column for column in columns]
    header = ["", *(": ".join(filter(None, heading)) or "Estimate" for heading in headings)]
    return Grid(header, rows, "l" + "c" * len(columns), rule if 0 < rule < len(rows) else None)


def is_first_round(table: pd.DataFrame) -> pd.Series:
    """Which estimates are first-round probabilities. There may be a hundred, and they are seldom the point."""
    return table["parameter"].astype("str").str.contains("first_round[", regex=False)


def is_difference(table: pd.DataFrame) -> pd.Series:
    """Which estimates are differences between two treatments of their fit."""
    rows = list(zip(table["model"], table["treatment"], strict=True))
    levels = set(rows)
    pairs = {(model, f"{one} - {other}") for model, one in levels for its, other in levels if its == model}
    return pd.Series([row in pairs for row in rows], table.index, dtype=bool)


def _written(value: Any, form: str) -> str:
    """A saved fit holds an infinity as text."""
    return value if isinstance(value, str) else form.format(value)


def _cell(row: Mapping[Any, Any]) -> list[str]:
    """The estimate; its error, or why it has none; and a difference's p-value. The error shows two digits or more."""
    estimate, error, chance = (float(row.get(name, math.nan)) for name in ("estimate", "std_error", "p_value"))
    size, digits = (error, 2) if error > 0 else (abs(estimate), 3)
    decimals = min(max(digits - 1 - math.floor(math.log10(size)), 3), 8) if 1e-9 < size < math.inf else 3
    status = row["status"] if isinstance(row.get("status"), str) else ""
    return [
        "" if math.isnan(estimate) else decimal(estimate, decimals, size),
        f"({status})" * bool(status) if math.isnan(error) else f"({decimal(error, decimals, abs(estimate))})",
        "" if math.isnan(chance) else "p < 0.001" if chance < 0.001 else f"p = {chance:.3f}",
    ]
