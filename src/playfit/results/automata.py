"""What `state_diagram` returns."""

from functools import partial
from typing import Self

import pandas as pd

from playfit.errors import counted
from playfit.models import Automaton
from playfit.models.strategies.machines import OUTCOMES
from playfit.report import charts as draw
from playfit.report.content import Chart, Charts
from playfit.report.result import Result

KEY = "c is to cooperate and d to defect. An outcome such as cd names one's own move first."


class StateDiagram(Result):
    """An automaton's states, a row each, the first being the start.

    `cooperate` is the chance of cooperating, before any tremble. Where that is a `parameter`, it is empty unless a
    value was named. `after_cc` and the like are the next states.
    """

    rule: str

    @classmethod
    def of(cls, automaton: Automaton) -> Self:
        machine, rows = automaton.machine, []
        for name, chance, after in machine.states:
            parameter = chance if isinstance(chance, str) else ""
            value = automaton.named.get(parameter) if parameter else chance
            rows.append([name, None if isinstance(value, str) else value, parameter])
            rows[-1] += [machine.states[place].name for place in after]
        table = pd.DataFrame(rows, columns=["state", "cooperate", "parameter", *(f"after_{k}" for k in OUTCOMES)])
        table = table.astype({"cooperate": float}).drop(columns=[] if machine.chances else "parameter")
        notes = (f"Every match starts in the first state. {KEY}",)
        return cls(title=f"{automaton!r}: {machine.rule}", table=table, notes=notes, rule=machine.rule)

    def finding(self) -> str:
        return f"{self.rule.rstrip('.')}. It has {counted(len(self.table), 'state')}."

    def charts(self) -> Charts:
        rows = self.table.to_dict("records")
        places, outcomes = {row["state"]: place for place, row in enumerate(rows)}, dict[tuple[int, int], list[str]]()
        for place, row in enumerate(rows):
            for outcome in OUTCOMES:
                outcomes.setdefault((place, places[row[f"after_{outcome}"]]), []).append(outcome)
        arrows = {ends: "any" if len(own) == len(OUTCOMES) else ", ".join(own) for ends, own in outcomes.items()}
        states = [_state(row["state"], row["cooperate"], row.get("parameter", "")) for row in rows]
        key = KEY + " A number or p(name) is a chance of c." * any(state.shade not in (0, 1) for state in states)
        paint = partial(draw.state_diagram, states=states, arrows=arrows, key=key)
        yield "states", Chart("Each state's move, and the next state after each outcome.", paint)


def _state(name: str, chance: float, parameter: str) -> "draw.State":
    name = f"state {name}" if name.isdecimal() else name
    if pd.isna(chance):
        return draw.State(name, f"p({parameter})", None)
    return draw.State(name, {0.0: "d", 1.0: "c"}.get(chance, f"{chance:.3g}"), chance)
