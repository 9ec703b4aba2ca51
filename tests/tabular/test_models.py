from pathlib import Path

import numpy as np
import pytest
from sklearn import ensemble

from biaslearn.errors import InputError
from biaslearn.files import read_arrays, write_arrays
from biaslearn.methods.private_path import PrivatePath
from biaslearn.tabular.models import predict_rows
from biaslearn.tabular.saving import (
    FORMAT_VERSION,
    SavedModel,
    from_arrays,
    json_array,
    json_of,
    to_arrays,
)
from biaslearn.tabular.trees import from_scikit_learn
from biaslearn.training.network import Network

STORED = Path(__file__).with_name("model_v1.npz")


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("categorical", [None, [0]])
def test_stored_trees_predict_as_scikit_learn_does(classes, categorical):
    rng = np.random.default_rng(0)
    task, inputs = rng.integers(0, 40, 1500), rng.normal(size=(1500, 3)).astype(np.float32)
    y = inputs[:, 0] * rng.normal(size=40)[task] + rng.normal(size=40)[task]
    kind = ensemble.HistGradientBoostingRegressor
    if classes:
        y, kind = np.digitize(y, [0, 1][: classes - 1]), ensemble.HistGradientBoostingClassifier
    design = np.column_stack([task, inputs])
    booster = kind(max_iter=6, categorical_features=categorical).fit(design, y)
    trees = from_scikit_learn(booster, classes, np.arange(40), np.zeros(40), np.ones(40))
    assert (trees.subset >= 0).any() == bool(categorical)

    stages = list((booster.staged_predict_proba if classes else booster.staged_predict)(design))
    for rounds in (2, 6):
        stored = from_arrays(to_arrays(trees.first(rounds), "m"), "m")
        for one in range(40):
            found = stored.predict(inputs[task == one], one)
            np.testing.assert_allclose(found.ravel(), stages[rounds - 1][task == one].ravel())


def test_a_model_of_the_first_format_still_predicts_the_same():
    saved = SavedModel.load(STORED)
    assert (saved.schema.tasks, saved.encoder.names) == (("s0", "s1"), ["x0"])
    # A constant of 3 or 4, averaged with a line of slope 2 or a stump at 0 of ±1.
    inputs = np.array([[-1.0], [2.0]], np.float32)
    assert predict_rows(saved.model, inputs, 0).ravel().tolist() == [0.5, 3.5]
    assert predict_rows(saved.model, inputs, 1).ravel().tolist() == [1.5, 2.5]


def test_a_newer_damaged_or_foreign_model_is_refused(tmp_path):
    arrays, path = read_arrays(STORED, 1), tmp_path / "model.npz"
    foreign = json_array(json_of(arrays["model"]) | {"model": "os:system"})
    for changes, version, message in [
        ({}, FORMAT_VERSION + 1, "newer"),
        ({"model": foreign}, 1, "unknown type 'os:system'"),
        ({"about": json_array({})}, 1, "not a biaslearn model"),
    ]:
        write_arrays(path, arrays | changes, version)
        with pytest.raises(InputError, match=message):
            SavedModel.load(tmp_path)
    path.write_bytes(STORED.read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged"):
        SavedModel.load(tmp_path)


def test_the_trunk_and_the_private_path_meet_only_at_the_output():
    method, network = PrivatePath(), Network(3, (5, 4))
    settings = {"private_units": 2, "private_decay": 0.0}
    learned, fixed = method.start(np.random.default_rng(0), network, 2, settings)
    inputs = np.random.default_rng(1).normal(size=(6, 3))

    def last_hidden(task, **changes):
        weights = np.asarray(method.weights(learned | changes, fixed))
        return network.activations(weights[task], inputs)[-2]

    same_in_both = np.isclose(last_hidden(0), last_hidden(1)).all(axis=0)
    assert same_in_both.tolist() == [True, True, False, False]
    unmoved = np.isclose(last_hidden(0), last_hidden(0, shared=-learned["shared"] + 1)).all(axis=0)
    assert unmoved.tolist() == [False, False, True, True]
