"""The user's table as a study sees it: read once in each process, and the same in all."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from biaslearn.data.dependence.choice import SplitChoice, choose_split
from biaslearn.data.dependence.codes import codes_read_as_amounts
from biaslearn.data.dependence.overlap import without_training_rows
from biaslearn.data.problem import (
    Problem,
    ProblemOptions,
    build_problem,
    labelled_like,
    training_table,
)
from biaslearn.data.problem.columns import read_groups, read_times
from biaslearn.data.reading import Table
from biaslearn.data.reading.spelling import match_labels
from biaslearn.errors import InputError
from biaslearn.messages import counted, listed, shown
from biaslearn.studies.table.protocol import Protocol, Scheme, Split
from biaslearn.tabular.encoding import encoder_for, labelled_rows, layout_of
from biaslearn.tabular.examples import Layout
from biaslearn.tabular.metrics import Metric

# A doubtful column and the other role that it is tried in; as given, it is an output.
Variant = tuple[str, ...]
AS_GIVEN: Variant = ()
OTHER_ROLES = ("unused", "input")
_KEYS = ("columns", "main", "doubtful", "seed", "folds", "repeats")
_SHORTCUTS = ("holdout", "lean", "train_rows")


@dataclass(eq=False)
class Source:
    """`design` is all that decides the examples and their splits, besides the code."""

    data: Path
    test: Path | None
    design: Mapping[str, Any]
    _problems: dict[Variant, Problem] = field(default_factory=dict)

    @cached_property
    def table(self) -> Table:
        options = ProblemOptions.from_json(self.design["columns"])
        return _read(self.data, self.design["files"][0], options)

    @cached_property
    def doubtful(self) -> list[str]:
        names = [
            name
            for entry in self.design["doubtful"]
            for name in ([entry] if self.table.has(entry) else entry.split(","))
        ]
        return list(dict.fromkeys(map(self.table.find, names)))

    @property
    def variants(self) -> list[Variant]:
        return [AS_GIVEN, *((column, role) for column in self.doubtful for role in OTHER_ROLES)]

    def problem(self, variant: Variant = AS_GIVEN) -> Problem:
        """With the groups and times that its splits must respect."""
        if variant not in self._problems:
            options, choice = self._options(variant), self.split_choice
            if choice.time:
                options = replace(options, time=choice.time)
            self._problems[variant] = replace(_built(self.table, options), groups=choice.groups)
        return self._problems[variant]

    @cached_property
    def split_choice(self) -> SplitChoice:
        return _split_choice(
            self.table, self._options(AS_GIVEN), self.test, self.design["files"][1]
        )

    @property
    def seed(self) -> int:
        return self.design["seed"]

    def counts(self, variant: Variant = AS_GIVEN) -> list[int]:
        """Each task's labelled rows."""
        return [len(task.rows) for task in self.problem(variant).tasks]

    def n_inputs(self, variant: Variant = AS_GIVEN) -> int:
        """The columns that its features need."""
        return _n_inputs(self.problem(variant))

    def _options(self, variant: Variant) -> ProblemOptions:
        options, main = ProblemOptions.from_json(self.design["columns"]), self.design["main"]
        if self.doubtful and (main is None or options.task is not None):
            raise InputError("--doubtful needs a wide table with a main column: give --main COL")
        if main is None or options.task is not None:
            return options
        if self.table.find(main) in self.doubtful:
            raise InputError(f"column {shown(main)} cannot be both --main and --doubtful")
        if variant == AS_GIVEN:
            return replace(options, targets=(main, *options.targets, *self.doubtful))
        column, role = variant
        targets = [target for target in self.problem().schema.targets if target.column != column]
        return replace(
            options,
            targets=tuple(target.column for target in targets),
            kind=tuple(
                f"{one.column}={'count' if one.is_count else one.kind}"
                for one in targets
                if one.classes or one.is_count is not None
            ),
            positive=None,
            drop=(*options.drop, column) if role == "unused" else options.drop,
        )

    @cached_property
    def main(self) -> int | None:
        """The main task's index, in every variant."""
        name, schema = self.design["main"], self.problem().schema
        if name is None or schema.wide:
            return None if name is None else 0
        [index] = match_labels([name], schema.tasks, schema.options.reading.keep_case)
        if index < 0:
            raise InputError(f"--main {shown(name)}: is none of the tasks {listed(schema.tasks)}")
        return index

    def layout(self, metric: Metric | None, variant: Variant = AS_GIVEN) -> Layout:
        return layout_of(self.problem(variant), self.main, metric is not None and metric.by_task)

    @property
    def scheme(self) -> Scheme:
        if self.test is not None:
            return "test_file"
        if self.problem().times is not None:
            return "rolling_origin"
        return "holdout" if self.design.get("holdout") else "cross_validation"

    @cached_property
    def protocol(self) -> Protocol:
        return Protocol(self.problem(), self.main, self.seed)

    @cached_property
    def splits(self) -> list[Split]:
        splits = self.protocol.splits(self.scheme, self.design["folds"], self.design["repeats"])
        if rows := self.design.get("train_rows"):
            return [replace(one, train=self.protocol.sample(one.train, rows)) for one in splits]
        return splits

    @property
    def final(self) -> int:
        """The split that trains on every row, whose model is saved."""
        return len(self.splits) - 1

    @property
    def tested(self) -> list[int]:
        return [self.final] if self.test is not None else list(range(self.final))

    def test_rows(self, split: int, variant: Variant = AS_GIVEN) -> tuple[Problem, np.ndarray]:
        """The problem that holds this split's test rows, and those rows."""
        if self.test is None:
            return self.problem(variant), self.splits[split].test
        if (key := ("test", *variant)) not in self._problems:
            self._problems[key] = self._read_test(self.test, self.problem(variant))
        return self._problems[key], labelled_rows(self._problems[key])

    def messages(self) -> tuple[list[str], list[str]]:
        """The notes and the warnings from reading the table, and the test file if there is one."""
        problems = [self.problem(), *([self.test_rows(0)[0]] if self.test else [])]
        notes = [note for problem in problems for note in problem.notes]
        warnings = [warning for problem in problems for warning in problem.warnings]
        return notes, warnings + _codes_read_as_amounts(self.problem())

    def _read_test(self, path: Path, trained: Problem) -> Problem:
        schema, options = trained.schema, trained.schema.options
        table = schema.read(path)
        if schema.wide and self.main is not None:
            schema = replace(schema, tasks=schema.tasks[:1], targets=schema.targets[:1])
        problem, copies = without_training_rows(labelled_like(schema, table), trained, table.source)
        warnings = [f"{table.source}: {warning}" for warning in problem.warnings]
        if copies:
            warnings.append(
                f"{table.source}: the test leaves out {counted(copies, 'row')} that "
                f"{self.data.name} has too"
            )
        warnings += encoder_for(trained).warnings(problem.features, table.place)
        notes = [f"{table.source}: {note}" for note in problem.notes]
        problem = replace(problem, find_warnings=warnings.copy, notes=notes)
        group = options.group or self.split_choice.subject_column
        if group and table.has(group) and (options.group or table.labels(group).nunique() > 1):
            problem = replace(problem, groups=read_groups(table, group, []))
        if options.time and table.has(options.time):
            problem = replace(problem, times=read_times(table, options.time, None))
        return problem


