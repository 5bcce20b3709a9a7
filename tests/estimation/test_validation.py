"""Folds and rankings, which every method of estimation shares, on an estimator that is worked by hand."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from playfit import NotConverged
from playfit.estimation.validation import Outcome, cross_validate
from playfit.statistics.ranking import Units, rank
from playfit.tasks import Work

VALUES, FOLD = np.array([1.0, 2, 3, 6]), np.array([0, 1, 0, 1])


@dataclass(frozen=True)
class Mean:
    folds_start_afresh: bool
    start: str | None = None
    fails: bool = False

    def fit(self, held_out, start):
        if held_out is None:
            return Outcome((VALUES - VALUES.mean()) ** 2, self.start, "details")
        if self.fails or start != self.start:
            raise NotConverged("it failed")
        return Outcome((VALUES - VALUES[~held_out].mean()) ** 2)


def test_each_item_is_scored_by_the_fit_without_its_fold(tmp_path):
    estimators = {"cold": Mean(True), "warm": Mean(False, "x"), "fixed": Mean(False), "bad": Mean(True, fails=True)}
    found, failures = cross_validate(estimators, FOLD, Work(checkpoints=tmp_path))
    held_out = {label: each.held_out.tolist() for label, each in found.items()}
    assert held_out == {"cold": [9, 0, 1, 16], "warm": [9, 0, 1, 16], "fixed": [4, 1, 0, 9]}
    assert (found["warm"].in_sample.tolist(), found["warm"].details) == ([4, 1, 0, 9], "details")
    assert failures == {"bad": "it failed"}


def test_errors_are_clustered_on_units_of_unequal_size():
    ranking = rank({"a": np.array([2.0, 2, 0, 8])}, Units.of_choices(np.array([1, 2, 0, 3])))
    error = np.sqrt(0**2 / (5 / 6) + 2**2 / (4 / 6) + 2**2 / (3 / 6)) / 6
    root = np.sqrt(np.array([1, 2, 3]) / 6)
    outer = np.diag(root / np.sqrt(1 - root**2))
    sizes = np.linalg.eigvalsh(outer @ (np.eye(3) - np.outer(root, root)) @ outer)
    degrees = sizes.sum() ** 2 / (sizes**2).sum()
    assert ranking.table.loc[0, ["score", "std_error", "high"]].tolist() == pytest.approx(
        [2, error, 2 + stats.t.ppf(0.975, degrees) * error]
    )
    assert ranking.degrees == pytest.approx(degrees)


def test_studies_count_by_their_weights():
    units = Units((np.ones(2), np.ones(3)), (0.5, 2.0))
    table = rank({"worse": np.array([2.0, 4, 2, 3, 4]), "better": np.array([1.0, 3, 1, 2, 3])}, units).table
    assert table[["model", "score", "gap", "gap_error"]].to_numpy().tolist() == [
        ["better", 5, 0, 0],
        ["worse", 7.5, 2.5, 0],
    ]
    assert table["std_error"][0] == pytest.approx(np.sqrt(0.5**2 * 2 / 2 + 2**2 * 1 / 3))
