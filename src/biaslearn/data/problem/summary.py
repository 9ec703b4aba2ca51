"""A problem in plain JSON, for a person to check."""

import math
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.problem.building import Problem


def summarise(problem: Problem) -> dict[str, Any]:
    """It holds nothing of the file's form, so the same data gives the same summary."""
    schema = problem.schema
    summary = {
        "rows": len(problem.features),
        "tasks": {task.name: len(task.rows) for task in problem.tasks},
        "kind": problem.kind,
        "targets": {
            target.column: _target(problem, index) for index, target in enumerate(schema.targets)
        },
        "features": {
            name: _feature(problem.features[name], type_) for name, type_ in schema.features.items()
        },
        "dropped": problem.dropped,
    }
    if problem.groups is not None:
        summary["groups"] = len(np.unique(problem.groups))
    if problem.times is not None:
        summary["times"] = pd.Series(problem.times).nunique()
    return summary | {"warnings": problem.warnings}


def _target(problem: Problem, index: int) -> dict[str, Any]:
    target = problem.schema.targets[index]
    tasks = problem.tasks[index : index + 1] if problem.wide else problem.tasks
    values = np.concatenate([task.targets for task in tasks])
    summary = {"kind": target.kind, "missing": len(problem.features) - len(values)}
    if target.kind == "regression":
        return summary | {"mean": _mean(values)}
    counts = np.bincount(values, minlength=len(target.classes)).tolist()
    summary["classes"] = dict(zip(target.classes, counts, strict=True))
    return summary | ({"positive": target.classes[1]} if target.kind == "binary" else {})


def _feature(column: pd.Series, type_: str) -> dict[str, Any]:
    summary = {"type": type_, "missing": int(column.isna().sum())}
    if type_ == "categorical":
        return summary | {"levels": list(column.cat.categories)}
    if type_ == "date":
        first, last = (
            m.isoformat().removesuffix("T00:00:00") for m in (column.min(), column.max())
        )
        return summary | {"first": first, "last": last}
    return summary | {"mean": _mean(column.dropna().to_numpy())}


def _mean(values: np.ndarray) -> float:
    # An exact sum, so that the order of the rows cannot show; then no more digits than are sure.
    return float(f"{math.fsum(values.tolist()) / len(values):.14g}")
