"""The saved model: one archive of arrays, and JSON that says how they fit together."""

import dataclasses
import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from biaslearn.data.encoding import Encoder
from biaslearn.data.problem import Schema
from biaslearn.errors import DamagedFileError, InputError
from biaslearn.files import Arrays, read_arrays, write_arrays
from biaslearn.outputs import is_as_written, publishing, read_manifests
from biaslearn.tabular.intervals import Intervals
from biaslearn.tabular.models import Model

# Version 2 added the schema's dialect and the encoder's ranges; `Schema.from_json` and the
# encoder's defaults read version 1. Version 3 added intervals, forests, and adapted and refitted
# models. Version 4 added prepared models, counts, the codes of large categories and the labels'
# types, and dropped the encoder's margins.
FORMAT_VERSION = 4
FILE_NAME = "model.npz"
_WRITER = "model"

# A fixed table, so that no file can cause an import of its own choosing. Fields are stored under
# their names: to rename one is to change the format.
MODEL_TYPES = {
    "constant": "biaslearn.tabular.models:Constant",
    "nets": "biaslearn.tabular.models:Nets",
    "named_nets": "biaslearn.tabular.named_nets:NamedNets",
    "architecture": "biaslearn.tabular.named_nets:Architecture",
    "average": "biaslearn.tabular.models:Average",
    "by_task": "biaslearn.tabular.models:ByTask",
    "neighbours": "biaslearn.algorithms.neighbours.model:Neighbours",
    "trees": "biaslearn.tabular.trees:Trees",
    "forest": "biaslearn.tabular.forests:Forest",
    "splits": "biaslearn.tabular.forests:Splits",
    "mimic": "biaslearn.algorithms.ensembles.mimic:MimicNet",
    "adapted": "biaslearn.tabular.new_tasks:Adapted",
    "refitted": "biaslearn.tabular.refitting:Refitted",
    "prepared": "biaslearn.tabular.models:Prepared",
    "counts": "biaslearn.tabular.counts:Counts",
    "recoding": "biaslearn.tabular.levels:Recoding",
    "effects": "biaslearn.tabular.levels:Effects",
    "task_covariates": "biaslearn.tabular.task_covariates:TaskCovariates",
    "input_kinds": "biaslearn.data.encoding:InputKinds",
    "tails": "biaslearn.tabular.tails:Tails",
    "intervals": "biaslearn.tabular.intervals:Intervals",
    "spread": "biaslearn.tabular.spread:Spread",
}


def to_arrays(model: Model | tuple[Model, ...] | Intervals, name: str) -> Arrays:
    """A model as JSON under `name`, and its numbers end to end under `name.<dtype>`."""
    types = {place: kind for kind, place in MODEL_TYPES.items()}
    pools: dict[str, list[np.ndarray]] = {}
    used: dict[str, int] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            dtype = value.dtype.name
            pools.setdefault(dtype, []).append(value.ravel())
            used[dtype] = used.get(dtype, 0) + value.size
            return {"array": dtype, "start": used[dtype] - value.size, "shape": value.shape}
        if dataclasses.is_dataclass(value):
            fields = {f.name: describe(getattr(value, f.name)) for f in dataclasses.fields(value)}
            kind = types[f"{type(value).__module__}:{type(value).__name__}"]
            return {"model": kind, "fields": fields}
        if isinstance(value, tuple):
            return [describe(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    described = json_array(describe(model))
    return {name: described} | {f"{name}.{key}": np.concatenate(p) for key, p in pools.items()}


def from_arrays(arrays: Mapping[str, np.ndarray], name: str) -> Any:
    def build(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(build, value))
        if not isinstance(value, dict):
            return value
        if "array" in value:
            pool = arrays[f"{name}.{value['array']}"][value["start"] :]
            return pool[: int(np.prod(value["shape"]))].reshape(value["shape"])
        if value["model"] not in MODEL_TYPES:
            raise InputError(f"has a model of the unknown type {value['model']!r}")
        module, attribute = MODEL_TYPES[value["model"]].split(":")
        fields = {field: build(inner) for field, inner in value["fields"].items()}
        return getattr(import_module(module), attribute)(**fields)

    return build(json_of(arrays[name]))


def json_array(content: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(content).encode(), np.uint8)


def json_of(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


@dataclasses.dataclass(frozen=True, eq=False)
class SavedModel:
    """All that it takes to go from a new file to predictions.

    Attributes:
        method: what the model is called in the report.
        tasks: those of the schema's tasks that it predicts.
        intervals: of its real targets; None if it has none, or if no residuals were kept.
        count_tasks: those whose labels are counts, so that no prediction or bound is negative.
    """

    method: str
    schema: Schema
    encoder: Encoder
    model: Model
    tasks: tuple[int, ...]
    intervals: Intervals | None = None
    count_tasks: tuple[int, ...] = ()

    def required_intervals(self, feature: str) -> Intervals:
        if self.intervals is None:
            raise InputError(
                f"{feature}: needs the residuals of held-out rows, which a compressed model or one "
                "from an earlier biaslearn lacks; run compare again, and use the folder it writes"
            )
        return self.intervals

    def save(self, folder: Path) -> None:
        about = {
            "method": self.method,
            "schema": self.schema.to_json(),
            "encoder": self.encoder.to_json(),
            "tasks": self.tasks,
            "count_tasks": self.count_tasks,
        }
        arrays = {"about": json_array(about), **to_arrays(self.model, "model")}
        if self.intervals is not None:
            arrays |= to_arrays(self.intervals, "intervals")
        write_arrays(folder / FILE_NAME, arrays, FORMAT_VERSION)

    def publish(self, folder: Path) -> None:
        """Save in a folder that the user named. Only a model that was put there so is replaced."""
        earlier = [one for writer, one in read_manifests(folder).items() if writer == _WRITER]
        if (folder / FILE_NAME).exists() and not is_as_written(folder, FILE_NAME, earlier):
            raise InputError(f"{folder}: holds a model that would be lost; choose another folder")
        with publishing(folder, _WRITER) as staging:
            self.save(staging)

    @classmethod
    def load(cls, place: Path) -> "SavedModel":
        """Read the model in a folder, or the file itself."""
        path = place / FILE_NAME if place.is_dir() else place
        if not path.is_file():
            raise InputError(f"{path}: no such model; give the folder that compare's --out named")
        arrays = read_arrays(path, FORMAT_VERSION)
        try:
            about = json_of(arrays["about"])
            schema, encoder = Schema.from_json(about["schema"]), Encoder.from_json(about["encoder"])
            model = from_arrays(arrays, "model")
            intervals = from_arrays(arrays, "intervals") if "intervals" in arrays else None
            tasks, count_tasks = tuple(about["tasks"]), tuple(about.get("count_tasks", ()))
            return cls(about["method"], schema, encoder, model, tasks, intervals, count_tasks)
        except InputError as error:
            raise InputError(f"{path}: {error}; a newer biaslearn may read it") from None
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise DamagedFileError(f"{path}: is not a biaslearn model ({error!r})") from None
