import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biaslearn.algorithms.bayes_nets import moves, scores
from biaslearn.algorithms.bayes_nets.network import BayesNet, depths, fit, parents_of
from biaslearn.algorithms.bayes_nets.scores import FamilyScores
from biaslearn.algorithms.bayes_nets.search import MIN_GAIN, climb, climb_apart, joint_score
from biaslearn.algorithms.bayes_nets.tuning import HeldOutFit, Searches, SearchGrid
from biaslearn.studies.bayes_nets.distances import class_distance, equivalence_class

LEVELS = np.array([2, 3, 2, 4])


def draw(seed, tasks, levels=LEVELS, count=150):
    """Rows of tasks that each have a random graph and random tables."""
    rng, drawn = np.random.default_rng(seed), []
    for _ in range(tasks):
        arcs = np.triu(rng.random((len(levels),) * 2) < 0.5, 1)
        tables = [
            rng.dirichlet([0.5] * size, levels[arcs[:, child]].prod())
            for child, size in enumerate(levels)
        ]
        drawn.append(BayesNet(arcs, tuple(tables)).sample(count, rng))
    return drawn


def scorers(seed, tasks, max_parents=3):
    return [FamilyScores(rows, LEVELS, 3.0, max_parents) for rows in draw(seed, tasks)]


def acyclic(arcs):
    return not np.linalg.matrix_power(arcs.astype(int), len(arcs)).any()


def with_state(arcs, first, second, state):
    arcs = arcs.copy()
    arcs[first, second], arcs[second, first] = state == 1, state == 2
    return arcs


@pytest.fixture(scope="module")
def all_graphs():
    graphs = [np.zeros((4, 4), dtype=bool)]
    for pair in itertools.combinations(range(4), 2):
        graphs = [with_state(arcs, *pair, state) for arcs in graphs for state in range(3)]
    graphs = np.array([arcs for arcs in graphs if acyclic(arcs)])
    assert len(graphs) == 543
    return graphs


def test_an_equivalence_class_has_the_arcs_of_all_graphs_that_score_alike(all_graphs):
    task = scorers(0, 1)[0]
    totals = np.array([task.graph(arcs) for arcs in all_graphs])
    classes = [equivalence_class(arcs) for arcs in all_graphs]
    assert len({one.tobytes() for one in classes}) == 185
    for total, found in zip(totals, classes, strict=True):
        assert (found == all_graphs[np.abs(totals - total) < 1e-9].any(0)).all()
    chain = np.eye(3, k=1, dtype=bool)
    assert class_distance(chain, chain.T) == 0
    assert class_distance(chain, with_state(chain, 1, 2, 2)) == 2


def test_held_out_likelihoods_from_the_cache_equal_those_of_whole_networks():
    train, held_out = zip(*(np.split(rows, [100]) for rows in draw(0, 2)), strict=True)
    cached, searches = HeldOutFit(train, held_out, LEVELS, [1, 30]), Searches(train, LEVELS, 3, 3)
    for graphs in searches.apart(0), searches.together(50), searches.together(2, arc_cost=15):
        for size, found in cached.of(graphs).items():
            tasks = zip(graphs, train, held_out, strict=True)
            fits = [fit(arcs, rows, LEVELS, size).log_likelihood(new) for arcs, rows, new in tasks]
            assert found == pytest.approx(np.mean(fits))
    assert searches.together(2, arc_cost=15).sum() < searches.together(2).sum()


def test_scores_without_sharing_equal_pgmpys():
    pytest.importorskip("pgmpy")
    from pgmpy.base import DAG
    from pgmpy.structure_score import BDeu

    tables, names = draw(0, 3), list("abcd")
    tasks = [FamilyScores(rows, LEVELS, 3.0, 3) for rows in tables]
    graphs, expected = climb_apart(tasks), 0.0
    assert graphs.sum() > 4
    for rows, arcs in zip(tables, graphs, strict=True):
        dag = DAG([(names[parent], names[child]) for parent, child in np.argwhere(arcs)])
        dag.add_nodes_from(names)
        frame = pd.DataFrame(rows, columns=names)
        expected += BDeu(frame, equivalent_sample_size=3).score(dag)
    assert joint_score(tasks, graphs, 0.0) == pytest.approx(expected, rel=1e-12)


def test_a_score_is_the_probability_of_the_rows_in_turn():
    rows = np.array([[0, 0], [0, 0], [1, 1], [0, 1]])
    # Each of the 2 × 2 cells starts with one prior count; the third level is never shown.
    expected = np.log(1 / 2 * 2 / 3 * 1 / 2 * 1 / 4)
    assert FamilyScores(rows, np.array([2, 3]), 4.0, 1).family(1, (0,)) == pytest.approx(expected)


def test_a_variable_that_is_constant_in_a_task_earns_no_arc():
    rows = draw(0, 1)[0]
    rows[:, 1], rows[:, 2], rows[:, 3] = 2, rows[:, 0], 0
    assert np.argwhere(climb([FamilyScores(rows, LEVELS, 10.0, 3)], 0.0)[0]).tolist() == [[0, 2]]


