"""The figures of the study's report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from biaslearn.report.figures import GREY, new_figure, style
from biaslearn.stats.design import Design
from biaslearn.studies.paper.report.tables import pairs_of

# Three figures this many inches wide fit side by side, and one fits a phone.
_THIRD = 3.5


def error_by_size(means: pd.DataFrame, methods: Sequence[str], title: str) -> Figure:
    """Mean test error with its interval, from `mean_errors` at one combination size."""
    figure, axes = new_figure(height=3.6 + 0.1 * len(methods))
    sizes = sorted(set(means["train_size"]))
    for index, (method, shift) in enumerate(zip(methods, _dodge(len(methods), 0.07), strict=True)):
        rows = means[means["method"] == method].sort_values("train_size")
        mean, low, high = (100 * rows[name].clip(0, 1) for name in ("error", "ci_low", "ci_high"))
        positions = np.arange(len(sizes)) + shift
        axes.errorbar(positions, mean, [mean - low, high - mean], capsize=2, **style(index))
    axes.set_xticks(range(len(sizes)), sizes)
    axes.set(title=title, xlabel="training examples", ylabel="test error (%)")
    axes.set_xlim(-0.4, len(sizes) - 0.6)
    _legend(axes, methods, 2)
    return figure


def paired_differences(cells: pd.DataFrame, designs: Sequence[Design], title: str) -> Figure:
    """Each pair's mean difference and interval at one training size, over its single cells."""
    pairs = pairs_of(cells)
    figure, axes = new_figure(width=_THIRD, height=1.4 + 0.6 * len(pairs))
    axes.axvline(0, color=GREY, linewidth=1)
    for index, (design, shift) in enumerate(zip(designs, _dodge(len(designs), 0.22), strict=True)):
        rows = cells[cells["combination_size"] == design.split["combination_size"]]
        rows = rows.set_index(["method", "versus"]).loc[pairs]
        heights = np.arange(len(pairs)) + shift
        single = np.array([100 * design.cells(*pair)[0].ravel() for pair in pairs])
        beside = np.repeat(heights, single.shape[1])
        axes.plot(single.ravel(), beside, "|", color=style(index)["color"], alpha=0.3, markersize=7)
        margins = 100 * (rows["ci_high"] - rows["mean_difference"])
        means = 100 * rows["mean_difference"]
        axes.errorbar(means, heights, xerr=margins, linestyle="", elinewidth=2, **style(index))
    across = axes.get_yaxis_transform()
    backing = {"facecolor": "white", "linewidth": 0, "pad": 1}
    for height, (method, versus) in enumerate(pairs):
        label = f"{_short(method)} − {_short(versus)}"
        size = min(9, 340 / len(label))
        axes.text(0, height - 0.33, label, transform=across, size=size, bbox=backing, clip_on=True)
    axes.set(title=title, xlabel="difference in test error (points)", yticks=[])
    axes.set_ylim(len(pairs) - 0.6, -0.65)
    axes.spines["left"].set_visible(False)
    _legend(axes, [f"{design.split['combination_size']} tasks" for design in designs], 3)
    return figure


def architectures(shares: pd.DataFrame, title: str) -> Figure:
    """A table of shares, architectures × methods, shaded."""
    n_rows, n_columns = shares.shape
    figure, axes = new_figure(width=max(_THIRD, 1.2 + 0.45 * n_columns), height=1.7 + 0.19 * n_rows)
    values = shares.to_numpy()
    axes.pcolormesh(values, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    for row, column in zip(*values.nonzero(), strict=True):
        share = values[row, column]
        text = f"{100 * share:.0f}" if share >= 0.01 else "<1"
        colour = "white" if share > 0.55 else "black"
        axes.text(column + 0.5, row + 0.55, text, ha="center", va="center", size=8, color=colour)
    names = [_short(name) for name in shares.columns]
    axes.set_xticks(np.arange(n_columns) + 0.5, names, size=9, rotation=35, ha="right")
    axes.set_yticks(np.arange(n_rows) + 0.5, shares.index, size=9)
    axes.set(title=title, ylabel="hidden layers", ylim=(n_rows, 0))
    axes.grid(visible=False)
    return figure


def error_by_setting(rows: pd.DataFrame, lambdas: Sequence[float], title: str) -> Figure:
    """Validation error over d, a line for each λ, for one architecture and training size."""
    figure, axes = new_figure(width=_THIRD)
    n = rows["n_parameters"].iloc[0]
    axes.axvspan(0.3 * n, 0.7 * n, color="#f0f0f0", zorder=0)
    errors = rows.groupby(["d", "lambda"])["value"].mean().unstack().reindex(columns=lambdas)
    for index, weight in enumerate(lambdas):
        axes.errorbar(errors.index, 100 * errors[weight], **style(index))
    axes.set(title=title, xlabel=f"d (N = {n:g})", ylabel="validation error (%)")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    _legend(axes, [f"λ = {weight:g}" for weight in lambdas], 2)
    return figure


def _dodge(count: int, step: float) -> np.ndarray:
    """Offsets that keep `count` series from covering each other."""
    return (np.arange(count) - (count - 1) / 2) * min(step, 0.6 / count)


def _legend(axes: Axes, labels: Sequence[str], columns: int) -> None:
    handles: list[Any] = axes.containers
    axes.figure.legend(
        handles,
        [_short(label) for label in labels],
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize=9,
    )


def _short(name: str) -> str:
    """Cut from the middle, since variants of one method differ at the end."""
    return name if len(name) <= 28 else f"{name[:13]}…{name[-14:]}"
