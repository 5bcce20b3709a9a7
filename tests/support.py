"""Helpers that tests of several packages share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def shared(path):
    """A file of the material kept beside the repository. The test skips where it is absent."""
    found = ROOT.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"needs ../shared/{path}, which is not distributed with playfit")
    return found
