"""All that a report may know of a result."""

from collections.abc import Mapping
from typing import Protocol

import pandas as pd


class Shown(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def table(self) -> pd.DataFrame: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    @property
    def settings(self) -> Mapping[str, object]: ...
    @property
    def parts(self) -> Mapping[str, "Shown"]: ...
