"""The built-in models, and the states of an automaton."""

import os
import textwrap
from collections.abc import Mapping

import pandas as pd

from playfit.api.listings import in_a_line
from playfit.errors import NotApplicable
from playfit.models import FAMILIES, Automaton
from playfit.models.naming import OneModel, load_model
from playfit.models.parameters import Parameter
from playfit.models.strategies.machines import standard_machines
from playfit.report.result import Result
from playfit.results.automata import StateDiagram


class _Models(Result):
    """As text, each family's models with their rules, and their values beneath. A table would be too wide."""

    def _body(self) -> str:
        lines = []
        for family, own in self.table.groupby("family", sort=False):
            lines += ["", f"{str(family).capitalize()}:"]
            for name, needs, values, rule in own[["model", "needs", "parameters", "rule"]].to_numpy():
                text = f"{name:23} {rule} Feedback: {needs}." + f" Values: {values}." * bool(values)
                lines += textwrap.wrap(text, 118, initial_indent="  ", subsequent_indent=" " * 26)
        return "\n".join([*lines[1:], ""])


def list_models(automaton: OneModel | os.PathLike[str] | None = None) -> Result:
    """The built-in models by family, the feedback that each needs, and its parameters with their published values.

    `playfit.models()` gives it too.

    Parameters
    ----------
    automaton : str, path or Model, optional
        One automaton, whose `state_diagram` is then given in place of the list.

    Examples
    --------
    >>> print(playfit.list_models().table.set_index("model").loc["rl", "needs"])
    obtained
    """
    if automaton is not None:
        return state_diagram(automaton)
    rows = []
    for family, kinds in FAMILIES.items():
        for kind in kinds:
            name = kind.name + {0: "", 1: "(M)"}.get(kind.takes[1], "(M, N, ...)")
            rows.append((name, family, kind.needs, _published(kind.declared()), kind.summary()))
    for name, machine in standard_machines().items():
        automaton = Automaton(machine=machine)
        rows.append((name, "automata", automaton.needs, _published(automaton.parameters), f"{machine.rule}."))
    return _Models(title="Models", table=pd.DataFrame(rows, columns=["model", "family", "needs", "parameters", "rule"]))


def state_diagram(automaton: OneModel | os.PathLike[str]) -> StateDiagram:
    """An automaton's table of states. Its `plot()` draws them, with an arrow for each outcome.

    Parameters
    ----------
    automaton : str, path or Model
        A built-in automaton, or the TOML file of one's own.

    Examples
    --------
    >>> playfit.state_diagram("tft").table["after_cd"].tolist()
    ['2', '2']
    """
    model = load_model(os.fspath(automaton) if isinstance(automaton, os.PathLike) else automaton)
    if not isinstance(model, Automaton):
        raise NotApplicable(
            f"model {model.name} is no automaton, so it has no states to show. Name one such as tft, or its TOML file."
        )
    return StateDiagram.of(model)


def _published(parameters: Mapping[str, Parameter]) -> str:
    return in_a_line({name: each.default for name, each in parameters.items()})
