"""The figures of the study's report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from biaslearn.report.figures import add_legend, new_figure, shortened, style
from biaslearn.report.intervals import interval_plot, positions
from biaslearn.stats.design import Design
from biaslearn.studies.paper.report.tables import pairs_of, sorted_cells
from biaslearn.studies.paper.report.units import ErrorUnit

# Three figures this many inches wide fit side by side, and one fits a phone.
_THIRD = 3.5


def error_by_size(
    means: pd.DataFrame, methods: Sequence[str], title: str, unit: ErrorUnit
) -> Figure:
    """Each method's learning curve, from its `error`, `ci_low` and `ci_high` by `train_size`."""
    rows = _as_shown(means, methods, unit)
    figure = interval_plot(
        rows.assign(category=rows["train_size"], series=rows["method"]),
        f"test {unit.measure}{unit.axis}",
        styles={method: {"linestyle": "-", "capsize": 2} for method in methods},
        vertical=True,
        spacing=0.07,
        height=3.6 + 0.1 * len(methods),
    )
    figure.axes[0].set(title=title, xlabel="training examples")
    return figure


def error_by_method(
    means: pd.DataFrame, methods: Sequence[str], title: str, unit: ErrorUnit
) -> Figure:
    """The same means as `error_by_size` takes, for many methods at few sizes."""
    rows = _as_shown(means, methods, unit)
    rows = rows.assign(category=rows["method"], series=rows["train_size"].map("{} examples".format))
    figure = interval_plot(
        rows, f"test {unit.measure}{unit.axis}", height=1.4 + 0.34 * len(methods)
    )
    figure.axes[0].set_title(title)
    return figure


def _as_shown(means: pd.DataFrame, methods: Sequence[str], unit: ErrorUnit) -> pd.DataFrame:
    rows = means.sort_values("train_size").set_index("method").loc[list(methods)].reset_index()
    rows[["mean", "low", "high"]] = unit.factor * rows[["error", "ci_low", "ci_high"]].clip(
        0, unit.largest
    )
    return rows


def paired_differences(
    cells: pd.DataFrame, designs: Sequence[Design], title: str, unit: ErrorUnit
) -> Figure:
    """Each pair's mean difference and interval at one training size, over its single cells."""
    pairs, rows = pairs_of(cells), sorted_cells(cells)
    rows["category"] = rows.groupby(["method", "versus"]).ngroup()
    rows["series"] = rows["combination_size"].map("{} tasks".format)
    rows[["mean", "low", "high"]] = unit.factor * rows[["mean_difference", "ci_low", "ci_high"]]
    label, height = (
        f"difference in test {unit.measure}{unit.difference_axis}",
        1.4 + 0.6 * len(pairs),
    )
    figure = interval_plot(rows, label, reference=0, width=_THIRD, height=height)
    axes, rows["position"] = figure.axes[0], positions(rows)
    for index, design in enumerate(designs):
        for row in rows[rows["combination_size"] == design.split["combination_size"]].itertuples():
            single = unit.factor * design.cells(row.method, row.versus)[0].ravel()
            heights = np.full(len(single), row.position)
            axes.plot(single, heights, "|", color=style(index)["color"], alpha=0.3, markersize=7)
    across = axes.get_yaxis_transform()
    backing = {"facecolor": "white", "linewidth": 0, "pad": 1}
    for at, (method, versus) in enumerate(pairs):
        label = f"{shortened(method)} − {shortened(versus)}"
        size = min(9, 340 / len(label))
        axes.text(0, at - 0.33, label, transform=across, size=size, bbox=backing, clip_on=True)
    axes.set(title=title, yticks=[], ylim=(len(pairs) - 0.6, -0.65))
    axes.spines["left"].set_visible(False)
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
    names = [shortened(name) for name in shares.columns]
    axes.set_xticks(np.arange(n_columns) + 0.5, names, size=9, rotation=35, ha="right")
    axes.set_yticks(np.arange(n_rows) + 0.5, shares.index, size=9)
    axes.set(title=title, ylabel="hidden layers", ylim=(n_rows, 0))
    axes.grid(visible=False)
    return figure


def error_by_setting(
    rows: pd.DataFrame, lambdas: Sequence[float], title: str, unit: ErrorUnit
) -> Figure:
    """Validation error over d, a line for each λ, for one architecture and training size."""
    figure, axes = new_figure(width=_THIRD)
    n = rows["n_parameters"].iloc[0]
    axes.axvspan(0.3 * n, 0.7 * n, color="#f0f0f0", zorder=0)
    errors = rows.groupby(["d", "lambda"])["value"].mean().unstack().reindex(columns=lambdas)
    for index, weight in enumerate(lambdas):
        axes.errorbar(errors.index, unit.factor * errors[weight], **style(index))
    axes.set(title=title, xlabel=f"d (N = {n:g})", ylabel=f"validation {unit.measure}{unit.axis}")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    add_legend(axes, [f"λ = {weight:g}" for weight in lambdas])
    return figure
