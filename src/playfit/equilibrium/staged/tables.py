"""An equilibrium of the agent form as the tables that `solve` returns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.equilibrium.staged.agents import AgentForm, Logs
from playfit.games import Rules
from playfit.games.staged.knowledge import is_decided, set_names, telling_facts
from playfit.games.staged.structure import Structure
from playfit.games.stages import Stage


def tables_of(rules: Rules, agents: AgentForm, logs: Logs, kind: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each action that is open where someone has a choice; and each decision's mean, or its actions' rates.

    Unless positions matter, as where targets are taken in turn, a role's first seat stands for it.
    """
    assert isinstance(rules, Structure)
    form = replace(agents.form, guessing=len(logs))  # a payoff also counts sets with no choice, where one may not see
    parts, by_seat = [], rules.needs_positions or any(stage.about_others > 1 for stage in rules.stages)
    made = {stage: np.zeros(len(stage.actions)) for stage in rules.stages}
    best, at_best = form.best_replies(agents.worth, logs, agents.tie)
    for at, mover in enumerate(form.movers):
        role = rules.roles[mover.role]
        if mover.seat != rules.first_seat(mover.role) and not by_seat:
            continue
        first = [each.seat for each in form.movers].index(mover.seat)
        at_own = form.action_values(first, agents.worth[first], logs, logs, np)
        plans = (logs[first], at_own), (best[first], at_best[first])
        paid, most = (form.reach(first, logs) @ (np.exp(own) * values).sum((1, 2)) for own, values in plans)
        stage, is_open = role.stages[mover.stage], form.open[at][..., 0] > 0
        reach = form.reach(at, logs)
        made[stage] += reach * is_decided(stage, mover, form.known[at], form.facts[at]) @ np.exp(logs[at][..., 0])
        shown = (is_open.sum(1) > 1) | (is_open.sum(1).max() == 1)
        facts = telling_facts(form.known[at][:, shown, 0], form.facts[at])
        sets, actions = np.nonzero(is_open[shown])
        position = f"position = {mover.seat + 1}, " * (by_seat and role.count > 1)
        names = np.array([(position + name).removesuffix(", start") for name in set_names(rules, mover, facts)])
        sees, seen = next(iter(facts.items()), (None, np.array([np.nan])))
        own = {"equilibrium": 1, "role": role.name, "information_set": names[sets]}
        own |= {"action": np.array(stage.actions)[actions], "probability": np.exp(logs[at][shown][sets, actions, 0])}
        own |= {"payoff": paid * agents.unit, "regret": max(most - paid, 0.0) * agents.unit, "kind": kind}
        own |= {"continuum": None, "low": np.nan, "high": np.nan, "stage": stage.name}
        parts.append(pd.DataFrame(own | {"sees": sees, "seen": seen[sets], "reach": reach[shown][sets]}))
    table = pd.concat(parts, ignore_index=True).astype({"continuum": "Int64"})
    return table, _statistics(rules, made)


def _statistics(rules: Structure, made: dict[Stage, Array]) -> pd.DataFrame:
    """Over the rounds in which a decision is made, if only with one action open, as `predict` counts them."""
    rows = []
    for role in rules.roles:
        for stage, summary in zip(role.stages, role.summaries, strict=True):
            rates = made[stage]
            means = list(summary.means(rates / rates.sum()).items()) if rates.any() and len(rates) > 1 else []
            rows += [(1, role.name, *each) for each in (means if summary.amounts is None else means[-1:])]
    return pd.DataFrame(rows, columns=["equilibrium", "role", "statistic", "value"])
