"""One picture of all tasks' graphs, which tells shared arcs from task-specific ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, PathPatch
from matplotlib.path import Path

from biaslearn.algorithms.bayes_nets.layout import layered
from biaslearn.report.escape import printable
from biaslearn.report.figures import COLOURS

MAX_SPECIFIC_ARCS = 50
_LETTERED_TASKS = 9
# Lengths are in inches.
_CHARACTER, _BOX_HEIGHT, _LAYER, _MARGIN, _LEGEND_LINE = 0.083, 0.24, 0.36, 0.25, 0.2
_SHARED: dict[str, Any] = {"color": "#222222", "linewidth": 1.3}
_SPECIFIC: dict[str, Any] = {"color": COLOURS[1], "linewidth": 1.0, "linestyle": (0, (4, 2))}
_HEAD: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 13, "shrinkA": 0, "shrinkB": 0}


def holders_of(arcs: pd.DataFrame) -> list[tuple[tuple[str, str], list[str]]]:
    """Each arc with the tasks that have it, the commonest first."""
    holders: dict[tuple[str, str], list[str]] = {}
    for task, parent, child in zip(arcs["task"], arcs["parent"], arcs["child"], strict=True):
        holders.setdefault((parent, child), []).append(task)
    return sorted(holders.items(), key=lambda each: -len(each[1]))


def draw_arcs(arcs: pd.DataFrame, variables: Sequence[str], tasks: Sequence[str]) -> Figure:
    holders = holders_of(arcs)
    shared = sum(len(own) == len(tasks) for _, own in holders)
    drawn = holders[: shared + MAX_SPECIFIC_ARCS]
    labels = [""] * shared + [_arc_label(own, tasks) for _, own in drawn[shared:]]
    names = [_short(name) for name in variables]
    widths = [_width(name) + 0.16 for name in names]
    ends = [(variables.index(parent), variables.index(child)) for (parent, child), _ in drawn]
    layout = layered(widths, ends, [0.8 * _width(label) for label in labels])

    legend = _legend(shared, len(holders) - shared, tasks)
    scale = np.array([1, -_LAYER])
    boxes = layout.boxes * scale
    half = np.array(widths) / 2
    xs = np.concatenate([boxes[:, 0] - half, boxes[:, 0] + half, *(r[:, 0] for r in layout.routes)])
    width = max(np.ptp(xs) + 2 * _MARGIN, 6.0)
    top, bottom = 2 * _MARGIN + _LEGEND_LINE * len(legend), boxes[:, 1].min() - _MARGIN
    figure = Figure(figsize=(width, top - bottom))
    axes = figure.add_axes((0, 0, 1, 1))
    left = (xs.min() + xs.max() - width) / 2
    axes.set(xlim=(left, left + width), ylim=(bottom, top))
    axes.set_axis_off()

    for name, (x, y), box_width in zip(names, boxes, widths, strict=True):
        corner, outline = (x - box_width / 2, y - _BOX_HEIGHT / 2), "round,pad=0,rounding_size=0.06"
        axes.add_patch(
            FancyBboxPatch(corner, box_width, _BOX_HEIGHT, outline, fc="#eef4f9", ec=COLOURS[0])
        )
        axes.text(x, y, name, size=8.5, ha="center", va="center", parse_math=False)
    routes = _attached([_past_boxes(route) * scale for route in layout.routes], ends, widths)
    for route, label, spot in zip(routes, labels, layout.labels, strict=True):
        _arrow(axes, route, _SPECIFIC if label else _SHARED)
        if label:
            ground = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
            x, y = spot * scale
            axes.text(x, y, label, size=7.5, color="#9c4400", ha="center", va="center", bbox=ground)
    key = axes.legend(handles=legend, loc="upper left", frameon=False, fontsize=8.5, handlelength=3)
    for text in key.get_texts():
        text.set_parse_math(False)
    return figure


def _arc_label(holders: list[str], tasks: Sequence[str]) -> str:
    if len(tasks) > _LETTERED_TASKS:
        return str(len(holders))
    return " ".join(chr(ord("a") + tasks.index(task)) for task in holders)


def _legend(shared: int, specific: int, tasks: Sequence[str]) -> list[Line2D]:
    count = str(specific)
    if specific > MAX_SPECIFIC_ARCS:
        count = f"the commonest {MAX_SPECIFIC_ARCS} of {specific}"
    which = "as many tasks as marked" if len(tasks) > _LETTERED_TASKS else "the tasks marked"
    lines = [Line2D([], [], label=f"arcs in all {len(tasks)} tasks ({shared})", **_SHARED)]
    if specific:
        lines.append(Line2D([], [], label=f"arcs only in {which} ({count})", **_SPECIFIC))
    if specific and len(tasks) <= _LETTERED_TASKS:
        keys = [f"{_arc_label([task], tasks)}: {_short(task, 20)}" for task in tasks]
        for start in range(0, len(keys), 3):
            lines.append(Line2D([], [], linestyle="", label=",  ".join(keys[start : start + 3])))
    return lines


def _past_boxes(route: np.ndarray) -> np.ndarray:
    """Run straight through each layer of boxes, so as not to cut a corner."""
    reach = np.array([0, np.sign(route[-1, 1] - route[0, 1]) * 0.5 * _BOX_HEIGHT / _LAYER])
    inner = ([point] if point[1] % 2 else [point - reach, point + reach] for point in route[1:-1])
    return np.vstack([route[0], *inner, route[-1]])


def _attached(
    routes: list[np.ndarray], ends: list[tuple[int, int]], widths: list[float]
) -> list[np.ndarray]:
    """Move the routes' ends from the boxes' centres to points spread along their edges."""
    edges: dict[tuple[int, float], list[tuple[float, int, int]]] = {}
    for index, (route, arc) in enumerate(zip(routes, ends, strict=True)):
        for box, end, near in (arc[0], 0, 1), (arc[1], -1, -2):
            side = np.sign(route[near, 1] - route[end, 1])
            edges.setdefault((box, side), []).append((route[near, 0], index, end))
    for (box, side), arrivals in edges.items():
        spacing = min(0.14, 0.9 * widths[box] / len(arrivals))
        for place, (_, index, end) in enumerate(sorted(arrivals)):
            routes[index][end] += (
                (place - (len(arrivals) - 1) / 2) * spacing,
                side * _BOX_HEIGHT / 2,
            )
    return routes


def _arrow(axes: Axes, route: np.ndarray, look: dict[str, Any]) -> None:
    """A curve that rounds each waypoint, and a solid head whatever the line's style."""
    middles = (route[1:] + route[:-1]) / 2
    bends = np.stack([route[1:-1], middles[1:]], axis=1).reshape(-1, 2)
    heading = (route[-1] - route[-2]) / np.linalg.norm(route[-1] - route[-2])
    neck = route[-1] - 0.07 * heading
    codes = [Path.MOVETO, Path.LINETO, *[Path.CURVE3] * len(bends), Path.LINETO]
    axes.add_patch(PathPatch(Path([route[0], middles[0], *bends, neck], codes), fill=False, **look))
    axes.add_patch(FancyArrowPatch(neck, route[-1], color=look["color"], **_HEAD))


def _short(name: str, limit: int = 28) -> str:
    """Long names lose their middle, since columns often differ only at the end."""
    name = printable(" ".join(name.split()))
    return name if len(name) <= limit else f"{name[: limit // 2]}…{name[1 - limit // 2 :]}"


def _width(text: str) -> float:
    """An estimate, since a browser draws the text. East Asian characters are wider."""
    return _CHARACTER * sum(1.6 if ord(c) > 0x2E7F else 1 if c.isupper() else 0.87 for c in text)
