import numpy as np
import pandas as pd
import pytest

from biaslearn.algorithms.bayes_nets.network import BayesNet, fit
from biaslearn.algorithms.bayes_nets.pgmpy_models import to_pgmpy
from biaslearn.errors import InputError
from biaslearn.studies.bayes_nets.distances import arc_errors
from biaslearn.studies.bayes_nets.tasks import (
    bif_text,
    parse_bif,
    reordered,
    task_networks,
    without_arcs,
)

pytest.importorskip("pgmpy")

# 2 → 0 ← 1, so the child comes first.
ARCS = np.array([[0, 0, 0], [1, 0, 0], [1, 0, 0]], dtype=bool)
CHILD = np.array([[0.9, 0.1], [0.5, 0.5], [0.2, 0.8], [0.3, 0.7], [0.6, 0.4], [0.1, 0.9]])
SMALL = BayesNet(ARCS, (CHILD, np.array([[0.25, 0.75]]), np.array([[0.5, 0.3, 0.2]])))
EVERY_ROW = np.argwhere(np.ones((2, 2, 3)))
LEVELS = {"a": ["0", "1"], "b": ["0", "1"], "c": ["0", "1", "2"]}


@pytest.fixture(scope="module")
def alarm():
    return parse_bif("alarm", bif_text("alarm", None))


def test_samples_follow_the_likelihood():
    rows = SMALL.sample(100_000, np.random.default_rng(0))
    seen = np.bincount(np.ravel_multi_index(rows.T, (2, 2, 3))) / len(rows)
    assert seen == pytest.approx(np.exp(SMALL.log_likelihood(EVERY_ROW)), abs=0.004)


def test_fitted_probabilities_equal_pgmpys():
    from pgmpy.parameter_estimator import DiscreteBayesianEstimator

    rows = SMALL.sample(40, np.random.default_rng(1))
    ours = to_pgmpy(fit(ARCS, rows, SMALL.levels, 3.0), LEVELS)
    frame = pd.DataFrame(rows.astype(str), columns=list(LEVELS)).astype("category")
    theirs = DiscreteBayesianEstimator(LEVELS, equivalent_sample_size=3).fit(ours, frame)
    for cpd in theirs.parameters_:
        assert ours.get_cpds(cpd.variable).values == pytest.approx(cpd.values, rel=1e-12)


def test_alarm_as_arrays_has_pgmpys_probabilities(alarm):
    from pgmpy.readwrite import BIFReader

    model = BIFReader(string=bif_text("alarm", None)).get_model()
    assert (len(alarm.arcs), alarm.arcs.sum()) == (37, 46)
    rows = alarm.sample(3, np.random.default_rng(0))
    for row, ours in zip(rows, alarm.log_likelihood(rows), strict=True):
        codes = dict(zip(model.nodes, row, strict=True))
        cells = [cpd.values[tuple(codes[v] for v in cpd.variables)] for cpd in model.get_cpds()]
        assert ours == pytest.approx(np.log(cells).sum(), abs=1e-5)


def test_reordering_keeps_the_distribution():
    order = np.array([2, 0, 1])
    moved = reordered(SMALL, order).log_likelihood(EVERY_ROW[:, order])
    assert moved == pytest.approx(SMALL.log_likelihood(EVERY_ROW))


def test_a_deleted_parent_is_averaged_out():
    deleted = np.zeros((3, 3), dtype=bool)
    deleted[1, 0] = True
    thinner = without_arcs(SMALL, deleted, SMALL.sample(50_000, np.random.default_rng(0)))
    assert np.argwhere(thinner.arcs).tolist() == [[2, 0]]
    assert thinner.tables[0] == pytest.approx(0.25 * CHILD[:3] + 0.75 * CHILD[3:], abs=0.01)


def test_related_tasks_share_most_arcs_and_unrelated_ones_few(alarm):
    for related, least, most in (True, 36, 46), (False, 0, 8):
        first, second = task_networks(alarm, 2, 0.05, related, np.random.default_rng(0))
        assert (first.levels == second.levels).all()
        assert least <= (first.arcs & second.arcs).sum() <= most


def test_edit_distance_counts_a_reversal_once():
    found = np.array([[0, 1, 0], [0, 0, 1], [0, 0, 0]], dtype=bool)
    assert arc_errors(found, ARCS) == {"missing_arcs": 1, "extra_arcs": 1, "reversed_arcs": 1}


def test_absent_and_malformed_networks_are_named(tmp_path):
    with pytest.raises(InputError, match="data_dir"):
        bif_text("nowhere", None)
    with pytest.raises(InputError, match=r"nowhere\.bif does not exist"):
        bif_text("nowhere", str(tmp_path))
    for text in "", "not a network", "variable a {\n}\n":
        with pytest.raises(InputError, match=r"mine\.bif"):
            parse_bif("mine", text)
