import tracemalloc

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from biaslearn.algorithms.neighbours import kernel
from biaslearn.algorithms.neighbours.learning import (
    Labels,
    Search,
    _error,
    _panels,
    learn_for_main,
    learn_together,
)


def mixed_labels(rows=60):
    """A real task, one of three classes with gaps, and a binary one on few of the rows."""
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(rows, 4))
    columns = np.array(
        [inputs[:, 0] + rng.normal(size=rows), rng.integers(3, size=rows), inputs[:, 1] > 0]
    )
    columns[1, :10] = columns[2, 15:] = np.nan
    return Labels.of_columns((0, 3, 2), inputs, columns)


def test_the_cost_is_the_error_of_models_that_each_lack_one_row():
    labels, weights = mixed_labels(), np.array([0.5, 0.3, 0.2])
    metric, priors = np.array([1.0, 0.3, 0.0, 0.1]), np.array([0.1, 0.5, 2.0])
    expected = 0
    for task, classes in enumerate(labels.classes):
        own = labels.task == task
        inputs, targets = labels.inputs[labels.row[own]], labels.targets[own][:, None]
        values = targets == np.arange(classes) if classes else targets
        mean = (values.sum(0) + 0.5 * bool(classes)) / (len(values) + classes / 2)
        near = np.exp(-((inputs[:, None] - inputs[None]) ** 2) @ metric) - np.eye(len(inputs))
        predicted = (near @ values + priors[task] * mean) / (near.sum(1)[:, None] + priors[task])
        expected += weights[task] * ((predicted - values) ** 2).sum() / ((values - mean) ** 2).sum()
    assert _error(_panels(labels, weights, Search()), metric, priors)[0] == pytest.approx(expected)


@pytest.mark.parametrize("queries", [25, 1000])
def test_the_gradient_matches_finite_differences_across_blocks(queries, monkeypatch):
    monkeypatch.setattr(kernel, "_PAIRS_AT_ONCE", 1)
    monkeypatch.setattr(kernel, "_MIN_ROWS_AT_ONCE", 7)
    panels = _panels(mixed_labels(), np.array([0.5, 0.3, 0.2]), Search(max_queries=queries))
    point = np.array([1.0, 0.3, 0.0, 0.1, -2, 0, 1])

    def error(point):
        return _error(panels, point[:4], np.exp(point[4:]))

    numeric = approx_fprime(point, lambda point: error(point)[0], 1e-7)
    np.testing.assert_allclose(np.concatenate(error(point)[1:]), numeric, atol=1e-5)


def test_tasks_with_rows_of_their_own_share_the_metric_and_not_their_labels():
    rng = np.random.default_rng(1)
    inputs, task = rng.normal(size=(480, 6)), np.repeat(np.arange(12), 40)
    sign = (-1.0) ** task
    targets = sign * np.sin(2 * inputs[:, 3]) + rng.normal(0, 0.2, 480)
    labels = Labels((0,) * 13, inputs, np.arange(480), task, targets)
    model, _ = learn_together(labels, np.ones(13), Search())
    assert model.metric[3] > 20 * np.delete(model.metric, 3).max()
    at_peak = np.eye(6)[3:4] * np.pi / 4
    assert model.predict(at_peak, 0) > 0.5 > -0.5 > model.predict(at_peak, 1)
    assert model.predict(at_peak, 12) == 0


def test_a_row_far_from_all_others_is_predicted_to_be_average():
    labels = mixed_labels()
    model, _ = learn_for_main(labels, 0, 0.5, Search(penalty=0.1))
    far = model.predict(np.full((1, 4), 1e4), 0)
    assert far == pytest.approx(labels.targets[labels.task == 0].mean())


def test_memory_grows_no_faster_than_the_rows():
    peaks = []
    for rows in (1000, 4000):
        labels = mixed_labels(rows)
        tracemalloc.start()
        model, _ = learn_together(labels, np.ones(3), Search(max_iterations=1, max_queries=rows))
        model.predict(labels.inputs, 0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 4 * peaks[0]
    assert peaks[1] < 8 * 4000**2 / 10
