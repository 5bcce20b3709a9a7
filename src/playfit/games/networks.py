"""Networks: who is next to whom, for payoffs or for matching."""

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations
from typing import TypeAlias

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.errors import InputError
from playfit.games.schema import NetworkTable

Edges: TypeAlias = tuple[tuple[int, int], ...]
"""Pairs of neighbours, counted from 0, with the lower first."""
MATCHINGS = 500
"""How many ways of pairing a network's people are drawn. Each round takes one of them."""


def read_network(table: NetworkTable, nodes: int, whole: Callable[[float | str], int]) -> Edges:
    """The links among so many people. `whole` gives the value of an entry, which may be a formula."""
    limits.within(nodes, limits.NETWORK, "people in a network", "Use a smaller one.")
    if (table.shape is None) == (table.edges is None):
        raise InputError("give either a `shape` or a list of `edges`, and not both.")
    for key, shape in (("reach", "ring"), ("columns", "grid"), ("wraps", "grid")):
        if key in table.model_fields_set and table.shape != shape:
            raise InputError(f'`{key}` belongs to shape = "{shape}". Remove it.')
    if table.edges is not None:
        for edge in table.edges:
            if edge[0] == edge[1] or max(edge) > nodes:
                raise InputError(f"the edge {edge} must link two different positions from 1 to {nodes}.")
        links = [(a - 1, b - 1) for a, b in table.edges]
    elif table.shape == "ring":
        steps = range(1, min(whole(table.reach), nodes) + 1)
        links = [(node, (node + step) % nodes) for node in range(nodes) for step in steps]
    elif table.shape == "grid":
        links = _grid(nodes, round(nodes**0.5) if table.columns is None else whole(table.columns), table.wraps)
    else:
        links = [(a, b) for a, b in combinations(range(nodes), 2) if a == 0 or table.shape == "complete"]
    return tuple(sorted({(min(link), max(link)) for link in links if link[0] != link[1]}))


def _grid(nodes: int, columns: int, wraps: bool) -> list[tuple[int, int]]:
    if nodes % columns:
        raise InputError(f"{nodes} people do not fill rows of {columns}. Give `columns` that divide their number.")
    places = np.arange(nodes).reshape(-1, columns)
    links: list[tuple[int, int]] = []
    for lines in (places, places.T):
        ends = None if wraps else -1
        links += zip(lines[:, :ends].ravel().tolist(), np.roll(lines, -1, 1)[:, :ends].ravel().tolist(), strict=True)
    return links


@lru_cache(maxsize=64)
def perfect_matchings(edges: Edges, nodes: int) -> Array:
    """[matching, 2, pair]: random ways to pair everyone with a neighbour, each the best under random weights."""
    import rustworkx

    graph: rustworkx.PyGraph[None, int] = rustworkx.PyGraph()
    graph.add_nodes_from([None] * nodes)
    graph.add_edges_from([(*edge, place) for place, edge in enumerate(edges)])
    found, random = [], np.random.default_rng(0)
    for _ in range(MATCHINGS):
        weights = random.integers(1, 2**20, len(edges)).tolist()
        pairs = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=weights.__getitem__)
        if 2 * len(pairs) < nodes:
            raise InputError(
                f'matching = "network" pairs everyone with a neighbour, but this network can pair only {2 * len(pairs)}'
                f" of its {nodes} people at once. Add links, or use another shape."
            )
        found.append(sorted(map(sorted, pairs)))
    return np.array(found).swapaxes(1, 2)


def adjacency(edges: Edges, nodes: int) -> Array:
    """[node, node]: whether the two are neighbours."""
    linked = np.zeros((nodes, nodes), bool)
    linked[tuple(np.array(edges, int).reshape(-1, 2).T)] = True
    return linked | linked.T
