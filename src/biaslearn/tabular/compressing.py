"""A saved model replaced by one small net that has learned its predictions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.algorithms.ensembles.mimic import (
    HIDDEN,
    TIMED_ROWS,
    DistillationSet,
    fidelity,
    fit_mimic,
    seconds_a_call,
    units_for,
)
from biaslearn.algorithms.ensembles.synthetic import munge
from biaslearn.data.reading import Table
from biaslearn.errors import InputError
from biaslearn.files import write_json
from biaslearn.seeds import rng_at
from biaslearn.tabular.counts import Counts
from biaslearn.tabular.levels import Effects, Recoding
from biaslearn.tabular.models import Model, ModelStep, parts_of, predict_rows, prepared
from biaslearn.tabular.new_tasks import Adapted
from biaslearn.tabular.saving import SavedModel, to_arrays

FORMAT_VERSION = 1
REPORT = "compression.json"
_MIN_ROWS, _MIN_SYNTHETIC, _MAX_REAL = 10, 500, 200_000
_CHECKED_SHARE, _MAX_CHECKED = 0.1, 5000
# A task with this many rows makes half of its synthetic rows; the rest come from all tasks' rows.
_ROWS_FOR_HALF = 50
_EVERY_TASK = -1


@dataclass(frozen=True, eq=False)
class Compressed:
    """The small model, and what was measured of it, as JSON."""

    saved: SavedModel
    facts: dict[str, Any]

    def save(self, folder: Path) -> None:
        # The report comes first, since it is what marks the folder as one that may be replaced.
        write_json(folder / REPORT, {"format_version": FORMAT_VERSION, **self.facts})
        self.saved.save(folder)


def compress_saved(
    saved: SavedModel,
    tables: list[Table],
    synthetic_rows: int,
    hidden: int | None,
    epochs: int,
    seed: int,
) -> Compressed:
    """Distil the model, and measure the net's agreement on a tenth of the rows, set aside."""
    features, tasks = _rows(saved, tables)
    if len(features) < _MIN_ROWS:
        raise InputError(f"{tables[-1].source}: it takes {_MIN_ROWS} rows or more to compress")
    rng = rng_at(seed, "compress")
    is_checked = np.zeros(len(features), bool)
    if not len(judged := np.flatnonzero(np.isin(tasks, (_EVERY_TASK, *saved.tasks)))):
        raise InputError(f"{tables[-1].source}: has no row of a task that the model predicts")
    count = min(max(round(_CHECKED_SHARE * len(judged)), 1), _MAX_CHECKED)
    is_checked[rng.choice(judged, count, replace=False)] = True

    steps = _steps(saved)
    sets = _distillation_sets(
        saved, steps, features[~is_checked], tasks[~is_checked], synthetic_rows, rng
    )
    hidden = hidden or _width(saved)
    net = prepared(fit_mimic(sets, hidden, epochs, rng), steps)
    checked = saved.encoder.transform(features[is_checked]), tasks[is_checked]
    timed = tuple(part[np.arange(TIMED_ROWS) % count] for part in checked)
    facts = {
        "original": saved.method,
        "hidden": hidden,
        "seed": seed,
        "real_rows": len(features) - count,
        "examples": sum(len(task_set.inputs) for task_set in sets.values()),
        "checked_rows": count,
    }
    outputs = []
    for side, model in (("original", saved.model), ("compressed", net)):
        outputs.append(_outputs(saved, model, *checked))
        facts[f"{side}_bytes"] = _bytes(model)
        facts[f"{side}_seconds"] = seconds_a_call(_outputs, saved, model, *timed)
    facts["agreement"] = {name: fidelity(outputs[0][name], outputs[1][name]) for name in outputs[0]}
    small = replace(saved, method=f"compressed {saved.method}", model=net, intervals=None)
    return Compressed(small, facts)


