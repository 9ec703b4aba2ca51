"""What the columns that describe a task, such as a school's size, say about a new task.

A model of separate tasks learns nothing from a column that is constant within each task. So the
amount by which each known task differs from the tasks' mean is regressed on those columns. If the
model already uses them, nothing is left to explain, and the regression changes nothing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biaslearn.data.encoding import InputKinds
from biaslearn.tabular.counts import links_to_try
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.links import LOG, SOFTMAX, log_probabilities
from biaslearn.tabular.mixed import MixedModel
from biaslearn.tabular.models import Model, Nets, predict_examples, predict_rows, prepared

# A column describes the tasks if at most this share of its variance lies within them.
_MAX_SHARE_WITHIN = 0.25
_MIN_TASKS = 3
_MAX_ROWS, _MAX_ROWS_OF_A_TASK = 1500, 10
_TASKS_ON_ALL_ROWS = 12


@dataclass(frozen=True, eq=False)
class TaskCovariates:
    """Corrects the mean of the known tasks' predictions.

    Attributes:
        columns: the inputs that describe the tasks.
        shifts: for each output, a model of those inputs. It gives what to add to a value, or to the
            logarithm of a probability or, with `log_link`, of a count.
    """

    columns: np.ndarray
    shifts: tuple[Model, ...]
    log_link: bool

    @classmethod
    def fit(
        cls, model: Model, reference: Sequence[int], train: Examples
    ) -> "TaskCovariates | None":
        """`reference` are the tasks whose mean is to be corrected. None if no column can."""
        columns = _describing_columns(train)
        if not len(columns) or np.count_nonzero(train.counts) < _MIN_TASKS:
            return None
        sample = _sample(train)
        inputs, present = sample.inputs[sample.row], sample.counts > 0
        own = predict_examples(model, sample)
        mean = _mean_prediction(model, reference, inputs)
        if train.layout.classes[0]:
            own, mean = log_probabilities(own), log_probabilities(mean)
        own, mean = (
            np.column_stack([sample.task_means(one)[present] for one in part.T])
            for part in (own, mean)
        )

        log_link, count = "log" in links_to_try(train), int(present.sum())
        weights = train.mass[present].clip(max=_MAX_ROWS_OF_A_TASK)
        tasks = Examples(
            Layout((0,), log_link=log_link),
            inputs=inputs[(np.cumsum(sample.counts) - 1)[present]][:, columns],
            row=np.arange(count),
            task=np.zeros(count, int),
            targets=np.empty(count),
            weights=weights * mean[:, 0] if log_link else weights / weights.mean(),
            input_kinds=InputKinds(n_codes=int(np.sum(columns >= train.n_plain))),
        )
        differences = own / mean if log_link else own - mean
        shifts = tuple(_regression(replace(tasks, targets=one)) for one in differences.T)
        return cls(columns, shifts, log_link)

    def corrected(self, mean: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """From values [rows, 1] or probabilities [rows, classes], to the same."""
        shifts = np.hstack([one.predict(inputs[:, self.columns], 0) for one in self.shifts])
        if mean.shape[1] > 1:
            return SOFTMAX.means(log_probabilities(mean) + shifts)
        return mean * LOG.means(shifts) if self.log_link else mean + shifts


def _mean_prediction(model: Model, tasks: Sequence[int], inputs: np.ndarray) -> np.ndarray:
    """The tasks' mean prediction. To save time, most tasks predict only some of the rows."""

    def total(own: Sequence[int], rows: np.ndarray) -> np.ndarray:
        return np.sum([predict_rows(model, rows, task) for task in own], axis=0, dtype=float)

    step = math.ceil(len(tasks) / _TASKS_ON_ALL_ROWS)
    few = total(tasks[::step], inputs) / len(tasks[::step])
    if step == 1:
        return few
    every = total(tasks, inputs[:: 2 * step]).mean(axis=0) / len(tasks)
    same_rows = few[:: 2 * step].mean(axis=0)
    return few * (every / same_rows) if few.min() > 0 else few + (every - same_rows)


def _describing_columns(train: Examples) -> np.ndarray:
    found, n_tasks = [], np.count_nonzero(train.counts)
    repeats = max(len(train) - int(n_tasks), 1)
    for column in range(train.code_columns.stop):
        values = train.inputs[train.row, column].astype(float)
        if column < train.n_plain:
            within = np.sum((values - train.task_means(values)[train.task]) ** 2) / repeats
            describes = within < _MAX_SHARE_WITHIN * np.var(values)
        else:
            changes = int(np.sum((np.diff(values) != 0) & (np.diff(train.task) == 0)))
            describes = changes < _MAX_SHARE_WITHIN * repeats
        found.append(describes and np.ptp(values) > 0)
    return np.flatnonzero(found)


def _sample(train: Examples) -> Examples:
    """A few rows of each task, or of very many tasks one row of some."""
    rng, present = np.random.default_rng(0), np.flatnonzero(train.counts)
    count = int(np.clip(_MAX_ROWS // len(present), 1, _MAX_ROWS_OF_A_TASK))
    kept = np.zeros(len(train), bool)
    for task in rng.permutation(present)[:_MAX_ROWS]:
        kept[train.spans[task].start + rng.permutation(train.counts[task])[:count]] = True
    return train.where(kept)


def _regression(tasks: Examples) -> Model:
    """A ridge regression whose penalty is learned, with each task as one row."""
    scale = 1.0 if tasks.layout.log_link else float(np.sqrt(np.mean(tasks.targets**2))) or 1.0
    fit = MixedModel(tasks, tasks.targets[:, None] / scale, np.arange(0))
    fit.fit()
    [layer] = fit.layers()
    line = Nets((0,), (layer.size - 1, 1), layer, np.zeros(1), np.full(1, scale))
    return prepared(line, [fit.recoding()])
