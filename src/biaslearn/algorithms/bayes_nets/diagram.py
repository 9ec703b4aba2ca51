"""One diagram of all tasks' graphs, which tells shared arcs from task-specific ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, PathPatch
from matplotlib.path import Path

from biaslearn.algorithms.bayes_nets.layout import (
    BOX_HEIGHT,
    Route,
    box_width,
    dot_source,
    lay_out,
)
from biaslearn.report.escape import printable
from biaslearn.report.figures import COLOURS, shortened

MAX_SPECIFIC_ARCS = 50
_LETTERED_TASKS = 9
# Lengths are in inches.
_MARGIN, _LEGEND_LINE = 0.25, 0.2
_SHARED: dict[str, Any] = {"color": "#222222", "linewidth": 1.3}
_SPECIFIC: dict[str, Any] = {"color": COLOURS[1], "linewidth": 1.0, "linestyle": (0, (4, 2))}
_BOX: dict[str, Any] = {
    "boxstyle": "round,pad=0,rounding_size=0.06",
    "fc": "#eef4f9",
    "ec": COLOURS[0],
}
_LABEL: dict[str, Any] = {"size": 7.5, "color": "#9c4400", "ha": "center", "va": "center"}
_HEAD: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 13, "shrinkA": 0, "shrinkB": 0}


def holders_of(arcs: pd.DataFrame) -> list[tuple[tuple[str, str], list[str]]]:
    """Each arc with the tasks that have it, the commonest first."""
    holders: dict[tuple[str, str], list[str]] = {}
    for task, parent, child in zip(arcs["task"], arcs["parent"], arcs["child"], strict=True):
        holders.setdefault((parent, child), []).append(task)
    return sorted(holders.items(), key=lambda each: -len(each[1]))


def draw_arcs(
    arcs: pd.DataFrame, variables: Sequence[str], tasks: Sequence[str]
) -> tuple[Figure, str]:
    """The diagram, and the same graph in Graphviz's language."""
    holders = holders_of(arcs)
    shared = sum(len(own) == len(tasks) for _, own in holders)
    labels = {
        (variables.index(parent), variables.index(child)): _arc_label(own, tasks)
        for (parent, child), own in holders[: shared + MAX_SPECIFIC_ARCS]
    }
    names = [_one_line(name) for name in variables]
    boxes, routes = lay_out(names, labels)
    halves = np.array([[box_width(name), BOX_HEIGHT] for name in names]) / 2

    legend = _legend(shared, len(holders) - shared, tasks)
    points = np.vstack([boxes - halves, boxes + halves, *(route.curve for route in routes)])
    (left, bottom), (right, top) = points.min(axis=0) - _MARGIN, points.max(axis=0) + _MARGIN
    spare, top = max(6.0 - (right - left), 0) / 2, top + _LEGEND_LINE * (len(legend) + 1)
    figure = Figure(figsize=(right - left + 2 * spare, top - bottom))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left - spare, right + spare), ylim=(bottom, top))
    axes.set_axis_off()
    for route, label in zip(routes, labels.values(), strict=True):
        _draw_arc(axes, route, label)
    for name, centre, half in zip(names, boxes, halves, strict=True):
        axes.add_patch(FancyBboxPatch(centre - half, 2 * half[0], BOX_HEIGHT, **_BOX))
        axes.text(centre[0], centre[1], name, size=8.5, ha="center", va="center")
    axes.legend(handles=legend, loc="upper left", frameon=False, fontsize=8.5, handlelength=3)
    return figure, dot_source(names, labels)


def _arc_label(holders: list[str], tasks: Sequence[str]) -> str:
    if len(holders) == len(tasks):
        return ""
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
        keys = [f"{_arc_label([task], tasks)}: {_one_line(task, 20)}" for task in tasks]
        for start in range(0, len(keys), 3):
            lines.append(Line2D([], [], linestyle="", label=",  ".join(keys[start : start + 3])))
    return lines


def _draw_arc(axes: Axes, route: Route, label: str) -> None:
    """The head is a patch of its own, so that it is solid even where the line is dashed."""
    style = _SPECIFIC if label else _SHARED
    codes = [Path.MOVETO, *[Path.CURVE4] * (len(route.curve) - 1)]
    axes.add_patch(PathPatch(Path(route.curve, codes), fill=False, **style))
    axes.add_patch(
        FancyArrowPatch(route.curve[-1], tuple(route.tip), color=style["color"], **_HEAD)
    )
    if label:
        axes.text(
            route.label[0], route.label[1], label, bbox={"color": "white", "pad": 0.5}, **_LABEL
        )


def _one_line(name: str, limit: int = 28) -> str:
    return shortened(printable(" ".join(name.split())), limit)
