"""What every method must do, checked on six small tasks. `biaslearn check-method` runs these."""

import inspect
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from traceback import extract_tb
from typing import Any

import jax
import numpy as np

from biaslearn import methods, plugins, schemas
from biaslearn.methods.base import Method, Settings, Start, Trial
from biaslearn.methods.contract.toy_tasks import N_INPUTS, N_OUTPUTS, N_TASKS, scores_of, toy_tasks
from biaslearn.methods.grids import grid_schema
from biaslearn.training.network import Network
from biaslearn.training.runs import Fit, Schedule

_NETWORKS = [Network(N_INPUTS, hidden, N_OUTPUTS) for hidden in ((4, 4), (12,), (8, 8, 8), ())]
_SCHEDULE = Schedule(max_epochs=200, patience=200, criterion="loss")
_CANDIDATES_TRAINED = 8


class BreachError(Exception):
    """A method breaks the contract."""


def _require(holds: Any, breach: str) -> None:
    if not holds:
        raise BreachError(breach)


class Subject:
    """A method, with the first toy network that it has candidates for."""

    def __init__(self, method: Method) -> None:
        self.method = method

    def candidates(self, network: Network) -> list[Settings]:
        n_tasks = 1 if self.method.trains_apart else N_TASKS
        return list(self.method.candidates(dict(self.method.grid), network, n_tasks))

    @cached_property
    def network(self) -> Network:
        usable = [network for network in _NETWORKS if self.candidates(network)]
        _require(usable, f"its default grid has no candidate for {N_TASKS} tasks")
        return usable[0]

    def starts(self) -> Iterator[Start]:
        """Those of every candidate, unless the method has a `fit` of its own and no `start`."""
        if type(self.method).start is not Method.start or type(self.method).fit is Method.fit:
            for settings in self.candidates(self.network):
                yield self.method.start(np.random.default_rng(0), self.network, N_TASKS, settings)

    def trial(self, seed: int = 0, candidate: int = 0, **options: Any) -> Trial:
        settings = self.candidates(self.network)[candidate]
        trial = Trial(*toy_tasks(seed, **options), settings, seed)
        if self.method.starts_from_separate:
            [apart] = methods.get("separate").fit(self.network, [trial], _SCHEDULE)
            trial = replace(trial, separate_weights=apart.weights)
        return trial

    def fit(self, *trials: Trial, schedule: Schedule = _SCHEDULE) -> list[Fit]:
        fits = self.method.fit(self.network, trials, schedule)
        _require(len(fits) == len(trials), "`fit` must return one Fit for each trial")
        return fits

    @cached_property
    def first(self) -> Fit:
        return self.fit(self.trial())[0]


def has_a_name_and_a_valid_grid(subject: Subject) -> None:
    method = subject.method
    _require(re.fullmatch(plugins.NAME_PATTERN, method.name), "the name must be like my_method")
    taken = {"method", "architectures"} & method.grid.keys()
    _require(not taken, f"study files use the grid keys {sorted(taken)} for something else")
    schemas.checked({}, grid_schema(method), "grid")


def lists_distinct_json_candidates(subject: Subject) -> None:
    for network in (subject.network, *_NETWORKS):
        listed = subject.candidates(network)
        texts = {json.dumps(dict(one), sort_keys=True, allow_nan=False) for one in listed}
        _require(len(texts) == len(listed), "two candidates are the same")
        _require(listed == subject.candidates(network), "the candidates differ from call to call")


def draws_its_start_from_the_given_generator(subject: Subject) -> None:
    for one, again in zip(subject.starts(), subject.starts(), strict=True):
        same = jax.tree.all(jax.tree.map(np.array_equal, one, again))
        _require(same, "two starts from equal generators differ; draw from `rng` alone")


def gives_each_task_weights_and_one_penalty(subject: Subject) -> None:
    wanted = (N_TASKS, subject.network.n_parameters)
    for start in subject.starts():
        shape = jax.eval_shape(subject.method.weights, *start).shape
        _require(shape == wanted, f"`weights` has shape {shape}, not (tasks, parameters) {wanted}")
        shape = jax.eval_shape(subject.method.penalty, *start).shape
        _require(shape == (), f"`penalty` has shape {shape}, and must be one number")


