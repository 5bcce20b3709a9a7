"""The rules of a game in stages, from a game file."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from playfit import limits
from playfit.errors import InputError, located, unknown
from playfit.games.chance import Chance, Stock
from playfit.games.files.entries import read_actions, read_counts, read_outcomes, read_role
from playfit.games.formulas.formula import Formula
from playfit.games.formulas.group import Group, aggregate_terms
from playfit.games.formulas.vocabulary import Vocabulary, in_order
from playfit.games.networks import read_network
from playfit.games.schema import DecisionTable, DrawTable, GameFile, StageTable
from playfit.games.staged.checks import check_formula, check_known_before, check_size
from playfit.games.staged.random_play import RandomPlay
from playfit.games.staged.rules import Staged
from playfit.games.stages import Stage

LEVELS = 5
"""Unless the file gives levels, what is seen has one for each of its values, or so many spread over its range."""
NO_MOVE, _WAITING = "no_move", {"actions": ["wait"]}
"""The stage of a role that never moves."""


class _Draft(NamedTuple):
    """One role's stage as the file has it. `place` names its table."""

    name: str
    role: int
    order: int
    table: DecisionTable
    place: str

    @property
    def is_pairwise(self) -> bool:
        return isinstance(self.table, StageTable) and self.table.about is not None


def staged_rules(file: GameFile, words: Vocabulary) -> Staged:
    drafts = _drafts(file)
    reader = _Reader(file, words, drafts)
    chance, stocks = reader.chance(), reader.stocks()
    with located("protocol.rounds"):
        rounds = Vocabulary(words.parameters).whole(file.protocol.rounds or 50)
    tried, stages = RandomPlay(reader.group, words.scope, rounds), list[Stage]()
    tried.begin(stocks, chance)
    for order in range(drafts[-1].order + 1):
        for draft in (each for each in drafts if each.order == order):
            with located(draft.place):
                stages.append(reader.stage(draft, tried, chance, stocks))
                tried.decide(stages[-1])
        tried.draw(chance, order)
    shaping: list[Stage | Chance | Stock] = [*stages, *chance, *stocks]
    behind = [formula for each in shaping for formula in each.formulas]
    words.shaping.update(
        reader.group.names(*behind) & words.parameters.keys() if any(s.formulas for s in stages) else ()
    )
    roles, payoffs, statistics, counted = [], [], [], []
    for index, (name, table) in enumerate(file.roles.items()):
        own = tuple(stage for stage in stages if stage.role == index)
        with located(f"roles.{name}"):
            if table.payoff is None:
                raise InputError("give the role a `payoff`.")
        with located(f"roles.{name}.payoff"):
            payoffs.append(reader.parse(table.payoff))
        roles.append(read_role(name, reader.group.counts[index], own, table, words))
    for name, entry in file.statistics.items():
        with located(f"statistics.{name}"):
            value, test = (reader.parse(each, "payoff") for each in (entry.mean, entry.only_if or 1))
            if entry.only_if:
                value = reader.parse(f"(\n{value.text}\n) if (\n{test.text}\n) else 0", "payoff")
                counted.append((name, test))
            statistics.append((name, value))
    shown = tuple(file.protocol.feedback) if isinstance(file.protocol.feedback, list) else ()
    for name in set(shown) - set(reader.names):
        with located("protocol.feedback"):
            raise unknown("term", name, reader.names)
    parts = reader.group, tuple(roles), chance, tuple(payoffs), tuple(statistics), stocks, shown, rounds
    rules = Staged(*parts, counted=tuple(counted))
    check_size(rules)
    return rules


def _drafts(file: GameFile) -> list[_Draft]:
    """In order of play. The actions in the roles' own tables come first, under the name `action`."""
    roles = list(file.roles)
    drafts = [
        _Draft("action", index, 0, table, f"roles.{name}")
        for index, (name, table) in enumerate(file.roles.items())
        if table.decides
    ]
    for name, stage in file.stages.items():
        order = drafts[-1].order + (not stage.with_previous) if drafts else 0
        for role in dict.fromkeys(stage.role or roles):
            if role not in roles:
                with located(f"stages.{name}.role"):
                    raise unknown("role", role, roles)
            drafts.append(_Draft(name, roles.index(role), order, stage, f"stages.{name}"))
    if not drafts:
        raise InputError(f"roles.{roles[0]}: nobody has a decision. Give a role `actions` or an `action_range`.")
    idle, waits = set(range(len(roles))) - {draft.role for draft in drafts}, DecisionTable.model_validate(_WAITING)
    return [*(_Draft(NO_MOVE, index, 0, waits, f"roles.{roles[index]}") for index in sorted(idle)), *drafts]


