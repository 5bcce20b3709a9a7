"""The parts and figures that a slow command may have, so that a mistyped name is refused before the work.

Which of them a result has depends on the data and the options, so the result has the last word.
"""

import re
from typing import NamedTuple

from playfit.errors import InputError, unknown


class Offer(NamedTuple):
    parts: tuple[str, ...]
    figures: tuple[str, ...]


OFFERS = {
    "predict": Offer((), ("play",)),
    "simulate": Offer((), ()),
    "replay": Offer((), ()),
    "score": Offer(("predictions", "reliability", "units"), ("ranking", "predicted", "reliability")),
    "fit": Offer(
        ("statistics", "tests", "differences", "covariates", "people", "first_round", "grid"),
        ("covariates", "estimates", "people", "map", "first-round"),
    ),
    "compare": Offer(("estimates", "shortfall", "paths"), ("ranking", "completeness", "shortfall", "paths")),
    "check": Offer((), ("paths",)),
    "parameter_map": Offer((), ("map",)),
    "recover": Offer(("confusion",), ("recovery", "confusion")),
    "power": Offer((), ("power", "separation")),
}
"""By library function. A figure's name may go on after a hyphen, as in paths-2 and predicted-rl."""


def check_offered(command: str, part: str | None, draws: bool, plot: str | None) -> None:
    if command not in OFFERS:
        return
    parts, figures = OFFERS[command]
    if part is not None and part not in parts:
        raise unknown("part", part, parts)
    if draws and not figures:
        raise InputError(f"{command} gives a table, and has no figure. `predict` and `describe` draw average play.")
    if plot is not None and not any(re.fullmatch(f"{name}(-.+)?", plot) for name in figures):
        raise unknown("figure", plot, figures)
