"""One batch: how alike the tasks are, by a net that is trained for no other purpose."""

import numpy as np

from biaslearn.algorithms.similarity.learning import STARTS, learn_similarity
from biaslearn.algorithms.similarity.measures import correlation, mutual_information
from biaslearn.files import Arrays
from biaslearn.seeds import rng_at, seed_at
from biaslearn.studies.table.source import AS_GIVEN, Source
from biaslearn.studies.table.train import prepared
from biaslearn.studies.table.work import SimilarityWork
from biaslearn.tabular.budget import operations
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners import net_training, target_scaling
from biaslearn.tabular.metrics import scales_of
from biaslearn.tabular.models import Nets

_EPOCHS, _ROWS_TO_PREDICT = 300, 2000


def compute(source: Source, work: SimilarityWork) -> Arrays:
    """The matrices of similarity, or no arrays at all if the net could not be trained."""
    budget, seed = work.budget, source.seed
    every, folds, _ = prepared(source, AS_GIVEN, source.final, work.metric, budget.inner_folds)
    examples, taken = every.with_tasks(work.tasks)
    layout, rng = examples.layout, rng_at(seed, "relations")
    hidden = [min(max(2 * layout.n_tasks, 12), 32)]
    cost = STARTS * _EPOCHS * operations(len(examples), budget.inputs, hidden)
    # Where rows are too many, each task keeps the same share of its own.
    affordable = rng.random(len(examples.inputs)) < (4e10 if budget.quick else 2e11) / cost
    held = folds[taken] == 0
    train, validation = (examples.where(affordable[examples.row] & part) for part in (~held, held))

    shift, scale = target_scaling.scaling(train, "task")
    network = net_training.network_for(layout, examples.inputs.shape[1], hidden)
    sets = [net_training.task_set(p, network.n_inputs, shift, scale) for p in (train, validation)]
    learned = learn_similarity(network, sets[0], sets[1], _EPOCHS, seed_at(seed, "relations"))
    if learned is None:
        return {}

    if layout.wide:
        outputs, classes = _label_columns(examples), layout.classes
    else:
        rows = rng.permutation(examples.inputs)[:_ROWS_TO_PREDICT]
        nets = [Nets(layout.classes, network.widths, f.weights, shift, scale) for f in learned.fits]
        outputs = np.column_stack([_predicted(nets, rows, task) for task in range(layout.n_tasks)])
        classes = tuple(count if count > 2 else 0 for count in layout.classes)
    losses = np.mean([fit.loss for fit in learned.fits], axis=0) * scale**2
    return {
        "matrices": np.array(
            [
                learned.similarity,
                correlation(outputs, classes),
                mutual_information(outputs, classes),
            ]
        ),
        "agreement": np.array(learned.agreement),
        "explained": 1 - losses / scales_of(validation),
    }


def _label_columns(examples: Examples) -> np.ndarray:
    columns = np.full((len(examples.inputs), examples.layout.n_tasks), np.nan)
    columns[examples.row, examples.task] = examples.targets
    return columns


def _predicted(nets: list[Nets], rows: np.ndarray, task: int) -> np.ndarray:
    """A value, the positive class's probability, or the likeliest of several classes."""
    mean = np.mean([net.predict(rows, task) for net in nets], axis=0)
    return mean.argmax(axis=1) if mean.shape[1] > 2 else mean[:, -1]
