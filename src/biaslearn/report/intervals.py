"""The plot of means as dots, with their intervals as bars."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from biaslearn.report.figures import GREY, add_legend, new_figure, shortened, style

_SPACING = 0.2


def interval_plot(
    frame: pd.DataFrame,
    label: str,
    *,
    reference: float | None = None,
    styles: Mapping[Any, Mapping[str, Any]] | None = None,
    vertical: bool = False,
    spacing: float = _SPACING,
    width: float = 5.2,
    height: float = 3.6,
) -> Figure:
    """Draw a dot for each row, and a bar unless its interval is missing.

    Args:
        frame: has the columns `category`, `series`, `mean`, `low` and `high`. Categories and
            series are drawn in the order in which they first appear.
        label: of the axis of values.
        reference: a value to mark with a line, such as zero.
        styles: `errorbar`'s keywords for any series that is not to have the next default style.
        vertical: values run upwards; otherwise they run across, and categories run down.
        spacing: the most distance between the dots of one category, as a share of its room.
    """
    figure, axes = new_figure(width=width, height=height)
    series = frame.assign(position=positions(frame, spacing)).groupby("series", sort=False)
    for index, (name, rows) in enumerate(series):
        options = {"linestyle": "", "markersize": 5, **style(index), **(styles or {}).get(name, {})}
        ends = rows["mean"] - rows["low"], rows["high"] - rows["mean"]
        margins = [margin.clip(lower=0).fillna(0) for margin in ends]
        if vertical:
            axes.errorbar(rows["position"], rows["mean"], yerr=margins, **options)
        else:
            axes.errorbar(rows["mean"], rows["position"], xerr=margins, **options)
    names = [shortened(str(name), 36) for name in frame["category"].unique()]
    last = max(len(names), 1) - 0.5
    if vertical:
        axes.set(xticks=range(len(names)), xticklabels=names, xlim=(-0.5, last), ylabel=label)
    else:
        axes.set(yticks=range(len(names)), yticklabels=names, ylim=(last, -0.5), xlabel=label)
    if reference is not None:
        (axes.axhline if vertical else axes.axvline)(reference, color=GREY, linewidth=1, zorder=1)
    add_legend(axes, list(frame["series"].unique()))
    return figure


def positions(frame: pd.DataFrame, spacing: float = _SPACING) -> pd.Series:
    """Each row's category as a number, with an offset that sets the rows of one category apart."""
    categories = frame.groupby("category", sort=False)
    count = categories["series"].transform("size")
    offsets = (categories.cumcount() - (count - 1) / 2) * (0.6 / count).clip(upper=spacing)
    return categories.ngroup() + offsets
