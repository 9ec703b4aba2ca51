"""Placing a directed graph in layers, after Sugiyama, Tagawa and Toda (1981).

Variables sit on even layers. An arc has a waypoint on every layer that it crosses, so it runs
between the boxes, and its label has room on the first of them.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

from biaslearn.algorithms.bayes_nets.network import depths

_GAP = 0.14
_LOOSE_ROW = 8.0
_SWEEPS = 24


@dataclass(frozen=True)
class Layout:
    """Points are (x in the unit of the widths, layer). Routes run from parent to child."""

    boxes: np.ndarray
    routes: list[np.ndarray]
    labels: list[np.ndarray]


def layered(
    box_widths: Sequence[float], arcs: Sequence[tuple[int, int]], label_widths: Sequence[float]
) -> Layout:
    """Where arcs form a cycle, the earlier ones point down."""
    layers = list(2 * _ranks(box_widths, arcs))
    widths, chains = list(box_widths), []
    for arc, label_width in zip(arcs, label_widths, strict=True):
        top, bottom = sorted(arc, key=layers.__getitem__)
        crossed = range(layers[top] + 1, layers[bottom])
        chains.append([top, *range(len(layers), len(layers) + len(crossed)), bottom])
        layers += crossed
        widths += [label_width] + [0.0] * (len(crossed) - 1)
    links = [link for chain in chains for link in itertools.pairwise(chain)]
    rows = _untangled(layers, links)
    points = np.column_stack([_straightened(rows, links, np.array(widths)), layers])
    return Layout(
        boxes=points[: len(box_widths)],
        routes=[
            points[chain if chain[0] == parent else chain[::-1]]
            for chain, (parent, _) in zip(chains, arcs, strict=True)
        ],
        labels=[points[chain[1]] for chain in chains],
    )


def _ranks(widths: Sequence[float], arcs: Sequence[tuple[int, int]]) -> np.ndarray:
    graph = nx.empty_graph(len(widths), create_using=nx.DiGraph)
    for parent, child in arcs:
        graph.add_edge(*((child, parent) if nx.has_path(graph, child, parent) else (parent, child)))
    down = nx.to_numpy_array(graph) > 0
    ranks = depths(down)
    for node in np.argsort(-ranks, kind="stable"):
        if down[node].any() and down[node].sum() >= down[:, node].sum():
            ranks[node] = ranks[down[node]].min() - 1  # Shortens more arcs than it lengthens.
    loose = np.array(list(nx.isolates(graph)), dtype=int)
    taken = np.cumsum(np.array(widths)[loose] + _GAP)
    ranks[loose] = ranks.max() + 1 + (taken // _LOOSE_ROW).astype(int)
    return ranks - ranks.min()


def _untangled(layers: list[int], links: list[tuple[int, int]]) -> list[list[int]]:
    """Order each layer by the mean place of its neighbours, and keep the fewest crossings."""
    above, below = defaultdict(list), defaultdict(list)
    for top, bottom in links:
        above[bottom].append(top)
        below[top].append(bottom)
    ends = np.array(links, dtype=int).reshape(-1, 2)
    bands = [ends[np.take(layers, ends[:, 0]) == layer].T for layer in range(max(layers))]
    rng, tried = np.random.default_rng(0), []
    for _ in range(8):
        place = rng.random(len(layers))
        rows = [np.flatnonzero(np.equal(layers, n)).tolist() for n in range(max(layers) + 1)]
        for sweep in range(_SWEEPS):
            neighbours = below if sweep % 2 else above
            for row in rows[:: -1 if sweep % 2 else 1]:
                pull = {n: [place[m] for m in neighbours[n] or [n]] for n in row}
                row.sort(key=lambda n: sum(pull[n]) / len(pull[n]))
                place[row] = (np.arange(len(row)) + 0.5) / max(len(row), 1)
            crossings = sum(
                ((top[:, None] < top) & (bottom[:, None] > bottom)).sum()
                for top, bottom in (place[band] for band in bands)
            )
            tried.append((crossings, [row.copy() for row in rows if row]))
    return min(tried, key=lambda each: each[0])[1]


def _straightened(
    rows: list[list[int]], links: list[tuple[int, int]], widths: np.ndarray
) -> np.ndarray:
    """Move each point towards its neighbours, as far as its layer's order and gaps allow."""
    neighbours = defaultdict(list)
    for top, bottom in links:
        neighbours[top].append(bottom)
        neighbours[bottom].append(top)
    x = np.zeros(len(widths))
    for sweep in range(4 * _SWEEPS):
        for row in rows[:: -1 if sweep % 2 else 1]:
            packed = np.cumsum(widths[row] + _GAP) - widths[row] / 2
            wanted = [sum(x[m] for m in neighbours[n]) / max(len(neighbours[n]), 1) for n in row]
            x[row] = packed + isotonic_regression(wanted - packed).x
    return x
