"""`check`: a model's whole paths against the observed ones."""

from typing import Unpack

from playfit.errors import InputError
from playfit.games import GameLike
from playfit.inference.candidates import Models
from playfit.inference.paths import BLOCKS, COPIES, path_notes, path_score, path_table
from playfit.inference.sources import Data, Reading, load_choices
from playfit.models.naming import casts
from playfit.progress import progress_bar
from playfit.results import Result, stacked


def check(
    data: Data,
    model: Models,
    *,
    game: GameLike | None = None,
    blocks: int = BLOCKS,
    copies: int = COPIES,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    **reading: Unpack[Reading],
) -> Result:
    """Simulate `copies` of the experiment under each model, a fitted one usually, and set the observed statistics of
    each block against the band that holds 95% of the copies."""
    if not 40 <= copies <= 100_000:
        raise InputError(f"copies is {copies}. Give from 40 to 100,000.")
    panel = load_choices(data, game, reading, "check")
    players, tables = casts(model or [], panel.game), {}
    with progress_bar("Simulating", progress, len(players)) as advance:
        for each in players:
            tables[each.label] = path_table(panel, each, blocks, seed, workers, copies)
            advance(1)
    findings = [
        f"{label}: {table['inside'].sum()} of {len(table)} statistics lie inside their bands, and the mean squared"
        f" deviation of the choice rates is {path_score(table):.3g}."
        for label, table in tables.items()
    ]
    caution = "The check is in sample if the model was fitted to these data. Bands take its parameters as known."
    return Result(
        kind="check",
        title=f"{panel.source}: observed paths against {copies} simulated copies of the experiment",
        table=stacked(tables),
        notes=(*panel.notes, *path_notes(panel), *findings, caution),
        settings={"seed": seed, "blocks": blocks, "copies": copies, "data_sha256": panel.digest},
    )
