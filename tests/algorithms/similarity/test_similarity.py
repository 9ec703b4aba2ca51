import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster
from sklearn.metrics import adjusted_rand_score, mutual_info_score

from biaslearn.algorithms.similarity import measures
from biaslearn.algorithms.similarity.figures import tree_of
from biaslearn.algorithms.similarity.learning import learn_similarity
from biaslearn.data.tasks import Loss, Task
from biaslearn.training.network import Network


@pytest.mark.parametrize("shape", [np.asarray, lambda x: np.sin(1.5 * x)], ids=["linear", "curved"])
def test_clustering_recovers_planted_groups_whose_outputs_are_uncorrelated(shape):
    rng = np.random.default_rng(7)
    inputs, groups = rng.normal(size=(600, 11)), np.arange(9) % 3
    # A group's tasks are orthogonal mixtures of the same three terms.
    mixtures = np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3
    terms = shape(inputs)
    outputs = np.column_stack(
        [terms[:, 3 * g : 3 * g + 3] @ mixtures[t // 3] for t, g in enumerate(groups)]
    )
    outputs = outputs / outputs.std(axis=0) + rng.normal(0, 0.3, outputs.shape)
    tasks = [Task(inputs, column, Loss.SQUARED) for column in outputs.T]

    sharing = learn_similarity(Network(11, (18,)), tasks, tasks, 300, seed=0)
    others = [f(outputs, [0] * 9) for f in (measures.correlation, measures.mutual_information)]
    pairs = measures.pairs_frame(list("abcdefghi"), [sharing.similarity, *others])
    assert pairs["correlation"].abs().max() < 0.15
    assert adjusted_rand_score(groups, fcluster(tree_of(pairs), 3, "maxclust")) == 1
    assert sharing.agreement > 0.8


def test_similarity_ignores_signs_scales_and_units_that_never_vary():
    network = Network(2, (3,))
    trunk = [1, 0, 0, 0, 1, 0, 0, 0, 5]
    heads = [[1, 0, 9, 0], [-7, 0, 0, 3], [0, 1, 9, 0], [1, 1, 0, 0]]
    inputs = np.array([[1, 1], [-1, 1], [1, -1], [-1, -1]])
    found = measures.unit_similarity(network, np.array([trunk + h for h in heads], float), inputs)
    np.testing.assert_allclose(found[0], [1, 1, 0, 0.5**0.5], atol=1e-12)


def test_mutual_information_is_that_of_the_rows_in_common_less_its_bias():
    rng = np.random.default_rng(0)
    first = rng.integers(3, size=400).astype(float)
    second = ((first > 0) ^ (rng.random(400) < 0.2)).astype(float)
    first[:50], second[-30:] = np.nan, np.nan
    outputs = np.column_stack([first, second, np.full(400, np.nan)])
    found = measures.mutual_information(outputs, [3, 2, 0])
    expected = mutual_info_score(first[50:-30], second[50:-30]) - (3 - 1) * (2 - 1) / (2 * 320)
    assert found[0, 1] == found[1, 0] == pytest.approx(expected)
    assert np.isnan(found[2]).all()
    assert np.isnan(measures.correlation(outputs, [3, 2, 0])[0, 1])


def test_mutual_information_sees_what_correlation_misses():
    x, noise = np.random.default_rng(0).normal(size=(2, 3000))
    outputs = np.column_stack([x, x**2, noise])
    nats = measures.mutual_information(outputs, [0] * 3)
    assert nats[0, 1] > 1 > 0.01 > nats[0, 2]
    assert abs(measures.correlation(outputs, [0] * 3)[0, 1]) < 0.1
