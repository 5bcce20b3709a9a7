"""Simulation in chunks on several threads, with draws that depend on neither.

A batch is a fixed number of pools. Its key depends on the seed, the condition's name and the batch's number alone, and
chunks of batches are consumed in order, so results are the same for any number of workers.
"""

import hashlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from playfit import limits
from playfit.arrays import AnyArray, Namespace
from playfit.engine.devices import Chunking
from playfit.engine.faults import check_resolution
from playfit.engine.kernel import Inputs, Recorder, play_batch
from playfit.engine.plan import probabilities_a_group
from playfit.engine.players import prepare
from playfit.errors import InputError, listing, located
from playfit.games import Game
from playfit.models import Model
from playfit.models.user_files import blaming_files
from playfit.runtime.parallel import in_order
from playfit.runtime.progress import Advance

CHUNK_OUTPUT = 4_000_000
"""The most numbers that one call returns."""

BRIEF = 8_000_000
"""With fewer numbers than this to work out, optimising the kernel takes longer than running it."""

Summary = Callable[[Any, AnyArray, Namespace], Any]
"""What is wanted of a chunk, given what was kept, how many of its pools count, and `xp`. It is hashable."""


@dataclass(frozen=True)
class Run:
    """How much to simulate, and how."""

    groups: int
    seed: int = 0
    workers: int | None = None
    advance: Advance = lambda share: None
    """Told each further share of the work that is done."""

    def __post_init__(self) -> None:
        if self.groups < 1 or self.groups % 1:
            raise InputError(f"groups is {self.groups}. Give a whole number of at least 1.")
        limits.within(self.groups, limits.GROUPS, "groups", "Ask for fewer.")

    def pools(self, game: Game) -> int:
        return math.ceil(self.groups / game.protocol.groups_per_pool)

    def played(self, game: Game) -> int:
        """The groups asked for, rounded up to whole pools."""
        return self.pools(game) * game.protocol.groups_per_pool

    def played_in(self, games: Mapping[str, Game]) -> int:
        """The groups in each condition. If pools of different sizes make those differ, the groups asked for."""
        played = {self.played(game) for game in games.values()}
        return played.pop() if len(played) == 1 else self.groups

    def notes(self, games: Mapping[str, Game], errors: bool = True) -> list[str]:
        notes = []
        if sizes := {game.protocol.groups_per_pool for game in games.values() if self.played(game) != self.groups}:
            notes.append(f"{self.groups} groups were rounded up to whole pools of {listing(sorted(sizes))}.")
        if errors and min(map(self.pools, games.values())) == 1:
            notes.append("There is no Monte Carlo error, since it takes two pools to estimate one.")
        return notes

    def part(self, share: float) -> "Run":
        """This run, for a share of the work."""
        return replace(self, advance=lambda done: self.advance(done * share))


def by_shape(games: Mapping[str, Game]) -> list[dict[str, Game]]:
    """The conditions in sets that have the same rules and protocol, and so are compiled together."""
    shapes: dict[object, dict[str, Game]] = {}
    for name, game in games.items():
        shapes.setdefault(game.shape, {})[name] = game
    return list(shapes.values())


def check_playable(models: Sequence[Model], games: Mapping[str, Game]) -> None:
    """Raise `NotApplicable` if the models cannot play some condition."""
    for alike in by_shape(games):
        inputs_of(models, list(alike.values()))


def inputs_of(models: Sequence[Model], games: Sequence[Game]) -> list[Inputs]:
    """The compiled code's arguments for games of one shape. Raises `NotApplicable` where a model cannot play."""
    for model in models:
        model.check_complete()
    for game in games:
        check_resolution(game)
    with blaming_files(models):
        prepared = [prepare(model, games, role) for role, model in enumerate(models)]
    with located(games[0].source):
        constants = [game.rules.constants(game.scope) for game in games]
    numbers = jax.tree.map(np.float32, tuple(models))
    return [
        Inputs(
            numbers,
            tuple({name: part[..., index, None] for name, part in each.items()} for each in prepared),
            jax.tree.map(np.float64, constants[index]),
            np.float64(game.protocol.mean_length(game.scope)),
            jax.tree.map(np.float32, game.signals),
        )
        for index, game in enumerate(games)
    ]


def chunks(
    recorder: Recorder, inputs: Mapping[str, Inputs], run: Run, summary: Summary | None = None
) -> Iterator[tuple[str, int, Any]]:
    """Chunk by chunk: a condition's name, a number of pools, and what the recorder kept as arrays [batch, ...].

    Whole batches are played, so the last may hold more pools than count. A `summary` takes the place of the arrays.
    Only then can a GPU help, since copying them from it takes ten times as long as playing.
    """
    plan = recorder.plan
    pools = math.ceil(run.groups / plan.protocol.groups_per_pool)
    batches, numbers = math.ceil(pools / plan.pools), plan.groups * probabilities_a_group(plan.rules)
    is_brief = plan.numbers * batches * len(inputs) < BRIEF
    for_cpu = Chunking.for_cpu(
        numbers * plan.horizon * plan.sequences, CHUNK_OUTPUT // (numbers * plan.blocks), is_brief
    )
    chunking = (summary and Chunking.for_gpu(plan.numbers, batches, len(inputs))) or for_cpu

    def play(task: tuple[str, int]) -> tuple[str, int, Any]:
        name, first = task
        count, key = min(chunking.size, batches - first), np.uint32((first_key_of(run.seed, name) + first) % 2**32)
        counted = min(count * plan.pools, pools - first * plan.pools)
        with blaming_files(inputs[name].models):
            if chunking.on_gpu:
                return name, counted, chunking.call(_summarised, (recorder, summary), inputs[name], key, counted)
            kept = chunking.call(_play_chunk, recorder, inputs[name], key, np.int32(count))
        kept = jax.tree.map(lambda part: part[:count], kept)
        return name, counted, summary(kept, counted, np) if summary else kept

    tasks = ((name, first) for name in inputs for first in range(0, batches, chunking.size))
    compiled = play(next(tasks))  # before the threads start
    for name, counted, kept in chain([compiled], in_order(play, tasks, chunking.threads(run.workers))):
        run.advance(counted / (pools * len(inputs)))
        yield name, counted, kept


def first_key_of(seed: int, condition: str) -> int:
    """The key of a condition's first batch. Each later batch's is one more."""
    return int.from_bytes(hashlib.blake2b(f"{seed}:{condition}".encode(), digest_size=4).digest())


def _play_chunk(fixed: tuple[Recorder, Chunking], inputs: Inputs, first_key: jax.Array, count: jax.Array) -> Any:
    recorder, chunking = fixed

    def batch(number: jax.Array) -> Any:
        key = jax.random.wrap_key_data((first_key + number.astype(jnp.uint32))[None], impl="philox2x32")
        return play_batch(recorder, inputs, key)

    return chunking.run(batch, count)


def _summarised(fixed: tuple[Any, Chunking], inputs: Inputs, first_key: jax.Array, pools: jax.Array) -> Any:
    (recorder, summary), chunking = fixed
    return summary(_play_chunk((recorder, chunking), inputs, first_key, jnp.int32(chunking.size)), pools, jnp)
