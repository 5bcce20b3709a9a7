"""What `discover` reports of its rule's terms."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from playfit.estimation.comparison.candidates import BASE_RATE
from playfit.estimation.discovery.finding import DIFFERS, LABEL, Finder, Found
from playfit.models.user_files import text_of
from playfit.notes import Detail
from playfit.report.result import Result
from playfit.statistics.ranking import Units

_COLUMNS = [
    "term",
    "type",
    "weight",
    "lower",
    "upper",
    "gain",
    "gain_error",
    "folds",
    "akin",
    "differs",
    "words",
    "equation",
]


def widen(table: pd.DataFrame, degrees: list[float], tried: int) -> None:
    """Make the weights' intervals simultaneous over all that was tried, in place."""
    reach = table["std_error"].to_numpy() * stdtrit(degrees or 1, 1 - 0.025 / tried)
    for column, sign in {"lower": -1, "upper": 1}.items():
        table[column] = table[column].mask(
            table["parameter"].str.startswith("weight["), table["estimate"] + sign * reach
        )


def term_table(finder: Finder, found: Found, folds: list[Found], estimates: pd.DataFrame) -> Result:
    """A row for each term, or for each term and type, with the most useful first."""
    subjects, kinds, rows = finder.split.subjects, [type(each) for each in finder.stored.terms], []
    unit, count = subjects.unit[subjects.of_row[finder.stored.rows]], len(found.differs)
    weights = estimates[estimates["parameter"].str.startswith("weight[")][["estimate", "lower", "upper"]].to_numpy()
    for at, entry in enumerate(found.types.entries[0]):
        akin = [[key for key in each.gains if kinds[key[0]] is kinds[entry.term]] for each in folds]
        nearest = [
            f.gains[min(own, key=lambda k: (k[0] != entry.term, k[1] != entry.gate))]
            for f, own in zip(folds, akin, strict=True)
            if own
        ]
        gains = np.fmax.reduce([np.full(len(unit), np.nan), *nearest])
        units, totals = Units.of_choices(np.bincount(unit, ~np.isnan(gains))), np.bincount(unit, np.nan_to_num(gains))
        gain = (units.score(totals), units.error(totals[None])[0]) if nearest else (np.nan, np.nan)
        tallies = sum(entry[:2] in each.gains for each in folds), len(nearest), found.differs[at] > DIFFERS
        term = finder.term(entry)
        words = term.sentence(finder.split.choices.panel.game, found.types.shares @ weights[at::count, 0])
        rows += [(text_of(term), k + 1, *own, *gain, *tallies, *words) for k, own in enumerate(weights[at::count])]
    table = pd.DataFrame(rows, columns=_COLUMNS).sort_values("gain", ascending=False, kind="stable", ignore_index=True)
    note = Detail(
        "folds counts the folds whose own search chose the term, and akin those that chose one of its kind. gain is how"
        " much more a held-out choice loses without it, in the latter. differs: whether its weight differs by person."
    )
    return Result(title="The rule's terms", table=table.drop(columns=["type"] * (len(weights) == count)), notes=(note,))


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
