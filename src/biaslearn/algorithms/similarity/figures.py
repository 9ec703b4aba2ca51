"""The dendrogram and the heat maps of task relations."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from biaslearn.algorithms.similarity.measures import MEASURES, matrix_of
from biaslearn.report.figures import COLOURS, new_figure, shortened
from biaslearn.report.page import Page

_MAX_NAMED, _MAX_NAME_LENGTH = 30, 20
_TITLES = ("Learned similarity", "Correlation", "Mutual information (nats)")


def tree_of(pairs: pd.DataFrame) -> np.ndarray:
    """SciPy's average linkage on one minus the learned similarity."""
    return hierarchy.linkage(1 - pairs["learned"].to_numpy(), "average", optimal_ordering=True)


def show_relations(page: Page, names: Sequence[str], pairs: pd.DataFrame, caption: str) -> None:
    """`pairs` is `pairs_frame` of these names."""
    tree = tree_of(pairs)
    order = hierarchy.leaves_list(tree)
    ordered, maps = [names[index] for index in order], []
    for measure, title in zip(MEASURES, _TITLES, strict=True):
        matrix = matrix_of(pairs[measure].to_numpy(float), len(names))[np.ix_(order, order)]
        maps.append(heat_map(matrix, ordered, ordered, title, signed=measure == "correlation"))
    alts = ["A tree of the tasks, joined by their learned similarity"]
    alts += [f"{title} of each pair of tasks" for title in _TITLES]
    page.figure([_dendrogram(tree, names), maps[0]], alts[:2])
    page.figure(maps[1:], alts[2:], caption)


def _short(names: Sequence[str]) -> list[str]:
    return [shortened(name, _MAX_NAME_LENGTH) for name in names]


def _dendrogram(tree: np.ndarray, names: Sequence[str]) -> Figure:
    drawn, many = hierarchy.dendrogram(tree, no_plot=True), len(names) > _MAX_NAMED
    figure, axes = new_figure(width=5.0, height=max(4.3, 0.8 + 0.09 * len(names)))
    # SciPy puts leaf i at 10 i + 5.
    lines = np.stack([1 - np.array(drawn["dcoord"]), (np.array(drawn["icoord"]) - 5) / 10], axis=-1)
    axes.add_collection(LineCollection(list(lines), color=COLOURS[0], linewidth=1))
    labels = _short([names[leaf] for leaf in drawn["leaves"]])
    axes.set_yticks(range(len(names)), labels, fontsize=6 if many else 8)
    axes.set(xlim=(1, -0.02), ylim=(len(names) - 0.5, -0.5), xlabel="learned similarity")
    axes.grid(visible=False, axis="y")
    return figure


def heat_map(
    matrix: np.ndarray, rows: Sequence[str], columns: Sequence[str], title: str, signed: bool
) -> Figure:
    """Grey stands for NaN. A signed scale is blue above zero and red below."""
    height = 4.3 if len(rows) == len(columns) else 2.0 + 0.2 * len(rows)
    figure, axes = new_figure(width=5.0, height=height)
    top = float(np.nanmax(np.abs(matrix), initial=0)) or 1.0
    top = 1.0 if title in _TITLES[:2] else top
    colours = colormaps["RdBu" if signed else "Blues"].with_extremes(bad="#d9d9d9")
    image = axes.imshow(
        matrix, colours, vmin=-top if signed else 0, vmax=top, aspect="auto", interpolation="none"
    )
    if len(columns) <= _MAX_NAMED:
        axes.set_xticks(range(len(columns)), _short(columns), rotation=90, fontsize=8)
        axes.set_yticks(range(len(rows)), _short(rows), fontsize=8)
    else:
        axes.set(xticks=[], yticks=[], xlabel="tasks, in the order of the tree")
    axes.set_title(title, fontsize=11)
    axes.grid(visible=False)
    figure.colorbar(image, ax=axes)
    return figure
