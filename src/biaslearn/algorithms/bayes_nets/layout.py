"""Laying out a directed graph in layers: by Graphviz where it is installed, or else by networkx."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

# Lengths are in inches.
BOX_HEIGHT, _GAP, _LAYER, _HEAD = 0.24, 0.25, 0.8, 0.08
_MAX_BOXES_IN_A_ROW = 8
_GRAPHVIZ_SECONDS = 60

# Each arc, as the indices of its parent and its child, with its label.
Arcs = Mapping[tuple[int, int], str]


@dataclass(frozen=True, eq=False)
class Route:
    """An arc's cubic Bézier control points, the tip of its arrow, and the centre of its label."""

    curve: np.ndarray
    tip: np.ndarray
    label: np.ndarray


def dot_source(names: Sequence[str], arcs: Arcs) -> str:
    """The graph in Graphviz's language. Arcs that have a label are dashed."""
    lines = [
        "nodesep=0.2 ranksep=0.3",
        f"node [shape=box style=rounded fixedsize=true height={BOX_HEIGHT} fontsize=8.5]",
        "edge [arrowsize=0.6 fontsize=8]",
    ]
    for index, name in enumerate(names):
        text = name.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        lines.append(f'{index} [label="{text}" width={box_width(name):.2f}]')
    for (parent, child), label in arcs.items():
        attributes = f' [label=" {label}" style=dashed]' if label else ""
        lines.append(f"{parent} -> {child}{attributes}")
    return "digraph {\n  " + "\n  ".join(lines) + "\n}\n"


def box_width(name: str) -> float:
    """An estimate, since a browser draws the text. East Asian characters are wider."""
    return 0.16 + sum(0.133 if ord(c) > 0x2E7F else 0.083 if c.isupper() else 0.072 for c in name)


def lay_out(names: Sequence[str], arcs: Arcs) -> tuple[np.ndarray, list[Route]]:
    """The centre of each variable's box, and the route of each arc. Arcs may form cycles."""
    try:
        return by_graphviz(names, arcs)
    except (OSError, subprocess.SubprocessError):
        return by_networkx(names, arcs)


def by_graphviz(names: Sequence[str], arcs: Arcs) -> tuple[np.ndarray, list[Route]]:
    def points(text: str) -> np.ndarray:
        return np.array([pair.split(",")[-2:] for pair in text.split()], float) / 72

    # Unconnected variables would lie in one long row, so invisible arcs stack them.
    loose = sorted(set(range(len(names))).difference(*arcs))
    stacking = dict.fromkeys(zip(loose, loose[_MAX_BOXES_IN_A_ROW // 2 :], strict=False), "")
    source = dot_source(names, {**arcs, **stacking}).encode()
    done = subprocess.run(
        ["dot", "-Tjson0"], input=source, capture_output=True, check=True, timeout=_GRAPHVIZ_SECONDS
    )
    graph, routes = json.loads(done.stdout), {}
    for edge in graph.get("edges", []):
        tip, *curve = points(edge["pos"])
        label = points(edge["lp"])[0] if edge.get("lp") else tip
        routes[edge["tail"], edge["head"]] = Route(np.array(curve), tip, label)
    return np.vstack([points(node["pos"]) for node in graph["objects"]]), [routes[a] for a in arcs]


def by_networkx(names: Sequence[str], arcs: Arcs) -> tuple[np.ndarray, list[Route]]:
    """A plainer layout, in which a long arc may pass behind a box."""
    graph = nx.empty_graph(len(names), create_using=nx.DiGraph)
    graph.add_edges_from(arc for arc in arcs if not nx.has_path(graph, *arc[::-1]))
    boxes, depth = np.zeros((len(names), 2)), 0
    for layer in nx.topological_generations(graph):
        layer.sort(key=lambda node: np.mean([boxes[p, 0] for p in graph.pred[node]] or [0]))
        for start in range(0, len(layer), _MAX_BOXES_IN_A_ROW):
            row = layer[start : start + _MAX_BOXES_IN_A_ROW]
            widths = np.array([box_width(names[node]) + _GAP for node in row])
            boxes[row, 0] = widths.cumsum() - widths / 2 - widths.sum() / 2
            boxes[row, 1], depth = -_LAYER * depth, depth + 1
    return boxes, [_bowed(boxes[parent], boxes[child]) for parent, child in arcs]


def _bowed(start: np.ndarray, end: np.ndarray) -> Route:
    """The bow keeps an arc off its reverse, and off the boxes in line between its ends."""
    down = np.array([0, -1 if end[1] < start[1] else 1])
    start, tip = start + down * BOX_HEIGHT / 2, end - down * BOX_HEIGHT / 2
    bend = (start + tip) / 2 + [0.3 * (tip[1] - start[1]), 0]
    neck = tip + _HEAD * (bend - tip) / np.linalg.norm(bend - tip)
    # The label goes about halfway to the next layer, where there is no box.
    t = 0.25 * (_LAYER - BOX_HEIGHT) / abs(tip[1] - start[1])
    label = (1 - t) ** 3 * start + 3 * t * (1 - t) * bend + t**3 * neck
    return Route(np.array([start, bend, bend, neck]), tip, label)
