import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from biaslearn.data.splits import grouped_folds, rolling_origin, stratified_folds, time_blocks

labels = st.lists(st.integers(0, 9), min_size=1, max_size=80).map(np.array)


@given(labels, st.integers(2, 6))
def test_every_stratum_is_spread_as_evenly_as_can_be(strata, n_folds):
    folds = stratified_folds(strata, n_folds, np.random.default_rng(0))
    for rows in [strata >= 0, *(strata == stratum for stratum in set(strata))]:
        assert np.ptp(np.bincount(folds[rows], minlength=n_folds)) <= 1


@given(labels, st.integers(2, 6))
def test_a_group_is_never_divided_and_no_fold_is_left_empty(groups, n_folds):
    strata = np.arange(len(groups)) % 3
    folds = grouped_folds(strata, groups, n_folds, np.random.default_rng(0))
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))
    assert len(set(folds)) == min(n_folds, len(set(groups)))


@given(labels, st.integers(1, 12))
def test_blocks_follow_time_and_keep_a_moment_whole(times, n_blocks):
    blocks = time_blocks(times, n_blocks)
    assert set(blocks) == set(range(min(n_blocks, len(set(times)))))
    assert np.all(blocks[:, None] <= blocks, where=times[:, None] <= times)


def test_rolling_origin_tests_the_later_half_from_its_past():
    times = np.random.default_rng(0).permutation(100)
    found = [
        (len(train), times[train].max(), times[test].min(), times[test].max())
        for train, test in rolling_origin(times, 2)
    ]
    assert found == [(50, 49, 50, 74), (75, 74, 75, 99)]