class _Reader:
    """Formulas may use its `names`, and go `over` its sets of members."""

    def __init__(self, file: GameFile, words: Vocabulary, drafts: list[_Draft]) -> None:
        counts = read_counts(file, words)
        size, edges = sum(counts), None
        limits.within(size, limits.STAGED_PLAYERS, "players a group", "Larger groups may use only the aggregates.")
        if file.network and file.protocol.matching != "network":
            with located("network"):
                edges = read_network(file.network, size, words.whole)
        movers = {each.name: sum(counts[d.role] for d in drafts if d.name == each.name) for each in drafts}
        pairwise = {draft.name for draft in drafts if draft.is_pairwise}
        personal = {name for name, count in movers.items() if count > 1 or size == 1} - pairwise
        personal |= {name for name, draw in file.chance.items() if draw.per == "player" or draw.lottery is not None}
        personal |= {name for name, stock in file.stock.items() if stock.per == "player"}
        names, terms = [*file.chance, *file.stock, *movers, "round", "match"], dict(file.terms)
        if "position" not in (*names, *terms, *words.parameters):
            names, personal = [*names, "position"], personal | {"position"}
        if movers.get("action") == size:
            terms = aggregate_terms(size) | terms
        self.file, self.words, self.drafts, self.names = file, words, drafts, [*names, *terms]
        self.over = ["group", "others", *["neighbours"] * (edges is not None), *file.roles]
        parsed, own = tuple(words.terms(terms, names, self.over).items()), frozenset({*personal, "role", "payoff"})
        self.group = Group(tuple(file.roles), tuple(counts), edges, parsed, own, frozenset(pairwise))
        for name, source in file.terms.items():
            with located(f"terms.{name}"):
                self.parse(source)

    def parse(self, source: float | str, *extra: str, about_others: bool = False, shared: bool = False) -> Formula:
        formula = self.words.parse(source, [*self.names, *extra], self.over)
        sole = {d.name: self.group.roles[d.role] for d in self.drafts if d.name not in self.group.personal}
        check_formula(self.group, formula, sole, about_others, shared)
        return formula

    def chance(self) -> tuple[Chance, ...]:
        draws: dict[str, Chance] = {}
        for name, table in self.file.chance.items():
            with located(f"chance.{name}"):
                values, probabilities = read_outcomes(table, self.words)
                draw = Chance(name, table.per, table.every, *self._viewers(table))
                if table.range:
                    draws[name] = replace(draw, grid=tuple(map(float, values)))
                elif table.lottery is not None:
                    weight = f"({self.parse(table.lottery).text})"
                    share = self.parse(f"{weight} / sum({weight}) if sum({weight}) != 0 else 1 / sum(1)")
                    draws[name] = replace(draw, per="player", share=share)
                else:
                    parsed = [self.parse(each, shared=table.per == "group") for each in (*values, *probabilities)]
                    draws[name] = replace(
                        draw, values=tuple(parsed[: len(values)]), probabilities=tuple(parsed[len(values) :])
                    )
        uses = {name: self.group.names(*draw.formulas) for name, draw in draws.items()}
        orders = {draft.name: draft.order for draft in self.drafts}
        for name in (order := in_order(uses)):
            orders[name] = max((orders.get(used, -1) for used in uses[name]), default=-1)
            changing = {"round", *self.file.stock, *(n for n, draw in draws.items() if draw.every == "round")}
            if draws[name].every != "round" and (orders[name] >= 0 or uses[name] & changing):
                raise InputError(f"chance.{name}: it depends on the round's play, so it must be drawn every round.")
        return tuple(replace(draws[name], after=orders[name]) for name in order)

    def _viewers(self, table: DrawTable) -> tuple[Any, tuple[int, ...]]:
        """A draw's `seen_by` and `viewers`. The people of a role that is named see the group's draw, or their own."""
        if table.seen_by in (["nobody"], ["self"], ["all"]):
            return table.seen_by[0], ()
        for name in set(table.seen_by or [""]) - set(self.group.roles):
            with located("seen_by"):
                raise unknown("viewer", name, ["nobody", "self", "all", *self.group.roles])
        return "self" if table.per == "player" else "all", tuple(map(self.group.roles.index, table.seen_by))

    def stocks(self) -> tuple[Stock, ...]:
        stocks = []
        for name, table in self.file.stock.items():
            with located(f"stock.{name}"):
                start, low, high = (self.words.parse(each) for each in (table.start, *table.range))
                following = self.parse(table.next, "payoff", shared=table.per == "group")
            stocks.append(Stock(name, table.per, start, following, (low, high)))
        return tuple(stocks)

    def stage(self, draft: _Draft, tried: RandomPlay, chance: tuple[Chance, ...], stocks: tuple[Stock, ...]) -> Stage:
        table, pairwise = draft.table, draft.is_pairwise
        if pairwise:
            limits.within(
                self.group.size, limits.DECIDED_ABOUT, "players who decide about each other", "Lower `count`."
            )
            if self.group.size < 2 or table.continuous:
                raise InputError("a decision about each other member takes two players, and cannot be `continuous`.")
        earlier = {each.name for each in self.drafts if each.order < draft.order}

        def seen(source: float | str, about_others: bool = pairwise) -> Formula:
            formula = self.parse(source, about_others=about_others)
            later = {each.name for each in self.drafts} - earlier
            check_known_before(self.group, formula, later, chance, draft.order, draft.role)
            tried.values(formula, draft.role, about_others)
            return formula

        ends, widest = [seen(end) for end in table.action_range or ()], None
        names = self.group.names(*ends) - self.group.formulas.keys()
        self.words.shaping.update(names & self.words.parameters.keys())
        if ends:
            low, high = (tried.values(end, draft.role, pairwise) for end in ends)
            step = self.words.step(table.step)
            widest = [np.ceil(low.min() / step - 1e-9) * step if np.ptp(low) else low.min(), high.max()]
        labels, values = zip(*read_actions(table, self.words, widest), strict=True)
        in_all = table.in_all if isinstance(table, StageTable) else None
        changes = bool(names - self.words.parameters.keys())
        if in_all is not None and (not pairwise or not ends or low.any() or table.relative_to):
            raise InputError("`in_all` goes with a decision about each other member, on an `action_range` from 0.")
        stage = Stage(
            draft.name,
            draft.role,
            draft.order,
            labels,
            values,
            step=step if ends else None,
            ends=(ends[0], ends[1]) if changes else None,
            continuous=table.continuous,
            about_others=(self.group.size - 1) * pairwise,
            in_all=None if in_all is None else seen(in_all, False),
            only_if=seen(table.only_if) if table.only_if else None,
            relative_to=seen(table.relative_to) if table.relative_to else None,
        )
        if stage.in_all:
            most = stage.targets * (len(labels) - 1)
            if self.group.names(stage.in_all) <= self.words.parameters.keys():
                most = min(most, int(tried.values(stage.in_all, draft.role).max() / step + 1e-9))
            stage = replace(stage, most_spent=most)
        sees: dict[str, Any] = dict.fromkeys(self._usually_seen(stage, chance, stocks))
        if isinstance(table, StageTable) and table.for_each:
            (name, listed), *more = table.for_each.items()
            if more or name not in self.names or pairwise or table.continuous:
                raise InputError("`for_each` names one decision, draw or term, and takes no `about` or `continuous`.")
            cases = np.unique([*map(self.words.number, listed)] if listed else tried.values(seen(name), draft.role))
            limits.within(len(cases), limits.CELLS, "values in `for_each`", "List fewer, as in { offer = [0, 5, 10] }.")
            named = {value: label for d in self.drafts if d.name == name for label, value in d.table.actions or ()}
            plans = tuple((f"{draft.name}_{named.get(each, f'{each:.10g}')}", each) for each in cases.tolist())
            stage = replace(stage, for_each=seen(name), plans=plans)
            sees = {each: None for each in sees if each in (*self.file.chance, *self.file.stock)}
            sees |= {} if name in self.group.names(*ends, stage.relative_to) else {name: list(cases)}
        sees = sees if table.sees is None else table.sees
        found = []
        for source, given in sees.items():
            formula = seen(source)
            levels = np.unique(tried.values(formula, draft.role, pairwise).round(9))
            if given is not None:
                levels = np.unique([self.words.number(level) for level in given])
            elif len(levels) > LEVELS:
                levels = np.linspace(levels[0], levels[-1], LEVELS if len(sees) < 3 else 3 if len(sees) < 4 else 2)
            found += [(formula, tuple(levels.tolist()))] * (len(levels) > 1)
        stage = replace(stage, sees=tuple(found), hides=table.sees is not None or bool(stage.plans))
        limits.within(stage.cells, limits.CELLS, "combinations of levels", "Name fewer things or levels in `sees`.")
        return stage

    def _usually_seen(self, stage: Stage, chance: tuple[Chance, ...], stocks: tuple[Stock, ...]) -> list[str]:
        """What a choice may depend on if the file does not say: the draws seen, the stocks, and what the others did in
        the stage before. Whatever its range or its amount already follows is left out."""
        seen = [draw.name for draw in chance if draw.is_shown_to(stage.role) and draw.after < stage.order]
        seen += [stock.name for stock in stocks]
        followed = self.group.names(*(stage.ends or ()), stage.relative_to)
        before = [draft for draft in self.drafts if draft.order == stage.order - 1 and draft.name not in followed]
        for name in dict.fromkeys(draft.name for draft in before):
            roles = [draft.role for draft in before if draft.name == name]
            if name in self.group.pairwise:
                seen.append(f"their({name})" if stage.about_others else f"received({name})")
            elif name not in self.group.personal:
                seen.append(name)
            elif len(roles) < len(self.group.roles):
                seen += [f"mean({name}, over={self.group.roles[role]!r})" for role in roles]
            elif stage.about_others:
                seen.append(f"their({name}) - {name}")
            else:
                over = "others" if self.group.edges is None else "neighbours"
                seen.append(name if self.group.size == 1 else f"mean({name}, over={over})")
        return [each for each in seen if each not in followed]
