"""Any way of sharing, built in or plugged in, as a learner."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from biaslearn import methods
from biaslearn.data.tasks import Task
from biaslearn.methods.base import Method, Settings, Trial
from biaslearn.methods.contract.vetting import vet
from biaslearn.seeds import seed_at
from biaslearn.tabular.budget import Budget, operations, product
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.learners import net_training, target_scaling
from biaslearn.tabular.learners.base import FORM_KEYS, Fitted, Learner, pooling_skip_reason
from biaslearn.tabular.models import Nets, loss_of
from biaslearn.tabular.named_nets import NamedNets, nets_of
from biaslearn.training import paths
from biaslearn.training.network import Network
from biaslearn.training.runs import Schedule

EXTRA_WEIGHTS = (0.3, 1.0, 3.0)
# Fewer validation rows than this, or of a class, cannot tell a task when to stop.
_ROWS_TO_STOP_ALONE, _OF_A_CLASS_TO_STOP_ALONE = 40, 10
# The kernel's rate on a plain net, and how many times slower some methods and pure JAX are.
_OPERATIONS_A_SECOND, _SLOWER_IN_JAX = 1.4e11, 6
_SLOWER = {"affine_manifold": 2, "private_path": 3, "family_discovery": 4}
# A method's own setting of one of these names travels under another.
_RENAMED = {
    name: f"own_{name}"
    for name in ("hidden", "decay", "scaling", "extra_weight", "epochs", *FORM_KEYS)
}


def _own(settings: Settings) -> Settings:
    return {
        **settings,
        **{name: settings[new] for name, new in _RENAMED.items() if new in settings},
    }


def learner_of(method: Method) -> Learner:
    return NetsTrainedApart(method) if method.trains_apart else SharingNets(method)


class _NetLearner(Learner):
    family = "nets"
    uses_weights = True
    sensitive_to_tails = True

    def __init__(self, method: Method) -> None:
        self.method, self.name = method, method.name
        self.tuning = method.table_grid
        self.summary, self.job = method.summary, self.tuning.job or method.name

    def classes(self) -> list[type]:
        found: list[type] = [type(self), type(self.method)]
        if self.method.starts_from_separate:
            found.append(type(methods.get("separate")))
        return found

    def identity(self) -> Mapping[str, Any]:
        return paths.identity(net_training.running_for(1, 0))

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        bases = [net_training.network_for(layout, budget.inputs, h) for h in self._hidden(budget)]
        grid = self._grid(layout, sum(counts), budget)
        vet(self.method, grid, bases, layout.n_tasks, loss_of(layout.classes[0]))
        if not self._own_candidates(layout, sum(counts), budget):
            return f"it has no setting that applies to {layout.n_tasks} tasks"
        return pooling_skip_reason(layout) if self.name == "pooled" else None

    def seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        epochs = (budget.candidates + budget.inner_folds) * budget.epochs
        epoch = operations(sum(counts), budget.inputs, budget.hidden[-1]) / _OPERATIONS_A_SECOND
        in_jax = self.identity().get("kernel") == "jax"
        return (
            epochs * (epoch + 4e-6) * _SLOWER.get(self.name, 1) * (_SLOWER_IN_JAX if in_jax else 1)
        )

    def _grid(self, layout: Layout, examples: float, budget: Budget) -> Settings:
        return {**self.method.grid, **self.tuning.changes(examples, layout.n_tasks, budget.quick)}

    def _hidden(self, budget: Budget) -> list[Sequence[int]]:
        return [hidden for hidden in budget.hidden if hidden or not self.tuning.needs_hidden]

    def _own_candidates(self, layout: Layout, examples: float, budget: Budget) -> list[Settings]:
        grid = self._grid(layout, examples, budget)
        return [
            {"hidden": list(hidden), "decay": round(decay * max(1, budget.inputs / 30), 2)}
            | {_RENAMED.get(key, key): value for key, value in own.items()}
            for hidden in self._hidden(budget)
            for decay in self.tuning.decays
            for own in self.method.candidates(
                grid, net_training.network_for(layout, budget.inputs, hidden), layout.n_tasks
            )
        ]

    def _network(self, train: Examples, settings: Settings, budget: Budget) -> Network:
        n_inputs = max(budget.inputs, train.inputs.shape[1])
        base = net_training.network_for(train.layout, n_inputs, settings["hidden"])
        n_tasks = 1 if self.method.trains_apart else train.layout.n_tasks
        return self.method.network(base, n_tasks, _own(settings))


class SharingNets(_NetLearner):
    side = "sharing"

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        others: dict[str, Sequence[object]] = {"scaling": target_scaling.scalings(train)}
        if train.layout.main is not None:
            others["extra_weight"] = EXTRA_WEIGHTS
        own = self._own_candidates(train.layout, _unit_of_cost(train), budget)
        return [{**one, **other} for one in own for other in product(**others)]

    def _fit_main_alone(
        self, train: Examples, validation: Examples, settings: Settings, budget: Budget, seed: int
    ) -> Fitted | None:
        """Fit a one-task model, since the number of tasks changes the decay and the start."""
        layout = train.layout
        single = Layout((layout.classes[layout.judged[0]],), layout.wide, None, layout.equal_tasks)
        own, held_out = (
            replace(part, layout=single, task=0 * part.task)
            for part in (train.judged(), validation.judged())
        )
        fitted = self.fit_one(own, held_out, settings, budget, seed)
        if fitted is None:
            return None
        net = fitted.model
        assert isinstance(net, Nets | NamedNets)
        weights, shift, scale = (
            np.repeat(array, layout.n_tasks, 0) for array in (net.weights, net.shift, net.scale)
        )
        classes = single.classes * layout.n_tasks
        model = replace(net, classes=classes, weights=weights, shift=shift, scale=scale)
        return Fitted(model, fitted.settings)

    def fit_one(
        self, train: Examples, validation: Examples, settings: Settings, budget: Budget, seed: int
    ) -> Fitted | None:
        if train.layout.main is not None and settings.get("extra_weight") == 0:
            return self._fit_main_alone(train, validation, settings, budget, seed)
        layout, network = train.layout, self._network(train, settings, budget)
        shift, scale = target_scaling.scaling(train, settings["scaling"])
        weights = net_training.example_weights(train, settings.get("extra_weight", 1.0))
        examples = _unit_of_cost(train)
        trial = Trial(
            net_training.task_set(train, network.n_inputs, shift, scale),
            net_training.task_set(validation, network.n_inputs, shift, scale),
            _own(settings),
            seed,
            task_weights=(weights / examples).tolist(),
            stop_weights=net_training.stop_weights(validation, scale).tolist(),
        )
        decay = settings["decay"] * layout.n_tasks**self.tuning.private / examples
        schedule = net_training.stopping_early(budget.epochs, decay)
        if self.method.starts_from_separate:
            apart = replace(schedule, weight_decay=settings["decay"] * layout.n_tasks / examples)
            trial = replace(trial, separate_weights=_separate_start(network, trial, apart))
        if "epochs" in settings:
            schedule = net_training.running_for(settings["epochs"], decay)
        [fit] = self.method.fit(network, [trial], schedule)
        if fit.status == "diverged":
            return None
        # A method with stages or several clocks cannot be told in advance when to stop.
        if not (self.method.overrides("fit") or self.method.stops_tasks_apart):
            settings = {**settings, "epochs": fit.best_epoch}
        model = nets_of(self.name, network, layout.classes, fit.weights, shift, scale)
        return Fitted(model, settings, fit.learned)


def _unit_of_cost(train: Examples) -> int:
    """What the summed loss and the penalties are divided by, whatever the extra tasks weigh."""
    layout = train.layout
    return max(int(train.counts[layout.judged].sum()) if layout.wide else len(train), 1)


def _separate_start(network: Network, trial: Trial, schedule: Schedule) -> np.ndarray:
    [fit] = methods.get("separate").fit(network, [replace(trial, settings={})], schedule)
    return fit.weights


class NetsTrainedApart(_NetLearner):
    """A task with enough validation rows stops on its own; the others stop at one epoch."""

    side = "separate"

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        return self._own_candidates(train.layout, len(train), budget)

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        shift, scale = target_scaling.scaling(train, "task")
        n_inputs = max(budget.inputs, train.inputs.shape[1])
        sets = [net_training.task_set(part, n_inputs, shift, scale) for part in (train, validation)]
        shares = net_training.stop_weights(validation, scale)
        fitted: list[Fitted | None] = []
        for settings in candidates:
            network = self._network(train, settings, budget)
            weights = np.zeros((train.layout.n_tasks, network.n_parameters), np.float32)
            epochs, failed = dict(settings.get("epochs", {})), False
            for key, tasks in _units(train, validation, epochs).items():
                slots = tasks if key != "rest" else range(train.layout.n_tasks)
                counts = train.mass[slots] * np.isin(slots, tasks)
                trial = Trial(
                    _only(sets[0], tasks, slots),
                    _only(sets[1], tasks, slots),
                    _own(settings),
                    seed_at(seed, key),
                    task_weights=(counts / counts.sum()).tolist(),
                    stop_weights=shares[slots].tolist(),
                )
                decay = settings["decay"] * len(slots) / counts.sum()
                schedule = net_training.stopping_early(budget.epochs, decay)
                if key in epochs:
                    schedule = net_training.running_for(epochs[key], decay)
                [fit] = self.method.fit(network, [trial], schedule)
                weights[tasks] = fit.weights[np.isin(slots, tasks)]
                epochs[key], failed = fit.best_epoch, failed or fit.status == "diverged"
            model = nets_of(self.name, network, train.layout.classes, weights, shift, scale)
            fitted.append(None if failed else Fitted(model, {**settings, "epochs": epochs}))
        return fitted


def _units(train: Examples, validation: Examples, epochs: Settings) -> dict[str, list[int]]:
    """The tasks that stop together, under the task's number if it is alone, or else `rest`."""

    def can_stop_alone(task: int) -> bool:
        targets, classes = validation.targets[validation.spans[task]], train.layout.classes[task]
        commonest = np.bincount(targets.astype(int), minlength=1).max() if classes else 0
        others = len(targets) - commonest
        return len(targets) >= _ROWS_TO_STOP_ALONE and others >= _OF_A_CLASS_TO_STOP_ALONE

    units: dict[str, list[int]] = {}
    present = np.flatnonzero(train.counts).tolist()
    for task in present:
        alone = str(task) in epochs if epochs else len(present) == 1 or can_stop_alone(task)
        units.setdefault(str(task) if alone else "rest", []).append(task)
    return units


def _only(task_set: list[Task], tasks: list[int], slots: Sequence[int]) -> list[Task]:
    """Empty tasks fill the other slots, so that one compiled program serves any subset."""
    wanted = set(tasks)
    return [task_set[slot] if slot in wanted else _emptied(task_set[slot]) for slot in slots]


def _emptied(task: Task) -> Task:
    return replace(task, inputs=task.inputs[:0], targets=task.targets[:0], weights=None)
