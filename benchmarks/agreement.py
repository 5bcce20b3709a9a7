"""The check that a peer plays as playfit does, so that a fast wrong one cannot pass."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

WIDEST = 5.0
"""Standard errors. Among 240 statistics, chance goes this far once in about 7,000 runs."""


def widest_gap(name: str, ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> float:
    """In standard errors of the difference, both sides' groups being taken to vary as playfit's do."""
    errors = np.array(ours["errors"]) * np.sqrt(1 + ours["groups"] / theirs["groups"])
    gap = float(np.max(np.abs(np.subtract(ours["means"], theirs["means"])) / errors))
    if not gap <= WIDEST:
        sys.exit(f"{name} and playfit disagree by {gap:.1f} standard errors, so their speeds cannot be compared.")
    return gap
