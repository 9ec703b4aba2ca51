"""What every method must do, checked on six small tasks. `biaslearn check-method` runs these."""

import inspect
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import jax
import numpy as np

from biaslearn import methods, plugins, schemas
from biaslearn.errors import InputError
from biaslearn.methods.base import Method, Settings, Start, Trial
from biaslearn.methods.contract import vetting
from biaslearn.methods.contract.toy_tasks import N_INPUTS, N_OUTPUTS, N_TASKS, scores_of, toy_tasks
from biaslearn.methods.contract.vetting import BreachError, require
from biaslearn.methods.grids import grid_schema
from biaslearn.training import paths
from biaslearn.training.network import Network
from biaslearn.training.runs import Fit, Schedule

_NETWORKS = [Network(N_INPUTS, hidden, N_OUTPUTS) for hidden in ((4, 4), (12,), (8, 8, 8), ())]
_SCHEDULE = Schedule(max_epochs=200, patience=200, criterion="loss")
# Adam would magnify rounding wherever a gradient is near zero, so kernels are compared without it.
_FEW_STEPS = Schedule(0.05, 10, 10, 10, "loss", batch_width=1, optimiser="momentum")
_CANDIDATES_TRAINED = 8


class Subject:
    """A method, with the first toy network that it has candidates for."""

    def __init__(self, method: Method) -> None:
        self.method = method

    def candidates(self, network: Network) -> list[Settings]:
        n_tasks = 1 if self.method.trains_apart else N_TASKS
        return list(self.method.candidates(dict(self.method.grid), network, n_tasks))

    @cached_property
    def base(self) -> Network:
        usable = [network for network in _NETWORKS if self.candidates(network)]
        require(usable, f"its default grid has no candidate for {N_TASKS} tasks")
        return usable[0]

    def network_for(self, settings: Settings) -> Network:
        return vetting.network_of(self.method, self.base, N_TASKS, settings)

    @cached_property
    def network(self) -> Network:
        """That of the first candidate."""
        return self.network_for(self.candidates(self.base)[0])

    def starts(self) -> Iterator[tuple[Network, Start]]:
        """Those of every candidate, unless the method has a `fit` of its own and no `start`."""
        if self.method.overrides("start") or not self.method.overrides("fit"):
            for settings in self.candidates(self.base):
                network = self.network_for(settings)
                yield network, vetting.start_of(self.method, network, N_TASKS, settings)

    def trial(self, seed: int = 0, candidate: int = 0, **options: Any) -> Trial:
        settings = self.candidates(self.base)[candidate]
        trial = Trial(*toy_tasks(seed, **options), settings, seed)
        if self.method.starts_from_separate:
            [apart] = methods.get("separate").fit(self.base, [trial], _SCHEDULE)
            trial = replace(trial, separate_weights=apart.weights)
        return trial

    def fit(self, *trials: Trial, schedule: Schedule = _SCHEDULE) -> list[Fit]:
        """The trials are of one candidate."""
        fits = self.method.fit(self.network_for(trials[0].settings), trials, schedule)
        require(len(fits) == len(trials), "`fit` must return one Fit for each trial")
        return fits

    @cached_property
    def first(self) -> Fit:
        return self.fit(self.trial())[0]


def has_a_name_and_a_valid_grid(subject: Subject) -> None:
    method = subject.method
    require(re.fullmatch(plugins.NAME_PATTERN, method.name), "the name must be like my_method")
    taken = {"method", "architectures"} & method.grid.keys()
    require(not taken, f"study files use the grid keys {sorted(taken)} for something else")
    schemas.checked({}, grid_schema(method), "grid")


def lists_distinct_json_candidates(subject: Subject) -> None:
    for network in _NETWORKS:
        listed = subject.candidates(network)
        texts = {json.dumps(dict(one), sort_keys=True, allow_nan=False) for one in listed}
        require(len(texts) == len(listed), "two candidates are the same")
        require(listed == subject.candidates(network), "the candidates differ from call to call")


def draws_its_start_from_the_given_generator(subject: Subject) -> None:
    for (_, one), (_, again) in zip(subject.starts(), subject.starts(), strict=True):
        same = jax.tree.all(jax.tree.map(np.array_equal, one, again))
        require(same, "two starts from equal generators differ; draw from `rng` alone")


def has_networks_that_agree_in_numpy_and_jax(subject: Subject) -> None:
    for network in {subject.network_for(one) for one in subject.candidates(subject.base)}:
        vetting.check_outputs(network)


def gives_the_right_shape_from_each_member(subject: Subject) -> None:
    """That is from `weights`, `penalty`, `objective` and `combine`."""
    for network, start in subject.starts():
        vetting.check_shapes(subject.method, network, N_TASKS, *start)


def has_finite_hooks_where_a_task_has_no_examples(subject: Subject) -> None:
    """Such a task has a loss of 0 and a gradient of 0, which happens in folds of a real table."""
    if subject.method.overrides("objective") or subject.method.overrides("combine"):
        trial = subject.trial()
        *others, last = trial.train
        unlabelled = replace(last, targets=np.full_like(last.targets, np.nan))
        [fit] = subject.fit(replace(trial, train=[*others, unlabelled]), schedule=_FEW_STEPS)
        require(
            fit.status != "diverged",
            "`objective` or `combine` gives NaN where a task's loss and gradient are 0; "
            "add a small number before a logarithm, a root or a division",
        )


