"""What `fit` and `load_fit` return."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.errors import counted
from playfit.models.population import Population
from playfit.models.saved.record import Fitted, versions
from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, joined, number
from playfit.report.result import Result
from playfit.report.sharing import NOT_SHOWN
from playfit.report.tables import Grid, plain_rows, render
from playfit.results.covariates import covariate_charts
from playfit.results.estimates import COLUMNS, Estimates, journal_grid
from playfit.results.hypotheses import Tests
from playfit.results.maps import GridScores

MOST_COVARIED = 2_000
"""A joint fit with more estimates, which takes dozens of treatments, keeps no covariance matrix."""
_MOST_FIRST_ROUND_ROWS = 12


@dataclass(frozen=True)
class Convergence:
    """How the search went. A figure that its method does not have is None.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> fit = playfit.fit(play, "sfp", game="stag-hunt", heterogeneity="none")
    >>> fit.convergence.starts, fit.convergence.integration_error
    (4, None)
    """

    evaluations: int
    """The sets of parameter values at which the data were replayed, or the studies simulated."""
    starts: int
    """The points from which the search began. It may add more, such as a model's special cases."""
    gradient_norm: float | None = None
    """The length, in standard errors, of the Newton step that remains. Person by person, it is the longest."""
    integration_error: float | None = None
    """The numerical error of the log-likelihood under random coefficients."""


@dataclass(frozen=True)
class Sampling:
    """What tests need to know of a fit to choices. It holds no labels."""

    people: int
    degrees: list[float]
    """The degrees of freedom of each estimate's error."""
    choices: list[int]
    log_likelihoods: list[float]
    """These two have an entry for each independent unit."""


