"""One sequential equilibrium of a game in stages or with private values: subgame-perfect, Bayesian, or both."""

import math
from collections.abc import Iterator

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.equilibrium import tolerances
from playfit.equilibrium.staged.agents import AgentForm, Logs
from playfit.errors import NotApplicable
from playfit.games.strategic.form import NEVER

APPROXIMATE, NEARLY = "approximate", 1e-5
"""The kind of a point far along the branch, and the most that anyone may gain there, as a share of the range."""


def sequential_equilibrium(agents: AgentForm) -> tuple[Logs, str]:
    """The equilibrium, and how it was found. At no set can anyone gain, with beliefs that follow from rare errors."""
    for logs, kind in _candidates(agents):
        allowed = NEARLY if kind == APPROXIMATE else tolerances.REGRET + agents.tie
        if max(_regret(agents, mover, logs) for mover in range(len(logs))) <= allowed:
            return logs, kind
    raise NotApplicable(
        "the branch of logit equilibria winds too much, or is lost in rounding error, before it reaches a Nash"
        " equilibrium. Use a logit equilibrium, or a coarser `step`."
    )


def _candidates(agents: AgentForm) -> Iterator[tuple[Logs, str]]:
    """The best reply to even play, which finds any dominant strategies, then what the branch is coming to, and then
    the branch's last point. Auctions need that: they have so many near ties that the limit cannot be told."""
    form, guessing = agents.form, range(agents.form.guessing)
    logs = agents.settled(agents.even, math.inf)
    best = [form.best(mover, agents.values(mover, logs), agents.tie) for mover in guessing]
    yield best + logs[len(best) :], "best reply" if best else "backward induction"
    near = logs
    for power in range(3, 8):
        if (early := agents.traced(10.0 ** (power - 1))) is None or (late := agents.traced(10.0**power)) is None:
            break
        before, near = agents.reply(early, 10.0 ** (power - 1)), agents.reply(late, 10.0**power)
        falling = [(now < then - 0.35) & (now < -4) for now, then in zip(near, before, strict=True)]
        logs = _indifferent(agents, [form.logit(at, each + NEVER * falling[at]) for at, each in enumerate(near)])
        if max(abs(np.exp(logs[mover]) - np.exp(near[mover])).max() for mover in guessing) < 0.05:
            yield logs, "logit limit"
    yield near, APPROXIMATE


def _indifferent(agents: AgentForm, logs: Logs) -> Logs:
    """Strategies near these at which the actions that anyone mixes pay alike, by Newton's method."""
    form, guessing = agents.form, range(agents.form.guessing)
    for _ in range(20):
        logs = agents.settled(logs, math.inf)
        used = [logs[mover][..., 0] > NEVER / 2 for mover in guessing]
        mixed = [each & (each.sum(1, keepdims=True) > 1) for each in used]
        sets = np.concatenate([np.nonzero(each)[0] * len(mixed) + at for at, each in enumerate(mixed)])
        if not 0 < len(sets) <= limits.LOGIT_CHOICES:
            break
        together, ends = sets[:, None] == sets, np.cumsum([each.sum() for each in mixed])[:-1]
        values = np.concatenate([agents.values(at, logs)[mixed[at], 0] for at in guessing])
        if abs(gaps := values - values[first := together.argmax(1)]).max() < 1e-14:
            break
        directions = list(map(_placed, np.split(np.eye(len(sets)), ends), mixed))
        slopes = np.concatenate([form.slopes(at, agents.worth[at], logs, directions)[mixed[at]] for at in guessing])
        chances = np.exp(np.concatenate([logs[at][mixed[at], 0] for at in guessing]))
        system = np.vstack([slopes - slopes[first], together * chances])
        kept = 1 - np.linalg.lstsq(system, np.append(gaps, 0 * gaps), rcond=1e-11)[0]
        changes = np.split(np.where(kept > 1e-9, np.log(kept.clip(1e-9)), NEVER)[:, None], ends)
        logs[: len(mixed)] = [form.logit(at, logs[at] + _placed(changes[at], mixed[at])) for at in guessing]
    return agents.settled(logs, math.inf)


def _placed(rows: Array, marked: Array) -> Array:
    table = np.zeros((*marked.shape, rows.shape[1]))
    table[marked] = rows
    return table


def _regret(agents: AgentForm, mover: int, logs: Logs) -> float:
    """The most that one of the mover's agents could gain."""
    values = agents.values(mover, logs)
    top = np.where(agents.form.open[mover] > 0, values, -np.inf).max(1, keepdims=True)
    return float((np.exp(logs[mover]) * (top - values)).sum(1).max())
