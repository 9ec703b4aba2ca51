"""The cells of Tables 1 and 2, each beside the published one."""

import math
from typing import Any

import pandas as pd

from biaslearn.stats.result import ALPHA
from biaslearn.studies.paper.published import BOLD, P_VALUES, CellKey

AGREES, DIFFERS, REVERSED = "agrees", "differs", "reversed"


def paper_cells(comparisons: pd.DataFrame, *, about_paper: bool = True) -> pd.DataFrame:
    """Add `table`, `bold`, `published_p`, `published_bold` and `agreement` to the comparisons.

    A cell `agrees` if its p-value is on the published side of 5%, and otherwise `differs`. One that
    is significant in both, but for the other method, is `reversed`. The agreement is empty where
    either p-value is lacking, as the published one is in a study that is not `about_paper`.
    """
    rows = comparisons.to_dict("records")
    beaten = {
        (row["versus"] if row["mean_difference"] < 0 else row["method"], *_sizes(row))
        for row in rows
        if row["alternative"] == "two-sided" and row["p_value"] < ALPHA
    }
    added, p_values = [], P_VALUES if about_paper else {}
    for row in rows:
        first = row["alternative"] == "less"
        published = p_values.get(CellKey(*(row[name] for name in CellKey._fields)), math.nan)
        best_then = not math.isnan(published) and row["method"] in BOLD[_sizes(row)]
        bold = first and row["p_value"] < ALPHA and (row["method"], *_sizes(row)) not in beaten
        agreement = _agreement(row, published, best_then)
        added.append((1 if first else 2, bold, published, first and best_then, agreement))
    columns = ["table", "bold", "published_p", "published_bold", "agreement"]
    return comparisons.join(pd.DataFrame(added, columns=columns, index=comparisons.index))


def _sizes(row: dict[str, Any]) -> tuple[int, int]:
    return row["combination_size"], row["train_size"]


def _agreement(row: dict[str, Any], published: float, best_then: bool) -> str:
    if math.isnan(published) or math.isnan(row["p_value"]):
        return ""
    if (row["p_value"] < ALPHA) != (published < ALPHA):
        return DIFFERS
    if published >= ALPHA or row["alternative"] == "less":
        return AGREES
    # Table 2 prints no signs, but in each of its significant pairs just one method is bold in
    # Table 1, and a bold method is never the beaten one.
    return AGREES if (row["mean_difference"] < 0) == best_then else REVERSED
