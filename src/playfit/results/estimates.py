"""Tables of estimates, laid out as journals print them: errors in brackets beneath, and statistics below."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import field
from functools import partial
from typing import Any

import pandas as pd

from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, Section, joined, labelled, numbered
from playfit.report.result import Result
from playfit.report.tables import FOR_READING, GREEK, Grid, decimal
from playfit.results.hypotheses import p_in_words

COLUMNS = ["parameter", "estimate", "std_error", "lower", "upper"]
ROW_KINDS = ["first_round", "spread", "difference", "slope"]
WHOLE = "all"
"""The column of a fit by treatment that holds what its treatments share."""
MOST_PAIRS = 3
"""Differences between more pairs of treatments than this are left out of what is printed and drawn."""
_PANELS_ACROSS, _ROWS_ON_A_SCREEN, _MOST_SERIES = 4, 32, 9
_LETTERS = GREEK | {"lam": GREEK["lambda"], "eps": GREEK["epsilon"]}
_HETEROGENEITY = {"none": "none (pooled)", "random": "random coefficients"}
_BENEATH = {
    "first_round": ("First round", "{}"),
    "heterogeneity": ("Heterogeneity", "{}"),
    "n": ("Choices", "{:,.0f}"),
    "people": ("People", "{:,.0f}"),
    "clusters": ("Clusters", "{:,.0f}"),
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


class Estimates(Result):
    """The estimates of several models, a row each. The part `statistics` has a row a model."""

    row_kinds: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For each row of the table, whether it is a `first_round` probability, a `spread` or correlation across people, a
    `difference` between treatments, or a `slope`. By default none is."""
    held_by_model: Mapping[str, Mapping[str, float | str]] = field(default_factory=dict)
    """Each model's parameters that were not estimated, with their values or the parameters to which they are tied."""

    def __post_init__(self) -> None:
        kinds = self.row_kinds.reindex(index=self.table.index, columns=ROW_KINDS, fill_value=False)
        object.__setattr__(self, "row_kinds", kinds.astype(bool))

    def finding(self) -> str:
        return f"The estimates of {joined(self.parts['statistics'].table['model'], 8)}, each fitted in sample."

    def journal(self) -> Grid | None:
        shown = ~self.row_kinds["difference"]
        statistics = self.parts["statistics"].table
        return journal_grid(self.table[shown], self.row_kinds["first_round"][shown], statistics, self.held_by_model)

    @property
    def _crowding(self) -> pd.Series:
        """The rows that are differences, if there are too many to show among the estimates."""
        difference = self.row_kinds["difference"]
        return difference & bool(difference.any() and self.table["treatment"][difference].nunique() > MOST_PAIRS)

    def sections(self) -> Iterator[Section]:
        if not (grid := self.journal()):
            yield from super().sections()
            return
        first_round = self.row_kinds["first_round"]
        yield Section("Estimates, with standard errors beneath", self.table.iloc[:0], grid)
        yield Section("With 95% intervals", self.table[~first_round & ~self._crowding])
        if first_round.any():
            yield Section("First-round probabilities", self.table[first_round & ~self._crowding])
        yield from (each for each in self._sections_of_parts() if each.part != "statistics")

    def charts(self) -> Charts:
        table, first_round = self.table, self.row_kinds["first_round"]
        named = table.fillna({"treatment": ""})
        if "treatment" in named and (by := self.settings.get("by")) and "," not in str(by):
            named["treatment"] = (
                named["treatment"].astype("str").str.replace(r"^(?=[\d.]+( - |$))", lambda _: f"{by} ", regex=True)
            )
        whose = labelled(named, "model", "treatment").str.removesuffix(": ")
        rows = table.assign(whose=whose, value=table["estimate"], low=table["lower"], high=table["upper"])
        if "status" in table:
            rows["remark"] = table["status"].map({"flat": "not determined"})
        own = rows[~first_round & ~self._crowding]
        yield from numbered("estimates", _estimate_charts(own, self.row_kinds.loc[own.index]))
        if len(first := rows[first_round & ~self._crowding]):
            first = first.assign(panel=first["whose"], row=first["parameter"])
            paint = partial(draw.dots, table=first, across="probability")
            yield "first-round", Chart("First-round probabilities, with any 95% intervals.", paint, extra=len(own) > 0)


class SideBySide(Estimates):
    """What `table` returns. It prints as journals lay it out in plain text too."""

    def _body(self) -> str:
        return FOR_READING["text"](grid) if (grid := self.journal()) else super()._body()


def _estimate_charts(rows: pd.DataFrame, kinds: pd.DataFrame) -> Iterator[Chart]:
    """Figures that each fit on a screen: a mixture's shares, the parameters, their spreads and any differences."""
    types, is_difference = rows["parameter"].astype("str").str.extract(r"^share\[(.*)\]$")[0], kinds["difference"]
    if len(shares := rows.assign(panel=rows["whose"], row=types)[types.notna() & ~is_difference]):
        for page in _screens(shares):
            paint = partial(draw.dots, table=page, across="share of people", unit=True)
            yield Chart("The share of each type, with 95% intervals where there are any.", paint)
    rows, is_level = rows.assign(panel=rows["parameter"], row=rows["whose"]), types.isna() & ~is_difference
    if "model" in rows and 1 < rows["model"].nunique() <= rows["whose"].nunique() <= _MOST_SERIES:
        rows = rows.assign(row="", series=rows["whose"])  # models share few parameters, so rows would be mostly empty
    is_apart = kinds["spread"] & (len(rows[is_level]) > _PANELS_ACROSS * 2 or bool(rows["whose"].any()))
    for what, own in {
        "Estimates": rows[is_level & ~is_apart],
        "Spreads across people": rows[is_level & is_apart],
        "Differences between treatments": rows[is_difference],
    }.items():
        for page in _screens(own):
            paint = partial(draw.dots, table=page, zero=set(page["panel"]) if is_difference[page.index].any() else ())
            yield Chart(f"{what}, with 95% intervals where there are any.", paint)


