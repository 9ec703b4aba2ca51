"""What each study says of its results, and the figure that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biaslearn.report.figures import GREY, new_figure, style
from biaslearn.report.page import Page
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.extra_tasks.report.results import Results


@dataclass(frozen=True, eq=False)
class ReportSpec:
    """A study's page.

    Attributes:
        arms: what each is; the first is the baseline.
        pairs: the (method, versus, task) to test at each level; None is the mean over tasks.
        axis: the name of the levels; empty where there is only one.
    """

    title: str
    setting: str
    arms: Mapping[str, str]
    pairs: Sequence[tuple[str, str, str | None]]
    claims: Sequence[Claim]
    axis: str = ""

    def add_sections(self, page: Page, results: Results) -> None:
        """Whatever else the study shows."""


def spaced(name: str) -> str:
    return name.replace("_", " ")


def dot_plot(frame: pd.DataFrame, axis: str, label: str, zero: bool) -> Figure:
    """`frame` has the columns place, series, look, mean, low and high."""
    figure, axes = new_figure(width=5.0, height=3.8)
    places, series = list(frame["place"].unique()), frame.groupby("series", sort=False)
    for index, (name, rows) in enumerate(series):
        shift = 0.6 * (index - (len(series) - 1) / 2) / len(series)
        at = np.array([places.index(place) for place in rows["place"]]) + shift
        margins = (rows["high"] - rows["low"]).abs().fillna(0) / 2
        look = style(rows["look"].iloc[0])
        axes.errorbar(at, rows["mean"], margins, ls="", ms=5, label=name, **look)
    if zero:
        axes.axhline(0, color=GREY, linewidth=1)
    axes.set_xticks(range(len(places)), places)
    axes.set(xlabel=axis, ylabel=label, xlim=(-0.5, len(places) - 0.5))
    axes.grid(visible=False, axis="x")
    figure.legend(loc="outside upper center", ncols=2 if zero else 3, frameon=False, fontsize=8)
    return figure
