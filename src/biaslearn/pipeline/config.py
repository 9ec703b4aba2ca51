"""From a study file to a checked, complete config."""

import itertools
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from biaslearn import schemas
from biaslearn.errors import InputError
from biaslearn.messages import suggestion
from biaslearn.pipeline import bundle
from biaslearn.pipeline.kinds import Config, Kinds

# Where and in what pieces a study runs. These keys are no part of any result.
PLACEMENT_KEYS = (
    *("out", "data_dir", "study_dir"),
    *("job_seconds", "min_job_seconds", "device", "device_memory_mb"),
)
# A study's `grids.<method>.<key>` replaces the paper's; anything deeper is one value.
_MERGE_DEPTH = 3
MAX_NESTING, MAX_VALUES = 20, 100_000


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                problem = f"the key {key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse(text: str | bytes, source: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{source}: is not YAML text ({error})") from None


def find(study: str) -> Path:
    """The file of a bundled study's name, or of a path."""
    path = bundle.studies().get(study, Path(study))
    if not path.is_file():
        hint = suggestion(study, bundle.studies())
        raise InputError(f"{study}: is neither a file nor a bundled study; {hint}")
    return path


def read(path: Path) -> Config:
    content = parse(path.read_bytes(), str(path))
    if not isinstance(content, dict):
        raise InputError(f"{path}: a study file holds keys and values, such as `seed: 1`")
    return content


def merged(base: Any, changes: Any, depth: int = _MERGE_DEPTH) -> Any:
    if not (depth and isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**base, **{k: merged(base.get(k), v, depth - 1) for k, v in changes.items()}}


def resolve(kinds: Kinds, given: Mapping[str, Any], source: str) -> Config:
    """Fill in the defaults and check everything. `source` names the file in messages.

    A study that names no kind is of the first.
    """
    try:
        return _resolve(kinds, dict(given))
    except InputError as error:
        raise InputError(f"{source}: {error}" if source else str(error)) from None


def _check_plain(value: Any, at: str, counter: Iterator[int], depth: int = 0) -> None:
    """Refuse what YAML can say and JSON cannot: dates, sets, bytes, infinities and loops."""
    if depth > MAX_NESTING:
        raise InputError(f"{at.split('.')[0].split('[')[0]}: is nested too deeply, or in itself")
    if next(counter) > MAX_VALUES:
        raise InputError(f"holds more than the limit of {MAX_VALUES:,} values")
    if isinstance(value, Mapping):
        for key, part in value.items():
            place = f"{at}.{key}".lstrip(".")
            if type(key) not in (str, int):
                raise InputError(f"{place}: a key must be a word or a whole number")
            _check_plain(part, place, counter, depth + 1)
    elif isinstance(value, list | tuple):
        for index, part in enumerate(value):
            _check_plain(part, f"{at}[{index}]", counter, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{at}: {value} is not a finite number")
    elif not isinstance(value, str | int | float | None):
        raise InputError(
            f"{at}: {value} reads as {type(value).__name__}, which no key takes; "
            "put it in quotes if it is text"
        )


def _resolve(kinds: Kinds, given: Config) -> Config:
    _check_plain(given, "", itertools.count())
    name = given.setdefault("kind", next(iter(kinds)))
    if not isinstance(name, str) or name not in kinds:
        raise InputError(f"kind: {name!r} is unknown; {suggestion(str(name), kinds)}")
    kind = kinds[name]
    if kind.defaults:
        given = merged({k: v for k, v in read(kind.defaults).items() if k != "name"}, given)
    own = kind.schema()
    properties = own["properties"] | bundle.schema("common")["properties"]
    config = schemas.checked(given, own | {"properties": properties, "additionalProperties": False})
    config["study_dir"] = config["study_dir"] or "."
    for key in "data_dir", "study_dir":
        config[key] = config[key] and str(Path(config[key]).expanduser().resolve())
    kind.runtime.use_device(config["device"], config["device_memory_mb"])
    return kind.complete(config)


def without_placement(config: Config) -> Config:
    return {key: value for key, value in sorted(config.items()) if key not in PLACEMENT_KEYS}