def test_gains_counted_in_one_pass_equal_families_scored_one_by_one(monkeypatch):
    monkeypatch.setattr(scores, "_BLOCK_ROWS", 64)
    levels = np.array([5, 4, 4, 3, 2, 1])
    task = FamilyScores(draw(1, 1, levels)[0], levels, 10.0, 5)
    for parents in (), (1,), (0, 1, 2):
        gains = task.toggle_gains(3, parents)
        for other in 0, 1, 2, 4, 5:
            toggled = tuple(sorted(set(parents) ^ {other}))
            assert gains[other] == pytest.approx(task.family(3, toggled) - task.family(3, parents))


@pytest.mark.parametrize("penalty", [0.0, 2.0, 20.0])
def test_exhaustive_search_on_four_variables_bounds_the_greedy_one(all_graphs, penalty):
    differing = (all_graphs[:, None] != all_graphs[None]).sum((2, 3))
    shortfalls = []
    for seed in range(8):
        tasks = scorers(seed, 2)
        first, second = (np.array([task.graph(arcs) for arcs in all_graphs]) for task in tasks)
        best = (first[:, None] + second[None] - penalty * differing).max()
        found = next(
            SearchGrid([penalty], [3.0], arc_cost=0).together(draw(seed, 2), LEVELS)
        ).graphs
        shortfalls.append(best - joint_score(tasks, found, penalty))
    assert min(shortfalls) == pytest.approx(0, abs=1e-8)  # Never above the best, and at times it.


@given(st.integers(0, 1000), st.sampled_from([0.5, 4.0, 30.0]), st.booleans())
def test_the_search_ends_where_no_joint_move_gains(seed, penalty, from_apart):
    tasks = scorers(seed, 3)
    graphs = climb(tasks, penalty, climb_apart(tasks) if from_apart else None)
    assert all(map(acyclic, graphs))
    reached = joint_score(tasks, graphs, penalty)
    for pair in itertools.combinations(range(4), 2):
        options = [[with_state(arcs, *pair, state) for state in range(3)] for arcs in graphs]
        for neighbour in itertools.product(*(filter(acyclic, own) for own in options)):
            assert joint_score(tasks, np.array(neighbour), penalty) < reached + 2 * MIN_GAIN


@pytest.mark.parametrize("count", [3, moves.EXACT_TASKS + 4])
def test_graphs_become_one_as_delta_nears_one(count):
    apart, tied = SearchGrid([0.0, 1e6], [3.0], arc_cost=0).together(draw(2, count), LEVELS)
    assert (apart.graphs != apart.graphs[0]).any()
    assert (tied.graphs == tied.graphs[0]).all()
    assert tied.graphs.any()
    assert depths(tied.graphs[0]).max() < 4


def test_without_a_penalty_a_task_ignores_the_others():
    tables = draw(3, 3)
    alone, beside = (
        next(SearchGrid([0.0], [3.0], arc_cost=0).together(t, LEVELS)) for t in (tables[:1], tables)
    )
    assert (alone.graphs[0] == beside.graphs[0]).all()


def test_limits_on_parents_and_table_size_hold(monkeypatch):
    def largest_table():
        graphs = climb(scorers(4, 3), 1.0)
        return max(LEVELS[[*parents_of(g, c), c]].prod() for g in graphs for c in range(4))

    assert climb(scorers(4, 3), 1.0).sum(1).max() > 1
    assert climb(scorers(4, 3, max_parents=1), 1.0).sum(1).max() == 1
    assert largest_table() > 8
    monkeypatch.setattr(scores, "MAX_TABLE_CELLS", 8)
    assert largest_table() <= 8


def test_a_cost_on_arcs_thins_the_separate_graphs():
    free, costly, barred = (climb_apart(scorers(5, 3), cost).sum() for cost in (0, 15, 1e6))
    assert free > costly > barred == 0


@given(st.integers(0, 1000), st.floats(0, 5))
def test_the_move_for_many_tasks_lies_between_simple_moves_and_the_exact_one(seed, weight):
    rng, pairs, tasks = np.random.default_rng(seed), 10, 5
    states = rng.integers(3, size=(pairs, tasks))
    gains = rng.normal(0, 5, (pairs, tasks, 3))
    gains[rng.random(gains.shape) < 0.1] = -np.inf
    np.put_along_axis(gains, states[..., None], 0.0, axis=2)

    def gain_of(after):
        own = np.take_along_axis(gains, after[..., None], axis=2).sum((1, 2))
        return own - weight * (moves.differences(after) - moves.differences(states))

    exact, exact_states = moves.among_all_states(gains, states, weight)
    quick, quick_states = moves.towards_one_state(gains, states, weight)
    assert exact == pytest.approx(gain_of(exact_states), abs=1e-9)
    assert quick == pytest.approx(gain_of(quick_states), abs=1e-9)
    assert (quick <= exact + 1e-5).all()
    for state, moved in itertools.product(range(3), [*np.eye(tasks, dtype=bool), True]):
        assert (quick >= gain_of(np.where(moved, state, states)) - 1e-5).all()
