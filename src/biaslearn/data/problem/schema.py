"""What training learned about a table's columns, so that new data is read in the same way."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.options import ProblemOptions
from biaslearn.data.problem.columns import read_feature
from biaslearn.data.problem.targets import Target
from biaslearn.data.reading import Dialect, ReadOptions, Table, read_source
from biaslearn.data.reading.spelling import match_labels
from biaslearn.errors import InputError
from biaslearn.messages import counted, listed, shown


@dataclass(frozen=True)
class Schema:
    """Its JSON is a part of a stored file, and is covered by that file's format version.

    Attributes:
        features: each feature's type, in the order of the feature frame.
        targets: one in long form; one for each task in wide form.
        dialect: how the training file was written.
    """

    options: ProblemOptions
    features: dict[str, str]
    tasks: tuple[str, ...]
    targets: tuple[Target, ...]
    dialect: Dialect = field(default_factory=Dialect)

    @property
    def wide(self) -> bool:
        return self.options.task is None

    def target_of(self, task: int) -> Target:
        return self.targets[task if self.wide else 0]

    def read(self, source: Any, options: ReadOptions | None = None) -> Table:
        """Read a later path or frame as the training file was read.

        What values mean carries over as options. Its layout and encoding carry over only where
        they fit, since the later file may have been saved by another program.
        """
        given, trained = options or ReadOptions(), self.options.reading
        keep_case = trained.keep_case or given.keep_case
        merged = replace(
            given,
            missing=trained.missing + given.missing,
            not_missing=trained.not_missing + given.not_missing,
            keep_case=keep_case,
            # No two of training's labels differ only in case, so case cannot matter here.
            ignore_case=not keep_case,
            keep_totals=trained.keep_totals or given.keep_totals,
            date_order=given.date_order or trained.date_order,
            last_year=given.last_year or trained.last_year,
        )
        names = [*self.features, *self.options.names]
        expected = replace(
            self.dialect, encoding=trained.encoding, sheet=trained.sheet, names=names
        )
        return read_source(source, merged, expected)

    def features_of(self, table: Table) -> pd.DataFrame:
        """The features in training's order and types; other columns are not looked at."""
        # Where training had both t and T, one must not stand in for the other.
        taken = {*self.features, *(target.column for target in self.targets)}
        absent = [
            name
            for name in self.features
            if not table.has(name) or name != table.find(name) in taken
        ]
        if absent:
            raise InputError(
                f"{table.source}: lacks {counted(len(absent), 'column')} that training had: "
                f"{listed(absent, 30)}; its columns are {listed(table.names, 30)}"
            )
        columns = {name: read_feature(table, name, type_) for name, type_ in self.features.items()}
        return pd.DataFrame(columns, copy=False)

    def require_long_form(self, feature: str) -> None:
        if self.wide:
            raise InputError(
                f"{feature}: needs a long table (--task COL --target COL); in a wide one, a new "
                "task is a new column, so add it to --targets and run compare again"
            )

    def tasks_of(
        self, table: Table, allow_missing: bool = False, allow_new: bool = False, advice: str = ""
    ) -> np.ndarray:
        """Each row's index into `tasks`, in long form; -1 for no task or a new one, if allowed.

        `advice` ends the message about a new task.
        """
        assert self.options.task is not None
        labels = table.labels(self.options.task)
        found = list(labels.cat.categories)
        known = match_labels(found, self.tasks, table.options.keep_case)
        indices = np.array([*known, -1], np.int64)[labels.cat.codes]
        faulty = (indices < 0) & np.where(labels.isna(), not allow_missing, not allow_new)
        if not faulty.any():
            return indices
        row = int(faulty.argmax())
        place = f"{table.place(row)}, column {shown(labels.name)}"
        if pd.isna(labels[row]):
            raise InputError(f"{place}: the row has no task")
        others = [
            label
            for label, index in zip(found, known, strict=True)
            if index < 0 and label != labels[row]
        ]
        raise InputError(
            f"{place}: the task {shown(labels[row])} was not seen in training"
            + (f", nor {listed(others)}" if others else "")
            + f"; the known tasks are {listed(self.tasks)}{advice}"
        )

    def to_json(self) -> dict[str, Any]:
        # Pairs, since the features' order must survive a writer that sorts keys.
        return json.loads(json.dumps(asdict(self) | {"features": list(self.features.items())}))

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Schema":
        # Version 1 kept three facts of the dialect, at the top level.
        dialect = content.get("dialect") or {
            key: content[key] for key in ("delimiter", "decimal", "date_order")
        }
        return cls(
            options=ProblemOptions.from_json(content["options"]),
            features=dict(content["features"]),
            tasks=tuple(content["tasks"]),
            targets=tuple(map(Target.from_json, content["targets"])),
            dialect=Dialect(**dialect),
        )
