"""Specification curves: an outcome in each specification, in order, above their factors' levels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biaslearn.pipeline.kinds import Config
from biaslearn.report.figures import GREY, add_legend, new_figure, style
from biaslearn.stats.result import ALPHA
from biaslearn.studies.paper.variants.multiverse.factorial import level_matrix

_WIDTH = 3.5
MIN_P = 1e-4


def comparison_curve(rows: pd.DataFrame, config: Config, title: str) -> Figure:
    """One pair of methods at one training size, with a series for each combination size."""
    order = rows.groupby("specification")["mean_difference"].mean().sort_values(kind="stable").index
    figure, (differences, p_values, levels) = new_figure(
        3, width=_WIDTH, height=5.4, sharex=True, height_ratios=[3, 2.4, 2.4]
    )
    series = rows.groupby("combination_size")
    for index, (_, group) in enumerate(series):
        group = group.set_index("specification").loc[order]
        places = np.arange(len(order)) + 0.36 * (index - (series.ngroups - 1) / 2)
        mean, half = 100 * group["mean_difference"], 50 * (group["ci_high"] - group["ci_low"])
        look = style(index) | {"linestyle": "", "markersize": 3}
        differences.errorbar(places, mean, half, elinewidth=0.8, **look)
        p_values.plot(places, group["p_value"].clip(lower=MIN_P), **look)
        p_values.axhline(group["published_p"].iloc[0], color=look["color"], linestyle="--", lw=1)
    differences.axhline(0, color=GREY, linewidth=0.8)
    differences.set_title(title, size=10)
    differences.set_ylabel("difference (points)", size=9)
    p_values.axhspan(MIN_P / 2, ALPHA, color="#f0f0f0", zorder=0)
    p_values.set(yscale="log", ylim=(MIN_P / 2, 2))
    p_values.set_ylabel("p (dashed: published)", size=9)
    _draw_levels(levels, order, config)
    add_legend(differences, [f"{size} tasks" for size in series.groups])
    return figure


def figure_curve(rows: pd.DataFrame, config: Config, title: str) -> Figure:
    """Our values of one figure that the paper prints."""
    rows = rows.sort_values("measured", kind="stable")
    figure, (values, levels) = new_figure(2, width=_WIDTH, height=3.6, sharex=True)
    values.plot(100 * rows["measured"].to_numpy(), linestyle="", markersize=4, **style(0))
    values.axhline(100 * rows["published"].iloc[0], color="black", linestyle="--", linewidth=1)
    values.set_title(title.replace(" wins ", " wins\n"), size=10)
    values.set_ylabel("% (dashed: published)", size=9)
    _draw_levels(levels, rows["specification"], config)
    return figure


def _draw_levels(axes: Axes, order: Sequence[int], config: Config) -> None:
    """A dot where a specification has a factor's second level."""
    factors = config["factors"]
    places, heights = level_matrix(config)[np.asarray(order) - 1].nonzero()
    axes.plot(places, heights, "o", color="black", markersize=3.5)
    axes.set_xticks(range(len(order)), [str(number) for number in order], size=6.5, rotation=90)
    axes.set_yticks(range(len(factors)), [f["levels"][1]["name"] for f in factors], size=8)
    axes.set_ylim(len(factors) - 0.5, -0.5)
    axes.set_xlabel("specification", size=9)
