"""The keys and types of a game file."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from playfit.games.protocol import FeedbackLevel
from playfit.settings_files import Table


def number_or_text(value: Any) -> float | str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and abs(value) < 1e300 and math.isfinite(value):
        return float(value)
    raise ValueError(f"give a finite number, or text in quotes, not {value!r:.60}.")


def _actions(value: Any) -> list[tuple[str, float]]:
    if isinstance(value, list) and all(type(label) is str for label in value):
        return [(label, float(index)) for index, label in enumerate(value)]
    if isinstance(value, dict) and all(isinstance(number_or_text(number), float) for number in value.values()):
        return [(label, float(number)) for label, number in value.items()]
    raise ValueError(
        'list labels in quotes, as in ["up", "down"], which take the values 0, 1 and so on; or give each label its'
        ' value, as in { "5" = 5, "10" = 10 }; or use action_range for whole numbers.'
    )


NumberOrText = Annotated[float | str, PlainValidator(number_or_text)]
Count = Annotated[int, Field(ge=1)]


class DrawTable(Table):
    values: Annotated[list[NumberOrText], Field(min_length=1)]
    probabilities: list[NumberOrText] | None = None


class RoleTable(Table):
    count: Count = 1
    actions: Annotated[list[tuple[str, float]], PlainValidator(_actions)] | None = None
    action_range: Annotated[list[int], Field(min_length=2, max_length=2)] | None = None
    payoff: NumberOrText | None = None
    first_round: list[NumberOrText] | None = None
    cooperative: str | None = None
    noise: NumberOrText | None = None


class ProtocolTable(Table):
    rounds: Count | None = None
    continuation: NumberOrText | None = None
    matches: Count = 1
    matching: Literal["fixed", "random"] = "fixed"
    pool: Count | None = None
    feedback: FeedbackLevel
    carry_over: bool | None = None


class GameFile(Table):
    name: str | None = None
    matrix: list[Any] | None = None
    parameters: dict[str, NumberOrText] = Field(default_factory=dict)
    chance: dict[str, DrawTable] = Field(default_factory=dict)
    roles: Annotated[dict[str, RoleTable], Field(min_length=1)]
    protocol: ProtocolTable
    statistics: dict[str, NumberOrText] = Field(default_factory=dict)
