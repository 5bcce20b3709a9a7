"""Simulated experiments, as panels."""

from collections.abc import Mapping
from dataclasses import replace

from playfit import limits
from playfit.data.loading import load_panel
from playfit.data.panel import Panel
from playfit.engine.choices import choices, expected_rows
from playfit.engine.simulation import Run
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.games.schema import DataTable
from playfit.models.naming import RoleModels
from playfit.planning.slopes import COLUMN, Slopes


def simulated_panel(
    games: Mapping[str, Game], role_models: RoleModels, groups: int, seed: int, slopes: Slopes | None = None
) -> Panel:
    """One run of the design, read as a lab's file would be. It uses one thread, being one task of many."""
    game, run = next(iter(games.values())), Run(groups, seed, workers=1)
    told = {(each.protocol.feedback, each.protocol.feedback_if, each.protocol.carry_over) for each in games.values()}
    if len(told) > 1:
        raise NotApplicable("a fit takes one kind of feedback and one carry_over. Take these conditions apart.")
    limits.within(expected_rows(games, run), limits.SIMULATED_ROWS, "rows", "Ask for fewer groups.")
    if slopes:
        covariate = slopes.drawn(games, seed)
        table = choices(slopes.models(role_models, game, covariate).models, games, run)
        table[COLUMN] = slopes.column(table, covariate, run.pools(game))
    else:
        table = choices(role_models.models, games, run)
    for name in game.parameters:
        table[name] = table["condition"].map({label: each.parameters[name] for label, each in games.items()})
    return load_panel(table.drop(columns="condition"), replace(game, data=DataTable()))