def has_the_common_layers_that_it_declares(subject: Subject) -> None:
    method, network, rng = subject.method, subject.network, np.random.default_rng(0)
    weights_of = jax.jit(method.weights)
    for learned, fixed in subject.starts():
        if count := method.common_layers(network, fixed):
            moved = {name: rng.normal(size=np.shape(value)) for name, value in learned.items()}
            common = np.array(weights_of(moved, fixed))[:, network.layer_of < count]
            _require((common == common[0]).all(), "`common_layers` counts a layer that tasks vary")


def learns_tasks_of_unequal_sizes_and_kinds(subject: Subject) -> None:
    network, validation = subject.network, subject.trial().validation
    untrained = scores_of(network, np.zeros((N_TASKS, network.n_parameters)), validation)[1].mean()
    tried = range(min(len(subject.candidates(network)), _CANDIDATES_TRAINED))
    fits = (subject.fit(subject.trial(candidate=index))[0] for index in tried)
    learns = any(
        fit.status != "diverged"
        and scores_of(network, fit.weights, validation)[1].mean() < 0.8 * untrained
        for fit in fits
    )
    _require(learns, "no candidate learns easy, related tasks; is a gradient zero or NaN?")


def reports_the_scores_of_the_weights_it_returns(subject: Subject) -> None:
    fit = subject.first
    error, loss = scores_of(subject.network, fit.weights, subject.trial().validation)
    reported, found = (
        [*fit.error, *fit.loss, *fit.score],
        [*error, *loss, error.mean(), loss.mean()],
    )
    same = np.allclose(reported, found, rtol=1e-3, atol=1e-4)
    _require(same, "the validation scores in its Fit are not those of its weights")


def gives_one_result_whatever_else_is_in_the_batch(subject: Subject) -> None:
    among = subject.fit(subject.trial(1), subject.trial(), subject.trial(2))[1]
    same = np.array_equal(among.weights, subject.first.weights)
    _require(same, "a trial's weights depend on other trials, or on more than its seed")


def ignores_rows_with_no_label(subject: Subject) -> None:
    [changed] = subject.fit(subject.trial(unlabelled_value=5.0))
    same = np.array_equal(changed.weights, subject.first.weights)
    _require(same, "the inputs of rows with no label change the weights")


def does_not_train_on_validation_labels(subject: Subject) -> None:
    # With one check, at the end, early stopping cannot favour the contrary labels either.
    trial = subject.trial(contrary_validation=True)
    [fit] = subject.fit(trial, schedule=replace(_SCHEDULE, check_every=_SCHEDULE.max_epochs))
    agreeing, contrary = (
        scores_of(subject.network, fit.weights, tasks)[1].mean()
        for tasks in (subject.trial().validation, trial.validation)
    )
    _require(agreeing <= contrary, "it follows validation labels that contradict the training ones")


CHECKS: Sequence[Callable[[Subject], None]] = (
    has_a_name_and_a_valid_grid,
    lists_distinct_json_candidates,
    draws_its_start_from_the_given_generator,
    gives_each_task_weights_and_one_penalty,
    has_the_common_layers_that_it_declares,
    learns_tasks_of_unequal_sizes_and_kinds,
    reports_the_scores_of_the_weights_it_returns,
    gives_one_result_whatever_else_is_in_the_batch,
    ignores_rows_with_no_label,
    does_not_train_on_validation_labels,
)


def run_checks(method: Method) -> Iterator[tuple[str, str]]:
    """Each check in words, and why it failed: empty if it passed."""
    subject = Subject(method)
    for check in CHECKS:
        try:
            check(subject)
            failure = ""
        except BreachError as breach:
            failure = str(breach)
        except Exception as error:
            failure = _located(method, error)
        yield check.__name__.replace("_", " "), failure


def _located(method: Method, error: Exception) -> str:
    """The error's first line, after the last line of the method's own file that led to it."""
    file = inspect.getfile(type(method))
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file]
    location = f"{file}, line {lines[-1]}: " if lines else ""
    return location + f"{type(error).__name__}: {error}".splitlines()[0]