def _screens(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """The rows in pages of whole panels. A panel takes as much room as about four rows do, beside its own."""
    height = 4 + max(rows["row"].nunique(), 0.5 * rows["whose"].nunique() * ("series" in rows))
    panels = _PANELS_ACROSS * max(1, int(_ROWS_ON_A_SCREEN // height))
    return [page for _, page in rows.groupby(pd.factorize(rows["panel"])[0] // panels)]


def journal_grid(
    table: pd.DataFrame, first_round: pd.Series, statistics: pd.DataFrame, held: Mapping[str, Mapping[str, float | str]]
) -> Grid:
    """A column for each `model` and treatment. The rows marked `first_round` may be a hundred, so they get one line."""
    table = table.assign(treatment=table["treatment"].fillna("") if "treatment" in table else "")
    statistics = statistics.assign(
        first_round=statistics["model"].map(dict.fromkeys(table["model"][first_round], "estimated"))
    )
    table = table[~first_round]
    if "heterogeneity" in statistics:
        statistics["heterogeneity"] = statistics["heterogeneity"].replace(_HETEROGENEITY)
    body: dict[str, dict[tuple[str, str], list[str]]] = {}
    for row in table.to_dict("records"):
        body.setdefault(row["parameter"], {})[row["model"], row["treatment"]] = _cell(row)
    divided = set(table["model"][table["treatment"] != ""])
    for model, own in held.items():
        for name, value in own.items():
            texts = [f"= {in_greek(value)}", "(tied)"] if isinstance(value, str) else [f"{value:g}", "(held)"]
            body.setdefault(name, {})[model, WHOLE * (model in divided)] = [*texts, "", ""]
    beneath = {(row["model"], WHOLE * (row["model"] in divided)): row for row in statistics.to_dict("records")}
    models = list(dict.fromkeys([*statistics["model"], *table["model"]]))
    columns = sorted(
        dict.fromkeys([*zip(table["model"], table["treatment"], strict=True), *beneath]),
        key=lambda column: (models.index(column[0]), column[1] == WHOLE),
    )
    rows = []
    for name, cells in body.items():
        for line in range(4):
            texts = [cells[column][line] if column in cells else "" for column in columns]
            rows += [[in_greek(name) * (line == 0), *texts]] * any(texts)
    rule = len(rows)
    for key, (label, form) in _BENEATH.items():
        values = [beneath.get(column, {}).get(key) for column in columns]
        texts = ["" if pd.isna(value) else form.format(value) for value in values]
        rows += [[label, *texts]] * any(texts)
    headings = [column[1:] if len(models) == 1 and divided else column for column in columns]
    header = ["", *(": ".join(filter(None, heading)) or "Estimate" for heading in headings)]
    return Grid(header, rows, "l" + "c" * len(columns), rule if 0 < rule < len(rows) else None)


def in_greek(row: str) -> str:
    """A row's name with its parameters as Greek letters. The names of roles, types and covariates stay as they are."""

    def letter(found: re.Match[str]) -> str:
        return _LETTERS.get(found[0], found[0])

    if re.match(r"(sd|corr)\(", row):
        return re.sub(r"\[[^]]*\]|\w+\.|\w+", letter, row)
    return re.sub(r"^([^[:]*\.)?([^[:]*)", lambda found: (found[1] or "") + _LETTERS.get(found[2], found[2]), row)


def _cell(row: Mapping[Any, Any]) -> list[str]:
    """The estimate; its error, or why it has none; any p-value; and a slope's 95% interval.

    The error shows two digits or more.
    """
    estimate, error, chance = (float(row.get(name, math.nan)) for name in ("estimate", "std_error", "p_value"))
    chance = chance if pd.isna(row.get("p_holm")) else row["p_holm"]
    size, digits = (error, 2) if error > 0 else (abs(estimate), 3)
    decimals = min(max(digits - 1 - math.floor(math.log10(size)), 3), 8) if 1e-9 < size < math.inf else 3
    status = row["status"] if isinstance(row.get("status"), str) else ""
    return [
        "" if math.isnan(estimate) else decimal(estimate, decimals, size),
        f"({status})" * bool(status) if math.isnan(error) else f"({decimal(error, decimals, abs(estimate))})",
        "" if math.isnan(chance) else p_in_words(chance) + " (Holm)" * bool(row.get("p_holm", 0) > row["p_value"]),
        "" if math.isnan(chance) else f"[{', '.join(decimal(row[end], decimals, size) for end in ('lower', 'upper'))}]",
    ]