def source_of(config: Mapping[str, Any], design: Mapping[str, Any] | None = None) -> Source:
    """`design` is a batch's, which must still describe the files."""
    folder = Path(config.get("data_dir") or ".")
    data, test = (folder / config[key] if config[key] else None for key in ("data", "test"))
    files = [_digest(path) if path else None for path in (data, test)]
    if design is not None and design["files"] != files:
        raise InputError(f"{data}: the data changed during the run; run the command again")
    if design is None:
        design = {"files": files, **{key: config[key] for key in _KEYS}}
        design |= {
            key: one for key, one in config.get("shortcuts", {}).items() if key in _SHORTCUTS
        }
    return _source(data, test, json.dumps(design, sort_keys=True))


@lru_cache(maxsize=2)
def _source(data: Path, test: Path | None, design: str) -> Source:
    return Source(data, test, json.loads(design))


@lru_cache(maxsize=1)
def _read(path: Path, digest: str, options: ProblemOptions) -> Table:
    return training_table(path, options)


# Planning tries several designs on one table.
_built = lru_cache(maxsize=2)(build_problem)
_codes_read_as_amounts = lru_cache(maxsize=1)(codes_read_as_amounts)


@lru_cache(maxsize=1)
def _split_choice(
    table: Table, options: ProblemOptions, test: Path | None, test_digest: str | None
) -> SplitChoice:
    problem = _built(table, options)
    schema = problem.schema
    return choose_split(table, problem, test and schema.features_of(schema.read(test)))


@lru_cache(maxsize=1)
def _n_inputs(problem: Problem) -> int:
    return len(encoder_for(problem).names)


def _digest(path: Path) -> str:
    if not path.is_file():
        cause = "is not a plain file, and every job must read it" if path.exists() else None
        raise InputError(f"{path}: {cause or 'no such file'}")
    status = path.stat()
    return _hashed(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=2)
def _hashed(path: Path, stamp: tuple[int, ...]) -> str:
    """A file is hashed again only when its `stamp` shows that it was written."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
