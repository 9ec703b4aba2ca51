"""The options of `compare`, for the command, for `compare_table` and for a study file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from biaslearn.data.options import ProblemOptions
from biaslearn.options import OptionSet, as_strings, option


@dataclass(frozen=True)
class CompareOptions(OptionSet):
    """The comparison.

    `plan.complete` replaces each None that stands for a default which depends on the table.
    """

    columns: ProblemOptions
    quick: bool = option(False, "smaller grids and fewer folds")
    minutes: float | None = option(
        None, "leave out what does not fit in this time", "N", exclusiveMinimum=0, maximum=100_000
    )
    methods: tuple[str, ...] | None = option(
        None, "try only these (default: all)", "A,B", minItems=1
    )
    blend: bool | None = option(
        None, "also try a weighted average of each side's methods (default: unless --methods)"
    )
    metric: str | None = option(
        None,
        "rmse, mse, mae, nrmse, r2, poisson_deviance, auc, accuracy, log_loss, brier or "
        "relative_loss",
        "M",
    )
    folds: int = option(5, "of cross-validation (default: 5)", "N", minimum=2, maximum=100)
    repeats: int | None = option(
        None, "of the folds (default: 10 folds in all)", "N", minimum=1, maximum=100
    )
    test: str | None = option(None, "test on this file instead of on folds", "FILE")
    seed: int = option(0, "decides the folds and the random starts (default: 0)", "N", minimum=0)
    main: str | None = option(None, "judge only this target (in long form, this task)", "COL")
    doubtful: tuple[str, ...] = option(
        (), "with --main: columns to try as an input, as an extra output, and left out", "A,B"
    )
    new_tasks: bool = option(False, "also hold out whole tasks, and adapt to them")
    keep_candidates: bool = option(False, "store every candidate's predictions")
    ensemble: bool = option(False, "also select an ensemble from all the candidates")
    transfer: bool = option(False, "test which of the 8 largest tasks helps which")
    transfer_tasks: tuple[str, ...] = option((), "test that for these tasks instead", "A,B")

    def __post_init__(self) -> None:
        super().__post_init__()
        names = [name.strip() for entry in self.methods or () for name in entry.split(",")]
        object.__setattr__(self, "methods", tuple(filter(None, names)) or None)
        object.__setattr__(self, "metric", self.metric and self.metric.lower().replace("-", "_"))

    @classmethod
    def from_keywords(cls, given: Mapping[str, Any]) -> Self:
        if given.get("main") is not None and not (given.get("task") or _any(given.get("targets"))):
            given = {**given, "targets": given["main"]}
        return super().from_keywords(given)

    @classmethod
    def schema(cls) -> dict[str, Any]:
        schema = super().schema()
        data = {"description": "the table's file, within data_dir", "type": "string"}
        schema["properties"]["data"] = data | {"minLength": 1}
        return schema | {"required": ["data", *schema["required"]]}

    def config(self, data: Path) -> dict[str, Any]:
        """The study that compares the table in this file. Jobs find both files from its folder."""
        data = data.absolute()
        test = self.test and os.path.relpath(Path(self.test).resolve(), data.parent.resolve())
        place = {"data_dir": str(data.parent), "data": data.name, "test": test}
        return {"kind": "table", "name": "table", **self.to_json(), **place}


def _any(names: Any) -> bool:
    """A pandas index of columns has no truth value."""
    return names is not None and bool(as_strings(names))
