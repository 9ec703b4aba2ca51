"""Warnings about data that can be used, but is probably not what the user meant."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from biaslearn.data.problem.names import names_a_subject
from biaslearn.data.problem.targets import Target, TaskLabels, could_be_classes
from biaslearn.data.reading import Table
from biaslearn.messages import listed, shown

_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid)$|^id[\W_]|^(?:row|index|no\.?)$)|[a-z]I[Dd]$")
_FEW_ROWS = 5


def ids(features: pd.DataFrame) -> list[str]:
    warnings = []
    for name, column in features.items():
        whole = column.dtype == np.float64 and not (np.ceil(v := column.to_numpy()) > v).any()
        if not whole and column.dtype != "category":
            continue
        named = bool(_ID_NAME.search(str(name)))
        unique = column.nunique() == len(column) >= 10
        # Measured whole numbers can all differ too, but are neither sorted nor densely packed.
        counter = whole and (column.is_monotonic_increasing or np.ptp(column) < 2 * len(column))
        if unique and (named or counter):
            warnings.append(
                f"column {shown(name)} looks like an id: each row has its own value. "
                f"Unless it is a measurement, pass --drop {shown(name)}"
            )
        elif whole and (named or names_a_subject(str(name))) and column.nunique() >= 10:
            warnings.append(
                f"column {shown(name)} looks like an id, but was read as an amount. If its numbers "
                f"are labels, pass --categorical {shown(name)}"
            )
    return warnings


def labels_read_as_missing(table: Table, names: Iterable[str]) -> list[str]:
    """NA is also North America, Null a surname, and Nan a province."""
    columns_by_word: dict[str, list[str]] = {}
    for name in names:
        cells = table.cells[name][table[name].as_labels.codes < 0].dropna()
        for word in cells.astype("str").str.strip().unique():
            if word.isalpha() and word != "NaN" and word.lower() not in table[name].missing_words:
                columns_by_word.setdefault(word, []).append(name)
    return [
        f"{shown(word)} was read as missing among the labels of {listed(columns)}; "
        f"if it is a label, pass --not-missing {word}"
        for word, columns in columns_by_word.items()
    ]


def lookalike_labels(labels: Mapping[str | None, Sequence[str]]) -> list[str]:
    """Labels such as North and "North." are kept apart, though one is likely a slip."""
    warnings = []
    for name, own in labels.items():
        known = set(own)
        slips = [label for label in own if label != label.rstrip(".,;") in known]
        if name and slips:
            warnings.append(
                f"column {shown(name)}: {shown(slips[0])} and {shown(slips[0].rstrip('.,;'))} "
                "differ only in punctuation, and are kept as two labels; correct any slip"
            )
    return warnings


def doubtful_kinds(labels: pd.DataFrame, inferred: Sequence[Target]) -> list[str]:
    doubtful: dict[str, list[str]] = {"regression": [], "multiclass": []}
    for target in inferred:
        amounts = target.kind == "regression" and could_be_classes(labels[target.column].to_numpy())
        if amounts or len(target.codes) > 2:
            doubtful[target.kind].append(target.column)
    other = {
        "regression": "classes, pass --kind multiclass",
        "multiclass": "amounts, pass --kind regression (for counts, --kind count)",
    }
    return [
        f"only a few whole numbers occur in {listed(names)}, taken as {kind}; "
        f"if they are {other[kind]}"
        for kind, names in doubtful.items()
        if names
    ]


def thin_tasks(tasks: Sequence[TaskLabels]) -> list[str]:
    warnings = []
    if len(tasks) == 1:
        warnings.append(f"{shown(tasks[0].name)} is the only task, so there is nothing to share")
    if small := [task.name for task in tasks if len(task.rows) < _FEW_ROWS]:
        warnings.append(f"tasks with fewer than {_FEW_ROWS} labelled rows: {listed(small)}")
    if constant := [t.name for t in tasks if len(t.rows) >= _FEW_ROWS and not np.ptp(t.targets)]:
        warnings.append(f"tasks whose target has one value only: {listed(constant)}")
    return warnings


def rare_classes(labels: pd.DataFrame, targets: Sequence[Target]) -> list[str]:
    """A class of a row or two is often a slip of the keyboard."""
    warnings = []
    for target in targets:
        if target.classes:
            indices = labels[target.column].dropna().to_numpy(np.int64)
            counts = np.bincount(indices, minlength=len(target.classes))
            if rare := [target.classes[index] for index in np.flatnonzero(counts < 3)]:
                warnings.append(
                    f"target {shown(target.column)} has classes with fewer than 3 rows: "
                    f"{listed(rare)}; correct any slip, or name it in --missing"
                )
    return warnings
