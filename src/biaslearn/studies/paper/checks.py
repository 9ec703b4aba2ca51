"""What the schema cannot check in a study of the paper's design, and its canonical form."""

from typing import Any

from biaslearn import methods, schemas
from biaslearn.errors import InputError
from biaslearn.messages import suggestion
from biaslearn.methods.contract.vetting import vet
from biaslearn.methods.grids import grid_schema
from biaslearn.pipeline import bundle
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper.family_checks import with_family
from biaslearn.studies.paper.plan import candidates_of
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.train import network_options
from biaslearn.training.network import Network
from biaslearn.training.paths import resolve
from biaslearn.training.runs import Schedule

# A batch holds a net for each data set and task.
MAX_NETS = 100_000


def complete(config: Config, min_combinations: int = 2) -> Config:
    """The analysis of variance needs two combinations; a paired t test does with one."""
    if config["n_datasets"] * config["n_functions"] > MAX_NETS:
        raise InputError(f"n_functions: times n_datasets is above the limit of {MAX_NETS:,}")
    config = with_family(config)
    _check_sizes(config, min_combinations)
    _check_training(config["training"])
    if config["baseline"] not in config["methods"]:
        raise InputError(f"baseline: {config['baseline']} is not among methods")

    known = methods.names()
    for label, grid in config["grids"].items():
        if label not in known and "method" not in grid:
            raise InputError(f"grids.{label}: is no method; {suggestion(label, known)}")
    built_in = list(methods.BUILT_IN)
    labels = sorted(
        config["methods"],
        key=lambda label: (built_in.index(label) if label in built_in else len(built_in), label),
    )
    config = config | {
        "methods": labels,
        "train_sizes": sorted(config["train_sizes"]),
        "combination_sizes": sorted(config["combination_sizes"]),
        "architectures": _sorted_architectures(config["architectures"]),
    }
    # Family discovery starts from separate training even in a study that does not report it.
    config["grids"] = {
        label: _grid(config, label) for label in dict.fromkeys(["separate", *labels])
    }
    for label in labels:
        _vet(config, config["grids"][label])
        _check_not_empty(config, label)
    return config


def _check_sizes(config: Config, min_combinations: int) -> None:
    n_tasks, n_train = config["n_functions"], config["n_train"]
    if max(config["train_sizes"]) > n_train:
        raise InputError(f"train_sizes: {max(config['train_sizes'])} is above n_train, {n_train}")
    for size in config["combination_sizes"]:
        if n_tasks % size or n_tasks < min_combinations * size:
            count = "two or more " if min_combinations > 1 else ""
            raise InputError(
                f"combination_sizes: {size} must cut n_functions, {n_tasks}, into "
                f"{count}equal combinations"
            )


def _check_training(training: dict[str, Any]) -> None:
    resolve(Schedule(**training))
    if training["max_epochs"] % training["check_every"]:
        raise InputError(
            f"training.max_epochs: must be a multiple of check_every, {training['check_every']}"
        )


def _sorted_architectures(architectures: list[list[int]]) -> list[list[int]]:
    return sorted(architectures, key=lambda hidden: (len(hidden), hidden))


def _grid(config: Config, label: str) -> dict[str, Any]:
    """A label's whole grid. A label is a method's name, or any name whose grid has `method`."""
    given = dict(config["grids"].get(label, {}))
    at = f"grids.{label}.method" if "method" in given else "methods"
    name, architectures = given.pop("method", label), given.pop("architectures", None)
    try:
        method = methods.get(str(name))
    except InputError as error:
        raise InputError(f"{at}: {error}") from None
    if label in methods.BUILT_IN and name != label:
        raise InputError(f"{at}: {label} is a method itself; give this grid another name")

    rules = grid_schema(method)
    rules["properties"] |= {"method": {}, "architectures": {}}
    if not method.starts_from_separate:
        rules["properties"].setdefault("restarts", {"type": "integer", "minimum": 1})
    grid = schemas.checked(given, rules, f"grids.{label}")
    for key, value in grid.items():
        if isinstance(value, list) and rules["properties"][key].get("uniqueItems"):
            grid[key] = sorted(value, key=lambda item: (isinstance(item, str), item))
    by_size = {
        str(size): _architectures(config, architectures, size, f"grids.{label}.architectures")
        for size in config["train_sizes"]
    }
    return {"method": name, **dict(sorted(grid.items())), "architectures": by_size}


def _architectures(config: Config, given: Any, size: int, at: str) -> list[list[int]]:
    if given is None:
        return config["architectures"]
    if isinstance(given, dict):
        if str(size) not in given:
            raise InputError(f"{at}: has no list for training size {size}; add one, or use null")
        given, at = given[str(size)], f"{at}.{size}"
    given = schemas.checked(given, bundle.schema("boolean")["properties"]["architectures"], at)
    for hidden in given:
        if hidden not in config["architectures"]:
            raise InputError(f"{at}: {hidden} is not among architectures; list others, or use null")
    return _sorted_architectures(given)


def _vet(config: Config, grid: dict[str, Any]) -> None:
    listed = dict.fromkeys(
        tuple(hidden) for one in grid["architectures"].values() for hidden in one
    )
    tasks = tasks_of(config)
    bases = [Network(tasks.n_inputs, hidden, **network_options(config)) for hidden in listed]
    for n_tasks in config["combination_sizes"]:
        vet(methods.get(grid["method"]), grid, bases, n_tasks, tasks.loss)


def _check_not_empty(config: Config, label: str) -> None:
    for size in config["train_sizes"]:
        for n_tasks in config["combination_sizes"]:
            if not candidates_of(config, label, size, n_tasks):
                raise InputError(
                    f"grids.{label}: has no candidate for combinations of {n_tasks} at training "
                    f"size {size}; change the grid, combination_sizes or methods"
                )
