"""What is built in."""

from collections.abc import Mapping

import pandas as pd

from playfit.data.study import built_in_studies, load_study
from playfit.games import catalogue, load_game
from playfit.models import FAMILIES, Automaton
from playfit.models.parameters import Parameter
from playfit.models.strategies.machines import standard_machines
from playfit.report.result import Result


def list_models() -> Result:
    """The built-in models by family, the feedback that each needs, and its parameters with their published values.

    Examples
    --------
    >>> print(playfit.list_models().table.set_index("model").loc["rl", "needs"])
    obtained
    """
    rows = []
    for family, kinds in FAMILIES.items():
        for kind in kinds:
            name = kind.name + {0: "", 1: "(M)"}.get(kind.takes[1], "(M, N, ...)")
            rows.append((name, family, kind.needs, _published(kind.declared()), kind.summary()))
    for name, machine in standard_machines().items():
        automaton = Automaton(machine=machine)
        rows.append((name, "automata", automaton.needs, _published(automaton.parameters), f"{machine.rule}."))
    return Result(title="Models", table=pd.DataFrame(rows, columns=["model", "family", "needs", "parameters", "rule"]))


def list_games() -> Result:
    """The catalogue of games, with each one's players, feedback and parameters.

    Examples
    --------
    >>> "stag-hunt" in list(playfit.list_games().table["game"])
    True
    """
    games = {name: load_game(name) for name in catalogue()}
    rows = [(name, g.players, g.protocol.feedback, _values(dict(g.parameters)), g.name) for name, g in games.items()]
    return Result(
        title="Games", table=pd.DataFrame(rows, columns=["game", "players", "feedback", "parameters", "name"])
    )


def list_studies() -> Result:
    """The built-in studies, with their numbers of conditions and their sources.

    Examples
    --------
    >>> print(playfit.list_studies().table.set_index("study").loc["market-entry", "conditions"])
    40
    """
    studies = {name: load_study(name) for name in built_in_studies()}
    rows = [(name, len(study.games), study.credit) for name, study in studies.items()]
    return Result(title="Studies", table=pd.DataFrame(rows, columns=["study", "conditions", "credit"]))


def _published(parameters: Mapping[str, Parameter]) -> str:
    return _values({name: each.default for name, each in parameters.items()})


def _values(values: Mapping[str, float | str | None]) -> str:
    shown = {name: f"{value:g}" if isinstance(value, float) else value for name, value in values.items()}
    return ", ".join(name if value is None else f"{name}={value}" for name, value in shown.items())
