"""Likelihoods and fits."""

from functools import partial
from typing import Any
from unittest.mock import patch

import jax
import pandas as pd

import playfit
from benchmarks.peers import scipy_ewa
from benchmarks.timing import Effort, peak_megabytes, seconds_of
from playfit.estimation.likelihood.search import multistart as global_search

COLUMNS = {"subject": "sub", "round": "t", "action": "s1", "other_action": "s2", "payoff": "r"}


def write_choices(effort: Effort, path: str, groups: int) -> int:
    table = playfit.simulate("market-entry", "ewa", groups=groups).to_frame()
    table.to_csv(path, index=False)
    return len(table)


def likelihood(effort: Effort, path: str, model: str) -> list[float]:
    """Choices a second, of the log-likelihood alone and with its gradient."""
    jax.config.update("jax_enable_x64", True)
    panel = playfit.load_panel(path, "market-entry")
    each_person = playfit.log_likelihood(panel, model)
    values = {name: float(playfit.load_model(model).values[name]) for name in each_person.bounds}

    def total(values: dict[str, float]) -> jax.Array:
        return each_person(**values).sum()

    def rate(function: Any) -> float:
        compiled = jax.jit(function).lower(values).compile()
        return len(panel.rows) * effort.rate(lambda: jax.block_until_ready(compiled(values)))

    return [rate(total), rate(jax.value_and_grad(total))]


def load_and_fit(effort: Effort, path: str) -> dict[str, float]:
    """The seconds once compiled, and the peak memory beyond that of the imports."""
    fit, before = playfit.fit, peak_megabytes()

    def run() -> None:
        fit(path, "ewa", game="market-entry", heterogeneity="none")

    run()
    megabytes = peak_megabytes() - before
    return {"seconds": seconds_of(run), "megabytes": megabytes}


def patent_race(effort: Effort, data: str, game: str) -> dict[str, Any]:
    """playfit's whole pooled fit of EWA from an even first round, and the points from which it climbed freely."""
    panel = playfit.load_panel(_patent_rows(effort, data), game, columns=COLUMNS)
    run = partial(playfit.fit, panel, "ewa", heterogeneity="none", first_round=False)
    with patch.object(global_search, "ascend", wraps=global_search.ascend) as ascend:
        fit = run()
    factors = [each.factor for each in ascend.call_args.args[0].free]
    return {
        "seconds": effort.best(run),
        "maximum": fit.statistics["log_likelihood"],
        "starts": [(call.args[1] * factors).tolist() for call in ascend.call_args_list[: global_search.STARTS]],
    }


def patent_race_in_scipy(effort: Effort, data: str, starts: list[list[float]]) -> dict[str, float]:
    rows, maxima = _patent_rows(effort, data), []
    own, other = (rows.pivot(index="t", columns="sub", values=name).to_numpy() - 1 for name in ("s1", "s2"))
    seconds = effort.best(lambda: maxima.append(scipy_ewa.maximum(own, other, starts)))
    return {"seconds": seconds, "maximum": maxima[0]}


def _patent_rows(effort: Effort, data: str) -> pd.DataFrame:
    rows = pd.read_csv(data)
    return rows[(rows["sub"] <= 30) & (rows["t"] <= 20)] if effort.quick else rows
