import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from sklearn import metrics as reference

from biaslearn.algorithms.ensembles.calibration import Calibration
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES

RNG = np.random.default_rng(0)
LABELS = RNG.integers(2, size=240)
SMOOTH = expit(RNG.normal(LABELS - 0.5, 1, (3, 240)))
TIED = np.vstack([SMOOTH.round(1).clip(0.1, 0.9), np.full(240, 0.3), np.full(240, 0.3), SMOOTH[0]])


@pytest.mark.parametrize("predictions", [SMOOTH, TIED])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("accuracy", lambda y, p: reference.accuracy_score(y, p > 0.5)),
        ("f_score", lambda y, p: reference.f1_score(y, p > 0.5)),
        ("roc_area", reference.roc_auc_score),
        ("average_precision", reference.average_precision_score),
        ("squared_error", reference.root_mean_squared_error),
        ("cross_entropy", reference.log_loss),
    ],
)
def test_metrics_equal_scikit_learns(name, expected, predictions):
    found = OF_CLASSES[name].score(LABELS, predictions)
    assert found == pytest.approx([expected(LABELS, one) for one in predictions])


def test_three_classes_are_averaged_as_scikit_learn_does():
    labels = RNG.integers(3, size=90)
    shares = softmax(RNG.normal(np.eye(3)[labels]), axis=1)
    expected = {
        "accuracy": reference.accuracy_score(labels, shares.argmax(1)),
        "f_score": reference.f1_score(labels, shares.argmax(1), average="macro"),
        "roc_area": reference.roc_auc_score(labels, shares, multi_class="ovr"),
        "average_precision": reference.average_precision_score(labels, shares),
        "cross_entropy": reference.log_loss(labels, shares),
    }
    found = {name: OF_CLASSES[name].score(labels, shares[None])[0] for name in expected}
    assert found == pytest.approx(expected)


def test_the_other_three_by_hand():
    labels = np.array([1, 0, 1, 0, 1, 0, 0, 0])
    predictions = np.array([[0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1], [0.375] * 8])
    # The top quarter holds one positive in two; the top three hold two; windows are of four rows.
    expected = {
        "lift": [0.5 / 0.375, 1],
        "break_even": [2 / 3, 0.375],
        "calibration": [np.mean([1.0, 0.5, 0.0, 0.5, 0.0]) / 4, 0],
    }
    for name, values in expected.items():
        assert OF_CLASSES[name].score(labels, predictions) == pytest.approx(values)


@pytest.mark.parametrize("name", OF_CLASSES)
def test_the_order_of_tied_rows_never_matters(name):
    order, score = np.argsort(LABELS), OF_CLASSES[name].score
    assert score(LABELS[order], TIED[:, order]) == pytest.approx(score(LABELS, TIED))


def test_calibration_undoes_a_distortion_and_survives_degenerate_models():
    rng = np.random.default_rng(1)
    truth = rng.uniform(0.05, 0.95, 20000)
    labels = (rng.random(20000) < truth).astype(int)
    library = np.stack([expit(0.3 * logit(truth) + 1), 1 - truth, 0 * truth, labels])
    found = Calibration.fit(library, labels).apply(library)
    assert np.abs(found - [truth, truth, 0 * truth + labels.mean(), labels]).max() < 0.02
