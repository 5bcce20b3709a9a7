"""What is kept of simulated play: each pool's sums of statistics, or every choice."""

from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import SHORT_AXIS, add_up, once
from playfit.engine.kernel import Round
from playfit.engine.plan import Plan
from playfit.engine.sampling import INVALID


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _Sums:
    """A statistic's sums by pool. If each of a pool's `people` is one case in every round, `weights` is None."""

    sums: jax.Array
    weights: jax.Array | None
    people: int = field(metadata={"static": True})


@dataclass(frozen=True)
class PoolSums:
    """Keeps the sum of each statistic and its weight, the number of cases, as [2, block, statistic, pool].

    Statistics run role by role, in the order of `Rules.statistic_names`. A last one counts invalid choices.
    """

    plan: Plan

    @property
    def _clocks(self) -> int:
        """How many counters of rounds are kept: one for all pools, or one each if matches have random lengths."""
        return 1 if self.plan.protocol.rounds else self.plan.pools

    def start(self, example: Round) -> Any:
        return jax.tree.map(lambda part: jnp.zeros((self.plan.blocks, *part.shape), part.dtype), self._sums(example))

    def record(self, kept: Any, played: Round) -> Any:
        block = once(self.plan.block_of(played.move.match, played.move.round))

        def add(so_far: jax.Array, sums: jax.Array) -> jax.Array:
            if block.ndim == 0:
                sums = sums + jax.lax.dynamic_index_in_dim(so_far, block, allow_negative_indices=False)
                return cast(
                    jax.Array, jax.lax.dynamic_update_index_in_dim(so_far, sums, block, 0, allow_negative_indices=False)
                )
            if len(so_far) > SHORT_AXIS:
                rows, pools = np.indices(sums.shape, np.int32)
                return so_far.at[block, rows, pools].add(jnp.where(played.playing, sums, 0), mode="drop")
            return so_far + jnp.where((block == np.arange(len(so_far))[:, None, None]) & played.playing, sums, 0)

        return jax.tree.map(add, kept, self._sums(played))

    def finish(self, kept: Any) -> jax.Array:
        rounds, statistics = kept
        pairs = [
            jnp.broadcast_arrays(each.sums, rounds * each.people if each.people else each.weights)
            for each in statistics
        ]
        return jnp.concatenate([jnp.stack(pair, dtype=float) for pair in pairs], axis=2)

    def _sums(self, played: Round) -> tuple[jax.Array, list[Any]]:
        """1 for the round, and each statistic's sums."""
        statistics, invalid = [], jnp.int32(0)
        for outcome, choices, before in zip(played.outcomes, played.choices, played.before, strict=True):
            statistics += outcome.statistics()
            if "alternation" in self.plan.rules.statistic_names(outcome.role):
                later = played.move.round > 0
                statistics.append(((choices != before).reshape(1, -1, self.plan.pools) & later, later))
            invalid = invalid + add_up((choices == INVALID).reshape(-1, self.plan.pools).astype(jnp.int32))
        by_pool = [self._by_pool(*pair) for pair in [*statistics, (invalid[None], None)]]
        return jnp.ones((1, self._clocks), jnp.int32), by_pool

    def _by_pool(self, sums: jax.Array, cases: jax.Array | None) -> _Sums:
        """Sums [statistic, ...people] and their cases, each added over a pool's people. Counts stay integers."""
        sums = sums.reshape(len(sums), -1, self.plan.pools)
        pooled, people = add_up(sums.astype(jnp.int32) if sums.dtype == bool else sums, 1), sums.shape[1]
        if cases is None:
            return _Sums(pooled, None, people)
        if cases.ndim > 1:
            return _Sums(pooled, add_up(cases.reshape(sums.shape).astype(jnp.int32), 1), 0)
        return _Sums(pooled, jnp.full((1, self._clocks), people, jnp.int32) * cases, 0)


@dataclass(frozen=True)
class EveryChoice:
    """Keeps every round, with steps as the first axis of each array."""

    plan: Plan

    def start(self, example: Round) -> Any:
        steps = self.plan.sequences * self.plan.horizon
        return jax.tree.map(lambda part: jnp.zeros((steps, *part.shape), part.dtype), self._row(example))

    def record(self, kept: Any, played: Round) -> Any:
        return jax.tree.map(lambda rows, row: rows.at[played.step].set(row), kept, self._row(played))

    def finish(self, kept: Any) -> Any:
        return kept

    def _row(self, played: Round) -> dict[str, Any]:
        move, pools = played.move, self.plan.pools
        by_pool = {"playing": played.playing, "match": move.match, "round": move.round}
        roles = []
        for outcome, choices, seats in zip(played.outcomes, played.choices, move.seats, strict=True):
            own = jnp.arange(choices.shape[-1] // pools, dtype=jnp.int32)[:, None]
            taken = jnp.broadcast_to(own if seats is None else seats, (len(own), pools))
            invalid = (choices == INVALID).any(0).reshape(-1, pools)
            roles.append(
                {
                    "seat": taken,
                    "played": jnp.where(invalid, INVALID, outcome.played.reshape(-1, pools)),
                    "payoff": outcome.payoff.reshape(-1, pools),
                    "columns": OrderedDict((name, part.reshape(-1, pools)) for name, part in outcome.columns().items()),
                }
            )
        return {name: jnp.broadcast_to(part, pools) for name, part in by_pool.items()} | {
            "roles": roles,
            "draws": dict(played.outcomes[0].draws),
        }
