"""The tasks of one study: a family's examples, cut into data sets and combinations."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from biaslearn import families
from biaslearn.data.tasks import Loss, Task
from biaslearn.errors import InputError
from biaslearn.families.boolean import BooleanFunctions
from biaslearn.families.drawing import draw, instance_of
from biaslearn.families.examples import FamilyExamples, Sampling, Subset
from biaslearn.seeds import rng_at

CHANGED = "family: its examples changed during the run; run the command again"


class StudyTasks:
    """Everything that one seed draws. Examples are drawn when they are first needed.

    Args:
        keys: the study keys that decide the examples.
        table: the file, if the family is a table.
    """

    def __init__(self, keys: Mapping[str, Any], table: Path | None) -> None:
        self._keys, self._table = keys, table
        self.family = keys.get("family", families.BOOLEAN)
        self.sampling = Sampling(**_fields_of(Sampling, keys))
        self.seed = self.sampling.seed
        self._cut_inputs: dict[tuple[Any, ...], Any] = {}

    @cached_property
    def examples(self) -> FamilyExamples:
        if self._table:
            from biaslearn.families.table import sample

            return sample(self._table, self.family, self._keys["task_kind"], self.sampling)
        if self.family == families.BOOLEAN:
            return draw(boolean_functions(self._keys), self.sampling)
        return draw(instance_of(families.get(self.family)), self.sampling)

    @property
    def settings(self) -> dict[str, Any]:
        """What a batch notes of its tasks. A digest stands for a user's code or data."""
        if self.family == families.BOOLEAN:
            return dict(self._keys)
        return {**self._keys, "n_inputs": self.n_inputs, "digest": self.examples.digest}

    @cached_property
    def names(self) -> list[str]:
        if self._table:
            return self.family["targets"][: self.sampling.n_functions]
        return list(self.examples.names)

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @property
    def is_regression(self) -> bool:
        return self.examples.kind == "regression"

    @property
    def loss(self) -> Loss:
        return Loss.SQUARED if self.is_regression else Loss.SIGMOID_SQUARED

    @property
    def n_inputs(self) -> int:
        return self.examples.inputs[0].shape[1]

    def combinations(self, size: int) -> list[list[str]]:
        """The tasks cut into disjoint groups, afresh for each size."""
        order = rng_at(self.seed, "combinations", size).permutation(len(self.names))
        return [[self.names[index] for index in group] for group in order.reshape(-1, size)]

    def task(self, name: str, dataset: int, subset: Subset, size: int | None = None) -> Task:
        """One task on a subset of a data set (counted from 1), or on its first `size` rows.

        A regression's labels are standardised by `centre_and_scale`.
        """
        index, rows = self.position[name], self.sampling.rows(dataset, subset)[:size]
        inputs = self.examples.inputs[index]
        # Training keeps one copy of the inputs of tasks that hold the very same array.
        if (key := (id(inputs), dataset, subset, size)) not in self._cut_inputs:
            self._cut_inputs[key] = inputs[rows]
        centre, scale = self.centre_and_scale(name)
        labels = ((self.examples.labels[index, rows] - centre) / scale).astype("float32")
        return Task(self._cut_inputs[key], labels, self.loss)

    def centre_and_scale(self, name: str) -> tuple[float, float]:
        """A task's label is centre + scale × the label that its nets are trained on."""
        index = self.position[name]
        return float(self.examples.centre[index]), float(self.examples.scale[index])


def tasks_of(config: Mapping[str, Any]) -> StudyTasks:
    """The tasks of a study's config, or those that a batch's `settings["tasks"]` describe."""
    family, keys = config.get("family", families.BOOLEAN), _fields_of(Sampling, config)
    if family == families.BOOLEAN:
        return _cached(json.dumps(keys | asdict(boolean_functions(config))), None, None)
    keys["family"] = family
    if isinstance(family, str):
        generator: Any = families.get(family)  # mypy does not know that a class is hashable.
        return _cached(json.dumps(keys), None, generator)
    table = table_path(config)
    changed_at = table.stat().st_mtime_ns if table.exists() else None
    return _cached(json.dumps(keys | {"task_kind": config["task_kind"]}), table, changed_at)


def tasks_to_train(settings: Mapping[str, Any], config: Mapping[str, Any] | None) -> StudyTasks:
    """A batch's tasks, which must be as they were planned. `config` only finds a table."""
    tasks = tasks_of(settings["tasks"] | data_folders(config or {}))
    if tasks.settings.get("digest") != settings["tasks"].get("digest"):
        raise InputError(f"{CHANGED}. A family must draw the same examples in every process")
    return tasks


def n_inputs_in(settings: Mapping[str, Any]) -> int:
    """The number of features of a batch's tasks."""
    return settings["tasks"].get("n_inputs") or settings["tasks"]["n_bits"]


def boolean_functions(config: Mapping[str, Any]) -> BooleanFunctions:
    return BooleanFunctions(**_fields_of(BooleanFunctions, config))


def data_folders(config: Mapping[str, Any]) -> dict[str, Any]:
    """The keys by which a table's file is found."""
    return {key: config.get(key) for key in ("data_dir", "study_dir")}


def table_path(config: Mapping[str, Any]) -> Path:
    folder = config.get("data_dir") or config.get("study_dir") or "."
    return Path(folder, Path(config["family"]["data"]).expanduser()).absolute()


def _fields_of(record: type, config: Mapping[str, Any]) -> dict[str, Any]:
    return {field.name: config[field.name] for field in fields(record)}


@lru_cache(maxsize=4)
def _cached(keys: str, table: Path | None, version: object) -> StudyTasks:
    """`version` tells apart two plug-ins of one name, or a table before and after an edit."""
    return StudyTasks(json.loads(keys), table)
