"""How far a study lies from the published tables and figures."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from biaslearn.stats.result import ALPHA
from biaslearn.studies.paper.claims.study_data import CHOICE
from biaslearn.studies.paper.published import BOLD, FAMILY, MANIFOLD, SEPARATE, SHARED

MAX_Z = 4
ERROR_UNIT = 0.02
# About the standard error of the difference between two shares of 75 pairs.
WIN_UNIT = 0.08
RULE = (
    "The distance is the mean of two parts. The tables' part is the mean gap between each cell's "
    f"p-value and the published one, as normal scores cut off at ±{MAX_Z}, with a sign where the "
    "paper shows the winner. The figures' part is the mean gap from the three published errors at "
    f"300 examples, in units of {100 * ERROR_UNIT:g} points, and from the four published shares "
    f"of wins, in units of {100 * WIN_UNIT:g} points, each cut off at {MAX_Z} units. The closest "
    "combination has the least distance, as a mean over its seeds; the first, if several do."
)
_TIE = 1e-9


class PublishedFigure(NamedTuple):
    """A method's mean test error or, with `versus`, the share of pairs in which it wins."""

    method: str
    versus: str
    train_size: int
    value: float

    @property
    def name(self) -> str:
        what = f"wins against {self.versus}" if self.versus else "error"
        return f"{self.method} {what} at {self.train_size}"


FIGURES = (
    PublishedFigure(SEPARATE, "", 300, 0.0515),
    PublishedFigure(SHARED, "", 300, 0),
    PublishedFigure(MANIFOLD, "", 300, 0),
    PublishedFigure(MANIFOLD, SHARED, 50, 50 / 75),
    PublishedFigure(MANIFOLD, SHARED, 100, 35 / 75),
    PublishedFigure(MANIFOLD, FAMILY, 50, 47 / 75),
    PublishedFigure(MANIFOLD, FAMILY, 100, 62 / 75),
)


def measure_figures(scores: pd.DataFrame) -> dict[PublishedFigure, float]:
    """Our value of each published figure whose training size the study has."""
    errors = scores.pivot_table("error", CHOICE, "method")
    measured = {}
    for figure in FIGURES:
        if figure.train_size in errors.index:
            rows = errors.loc[figure.train_size]
            ours = rows[figure.method]
            if figure.versus:
                measured[figure] = float((rows[figure.versus] - ours > _TIE).mean())
            else:
                # Each combination size counts equally, though it has its own number of cells.
                measured[figure] = float(ours.groupby("combination_size").mean().mean())
    return measured


def with_normal_scores(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells that the paper has, with `z` and `published_z`.

    A normal score grows with the evidence for the published winner, or for any difference where
    Table 2 shows none.
    """
    cells = cells.dropna(subset="published_p")
    tails = np.where(cells["alternative"] == "less", 1, 2)
    significant = cells["published_p"] < ALPHA
    won_then = [c.method in BOLD[c.combination_size, c.train_size] for c in cells.itertuples()]
    opposite = (tails == 2) & significant & ((cells["mean_difference"] < 0) != won_then)
    z = (-ndtri(cells["p_value"] / tails)).clip(-MAX_Z, MAX_Z) * np.where(opposite, -1, 1)
    published_z = (-ndtri(cells["published_p"] / tails)).clip(-MAX_Z, MAX_Z)
    return cells.assign(z=z, published_z=published_z)


def distance(cells: pd.DataFrame, figures: dict[PublishedFigure, float]) -> float:
    """Apply `RULE` to cells with normal scores. One with no p-value has the gap `MAX_Z`."""
    cell_gaps = (cells["z"] - cells["published_z"]).abs().fillna(MAX_Z)
    figure_gaps = [
        min(abs(ours - figure.value) / (WIN_UNIT if figure.versus else ERROR_UNIT), MAX_Z)
        for figure, ours in figures.items()
    ]
    return float(cell_gaps.mean() + np.mean(figure_gaps)) / 2
