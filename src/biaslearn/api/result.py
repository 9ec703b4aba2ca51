"""What `compare_table` returns."""

import html
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from biaslearn.api.model import TableModel
from biaslearn.report.escape import csv_cell
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.report import summary, wording
from biaslearn.studies.table.verdict import Outcome

_TEXT = dict.fromkeys(["task", "method"], "str")


@dataclass(frozen=True, eq=False, repr=False)
class TableResult:
    """A finished comparison. A notebook shows it as its report, and `print` as its summary.

    Attributes:
        verdict: `helps`, `harms` or `no_evidence`.
        split: how the test rows were set apart: `random`, `grouped`, `time` or `test`.
        simplest: the simplest way of sharing that is not behind the best; None unless it `helps`.
        recommended: the method of `model`.
        details: all of verdict.json, such as `gain` and `p_value`.
        ranking: each method's mean test score, best first.
        scores, comparisons, ways, sizes, tasks, importance: the CSV files of those names.
        new_tasks: a new task's score by the rows that it brings, if `new_tasks=True`.
        report: the page, as HTML.
        folder: `out`, if it was given.
        metric, model, summary: the metric's name, the saved model, and the answer as text.

    >>> import numpy as np, pandas as pd
    >>> from biaslearn import compare_table
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 60))
    >>> rows = pd.DataFrame({"site": list("abc") * 20, "x": x, "y": 2 * x + noise / 2})
    >>> result = compare_table(rows, task="site", target="y", methods="linear", folds=2, cores=1)
    >>> result.split, result.ranking["method"].tolist()
    ('random', ['linear', 'mean'])
    """

    verdict: str
    split: str
    simplest: str | None
    recommended: str
    metric: str
    details: dict[str, Any]
    ranking: pd.DataFrame
    scores: pd.DataFrame
    comparisons: pd.DataFrame
    ways: pd.DataFrame
    sizes: pd.DataFrame
    tasks: pd.DataFrame
    importance: pd.DataFrame
    new_tasks: pd.DataFrame | None
    model: TableModel
    summary: str
    report: str
    folder: Path | None

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and the notebook's apart.
        page, style = html.escape(self.report), "width: 100%; height: 48rem; border: 0"
        return f'<iframe sandbox title="biaslearn report" style="{style}" srcdoc="{page}"></iframe>'


def result_in(folder: Path, model: TableModel, is_kept: bool) -> TableResult:
    outcome = Outcome(Evidence.load(folder))
    scores = pd.read_csv(
        folder / "scores.csv",
        dtype=_TEXT,
        keep_default_na=False,
        na_values=[""],
    )
    # The file guards names such as "+ve" against spreadsheets.
    scores["task"] = scores["task"].replace(
        {csv_cell(name): name for name in outcome.about["tasks"]}
    )
    curve = outcome.about.get("new_tasks")
    return TableResult(
        verdict=outcome.verdict,
        split=outcome.split,
        simplest=outcome.simplest,
        recommended=outcome.recommended,
        metric=outcome.about["metric"],
        details=outcome.to_json(),
        ranking=wording.ranking(outcome)[["method", "side", "score"]].reset_index(drop=True),
        scores=scores,
        comparisons=outcome.comparisons,
        ways=outcome.ways,
        sizes=outcome.sizes,
        tasks=outcome.tasks,
        importance=outcome.importance,
        new_tasks=pd.read_csv(folder / "new_tasks.csv") if curve else None,
        model=model,
        summary=summary(folder),
        report=(folder / "report.html").read_text(encoding="utf-8"),
        folder=folder if is_kept else None,
    )
