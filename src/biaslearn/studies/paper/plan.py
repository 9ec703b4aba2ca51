"""Expands the grids into batches: one candidate, on every data set and combination."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, TypeVar

from biaslearn import methods
from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.pipeline import fingerprint
from biaslearn.pipeline.batches import Batch, check_count
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper.tasks import CHANGED, n_inputs_in, tasks_of
from biaslearn.studies.paper.train import network_options
from biaslearn.training import paths
from biaslearn.training.network import Network
from biaslearn.training.runs import Schedule

# An architecture, or None for the one that did best apart, and the method's settings.
Candidate = tuple[list[int] | None, dict[str, Any]]
# The batches among which each (method's label, training size, combination size) chooses.
Choices = dict[tuple[str, int, int], list[Batch]]
Group = TypeVar("Group")
MAX_PARAMETERS = 100_000


def candidates_of(config: Config, label: str, size: int, n_tasks: int) -> list[Candidate]:
    grid = config["grids"][label]
    method = methods.get(grid["method"])
    n_inputs = tasks_of(config).n_inputs
    networks = [Network(n_inputs, tuple(hidden)) for hidden in grid["architectures"][str(size)]]
    if any(network.n_parameters > MAX_PARAMETERS for network in networks):
        raise InputError(
            f"architectures: one has more than the limit of {MAX_PARAMETERS:,} weights"
        )
    check_count(grid.get("restarts", 1), f"grids.{label}.restarts")
    if method.starts_from_separate:
        networks = [min(networks, key=lambda network: network.n_parameters)]
    found: list[Candidate] = []
    for network in networks:
        listed = method.candidates(grid, network, 1 if method.trains_apart else n_tasks)
        if "restarts" not in method.grid:
            # A restart differs only in its seed, which is drawn from the settings.
            check_count(len(listed) * grid.get("restarts", 1), f"grids.{label}")
            again = range(1, grid.get("restarts", 1))
            listed = [*listed, *({**one, "restart": r} for one in listed for r in again)]
        check_count(len(found) + len(listed), f"grids.{label}")
        hidden = None if method.starts_from_separate else list(network.hidden)
        # Ties go to the first candidate, so the order must not be that of a list in the config.
        distinct = {digest(dict(settings)): dict(settings) for settings in listed}
        found += [(hidden, distinct[key]) for key in sorted(distinct)]
    return found


def choices(config: Config) -> Choices:
    found, count = {}, 0
    for group in product(config["methods"], config["train_sizes"], config["combination_sizes"]):
        found[group] = _batches(config, *group)
        count += len(found[group])
        check_count(count, "grids")
    return found


def among(
    planned: Iterable[Batch], groups: Mapping[Group, list[Batch]]
) -> dict[Group, list[Batch]]:
    """Replace each batch of the groups by the planned one, whose key finds it in the store."""
    by_settings = {batch.settings_digest: batch for batch in planned}
    if any(b.settings_digest not in by_settings for group in groups.values() for b in group):
        raise InputError(CHANGED)
    return {name: [by_settings[b.settings_digest] for b in group] for name, group in groups.items()}


def plan(*configs: Config) -> list[Batch]:
    """The batches of one study, or of several that run as one."""
    chosen_from: list[Batch] = []
    for config in configs:
        chosen_from += [batch for group in choices(config).values() for batch in group]
        check_count(len(chosen_from), "the study")
    needed = [need for batch in chosen_from for need in batch.needs]
    distinct = {batch.key: batch for batch in (*needed, *chosen_from)}

    def neighbours(batch: Batch) -> Any:
        """Batches that may share a compiled shape run next to each other."""
        settings = batch.settings
        return bool(batch.needs), settings["hidden"] or [], settings["n_tasks"]

    return sorted(distinct.values(), key=neighbours)


def _batches(config: Config, label: str, size: int, n_tasks: int) -> list[Batch]:
    grid, tasks = config["grids"][label], tasks_of(config)
    method = methods.get(grid["method"])
    source = fingerprint.of_class(type(method))
    needs: tuple[Batch, ...] = ()
    if method.starts_from_separate:
        allowed = grid["architectures"][str(size)]
        apart = config["grids"]["separate"] | {"architectures": {str(size): allowed}}
        needs = tuple(_batches(config | {"grids": {"separate": apart}}, "separate", size, 1))
    common = {
        "tasks": tasks.settings,
        "schedule": paths.identity(Schedule(**config["training"])),
        **network_options(config),
        "method": grid["method"],
        "train_size": size,
        "n_tasks": 1 if method.trains_apart else n_tasks,
    }
    if config.get("same_start") and (method.trains_apart or method.starts_from_separate):
        common["same_start"] = True
    batches = []
    for hidden, candidate in candidates_of(config, label, size, n_tasks):
        settings = common | {"hidden": hidden, "candidate": candidate}
        batches.append(
            Batch(settings, grid["method"], size, source, seconds=_seconds(settings), needs=needs)
        )
    return batches


def _seconds(settings: dict[str, Any]) -> float:
    """A batch's rough cost, fitted to the times that the paper's study records."""
    tasks, schedule = settings["tasks"], settings["schedule"]
    warm_start = settings["hidden"] is None
    network = Network(n_inputs_in(settings), (2, 5, 5) if warm_start else tuple(settings["hidden"]))
    size, d = network.n_parameters, settings["candidate"].get("d", 0)
    net = 200 + (settings["train_size"] + 10) * (0.1 * size + 0.4 * sum(network.widths[1:]))
    manifold = d * (size - d) * (0.2 + 0.6 / settings["n_tasks"])
    epochs = min(schedule["max_epochs"], 1.8 * schedule["patience"]) * (4.5 if warm_start else 1)
    nanoseconds = tasks["n_datasets"] * tasks["n_functions"] * epochs * (net + manifold)
    return 0.05 + 1e-9 * nanoseconds * (1 if schedule["kernel"] == "fused" else 8)
