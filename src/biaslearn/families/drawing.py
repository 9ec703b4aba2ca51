"""Draws a study's examples from a family, and refuses whatever breaks the interface."""

import contextlib
import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np

from biaslearn.errors import InputError
from biaslearn.families.base import TaskFamily
from biaslearn.families.examples import FamilyExamples, Sampling, centre_and_scale
from biaslearn.messages import shown
from biaslearn.plugins import place_of
from biaslearn.seeds import rng_at

# Training is in single precision, and squares its numbers.
_LARGEST = 1e18


class _InterfaceError(Exception):
    """A member of the family gave something that the study cannot use."""


def instance_of(family: type[TaskFamily]) -> TaskFamily:
    with _blaming(family, "__init__"):
        return family()


def draw(family: TaskFamily, sampling: Sampling) -> FamilyExamples:
    own, seed = type(family), sampling.seed
    with _blaming(own, "kind"):
        if (kind := getattr(family, "kind", None)) not in ("regression", "binary"):
            raise _InterfaceError(f'is {kind!r}, and must be "regression" or "binary"')
    with _blaming(own, "tasks"):
        tasks = _one_each(family.tasks(rng_at(seed, "functions"), sampling.n_functions), sampling)
    with _blaming(own, "task_names"):
        names = [str(name).strip() for name in _one_each(family.task_names(tasks), sampling)]
        if "" in names or len(set(names)) < len(names):
            raise _InterfaceError("must give each task a name of its own")
    with _blaming(own, "inputs"):
        inputs = np.asarray(family.inputs(rng_at(seed, "inputs"), sampling.n_rows))
        if inputs.ndim != 2 or len(inputs) != sampling.n_rows or not inputs.size:
            raise _InterfaceError(
                f"gives the shape {inputs.shape}, where [n, features] with n = {sampling.n_rows} "
                "is needed"
            )
        _finite(inputs, inputs.shape)
    with _blaming(own, "labels"):
        # Each call gets a copy, so that one which works in place cannot change the next task's.
        labels = np.stack(
            [
                _labels(family, name, task, inputs.copy(), rng_at(seed, "labels", index))
                for index, (name, task) in enumerate(zip(names, tasks, strict=True))
            ]
        )
    with _blaming(own, "task_inputs"):
        seen = _one_each(family.task_inputs(tasks, inputs), sampling)
        distinct = {id(one): one for one in seen}
        ready = {k: _finite(one, inputs.shape).astype(np.float32) for k, one in distinct.items()}
    # One scale serves all tasks, so that they stay related as the family made them.
    centre, scale = centre_and_scale(family.kind, labels[:, sampling.training_rows])
    each = np.ones(len(tasks))
    return FamilyExamples(
        family.kind, names, [ready[id(one)] for one in seen], labels, centre * each, scale * each
    )


def check_repeatable(family: type[TaskFamily], sampling: Sampling, drawn: FamilyExamples) -> None:
    """Every job draws the examples for itself, so all draws must agree."""
    again = draw(instance_of(family), sampling)
    if again.digest != drawn.digest:
        same_inputs = np.array_equal(again.inputs[0], drawn.inputs[0])
        with _blaming(family, "tasks or labels" if same_inputs else "inputs"):
            raise _InterfaceError(
                "gives other values when it is called again; take all random numbers from `rng`"
            )


@contextlib.contextmanager
def _blaming(family: type[TaskFamily], member: str) -> Iterator[None]:
    file, name = inspect.getfile(family), f"{family.__name__}.{member}"
    try:
        yield
    except _InterfaceError as error:
        raise InputError(f"{file}: {name} {error}") from None
    except Exception as error:
        if getattr(family, member, None) is getattr(TaskFamily, member, object()):
            raise InputError(f"{file}: {name} is not defined") from None
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{place_of(error, file)}: {name} raised {cause}") from None


def _one_each(given: Any, sampling: Sampling) -> list[Any]:
    if not np.iterable(given):
        raise _InterfaceError(f"gives {shown(given)}, where a list is needed")
    if len(items := list(given)) != sampling.n_functions:
        raise _InterfaceError(f"gives {len(items)} items for {sampling.n_functions} tasks")
    return items


def _labels(
    family: TaskFamily, name: str, task: Any, inputs: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    labels = _finite(family.labels(task, inputs, rng), (len(inputs),), f" for {name}")
    if family.kind == "binary" and (others := labels[(labels != 0) & (labels != 1)]).size:
        raise _InterfaceError(
            f"gives {others[0]:g} for {name}, but a binary family's labels are 0 and 1"
        )
    return labels


def _finite(given: Any, shape: tuple[int, ...], of_task: str = "") -> np.ndarray:
    values = np.asarray(given)
    if values.shape != shape:
        found = "None" if given is None else f"the shape {values.shape}"
        raise _InterfaceError(f"gives {found}{of_task}, where the shape {shape} is needed")
    if values.dtype.kind not in "biuf":
        raise _InterfaceError(f"gives {values.dtype} values{of_task}, where numbers are needed")
    values = values.astype(float)
    if (unusable := np.argwhere(~(np.abs(values) < _LARGEST))).size:
        value = f"{values[tuple(unusable[0])]:g}".replace("nan", "NaN")
        raise _InterfaceError(
            f"gives {value}{of_task} in row {unusable[0, 0]}; every value must be finite, and "
            f"under {_LARGEST:g} in size"
        )
    return values
