import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from small_tables import LINEAR, LONG, collected, reported, sites

from biaslearn.cli import main
from biaslearn.tabular.blending import losses
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.metrics import METRICS, kinds_of, scales_of, sums


@pytest.mark.parametrize("classes", [(0, 0, 0, 0), (2, 2, 2, 2), (3, 0, 2, 0)])
def test_many_models_at_once_score_as_each_alone(classes):
    rng, layout = np.random.default_rng(0), Layout(classes, equal_tasks=classes[0] > 0)
    # Task 1 has no example, and task 3's labels never vary.
    task = np.repeat([0, 2, 3], [20, 9, 2])
    targets = rng.integers(2, size=31) * (task < 3) * 1.0
    examples = Examples(layout, np.empty((31, 0)), np.arange(31), task, targets)
    predictions = softmax(rng.normal(size=(4, 31, 3)), axis=2)[..., : layout.width]
    scales = scales_of(examples)
    for metric in (one for one in METRICS.values() if kinds_of(layout) <= one.kinds):
        summed = [sums(metric.values(examples, one, scales), task, 4) for one in predictions]
        expected = [metric.sign * metric.overall(*pair, layout.equal_tasks) for pair in summed]
        assert losses(metric, examples, scales, predictions) == pytest.approx(expected)


def test_the_saved_ensemble_is_the_one_scored_and_never_saw_test_labels(tmp_path):
    frame, saved = sites(rows=40), []
    train, test = frame.iloc[::2], frame.iloc[1::2]
    for name, rows in (("scrambled", test.assign(y=-test["y"])), ("true", test)):
        rows.to_csv(path := tmp_path / f"{name}.csv", index=False)
        options = (*LONG, *LINEAR, "--ensemble", "--test", path)
        run = reported if name == "true" else collected
        result = run(train, tmp_path / name, *options)
        saved.append((tmp_path / name / "out/ensemble/model.npz").read_bytes())
    assert saved[0] == saved[1]

    out, verdict = result
    assert main(["predict", str(out / "ensemble"), str(path), "--out", str(out / "p.csv")]) == 0
    found = pd.read_csv(out / "p.csv")
    error = np.sqrt(np.mean((found["prediction"] - found["y"]) ** 2))
    assert error == pytest.approx(verdict["ensemble"]["score"], rel=1e-5)
    assert error < 1.2 * verdict["recommended_score"]
    assert sum(member["weight"] for member in verdict["ensemble"]["members"]) == pytest.approx(1)
    assert "Ensemble selection" in (out / "report.html").read_text()
