"""The `solve` command: the equilibria of a game, or of each game in a table of conditions."""

from collections.abc import Mapping
from dataclasses import replace

from playfit.data.conditions import Conditions, conditions_of, named_by_values
from playfit.equilibrium import Solution, solving
from playfit.errors import listing
from playfit.games import GameLike, load_game
from playfit.notes import reworded
from playfit.report.result import stacked


def solve(
    game: GameLike,
    *,
    qre: float | None = None,
    agent: bool = False,
    parameters: Mapping[str, object] | None = None,
    conditions: Conditions | None = None,
) -> Solution:
    """The Nash equilibria of one round of a game, or its logit equilibrium.

    Parameters
    ----------
    game
        The game, as `load_game` takes it.
    qre
        A precision. If it is given, the logit equilibrium at that precision is found.
    agent
        In a tree, give the agent logit equilibrium in place of that of the reduced normal form.
    parameters
        Values in place of the game's own.
    conditions
        A table of conditions, each of which is solved. The tables then begin with a column `condition`, and equilibria
        are numbered from 1 in each.

    Returns
    -------
    Solution
        Each equilibrium's probabilities and payoffs. Its `statistics` are the game's statistics under each.

    Examples
    --------
    >>> playfit.solve("stag-hunt").table["equilibrium"].nunique()
    3
    """
    game = load_game(game, parameters)
    if conditions is None:
        return solving.solve(game, qre=qre, agent=agent)
    games, _, notes = conditions_of(game, conditions, parameters or ())
    solved = {name: solving.solve(each, qre=qre, agent=agent) for name, each in games.items()}
    values = named_by_values(games)
    for note in dict.fromkeys(note for each in solved.values() for note in each.notes):
        names = [name for name, each in solved.items() if note in each.notes]
        where = listing(f"({values[name]})" if name in values else name for name in names)
        notes.append(note if len(names) == len(solved) else reworded(note, f"In condition {where}: {note}"))
    first = next(iter(solved.values()))
    return replace(
        first,
        table=stacked({name: each.table for name, each in solved.items()}, "condition"),
        statistics=stacked({name: each.statistics for name, each in solved.items()}, "condition"),
        notes=tuple(notes),
        condition_names=values,
        settings={
            "game": game.source,
            "conditions": {name: dict(each.parameters) for name, each in games.items()},
            "qre": qre,
            "agent": agent,
        },
    )
