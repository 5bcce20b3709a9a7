"""The entries that every kind of game file has: actions, roles and draws."""

from playfit import limits
from playfit.errors import InputError, located, unknown
from playfit.games.chance import Chance
from playfit.games.formulas.formula import Formula
from playfit.games.formulas.vocabulary import Vocabulary, grid
from playfit.games.roles import Role
from playfit.games.schema import DecisionTable, DrawTable, GameFile, RoleTable
from playfit.games.stages import Stage


def read_actions(table: DecisionTable, words: Vocabulary, ends: list[float] | None = None) -> list[tuple[str, float]]:
    """Labels with their values. `ends` stand for those of `action_range`."""
    if (table.actions is None) == (table.action_range is None):
        raise InputError("give either `actions` or `action_range`, and not both.")
    if table.action_range:
        with located("action_range"):
            low, high = ends or map(words.number, table.action_range)
        step = words.step(table.step)
        if "step" not in table.model_fields_set and low % 1:
            raise InputError(f"action_range starts at {low:g}. Without a `step` it holds whole numbers.")
        actions = grid(low, high, step, "actions")
    elif given := [key for key in ("step", "continuous", "relative_to") if key in table.model_fields_set]:
        raise InputError(f"`{given[0]}` goes with `action_range`, and not with `actions`.")
    else:
        actions = table.actions or []
    limits.within(len(actions), limits.ACTIONS, "actions", "Use a coarser grid.")
    if not actions:
        raise InputError("there are no actions. List some, or put the lower end of `action_range` first.")
    folded = [label.strip().casefold() for label, _ in actions]
    if "" in folded or len(set(folded)) < len(folded):
        raise InputError("action labels must be filled in and differ by more than case. Rename one.")
    return actions


def _first_round(entries: list[float | str] | None, actions: int) -> tuple[float, ...] | None:
    if entries is None:
        return None
    with located("first_round"):
        if len(entries) != actions:
            raise InputError(f"there are {len(entries)} probabilities for {actions} actions. Give one for each.")
        chances = tuple(map(Formula.parse, entries))
        draw = Chance("first_round", values=chances, probabilities=chances)
        draw.check({})
    return tuple(max(float(probability), 0.0) for probability in draw.distribution({})[1])


def read_outcomes(table: DrawTable, words: Vocabulary) -> tuple[list[float | str], list[float | str]]:
    """A draw's values and probabilities as they are written, or as its `range` gives them. A lottery has none."""
    if [table.values, table.range, table.lottery].count(None) != 2:
        raise InputError("give one of `values`, `range` and `lottery`.")
    if table.probabilities is not None and table.values is None:
        raise InputError("`probabilities` go with `values`. Remove them.")
    values = table.values or []
    if table.range:
        low, high = map(words.number, table.range)
        if not (values := [value for _, value in grid(low, high, words.step(table.step), "values of a draw")]):
            raise InputError("put the lower end of `range` first.")
    probabilities = [f"1/{len(values)}"] * len(values) if table.probabilities is None else table.probabilities
    if len(probabilities) != len(values):
        raise InputError(f"there are {len(probabilities)} probabilities for {len(values)} values. Give one for each.")
    return values, list(probabilities)


def read_counts(file: GameFile, words: Vocabulary) -> list[int]:
    counts = []
    for name, table in file.roles.items():
        with located(f"roles.{name}.count"):
            counts.append(words.whole(table.count))
    return counts


def read_role(name: str, count: int, stages: tuple[Stage, ...], table: RoleTable, words: Vocabulary) -> Role:
    with located(f"roles.{name}"):
        first_round = _first_round(table.first_round, len(stages[0].options))
    if table.cooperative not in (None, *stages[0].actions):
        with located(f"roles.{name}.cooperative"):
            raise unknown("action", table.cooperative, stages[0].actions)
    with located(f"roles.{name}.noise"):
        noise = None if table.noise is None else words.parse(table.noise)
    return Role(name, count, stages, first_round, table.cooperative, noise)
