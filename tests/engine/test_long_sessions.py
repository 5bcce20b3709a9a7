"""Compiled code does not pile up until the process crashes."""

from pathlib import Path

import pytest

import playfit
from playfit.runtime import xla


def mappings():
    return Path("/proc/self/maps").read_text().count("\n")


@pytest.mark.slow
@pytest.mark.skipif(not xla.MOST_MAPPINGS.exists(), reason="only Linux limits a process's mappings")
def test_compiled_code_is_forgotten_near_the_limit_and_no_result_changes(tmp_path, monkeypatch):
    def predicted(rounds):
        return playfit.predict("stag-hunt", "ewa", protocol={"rounds": rounds}, groups=64).table

    first, *_ = map(predicted, (11, 12, 13))
    before, limit = mappings(), tmp_path / "limit"
    limit.write_text(str(before))
    monkeypatch.setattr(xla, "MOST_MAPPINGS", limit)
    predicted(14)
    assert mappings() < before
    assert predicted(11).equals(first)
