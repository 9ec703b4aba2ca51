import pandas as pd
import pytest

from biaslearn import InputError
from biaslearn.studies.kinds import KINDS, resolve
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.train import cells
from biaslearn.studies.paper.variants.transfer_train import new_trial, source_trial


@pytest.fixture(scope="module")
def given(tiny):
    return {
        "kind": "transfer",
        "seed": 1,
        "n_sources": 6,
        "n_new": 2,
        "source_size": 200,
        "train_sizes": [5, 10, 20, 40],
        "design": tiny
        | {"n_functions": 16, "methods": ["separate", "frozen_layers"]}
        | {"architectures": [[1, 8]], "training": {"max_epochs": 1000, "patience": 500}},
        "claims": [{"claim": "c", "method": "frozen_layers", "versus": ["separate"]}],
    }


@pytest.fixture(scope="module")
def study(given, run_study):
    return run_study(given)


def test_only_new_tasks_are_scored_and_they_gain(study):
    config, folder = study
    scores = pd.read_csv(folder / "scores.csv")
    groups = tasks_of(config["design"]).combinations(8)
    assert set(scores["task"]) == {name for group in groups for name in group[6:]}
    means = scores.query("train_size == 40").groupby("method")["error"].mean()
    assert means["frozen_layers"] < means["separate"] - 0.05
    assert len(pd.read_csv(folder / "claims.csv")) == 4


def test_no_row_serves_two_purposes(given):
    config = resolve(given, "")
    settings, tasks = KINDS[config["kind"]].plan(config)[0].settings, tasks_of(config["design"])
    cell = cells(tasks, 8)[0]
    source, new = source_trial(settings, cell), new_trial(settings, 1, cell[2][-1], 40)
    parts = [source.train, source.validation, new.train, new.validation]
    parts.append([tasks.task(cell[2][-1], 1, "test")])
    rows = {row.tobytes() for part in parts for row in part[0].inputs}
    assert len(rows) == 200 + 200 + 40 + 40 + 500


def test_a_report_refuses_scores_with_a_row_missing(study, tmp_path):
    config, folder = study
    pd.read_csv(folder / "scores.csv")[:-1].to_csv(tmp_path / "scores.csv")
    with pytest.raises(InputError, match="one error for each"):
        KINDS[config["kind"]].report(config, tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"methods": ["separate", "shared_layers"]}, "cannot learn a new task alone"),
        ({"train_sizes": [50]}, "design.train_sizes: follows from"),
    ],
)
def test_bad_design(given, change, message):
    with pytest.raises(InputError, match=message):
        resolve(given | {"design": given["design"] | change}, "")
