"""The study's binary problems, and which of their rows train, validate and test."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.problem import ProblemOptions, read_problem
from biaslearn.data.splits import grouped_folds
from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.seeds import rng_at

_MIN_ROWS_OF_A_CLASS = 20


@dataclass(frozen=True, eq=False)
class LabelledRows:
    features: pd.DataFrame
    labels: np.ndarray

    def at(self, rows: np.ndarray) -> "LabelledRows":
        return LabelledRows(self.features.iloc[rows].reset_index(drop=True), self.labels[rows])


def file_digest(name: str, config: Mapping[str, Any]) -> str | None:
    """What identifies a data set of `files`; None for one that a library installs."""
    if (entry := config["files"].get(name)) is None:
        return None
    path = Path(config.get("data_dir") or ".") / entry["file"]
    if not config.get("data_dir") or not path.is_file():
        raise InputError(f"files.{name}: {path} is not a file in data_dir")
    return digest(entry, hashlib.sha256(path.read_bytes()).hexdigest())


def load(name: str, config: Mapping[str, Any]) -> LabelledRows:
    """One of `files`, or else a data set that scikit-learn or statsmodels installs."""
    if name in config["files"]:
        return _read(config["files"][name], Path(config.get("data_dir") or "."))
    if name in ("breast_cancer", "digits"):
        from sklearn import datasets

        features, target = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        positive = target >= 5 if name == "digits" else target == 0
    else:
        from statsmodels.datasets import anes96, fair, randhie

        # The outcome, and the value above which it counts as positive.
        source, column, level = {
            "anes96": (anes96, "vote", 0),
            "fair": (fair, "affairs", 0),
            "randhie": (randhie, "mdvis", 1),
        }[name]
        features = source.load_pandas().data
        positive = features.pop(column) > level
    return LabelledRows(features.astype(float), positive.to_numpy(int))


def _read(entry: Mapping[str, Any], folder: Path) -> LabelledRows:
    path, roles = folder / entry["file"], {key: entry[key] for key in ("drop", "categorical")}
    options = ProblemOptions(targets=(entry["target"],), positive=entry["positive"], **roles)
    problem = read_problem(path, options)
    [task] = problem.tasks
    if task.kind != "binary" or np.bincount(task.targets, minlength=2).min() < _MIN_ROWS_OF_A_CLASS:
        raise InputError(
            f"{path}: the target {entry['target']!r} must have two classes, with "
            f"{_MIN_ROWS_OF_A_CLASS} rows or more of each"
        )
    return LabelledRows(problem.features.iloc[task.rows].reset_index(drop=True), task.targets)


def split(
    data: LabelledRows, settings: Mapping[str, Any]
) -> tuple[LabelledRows, LabelledRows, LabelledRows]:
    """One fold tests, the next validates, and the others train.

    Rows with identical features stay together, since they may be one person seen twice.
    """
    coordinates = [settings[key] for key in ("seed", "dataset", "repeat")]
    alike = pd.util.hash_pandas_object(data.features, index=False).factorize()[0]
    folds = grouped_folds(data.labels, alike, settings["folds"], rng_at(*coordinates))
    roles = np.minimum((folds - settings["fold"]) % settings["folds"], 2)
    rng = rng_at(*coordinates, settings["fold"])
    train, validation, test = (rng.permutation(np.flatnonzero(roles == role)) for role in (2, 1, 0))
    parts = (train[: settings["train_rows"]], validation[: settings["validation_rows"]], test)
    if any(len(np.unique(data.labels[part])) < 2 for part in parts):
        raise InputError(
            f"{settings['dataset']}: a fold lacks a class; it takes more distinct rows"
        )
    return data.at(parts[0]), data.at(parts[1]), data.at(parts[2])