def has_the_common_layers_that_it_declares(subject: Subject) -> None:
    method, rng = subject.method, np.random.default_rng(0)
    weights_of = jax.jit(method.weights)
    for network, (learned, fixed) in subject.starts():
        if count := method.common_layers(network, fixed):
            moved = {name: rng.normal(size=np.shape(value)) for name, value in learned.items()}
            common = np.array(weights_of(moved, fixed))[:, np.flatnonzero(network.layer_of < count)]
            require((common == common[0]).all(), "`common_layers` counts a layer that tasks vary")


def learns_tasks_of_unequal_sizes_and_kinds(subject: Subject) -> None:
    base, validation = subject.base, subject.trial().validation
    untrained = scores_of(base, np.zeros((N_TASKS, base.n_parameters)), validation)[1].mean()

    def loss_of(trial: Trial) -> float:
        [fit], network = subject.fit(trial), subject.network_for(trial.settings)
        diverged = fit.status == "diverged"
        return np.inf if diverged else scores_of(network, fit.weights, validation)[1].mean()

    tried = range(min(len(subject.candidates(base)), _CANDIDATES_TRAINED))
    learns = any(loss_of(subject.trial(candidate=index)) < 0.8 * untrained for index in tried)
    require(learns, "no candidate learns easy, related tasks; is a gradient zero or NaN?")


def reports_the_scores_of_the_weights_it_returns(subject: Subject) -> None:
    fit = subject.first
    error, loss = scores_of(subject.network, fit.weights, subject.trial().validation)
    reported, found = (
        [*fit.error, *fit.loss, *fit.score],
        [*error, *loss, error.mean(), loss.mean()],
    )
    same = np.allclose(reported, found, rtol=1e-3, atol=1e-4)
    require(same, "the validation scores in its Fit are not those of its weights")


def gives_one_result_whatever_else_is_in_the_batch(subject: Subject) -> None:
    among = subject.fit(subject.trial(1), subject.trial(), subject.trial(2))[1]
    same = np.array_equal(among.weights, subject.first.weights)
    require(same, "a trial's weights depend on other trials, or on more than its seed")


def ignores_rows_with_no_label(subject: Subject) -> None:
    [changed] = subject.fit(subject.trial(unlabelled_value=5.0))
    same = np.array_equal(changed.weights, subject.first.weights)
    require(same, "the inputs of rows with no label change the weights")


def does_not_train_on_validation_labels(subject: Subject) -> None:
    # With one check, at the end, early stopping cannot favour the contrary labels either.
    trial = subject.trial(contrary_validation=True)
    [fit] = subject.fit(trial, schedule=replace(_SCHEDULE, check_every=_SCHEDULE.max_epochs))
    agreeing, contrary = (
        scores_of(subject.network, fit.weights, tasks)[1].mean()
        for tasks in (subject.trial().validation, trial.validation)
    )
    require(agreeing <= contrary, "it follows validation labels that contradict the training ones")


def trains_alike_in_the_fused_kernel_and_in_pure_jax(subject: Subject) -> None:
    for candidate in {0, len(subject.candidates(subject.base)) - 1}:
        trial = subject.trial(candidate=candidate)
        [fused] = subject.fit(trial, schedule=replace(_FEW_STEPS, kernel="fused"))
        [pure] = subject.fit(trial, schedule=replace(_FEW_STEPS, kernel="jax"))
        require(
            fused.status == pure.status and np.allclose(fused.weights, pure.weights, 1e-3, 1e-3),
            f"with the settings {dict(trial.settings)}, the fused kernel ends as {fused.status} "
            f"and pure JAX as {pure.status}, with weights that differ by up to "
            f"{np.abs(fused.weights - pure.weights).max():.2g}",
        )


CHECKS: Sequence[Callable[[Subject], None]] = (
    has_a_name_and_a_valid_grid,
    lists_distinct_json_candidates,
    draws_its_start_from_the_given_generator,
    has_networks_that_agree_in_numpy_and_jax,
    gives_the_right_shape_from_each_member,
    has_finite_hooks_where_a_task_has_no_examples,
    has_the_common_layers_that_it_declares,
    learns_tasks_of_unequal_sizes_and_kinds,
    reports_the_scores_of_the_weights_it_returns,
    gives_one_result_whatever_else_is_in_the_batch,
    ignores_rows_with_no_label,
    does_not_train_on_validation_labels,
    trains_alike_in_the_fused_kernel_and_in_pure_jax,
)


def run_checks(method: Method) -> Iterator[tuple[str, str]]:
    """Each check in words, and why it failed: empty if it passed."""
    subject = Subject(method)
    for check in CHECKS:
        if check is trains_alike_in_the_fused_kernel_and_in_pure_jax and not has_both_kernels():
            continue
        try:
            check(subject)
            failure = ""
        except (BreachError, InputError) as breach:
            failure = str(breach)
        except Exception as error:
            failure = _located(method, error)
        yield check.__name__.replace("_", " "), failure


def has_both_kernels() -> bool:
    return bool(paths.instruction_set()) and not paths.on_gpu()


def _located(method: Method, error: Exception) -> str:
    """The error's first line, after the last line of the method's own file that led to it."""
    place = plugins.place_of(error, inspect.getfile(type(method)))
    return f"{place}: {type(error).__name__}: {error}".splitlines()[0]
