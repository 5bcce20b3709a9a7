"""A game file's normal form, if the group's aggregates are all that its formulas need."""

import ast
import math

from playfit import limits
from playfit.errors import InputError, located
from playfit.games.chance import Chance
from playfit.games.feedback import KINDNESS
from playfit.games.files.entries import read_actions, read_counts, read_outcomes, read_role
from playfit.games.files.matrices import read_matrix
from playfit.games.formulas.formula import Formula, group_function
from playfit.games.formulas.group import AGGREGATES
from playfit.games.formulas.vocabulary import Vocabulary
from playfit.games.normal_form.form import Matrix, NormalForm
from playfit.games.roles import Role
from playfit.games.schema import DrawTable, GameFile, RoleTable
from playfit.games.stages import Stage

_OF_ACTIONS = {function: name for name, function in AGGREGATES.items()}


class _NeedsStages(Exception):
    """A formula takes more than parameters, the group's draws and its aggregates."""


def aggregates_of(file: GameFile, words: Vocabulary) -> NormalForm | None:
    if feature := _feature_of_stages(file):
        if file.matrix is not None:
            raise InputError(f"a game with a `matrix` cannot have {feature}. Write each role's `payoff` as a formula.")
        return None
    counts = read_counts(file, words)
    limits.within(players := sum(counts), limits.PLAYERS, "players a group", "Lower `count`.")
    formulas = _Formulas(file, words, players)
    try:
        chance = tuple(_draw(name, table, formulas) for name, table in file.chance.items())
        outcomes = math.prod(len(draw.values) for draw in chance)
        limits.within(outcomes, limits.CHANCE_OUTCOMES, "joint outcomes of chance", "Use fewer draws or values.")
        roles = tuple(
            _role(place, name, counts[place], file.roles[name], formulas) for place, name in enumerate(file.roles)
        )
        statistics = []
        for name, table in file.statistics.items():
            with located(f"statistics.{name}"):
                statistics.append((name, formulas.parse(table.mean, [*formulas.of_play, "payoff"])))
        return NormalForm(roles, chance, _payoff_rule(file, roles, formulas), tuple(statistics))
    except _NeedsStages:
        if file.matrix is not None:
            raise InputError(
                "the formulas of a game with a `matrix` take only parameters, draws and aggregates."
            ) from None
        return None


def _feature_of_stages(file: GameFile) -> str | None:
    features = {
        "stages": file.stages,
        "a stock": file.stock,
        "a statistic with `only_if`": any(each.only_if for each in file.statistics.values()),
        "a role without actions": not all(each.decides for each in file.roles.values()) and file.matrix is None,
        "a term for kindness": KINDNESS in file.terms,
        "a network for payoffs": file.network and file.protocol.matching != "network",
        "a list for `feedback`": isinstance(file.protocol.feedback, list),
        "such draws": any(
            (each.per, each.every, each.seen_by, each.lottery) != ("group", "round", ["nobody"], None)
            for each in file.chance.values()
        ),
        "such decisions": any(t.sees or t.relative_to or t.only_if or t.continuous for t in file.roles.values()),
    }
    return next((name for name, used in features.items() if used), None)


class _Formulas(ast.NodeTransformer):
    """Parses a file's formulas with its terms written out, and with sums of `action` as the group's aggregates."""

    def __init__(self, file: GameFile, words: Vocabulary, players: int) -> None:
        self.words, self.over = words, ["group", "others", *file.roles]
        self.of_play = [*file.chance, "action", *["other"] * (players == 2), *AGGREGATES]
        self.names = [*self.of_play, "round", "match", "position"]
        self.terms = words.terms(file.terms, self.names, self.over)
        self.nodes = 0

    def parse(self, source: float | str, allowed: list[str]) -> Formula:
        formula = self.words.parse(source, dict.fromkeys([*self.names, *self.terms, *allowed]), self.over)
        if formula.names & self.terms.keys() or any(
            isinstance(n, ast.expr) and group_function(n) for n in ast.walk(formula.tree)
        ):
            self.nodes = 0
            source = ast.unparse(self.visit(ast.parse(f"(\n{formula.text}\n)", mode="eval").body))
            if len(source) > limits.FORMULA_LENGTH:
                raise _NeedsStages
            formula = self.words.parse(source, [*self.names, *allowed], self.over)
        if formula.names - {*allowed, *self.words.parameters}:
            raise _NeedsStages
        return formula

    def visit_Name(self, node: ast.Name) -> ast.expr:
        self.nodes += 1
        if self.nodes > limits.FORMULA_LENGTH:
            raise _NeedsStages
        if node.id not in self.terms:
            return node
        written: ast.expr = self.visit(ast.parse(f"(\n{self.terms[node.id].text}\n)", mode="eval").body)
        return written

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if not (found := group_function(node)):
            return ast.Call(node.func, [self.visit(each) for each in node.args], [])
        if ast.unparse(self.visit(node.args[0])) == "action":
            if found == ("sum", "others"):
                return ast.BinOp(ast.Name("total"), ast.Sub(), ast.Name("action"))
            if found[0] in _OF_ACTIONS and found[1] == "group":
                return ast.Name(_OF_ACTIONS[found[0]])
        raise _NeedsStages


def _payoff_rule(file: GameFile, roles: tuple[Role, ...], formulas: _Formulas) -> Matrix | tuple[Formula, ...]:
    payoffs = []
    for name, table in file.roles.items():
        with located(f"roles.{name}.payoff"):
            if (table.payoff is None) == (file.matrix is None):
                raise InputError("give either a `payoff` for every role or one `matrix` above the first table.")
            if table.payoff is not None:
                payoffs.append(formulas.parse(table.payoff, formulas.of_play))
    if file.matrix is None:
        return tuple(payoffs)

    def cell(source: float | str) -> Formula:
        formulas.words.parse(source, [*file.chance, *file.terms])
        return formulas.parse(source, list(file.chance))

    return read_matrix(file.matrix, roles, cell)


def _role(place: int, name: str, count: int, table: RoleTable, formulas: _Formulas) -> Role:
    words = formulas.words
    with located(f"roles.{name}"):
        ends = [words.number(formulas.parse(end, []).text) for end in table.action_range or ()]
        labels, values = zip(*read_actions(table, words, ends), strict=True)
    stage = Stage("action", place, 0, labels, values, words.step(table.step) if ends else None)
    return read_role(name, count, (stage,), table, words)


def _draw(name: str, table: DrawTable, formulas: _Formulas) -> Chance:
    with located(f"chance.{name}"):
        values, probabilities = (
            tuple(formulas.parse(each, []) for each in part) for part in read_outcomes(table, formulas.words)
        )
    return Chance(name, values=values, probabilities=probabilities)
