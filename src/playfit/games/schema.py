"""The keys and types of a game file."""

import math
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator

from playfit.errors import InputError
from playfit.games.feedback import FEEDBACK
from playfit.settings_files import Table


def number_or_text(value: Any) -> float | str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and abs(value) < 1e300 and math.isfinite(value):
        return float(value)
    raise InputError(f"give a finite number, or text in quotes, not {value!r:.60}.")


def _actions(value: Any) -> list[tuple[str, float]]:
    if isinstance(value, list) and all(type(label) is str for label in value):
        return [(label, float(index)) for index, label in enumerate(value)]
    if isinstance(value, dict) and all(isinstance(number_or_text(number), float) for number in value.values()):
        return [(label, float(number)) for label, number in value.items()]
    raise ValueError(
        'list labels in quotes, as in ["up", "down"], which take the values 0, 1 and so on; or give each label its'
        ' value, as in { "5" = 5, "10" = 10 }; or use action_range for whole numbers.'
    )


def _count_or_text(value: Any) -> int | str:
    if isinstance(value, str) or (type(value) is int and value >= 1):
        return value
    raise ValueError(f"give a whole number of at least 1, or a formula in quotes, not {value!r:.60}.")


def _texts(value: Any) -> list[str]:
    texts = [value] if isinstance(value, str) else value
    if isinstance(texts, list) and all(isinstance(text, str) for text in texts):
        return texts
    raise ValueError(f"give text in quotes, or a list of such, not {value!r:.60}.")


def _labels(value: Any) -> list[float | str]:
    return [number_or_text(each) for each in (value if isinstance(value, list) else [value])]


def _sees(value: Any) -> dict[str, list[float | str] | None]:
    if not isinstance(value, dict):
        return dict.fromkeys(_texts(value))
    if all(isinstance(levels, list) for levels in value.values()):
        return {text: [number_or_text(level) for level in levels] for text, levels in value.items()}
    raise ValueError("give each its levels as a list, as in { offer = [0, 5, 10] }.")


def _feedback(value: Any) -> str | list[str]:
    if isinstance(value, list):
        return _texts(value)
    if isinstance(value, str) and value in FEEDBACK:
        return value
    raise ValueError(
        "this should be 'obtained', 'forgone' or 'full', or a list of what is shown, such as ['total'];"
        f" it is {value!r:.60}."
    )


NumberOrText = Annotated[float | str, PlainValidator(number_or_text)]
Count = Annotated[int, Field(ge=1)]
CountOrText = Annotated[int | str, PlainValidator(_count_or_text)]
Range = Annotated[list[NumberOrText], Field(min_length=2, max_length=2)]
Per = Literal["group", "player"]


class DrawTable(Table):
    values: Annotated[list[NumberOrText], Field(min_length=1)] | None = None
    probabilities: list[NumberOrText] | None = None
    range: Range | None = None
    step: NumberOrText = 1
    lottery: NumberOrText | None = None
    per: Per = "group"
    every: Literal["round", "match", "session"] = "round"
    seen_by: Annotated[list[str], PlainValidator(_texts)] = Field(default=["nobody"])


class StockTable(Table):
    start: NumberOrText
    next: NumberOrText
    range: Range
    per: Per = "group"


class NetworkTable(Table):
    shape: Literal["ring", "grid", "star", "complete"] | None = None
    reach: CountOrText = 1
    columns: CountOrText | None = None
    wraps: bool = False
    edges: list[Annotated[list[Count], Field(min_length=2, max_length=2)]] | None = None


class DecisionTable(Table):
    """What a role's own table and a stage's have in common."""

    actions: Annotated[list[tuple[str, float]], PlainValidator(_actions)] | None = None
    action_range: Range | None = None
    step: NumberOrText = 1
    continuous: bool = False
    sees: Annotated[dict[str, list[float | str] | None], PlainValidator(_sees)] | None = None
    relative_to: str | None = None
    only_if: str | None = None

    @property
    def decides(self) -> bool:
        return bool(self.model_fields_set & DecisionTable.model_fields.keys())


class StageTable(DecisionTable):
    role: Annotated[list[str], PlainValidator(_texts)] | None = None
    about: Literal["each other member"] | None = None
    in_all: NumberOrText | None = None
    with_previous: bool = False
    for_each: Annotated[dict[str, list[float | str] | None], PlainValidator(_sees)] | None = None


class RoleTable(DecisionTable):
    count: CountOrText = 1
    payoff: NumberOrText | None = None
    first_round: list[NumberOrText] | None = None
    cooperative: str | None = None
    noise: NumberOrText | None = None


class StatisticTable(Table):
    mean: NumberOrText
    only_if: str | None = None


def _statistic(value: Any) -> Any:
    return value if isinstance(value, dict | StatisticTable) else {"mean": number_or_text(value)}


class ProtocolTable(Table):
    rounds: CountOrText | None = None
    continuation: NumberOrText | None = None
    matches: CountOrText = 1
    matching: Literal["fixed", "random", "network"] = "fixed"
    pool: CountOrText | None = None
    feedback: Annotated[str | list[str], PlainValidator(_feedback)]
    feedback_if: str | None = None
    carry_over: bool | None = None
    redraw_roles: Literal["never", "match", "round", "alternate"] = "never"


class DataTable(Table):
    """How the game's data are read."""

    columns: dict[str, str] | None = None
    derive: Annotated[Any, PlainValidator(lambda given: given if isinstance(given, dict) else _texts(given))] = None
    where: str | None = None
    missing: Annotated[Any, PlainValidator(_labels)] = None
    table: str | None = None
    treatment: Annotated[Any, PlainValidator(_labels)] = None
    app: str | None = None
    encoding: str | None = None


class GameFile(Table):
    name: str | None = None
    matrix: list[Any] | None = None
    parameters: dict[str, NumberOrText] = Field(default_factory=dict)
    chance: dict[str, DrawTable] = Field(default_factory=dict)
    terms: dict[str, NumberOrText] = Field(default_factory=dict)
    stock: dict[str, StockTable] = Field(default_factory=dict)
    network: NetworkTable | None = None
    stages: dict[str, StageTable] = Field(default_factory=dict)
    roles: Annotated[dict[str, RoleTable], Field(min_length=1)]
    protocol: ProtocolTable
    data: DataTable = DataTable()
    statistics: dict[str, Annotated[StatisticTable, BeforeValidator(_statistic)]] = Field(default_factory=dict)
