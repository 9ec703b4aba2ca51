"""A fixed sample of the paper's study, as groups of runs that have one shape."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from biaslearn import methods
from biaslearn.pipeline import config
from biaslearn.studies.kinds import resolve
from biaslearn.studies.paper.plan import plan
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.train import architecture_name, cells, trial_for
from biaslearn.training.network import Network
from biaslearn.training.runs import Run, Schedule

GROUPS = {"affine_manifold": 12, "shared_layers": 5, "separate": 2, "family_discovery": 1}
# Family discovery's architecture comes from a finished study. Here it trains one round of this one
# from a random start, which costs the same for each epoch.
FAMILY_ARCHITECTURE = [2, 4]


@dataclass(frozen=True)
class Group:
    """`weight` is the number of the study's runs that each run here stands for."""

    method: str
    network: Network
    batches: list[list[Run]]
    weight: float

    @property
    def runs(self) -> list[Run]:
        return [run for batch in self.batches for run in batch]

    def standing_for_all(self, first_losses: np.ndarray) -> np.ndarray:
        """A loss for each run, where only the first were trained and the others cost the same."""
        return np.append(first_losses, np.full(len(self.runs) - len(first_losses), np.nan))

    @property
    def name(self) -> str:
        run = self.runs[0]
        text = f"{self.method} {architecture_name(self.network.hidden)}"
        text += f" d={len(run.learned['theta'])}" if "theta" in run.learned else ""
        return f"{text} M={len(run.train)} K={len(run.train[0].targets)}"


def draw() -> list[Group]:
    """A random group from each even stretch of a method's list, which is ordered by size."""
    study = resolve(config.read(config.find("paper")), "paper")
    tasks = tasks_of(study)
    shapes: dict[str, dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for batch in plan(study):
        s = batch.settings
        shape = (s["train_size"], s["n_tasks"], s["hidden"] or [], s["candidate"].get("d", 0))
        shapes[s["method"]][(*shape[:2], tuple(shape[2]), shape[3])].append(s)

    groups, rng = [], np.random.default_rng(0)
    for name, count in GROUPS.items():
        listed = [shapes[name][shape] for shape in sorted(shapes[name])]
        stretches = np.array_split(np.arange(len(listed)), count)
        picked = [listed[rng.choice(stretch)] for stretch in stretches]
        in_study, in_sample = (
            sum(len(cells(tasks, settings["n_tasks"])) for group in part for settings in group)
            for part in (listed, picked)
        )
        for group in picked:
            hidden = group[0]["hidden"]
            network = Network(
                tasks.n_inputs, tuple(FAMILY_ARCHITECTURE if hidden is None else hidden)
            )
            batches = [
                [_run(settings, network, cell) for cell in cells(tasks, settings["n_tasks"])]
                for settings in group
            ]
            groups.append(Group(name, network, batches, in_study / in_sample))
    return groups


def _run(settings: dict[str, Any], network: Network, cell: Any) -> Run:
    trial = trial_for(settings, cell)
    rng = np.random.default_rng(trial.seed)
    method = methods.get(settings["method"])
    return trial.run(*method.start(rng, network, len(trial.train), trial.settings))


def layers_shared(network: Network, run: Run) -> int:
    mask = run.fixed.get("is_shared")
    return 0 if mask is None else len(set(network.layer_of[mask]))


def useful_flops(network: Network, run: Run, schedule: Schedule) -> float:
    """Twice the multiply-adds of the matrix products that training needs.

    A shared layer counts once, not once for each task. Activations, losses and Adam count nothing.
    """
    n_tasks, n_train = len(run.train), len(run.train[0].targets)
    n_validation = len(run.validation[0].targets) / schedule.check_every
    total = 0.0
    for depth, (fan_in, units) in enumerate(pairwise(network.widths)):
        copies = 1 if depth < layers_shared(network, run) else n_tasks
        total += copies * (fan_in + 1) * units * (2 * n_train + n_validation)
        total += copies * fan_in * units * n_train * (depth > 0)
    total += 3 * n_tasks * np.size(run.learned.get("theta", []))
    return 2 * total * schedule.max_epochs


def stacked(runs: list[Run]) -> dict[str, Any]:
    """The runs' arrays with a leading axis over runs. Tasks here share their inputs."""

    def stack(values: Any) -> np.ndarray:
        array = np.array(list(values))
        return array.astype(np.float32) if array.dtype.kind == "f" else array

    arrays: dict[str, Any] = {
        "learned": {name: stack(run.learned[name] for run in runs) for name in runs[0].learned},
        "fixed": {name: stack(run.fixed[name] for run in runs) for name in runs[0].fixed},
    }
    for part in ("train", "validation"):
        sets = [getattr(run, part) for run in runs]
        inputs = stack(tasks[0].inputs for tasks in sets)
        arrays[part] = (inputs, stack([task.targets for task in tasks] for tasks in sets))
    return arrays
