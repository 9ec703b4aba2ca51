import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from biaslearn import InputError, select_ensemble
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.stats.metrics import ALIASES

UNGUARDED = {"keep": 1, "sorted_start": 1, "replacement": False, "calibrate": False, "bags": 1}


def library(models=60, rows=300, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, 2, rows)
    errors = rng.normal(size=(models, rows)) * np.linspace(1.5, 5, models)[:, None]
    return expit(truth + errors), (rng.random(rows) < expit(truth)).astype(int)


@pytest.mark.parametrize("name", [name for name in OF_CLASSES if name != "calibration"])
def test_the_ensemble_beats_the_best_model_on_new_rows(name):
    predictions, labels = library(rows=3400)
    selection = select_ensemble(predictions[:, :400], labels[:400], name, bags=4)
    new = np.vstack([selection.predict(predictions[:, 400:]), predictions[:, 400:]])
    assert OF_CLASSES[name].loss(labels[400:], new).argmin() == 0


def test_without_guards_it_is_the_plain_greedy_search():
    predictions, labels = library(models=8)
    chosen, path = [], []
    while len(chosen) < 8:
        errors = {
            index: np.mean((predictions[[*chosen, index]].mean(0) - labels) ** 2)
            for index in set(range(8)) - set(chosen)
        }
        chosen.append(min(errors, key=errors.get))
        path.append(min(errors.values()))
    selection = select_ensemble(predictions, labels, **UNGUARDED)
    assert selection.members.tolist() == sorted(chosen[: np.argmin(path) + 1])
    assert selection.score == pytest.approx(np.sqrt(min(path)))


def test_each_guard_does_its_work():
    predictions, labels = library()

    def weights(library=predictions, targets=labels, **guard):
        return select_ensemble(library, targets, **UNGUARDED | guard).weights

    # Three parts of the first and one of the second cancel, and the third only does harm.
    values = np.arange(5.0)
    biased = values + np.array([[1], [-3], [50]])
    assert weights(biased, values, replacement=True) == pytest.approx([0.75, 0.25, 0])
    assert weights(biased, values).tolist() == [1, 0, 0]
    # The model that would cancel the others' bias is the worst alone.
    lopsided = values + np.r_[np.linspace(1, 1.1, 39), -1.5][:, None]
    assert weights(lopsided, values)[-1] > 0
    assert weights(lopsided, values, keep=0.5)[-1] == 0

    order = np.argsort(((predictions - labels) ** 2).mean(axis=1))
    start = np.flatnonzero(weights(sorted_start=25, steps=0))
    assert len(start) > 1
    assert set(start) == set(order[: len(start)])
    assert np.count_nonzero(weights(bags=20)) > np.count_nonzero(weights())
    assert (weights(bags=5, seed=1) == weights(bags=5, seed=1)).all()
    assert (weights(bags=5, seed=1) != weights(bags=5, seed=2)).any()

    timid = 0.5 + (predictions - 0.5) / 4
    scores = [
        select_ensemble(timid, labels, calibrate=flag, bags=1).score for flag in (True, False)
    ]
    assert scores[0] < scores[1] - 0.03


def test_bagging_does_not_dilute_one_outstanding_model():
    rng = np.random.default_rng(0)
    values = rng.normal(size=100)
    predictions = np.vstack([rng.normal(size=(99, 100)), values])
    assert select_ensemble(predictions, values).weights[-1] == 1


def test_every_form_of_input_gives_the_same_ensemble():
    predictions, labels = library(models=12, rows=12)
    expected = select_ensemble(predictions, labels).predict(predictions)
    frame, pairs = pd.DataFrame(predictions.T), np.stack([1 - predictions, predictions], axis=2)
    assert select_ensemble(frame, labels == 1).predict(frame) == pytest.approx(expected)
    selection = select_ensemble(pairs, labels.tolist())
    assert selection.predict(pairs[selection.members])[:, 1] == pytest.approx(expected)
    own = select_ensemble(predictions, labels, lambda y, p: np.mean((y - p) ** 2))
    assert own.predict(predictions) == pytest.approx(expected)


def test_units_do_not_matter():
    predictions, _ = library()
    values = predictions[:30].mean(axis=0)
    tiny, plain = (select_ensemble(predictions * unit, values * unit) for unit in (1e-15, 1))
    assert tiny.weights == pytest.approx(plain.weights)


@pytest.mark.parametrize("name", OF_CLASSES)
def test_three_classes(name):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=60)
    predictions = softmax(rng.normal(np.eye(3)[labels], 1, (6, 60, 3)), axis=2)
    selection = select_ensemble(predictions, labels, name)
    found = selection.predict(predictions)
    assert found.sum(axis=1) == pytest.approx(1)
    assert OF_CLASSES[name].score(labels, found[None])[0] == pytest.approx(selection.score)


@pytest.mark.parametrize(
    ("predictions", "targets", "options", "message"),
    [
        ([[0.1, np.nan]], [0, 1], {}, "model 0, row 1 is missing"),
        ([[0.1], [0.2]], [0, 1], {}, "do not match"),
        ([0.1, 0.2], [0, 1], {}, r"must be \[models, rows\]"),
        ([[0.1, 0.2]], ["no", "yes"], {}, "targets: must be an array of numbers"),
        ([[0.1, 0.2]], [1, 1], {}, "one class"),
        ([[-3, 2]], [0, 1], {"metric": "roc_area"}, "between 0 and 1"),
        ([[0.1, 0.2]], [1, 2], {"metric": "accuracy"}, "numbered from 0"),
        ([[0.1, 0.2]], [0, 1], {"metric": "area"}, "roc_area"),
        ([[0.1, 0.2]], [0, 1], {"keep": 0}, "keep must be above 0"),
        ([[0.1, 0.2]], [0, 1], {"bags": 2.5}, "bags must be a whole number"),
    ],
)
def test_bad_input_is_named(predictions, targets, options, message):
    with pytest.raises(InputError, match=message):
        select_ensemble(predictions, targets, **options)


@pytest.mark.parametrize(("alias", "name"), ALIASES.items())
def test_a_metric_selects_the_same_under_both_of_its_names(alias, name):
    rng = np.random.default_rng(0)
    labels = np.arange(40) % 2 if name in ("auc", "log_loss") else rng.random(40)
    library = rng.random((6, 40))
    first, second = (select_ensemble(library, labels, metric) for metric in (alias, name))
    assert (first.score, first.weights.tolist()) == (second.score, second.weights.tolist())
