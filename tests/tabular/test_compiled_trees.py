"""trees.cc gives the same bits as NumPy, which takes its place where there is no compiler."""

from dataclasses import replace

import numpy as np
import pytest

from biaslearn.tabular import forests
from biaslearn.tabular.growing import Growth, grow, shrunk_leaves

pytestmark = pytest.mark.skipif(forests.COMPILED is None, reason="trees.cc was not built")


def grown_shrunk_and_walked(seed):
    rng = np.random.default_rng(seed)
    n_inputs, columns, outputs, copies = rng.integers(1, [12, 4, 4, 4])
    sizes = np.append(rng.choice([0, 1, 2, 7, 60], 4), 30)
    count = sizes.sum()
    inputs = rng.normal(size=(50, n_inputs)).round(rng.choice([0, 3])).astype(np.float32)
    row, targets = rng.integers(50, size=count), rng.normal(size=(count, columns, outputs))
    weights = rng.choice([0.01, 1, 2.5], count)
    growth = Growth(
        pool=np.append(np.arange(n_inputs), [0] * rng.integers(3)).astype(int),
        tried=rng.integers(2, 15),
        min_split=rng.integers(2, 6),
        min_leaf=rng.integers(1, 3),
        max_depth=rng.choice([3, 200]),
        follows_rows=seed % 2 == 1,
    )
    repeated = [np.concatenate([one] * copies) for one in (row, sizes, targets[:, 0], weights)]
    grown = grow(inputs, *repeated, growth, rng)
    labelled = weights[:, None] * (rng.random((count, columns)) < 0.8)
    prior = rng.random((len(sizes), columns, outputs))
    values = shrunk_leaves(grown, targets, labelled, prior, [0, 3.5])
    walked = grown.splits.leaves(inputs, row, np.arange(grown.n_roots)[None])
    own_tree = np.repeat(np.arange(len(sizes)), sizes)
    np.testing.assert_array_equal(walked[np.arange(count), own_tree], grown.leaf[:count])
    return *vars(grown.splits).values(), grown.leaf, values, walked


def test_the_compiled_trees_are_numpys(monkeypatch):
    compiled = [grown_shrunk_and_walked(seed) for seed in range(60)]
    monkeypatch.setattr(forests, "COMPILED", None)
    for seed, found in enumerate(compiled):
        for ours, theirs in zip(found, grown_shrunk_and_walked(seed), strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True, err_msg=f"seed {seed}")


@pytest.mark.parametrize(
    "damage", [{"child": [7, 0, 1]}, {"child": [0, 0, 1]}, {"feature": [5, -1, -1]}]
)
def test_a_damaged_tree_is_refused(damage):
    stump = forests.Splits(np.array([0, -1, -1]), np.zeros(3), np.array([1, 0, 1]))
    walk = np.float32([[-1], [1]]), np.arange(2), np.zeros((1, 1), int)
    assert stump.leaves(*walk).tolist() == [[0], [1]]
    with pytest.raises(IndexError):
        replace(stump, **damage).leaves(*walk)
