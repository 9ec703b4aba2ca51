import numpy as np
import pytest
from sklearn import metrics as reference

from biaslearn.studies.table.evidence import Evidence
from biaslearn.tabular.budget import product, thinned
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.metrics import METRICS, scales_of, sums

REFERENCES = {
    "rmse": reference.root_mean_squared_error,
    "mse": reference.mean_squared_error,
    "mae": reference.mean_absolute_error,
    "poisson_deviance": reference.mean_poisson_deviance,
    "nrmse": lambda y, p: reference.root_mean_squared_error(y, p) / y.std(),
    "r2": reference.r2_score,
    "auc": reference.roc_auc_score,
    "accuracy": lambda y, p: reference.accuracy_score(y, p > 0.5),
    "log_loss": reference.log_loss,
    "brier": reference.brier_score_loss,
    "relative_loss": lambda y, p: 1 - reference.d2_log_loss_score(y, p),
}


def score(name, task, targets, predictions, equal_tasks):
    layout = Layout((0 if predictions.shape[1] == 1 else 2,) * 2)
    examples = Examples(layout, np.empty((len(task), 0)), np.arange(len(task)), task, targets)
    values = METRICS[name].values(examples, predictions, scales_of(examples))
    return METRICS[name].overall(*sums(values, task, 2), equal_tasks)


@pytest.mark.parametrize("name", METRICS)
def test_metrics_agree_with_scikit_learn(name):
    rng, task = np.random.default_rng(0), np.repeat([0, 1], [20, 60])
    targets, found = rng.integers(0, 2, 80).astype(float), rng.integers(1, 10, 80) / 10.5
    real = METRICS[name].kinds == {"regression"}
    predictions = found[:, None] if real else np.column_stack([1 - found, found])
    each = [REFERENCES[name](targets[task == t], found[task == t]) for t in (0, 1)]
    assert score(name, task, targets, predictions, True) == pytest.approx(np.mean(each))
    if not METRICS[name].by_task:
        overall = REFERENCES[name](targets, found)
        assert score(name, task, targets, predictions, False) == pytest.approx(overall)


def test_a_task_of_one_class_is_left_out_of_the_mean_auc():
    predictions = np.array([[0.9, 0.1], [0.2, 0.8], [0.5, 0.5], [0.5, 0.5]])
    assert score("auc", np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1.0]), predictions, True) == 1


def test_a_test_file_gives_the_plain_score_and_the_standard_error_of_a_mean():
    totals = np.random.default_rng(0).uniform(1, 2, (30, 1))
    about = {"scheme": "test_file", "in_time": False, "equal_tasks": False}

    def evidence(metric):
        return Evidence(
            about | {"metric": metric}, {"a": totals, "b": 0 * totals}, np.ones((30, 1))
        )

    assert evidence("rmse").score("a") == pytest.approx(np.sqrt(totals.mean()))
    assert evidence("mse").compare("a", "b").std_error == pytest.approx(
        totals.std(ddof=1) / 30**0.5
    )


def test_thinning_uses_every_value_of_every_setting():
    choices = {"hidden": [[], [8]], "decay": [1, 2, 3], "d": [1, 2, 3, 4]}
    picked = thinned(product(**choices), 6)
    assert len({repr(one) for one in picked}) == 6
    assert all(value in [one[key] for one in picked] for key in choices for value in choices[key])
