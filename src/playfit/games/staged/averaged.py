"""The normal form of a game of one stage whose formulas go over the group's members."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from playfit.arrays import AnyArray, Namespace, add_up
from playfit.games.formulas.formula import Formula, Scope
from playfit.games.formulas.view import View
from playfit.games.normal_form.form import NormalForm, Others
from playfit.games.staged.structure import Structure


@dataclass(frozen=True)
class Averaged(NormalForm):
    """Its payoffs are averaged over chance, and may depend on every one of the others' actions."""

    staged: Structure = field(kw_only=True)

    @property
    def is_matrix(self) -> bool:
        """Whether it matters who took which action."""
        return any(len(set(self.others_of(role))) > 1 for role in range(len(self.roles)))

    @property
    def effort(self) -> int:
        return 2 * len(self.seats)

    def payoff_formulas(self, role: int) -> list[Formula]:
        return []

    def payoff_names(self, role: int) -> frozenset[str]:
        return frozenset({"median"})  # situations that keep the median keep all the others' actions

    def summarise(self, actions: Sequence[AnyArray], xp: Namespace = np) -> list[Others]:
        values = xp.concatenate([role.value_of(own, xp) for role, own in zip(self.roles, actions, strict=True)])
        summaries = super().summarise(actions, xp)
        for role, summary in enumerate(summaries):
            seats = self.staged.group.seats(role)
            summary |= {f"other{place}": values[place + (place >= seats)] for place in range(len(values) - 1)}
        return summaries

    def payoff(self, role: int, scope: Scope, action: AnyArray, others: Others, xp: Namespace = np) -> AnyArray:
        rules, seat, own = self.staged, self.first_seat(role), self.roles[role].value_of(action, xp)
        values = [others[f"other{place}"] for place in range(len(self.seats) - 1)]
        values.insert(seat, 0 * others["total"])
        known = {name: xp.asarray(value)[None] for name, value in scope.items()}
        names = [rules.roles[each].stages[0].name for each in self.seats]
        for name in set(names):
            made = [value if each == name else np.nan * value for each, value in zip(names, values, strict=True)]
            known[name] = xp.stack(made) if name in rules.group.personal else made[names.index(name)][None]
        rank = max(np.ndim(each) for each in (own, *values, *scope.values()))
        view = View(rules.group, known, np.array(seat), rank, xp).supposing(names[seat], own)
        view, chance = rules.over_chance(role, view, rules.draws_behind(rules.payoffs[role]))
        paid = add_up(xp.where(chance > 0, chance * view(rules.payoffs[role]), 0.0))
        return paid + 0 * own + 0 * others["total"]


def averaged(rules: Structure) -> NormalForm | str:
    """The normal form, or else what the game has that one cannot hold."""
    behind = [(draw, role) for role, payoff in enumerate(rules.payoffs) for draw in rules.draws_behind(payoff)]
    formulas = [*rules.payoffs, *(formula for draw, _ in behind for formula in draw.formulas)]
    features = {
        "stages": len(rules.in_order) > 1 or any(len(role.stages) > 1 for role in rules.roles),
        "draws that players see before they choose": any(draw.seen_by != "nobody" for draw in rules.chance),
        "a stock": bool(rules.stocks),
        "a decision that depends on the situation": not rules.has_one_choice,
        "a network, or payoffs that depend on positions": rules.needs_positions,
        "payoffs that change from round to round": bool(rules.group.names(*formulas) & {"round", "match"}),
        "draws that last for several rounds": any(draw.every != "round" for draw, _ in behind),
        "payoffs that depend on the others' own draws": any(
            draw.per == "player" and not draw.share and rules.reads_others(draw, role) for draw, role in behind
        ),
    }
    if reason := next((name for name, holds in features.items() if holds), None):
        return reason
    return Averaged(rules.roles, (), (), staged=rules)
