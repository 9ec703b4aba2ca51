import numpy as np
import pytest

from biaslearn.studies.kinds import resolve
from biaslearn.studies.paper.tasks import boolean_functions, tasks_of

PAPER = resolve({}, "paper")


@pytest.fixture(scope="module")
def tasks():
    return tasks_of(PAPER | {"input_coding": "centred", "n_functions": 126})


def test_the_paper_has_these_many_inputs_and_functions():
    family = boolean_functions(PAPER)
    assert (family.n_possible_inputs, family.n_possible_functions) == (15_444, 126)


def test_all_five_thousand_inputs_differ_and_have_four_to_ten_ones(tasks):
    parts = [
        tasks.task(tasks.names[0], dataset, part).inputs
        for dataset in range(1, 6)
        for part in ("test", "validation", "train")
    ]
    assert [len(part) for part in parts] == [500, 200, 300] * 5
    inputs = np.concatenate(parts)
    assert len(np.unique(inputs, axis=0)) == 5000
    assert set(np.unique(inputs)) == {-1, 1}
    assert set((inputs > 0).sum(axis=1)) == set(range(4, 11))


def test_a_function_is_its_truth_table_over_the_count_of_ones(tasks):
    raw = tasks_of(PAPER | {"input_coding": "raw", "n_functions": 126})
    task = raw.task("f0110100", 2, "train")
    assert task.targets.tolist() == np.isin(task.inputs.sum(axis=1), [5, 6, 8]).tolist()
    assert task.targets.tolist() == tasks.task("f0110100", 2, "train").targets.tolist()


def test_functions_are_distinct_and_not_constant(tasks):
    assert len(set(tasks.names)) == 126
    assert not set(tasks.names) & {"f0000000", "f1111111"}


@pytest.mark.parametrize("size", [3, 6])
def test_combinations_cut_the_functions_into_disjoint_groups(tasks, size):
    groups = tasks.combinations(size)
    assert {len(group) for group in groups} == {size}
    assert sorted(name for group in groups for name in group) == sorted(tasks.names)


def test_a_smaller_training_set_is_the_start_of_a_larger(tasks):
    small, large = (tasks.task("f0110100", 1, "train", size).inputs for size in (50, 300))
    assert small.tolist() == large[:50].tolist()


def test_tasks_on_the_same_rows_hold_the_same_array(tasks):
    first, second = (tasks.task(name, 1, "train", 50).inputs for name in tasks.names[:2])
    assert first is second


def test_another_seed_draws_other_functions():
    assert set(tasks_of(PAPER | {"seed": 1}).names) != set(tasks_of(PAPER | {"seed": 2}).names)
