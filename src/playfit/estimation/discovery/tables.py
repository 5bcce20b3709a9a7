"""What `discover` reports of its rule's terms."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import stdtrit

from playfit.estimation.comparison.candidates import BASE_RATE
from playfit.estimation.discovery.finding import DIFFERS, LABEL, Finder, Found
from playfit.estimation.discovery.logit import Entry, Sample
from playfit.models.user_files import text_of
from playfit.notes import Detail
from playfit.report.result import Result
from playfit.results.fit import Fit
from playfit.statistics.ranking import Units

_COLUMNS = "term type weight lower upper gain gain_error folds akin differs words equation".split()  # noqa: SIM905
_TWIN = 0.6
"""Two terms are akin if their scores correlate by more than this."""


def widen(fit: Fit, tried: int) -> None:
    """Make the weights' intervals simultaneous over all that was tried, in place."""
    table, degrees = fit.table, fit.sampling.degrees if fit.sampling else []
    reach = table["std_error"].to_numpy() * stdtrit(degrees or 1, 1 - 0.025 / tried)
    for column, sign in {"lower": -1, "upper": 1}.items():
        table[column] = table[column].mask(
            table["parameter"].str.startswith("weight["), table["estimate"] + sign * reach
        )


def term_table(finder: Finder, found: Found, folds: list[Found], estimates: pd.DataFrame) -> Result:
    """A row for each term, or for each term and type, with the most useful first."""
    subjects, sample, rows = finder.split.subjects, finder.sample(None), []
    unit, count = subjects.unit[subjects.of_row[finder.stored.rows]], len(found.differs)
    weights = estimates[estimates["parameter"].str.startswith("weight[")][["estimate", "lower", "upper"]].to_numpy()
    twins = [_twins(sample, found.types.entries[0], each.types.entries[0]) for each in folds]
    for at, entry in enumerate(found.types.entries[0]):
        nearest = [fold.gains[own[at]] for fold, own in zip(folds, twins, strict=True) if at in own]
        gains = np.fmax.reduce([np.full(len(unit), np.nan), *nearest])
        units, totals = Units.of_choices(np.bincount(unit, ~np.isnan(gains))), np.bincount(unit, np.nan_to_num(gains))
        gain = (units.score(totals), units.error(totals[None])[0]) if nearest else (np.nan, np.nan)
        term, same = finder.term(entry), sum(own[:2] == entry[:2] for each in folds for own in each.types.entries[0])
        words, equation = term.sentence(finder.split.choices.panel.game, weights[at::count, 0])
        rows += [
            (text_of(term), k, *own, *gain, same, len(nearest), found.differs[at] > DIFFERS, words, equation)
            for k, own in enumerate(weights[at::count], 1)
        ]
    table = pd.DataFrame(rows, columns=_COLUMNS).sort_values("gain", ascending=False, kind="stable", ignore_index=True)
    note = Detail(
        "folds counts the folds whose own search chose the term, and akin those that chose it or a twin. gain is how"
        " much more a held-out choice loses without it, in the latter, with everyone alike. differs: whether its weight"
        " differs by person."
    )
    return Result(title="The rule's terms", table=table.drop(columns=["type"] * (len(weights) == count)), notes=(note,))


def _twins(sample: Sample, ours: Sequence[Entry], theirs: Sequence[Entry]) -> dict[int, int]:
    """The places of terms in one rule, each with that of its own twin in another."""
    alike = abs(np.corrcoef([sample.column(each).ravel() for each in (*ours, *theirs)])) if theirs else np.zeros((0, 0))
    alike = np.nan_to_num(alike[: len(ours), len(ours) :]).clip(_TWIN) - _TWIN
    pairs = zip(*linear_sum_assignment(alike**2, maximize=True), strict=True)
    return {int(k): int(at) for k, at in pairs if alike[k, at]}


def size_table(finder: Finder, folds: list[Found], ranking: pd.DataFrame) -> Result:
    """Each fold's rule cut down a term at a time. Its losses are on the stored scores, so they are measured from that
    of the whole rule."""
    scores, sizes = ranking.set_index("model")["held_out"], range(max(len(each.by_size) for each in folds))
    more = [sum(each.by_size[: size + 1][-1] - each.types.held_out for each in folds) for size in sizes]
    held_out = scores[LABEL] + np.array(more) / (finder.split.scored & finder.stored.people).sum()
    table = pd.DataFrame({"terms": sizes, "held_out": held_out})
    if "completeness" in ranking and ranking["completeness"].notna().any():
        table["completeness"] = (scores[BASE_RATE] - held_out) / (
            scores[BASE_RATE] - scores[ranking["completeness"].eq(1).to_numpy()].iloc[0]
        )
    return Result(title="Held-out scores by the number of terms, with everyone alike", table=table)