class Fit(Estimates, Fitted):
    """Estimates with 95% intervals. It can be saved, and stands for the fitted people wherever a model does.

    A fit that playfit 0.1.0 saved has no `covariance`, `log_likelihoods` or `convergence`: they are None.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> fit = playfit.fit(play, "sfp", game="stag-hunt", heterogeneity="none")
    >>> list(fit.estimates)
    ['lam', 'w', 'first_round[hare]', 'first_round[stag]']
    >>> fit.covariance.shape, len(fit.log_likelihoods)
    ((4, 4), 48)
    """

    statistics: Mapping[str, float]
    """Of the fit as a whole, such as `log_likelihood` and `bic`."""
    people: pd.DataFrame | None = None
    """Under random coefficients or in a mixture: each person's posterior means, or probabilities of each type."""
    log_likelihoods: pd.Series | None = field(default=None, metadata=NOT_SHOWN)
    """Each subject's, indexed by their labels. They sum to the statistic `log_likelihood`, if there is one."""
    convergence: Convergence | None = None
    first_rounds: pd.DataFrame | None = None
    """Every estimated first-round probability."""
    grid: pd.DataFrame | None = None
    """After a search over a grid: the score at each point."""
    covariance_rows: list[list[float]] | None = field(default=None, metadata=NOT_SHOWN)
    """`covariance` in the compact form that `lower_triangle` gives."""
    held: Mapping[str, float | str] = field(default_factory=dict)
    """The parameters that the model names, with their values or the parameters to which they are tied."""
    sampling: Sampling | None = field(default=None, metadata=NOT_SHOWN)
    tests: pd.DataFrame | None = None
    """Joint tests that treatments do not differ, and that slopes are 0."""
    curves: pd.DataFrame | None = None
    """Each parameter that has covariates, along each of them, with 95% intervals."""
    stages: pd.DataFrame | None = None
    """In a game in stages: the scores of each."""
    lasting: Mapping[str, float] = field(default_factory=dict, metadata=NOT_SHOWN)
    """By ROLE:STATISTIC, the correlation between two rounds of an independent unit in the data, for `power`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        parts = {"statistics": Result(title="The fit as a whole", table=pd.DataFrame([self.statistics]))}
        if self.tests is not None:
            parts["tests"] = Tests(title="Joint tests", table=self.tests)
        if (difference := self.row_kinds["difference"]).any():
            differences = self.table[difference].reset_index(drop=True)
            parts["differences"] = Result(title="Each pair of treatments", table=differences)
        if self.curves is not None:
            parts["covariates"] = Result(title="Each parameter along its covariates", table=self.curves)
        if self.people is not None:
            what = "posterior means and standard deviations" if self._is_random else "probability of each type"
            parts["people"] = Result(title=f"Each person's {what}", table=self.people)
        if self.first_rounds is not None:
            parts["first_round"] = Result(title="The first round's probabilities", table=self.first_rounds)
        if self.stages is not None:
            parts["stages"] = Result(title="The scores of each stage, in sample", table=self.stages)
        if self.grid is not None:
            title = "The score at each point, in sample, less the simulation's bias"
            parts["grid"] = GridScores(title=title, table=self.grid, criterion="nmsd")
        object.__setattr__(self, "parts", parts)
        object.__setattr__(self, "record", self.record or self._to_record())

    @property
    def estimates(self) -> dict[str, float]:
        """By parameter. In a fit by treatment or by person, by names such as `lam[treatment]`."""
        return dict(zip(self._names, self.table["estimate"], strict=True))

    @cached_property
    def covariance(self) -> pd.DataFrame | None:
        """Of the `estimates`, clustered as their errors are. Its diagonal is the squared `std_error`.

        An estimate without a standard error has NaN in its row and column.
        """
        if self.covariance_rows is None:
            return None
        matrix, missing = np.zeros((len(self.table),) * 2), self.table["std_error"].isna().to_numpy()
        for end, row in enumerate(self.covariance_rows, 1):
            matrix[end - 1, end - len(row) : end] = matrix[end - len(row) : end, end - 1] = row
        matrix[missing] = matrix[:, missing] = np.nan
        return pd.DataFrame(matrix, self._names, self._names)

    def finding(self) -> str:
        table = self._main_rows
        if weights := self.statistics.get("weights"):
            loss = number(-self.statistics["log_likelihood"] / self.statistics["n"])
            return f"With {weights:,} weights, the network has a mean log loss of {loss} in sample."
        if table.empty:
            return "This model has nothing to estimate. Its score below is at the values given."
        if self._by_person:
            estimates = table.dropna(subset="estimate").groupby("parameter", sort=False)["estimate"]
            medians = joined(f"{name} is {number(value)}" for name, value in estimates.median().items())
            return f"Among the {estimates.size().max():,} people who have estimates, the median {medians}, in sample."
        if len(slopes := table[self.row_kinds["slope"][table.index]]):
            return f"Fitted in sample, the slope {joined(_in_words(row) for _, row in slopes.iterrows())}."
        if "p_value" in table and len(tests := table.dropna(subset="p_value")):
            clear = tests[tests.get("p_holm", tests["p_value"]) < 0.05]
            named = joined(clear["parameter"] + " (" + clear["treatment"] + ")")
            how = "Holm's" if "p_holm" in tests else "no"
            joint = "" if self.tests is None else f"{self.parts['tests'].finding()} "
            return (
                f"{joint}At the 5% level, with {how} correction for their number, {len(clear)} of"
                f" {counted(len(tests), 'difference')} between treatments stand out{f': {named}' * bool(named)}."
                " The fit is in sample."
            )
        if "treatment" in table:
            return (
                "The fit is in sample, and has estimates for each treatment but no test of a difference between them."
            )
        rows = table[~self.row_kinds["spread"][table.index]]
        whose = " for the median person" * (len(rows) < len(table))
        return f"Fitted in sample{whose}, {joined(_in_words(row) for _, row in rows.iterrows())}."

    def charts(self) -> Charts:
        if self._by_person:
            values = self._main_rows.rename(columns={"parameter": "panel", "estimate": "value"})
            caption = "Each person's own estimates. Their noise makes people look more different than they are."
        else:
            if "grid" in self.parts:
                yield from self.parts["grid"].charts()
            if self.curves is not None:
                yield from covariate_charts(self.curves, self._is_random)
            yield from super().charts()
            if self.people is None:
                return
            others = ["session", "subject", *(f"{name}_sd" for name in self.people)]
            others += [] if self.curves is None else self.curves["covariate"].tolist()
            others += self.table["parameter"][self.row_kinds["first_round"]].tolist()
            values = self.people.drop(columns=others, errors="ignore").select_dtypes("float").melt(var_name="panel")
            caption = (
                "Each person's posterior mean. These are shrunk towards the middle, so people differ more than this."
                if self._is_random
                else "Each person's probability of being of each type."
            )
        if len(values):
            yield "people", Chart(caption, partial(draw.histograms, table=values, across="", up="people"))

    def journal(self) -> Grid | None:
        if self._by_person:  # which would be too wide
            return None
        table, first_round = self.table[~self._crowding], self.row_kinds["first_round"][~self._crowding]
        return journal_grid(table.assign(model=""), first_round, self.summary.assign(model=""), {"": self.held})

    @property
    def summary(self) -> pd.DataFrame:
        """One row with the `statistics` and, for a fit to choices, its people, clusters and kind of heterogeneity.

        Called, as in `print(fit.summary())`, it gives the estimates and the statistics as the fit prints them.
        """
        table = self.parts["statistics"].table.astype(float)
        if self.sampling:
            table = table.assign(people=self.sampling.people, clusters=len(self.sampling.choices))
        if kind := self.settings.get("heterogeneity"):
            is_mixture = self.table["parameter"].astype(str).str.startswith("share[").any()
            table["heterogeneity"] = "types" if is_mixture and kind == "none" else str(kind)
        return _Summary(table, self)

    def provenance(self) -> Mapping[str, object]:
        then = self.record.get("versions")
        return {**self.settings, "fitted with": None if then == versions() else then}

    @property
    def _by_person(self) -> bool:
        return self.settings.get("by") == "person"

    @property
    def _is_random(self) -> bool:
        return self.settings.get("heterogeneity") == "random"

    @property
    def _names(self) -> list[str]:
        names = self.table["parameter"].astype(str)
        for column in (name for name in ("treatment", "session", "subject") if name in self.table):
            names = names + "[" + self.table[column].astype(str) + "]"
        return names.tolist()

    @property
    def _main_rows(self) -> pd.DataFrame:
        """The estimates of the model's own parameters; or the first round's, if it has no others."""
        first_round = self.row_kinds["first_round"]
        return self.table if first_round.all() else self.table[~first_round]

    def _body(self) -> str:
        statistics = "   ".join(f"{name} {value:,.8g}" for name, value in self.statistics.items())
        if "weights" in self.statistics:
            return f"{statistics}\n"
        shown, main = self.table[~self._crowding], self._main_rows[~self._crowding[self._main_rows.index]]
        left_out = len(shown) - len(main)
        shown = main if left_out > _MOST_FIRST_ROUND_ROWS else shown
        shown = shown.drop(columns=[k for k in ("p_value", "p_holm") if k in shown and shown[k].isna().all()])
        table = render(shown[sorted(shown, key=lambda name: name != "treatment")], "text")
        if left_out > _MOST_FIRST_ROUND_ROWS:
            table += f"{left_out:,} rows of first-round probabilities are left out; the csv format has them.\n"
        if self._crowding.any():
            table += "The differences between treatments are left out; the part differences has them.\n"
        if self.tests is not None:
            table = f"{render(self.tests, 'text')}\n{table}"
        return f"{table}\n{statistics}\n"

    def _to_record(self) -> dict[str, Any]:
        """All but the populations, as JSON holds it."""
        logs = self.log_likelihoods
        subjects = None if logs is None else logs.to_frame().reset_index(drop=not any(logs.index.names))
        tables = {
            "estimates": self.table,
            "people": self.people,
            "row_kinds": self.row_kinds,
            "log_likelihoods": subjects,
            "first_rounds": self.first_rounds,
            "grid": self.grid,
            "tests": self.tests,
            "covariates": self.curves,
            "stages": self.stages,
        }
        sampling = self.sampling and asdict(self.sampling)
        if sampling:
            sampling["log_likelihoods"] = [
                each if np.isfinite(each) else "-inf" for each in sampling["log_likelihoods"]
            ]
        return {
            "title": self.title,
            "settings": dict(self.settings),
            "versions": versions(),
            "statistics": plain_rows(pd.DataFrame([self.statistics], dtype=object))[0],
            **{name: None if table is None else plain_rows(table) for name, table in tables.items()},
            "covariance": self.covariance_rows,
            "convergence": self.convergence and asdict(self.convergence),
            "held": {name: "inf" if value == np.inf else value for name, value in self.held.items()},
            "sampling": sampling,
            "lasting": dict(self.lasting),
            "notes": list(self.notes),
        }

    @classmethod
    def _of_record(cls, record: Mapping[str, Any], populations: Mapping[str, Population]) -> Self:
        table = pd.DataFrame(record["estimates"] or {"status": []})
        table = table.reindex(columns=list(dict.fromkeys([*COLUMNS, *table]))).fillna({"status": "", "treatment": ""})
        numbers = {name: "float" for name in (*COLUMNS[1:], "p_value", "p_holm", "log_likelihood") if name in table}

        def stored(name: str) -> pd.DataFrame | None:
            return pd.DataFrame(record[name]) if record.get(name) else None

        kinds, subjects = stored("row_kinds"), stored("log_likelihoods")
        grid, curves, stages = stored("grid"), stored("covariates"), stored("stages")
        if sampling := record.get("sampling"):
            totals = np.array(sampling["log_likelihoods"], float).tolist()
            sampling = Sampling(sampling["people"], sampling["degrees"], sampling["choices"], totals)
        if curves is not None:
            curves = curves.astype(dict.fromkeys(["value", "estimate", "lower", "upper"], "float"))
            curves = curves.astype(dict.fromkeys(["parameter", "covariate", "level"], "str"))
        statistics = {name: "nan" if value is None else value for name, value in record["statistics"].items()}
        return cls(
            title=record["title"],
            table=table.astype(numbers | {name: "str" for name in ("parameter", "status") if name in table}),
            row_kinds=_kinds_in_format_1(table) if kinds is None else kinds,
            notes=tuple(record.get("notes", ())),
            settings=record["settings"],
            statistics={name: float(value) if isinstance(value, str) else value for name, value in statistics.items()},
            people=stored("people"),
            log_likelihoods=None if subjects is None else by_subject(subjects),
            convergence=Convergence(**record["convergence"]) if record.get("convergence") else None,
            first_rounds=stored("first_rounds"),
            grid=None if grid is None else grid.astype(float),
            covariance_rows=record.get("covariance"),
            held={name: np.inf if value == "inf" else value for name, value in record.get("held", {}).items()},
            sampling=sampling,
            lasting=record.get("lasting", {}),
            tests=stored("tests"),
            curves=curves,
            stages=None if stages is None else stages.astype(dict.fromkeys(stages.columns[2:], "float")),
            populations=populations,
            record=record,
        )


class _Summary(pd.DataFrame):
    """A table that can be called. Whatever is made from it is a plain DataFrame."""

    def __init__(self, table: pd.DataFrame, fit: Fit) -> None:
        super().__init__(table)  # type: ignore[call-arg]
        object.__setattr__(self, "_fit", fit)

    def __call__(self) -> Fit:
        return cast(Fit, vars(self)["_fit"])


def by_subject(table: pd.DataFrame) -> pd.Series:
    """The table's column `log_likelihood`, indexed by its other columns, which are the subjects' labels."""
    labels = list(table.columns.drop("log_likelihood"))
    return (table.set_index(labels) if labels else table)["log_likelihood"].astype(float)


def lower_triangle(covariance: Array, std_errors: pd.Series) -> list[list[float]]:
    """A covariance matrix scaled to these standard errors: each row up to the diagonal, without its leading zeros.

    An estimate that has no error counts as zeros. The rows of independent fits can be joined end to end, so a fit
    person by person takes room in proportion to its people.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = std_errors.to_numpy(float) / np.sqrt(np.diag(covariance))
        scaled = np.nan_to_num(covariance * np.outer(scale, scale), posinf=0, neginf=0)
    return [np.trim_zeros(row[:end], "f").tolist() for end, row in enumerate(scaled, 1)]


def _kinds_in_format_1(table: pd.DataFrame) -> pd.DataFrame:
    """Those files say what a row is only by its names, as in first_round[stag], sd(ln lam) and high - low."""
    names, treatments = table["parameter"].astype("str"), table.get("treatment", pd.Series("", table.index))
    pairs = {f"{one} - {other}" for one in treatments.unique() for other in treatments.unique()}
    kinds = {"first_round": names.str.contains("first_round[", regex=False), "spread": names.str.startswith("sd(")}
    return pd.DataFrame(kinds).assign(difference=treatments.isin(pairs))


def _in_words(row: pd.Series) -> str:
    text = f"{row['parameter']} is {number(row['estimate'])}"
    if row.get("status"):
        return f"{text} ({'not determined by these data' if row['status'] == 'flat' else row['status']})"
    if pd.isna(row["lower"]):
        return f"{text} (no interval)"
    return f"{text} (95% interval {number(row['lower'])} to {number(row['upper'])})"