def _rows(saved: SavedModel, tables: list[Table]) -> tuple[pd.DataFrame, np.ndarray]:
    """All tables' features, and each row's task. A row that names none may stand for any."""
    schema, frames, tasks = saved.schema, [], []
    for table in tables:
        frames.append(schema.features_of(table))
        named = schema.options.task is not None and table.has(schema.options.task)
        own = schema.tasks_of(table, allow_missing=True) if named else _EVERY_TASK
        tasks.append(np.broadcast_to(own, len(table)))
    categories = dict.fromkeys(frames[0].select_dtypes("category").columns, "category")
    return pd.concat(frames, ignore_index=True).astype(categories), np.concatenate(tasks)


def _steps(saved: SavedModel) -> list[ModelStep]:
    """A net can read neither an exposure nor a level's code, so it borrows the model's steps."""
    kinds, steps = saved.encoder.input_kinds, list[ModelStep]()
    if kinds.exposure:
        steps.append(Counts(exposure=True, floors=np.zeros(len(saved.schema.tasks))))
    if kinds.n_codes:
        effects: dict[tuple[int, bool], Effects] = {}
        for part in parts_of(saved.model.base if isinstance(saved.model, Adapted) else saved.model):
            if isinstance(part, Effects):
                effects.setdefault((part.column, part.by_task), part)
        n_plain = len(saved.encoder.names) - kinds.n_codes - kinds.exposure
        steps.append(Recoding(max(n_plain, not effects), tuple(effects.values())))
    return steps


def _distillation_sets(
    saved: SavedModel,
    steps: list[ModelStep],
    features: pd.DataFrame,
    tasks: np.ndarray,
    synthetic_rows: int,
    rng: np.random.Generator,
) -> dict[int, DistillationSet]:
    def made(rows: pd.DataFrame, count: int) -> np.ndarray:
        return saved.encoder.transform(munge(rows, count, seed=int(rng.integers(2**31))))

    count = max(synthetic_rows // len(saved.tasks), _MIN_SYNTHETIC)
    common, sets = made(features, max(synthetic_rows, count)), {}
    for task in saved.tasks:
        real = rng.permutation(np.flatnonzero(np.isin(tasks, (_EVERY_TASK, task))))
        parts = [saved.encoder.transform(features, real[: _MAX_REAL // len(saved.tasks)])]
        own = features[tasks == task]
        if own_count := round(count * len(own) / (len(own) + _ROWS_FOR_HALF)):
            parts.append(made(own, own_count))
        inputs = np.vstack([*parts, rng.choice(common, count - own_count, replace=False)])
        if saved.encoder.input_kinds.exposure:
            inputs[:, -1] = 1
        outputs = predict_rows(saved.model, inputs, task)
        for step in steps:
            inputs = step.inputs(inputs, np.full(len(inputs), task))
        sets[task] = DistillationSet(inputs, outputs)
    return sets


def _width(saved: SavedModel) -> int:
    """The most hidden units, within limits, that leave the net half the original's size."""
    outputs = sum(units_for(len(saved.schema.target_of(task).classes)) for task in saved.tasks)
    bytes_a_unit = 4 * (len(saved.encoder.names) + 1 + outputs)
    return int(np.clip(_bytes(saved.model) / 2 / bytes_a_unit, HIDDEN // 4, HIDDEN))


def _bytes(model: Model) -> int:
    return sum(array.nbytes for array in to_arrays(model, "model").values())


def _outputs(
    saved: SavedModel, model: Model, inputs: np.ndarray, tasks: np.ndarray
) -> dict[str, np.ndarray]:
    """For each target column, the predictions of all its tasks, end to end."""
    found: dict[str, list[np.ndarray]] = {}
    for task in saved.tasks:
        if len(rows := inputs[np.isin(tasks, (_EVERY_TASK, task))]):
            column = saved.schema.target_of(task).column
            found.setdefault(column, []).append(predict_rows(model, rows, task))
    return {column: np.concatenate(parts) for column, parts in found.items()}
