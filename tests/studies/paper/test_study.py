"""A tiny study of the paper's design, computed and collected without Snakemake."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from biaslearn.errors import InputError
from biaslearn.pipeline.store import Store
from biaslearn.studies.kinds import KINDS, resolve
from biaslearn.studies.paper.plan import among, choices
from biaslearn.studies.paper.tasks import StudyTasks, tasks_of
from biaslearn.studies.paper.train import cells, network_named, trial_for

KIND = KINDS["boolean"]

TINY = {
    "seed": 5,
    # Nets this small and brief learn from centred inputs only.
    "input_coding": "centred",
    "n_functions": 8,
    "n_datasets": 2,
    "train_sizes": [50],
    "combination_sizes": [4],
    "architectures": [[], [1, 4]],
    "training": {"max_epochs": 100, "patience": 50},
    "grids": {
        "family_discovery": {"weights": [0.01], "max_rounds": 2},
        "affine_manifold": {"architectures": [[1, 4]], "dimensions": [1], "lambdas": [0, 0.1]},
    },
}
CELL = ["method", "dataset", "combination"]
SCORE = ["validation_error", "validation_mse"]


def run(folder, given=TINY):
    study, store = resolve(given, "tiny"), Store(folder)
    batches = KIND.plan(study)
    for batch in batches:
        store.save(batch, KIND.compute(study, batch, store))
    KIND.collect(study, batches, store, folder)
    return study


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    study = run(folder)
    return (
        study,
        folder,
        pd.read_csv(folder / "scores.csv"),
        pd.read_parquet(folder / "runs.parquet"),
    )


def test_the_papers_study_has_the_papers_runs():
    study = resolve({}, "paper")
    runs = Counter()
    for batch in KIND.plan(study):
        runs[batch.settings["method"]] += len(cells(tasks_of(study), batch.settings["n_tasks"]))
    assert (runs["separate"], runs["shared_layers"], runs["family_discovery"]) == (
        10350,
        17100,
        2250,
    )
    chosen = study["grids"]["affine_manifold"]["architectures"]
    assert {size: len(listed) for size, listed in chosen.items()} == {"50": 8, "100": 10, "300": 1}


def test_each_choice_has_the_best_validation_score(finished):
    _, _, scores, runs = finished
    assert len(scores) == 4 * 2 * 8
    for method, keys in [("separate", ["dataset", "task"]), *[(m, CELL) for m in TINY["grids"]]]:
        settings = ["architecture", "components", "lambda"]
        own = runs[runs["method"] == method].groupby([*keys, *settings], dropna=False)
        best = own[SCORE].mean().round(9).sort_values(SCORE).groupby(keys).first()
        chosen = scores[scores["method"] == method].groupby(keys)[SCORE].mean()
        np.testing.assert_allclose(chosen, best, atol=1e-6)


def test_family_discovery_takes_the_architecture_that_did_best_apart(finished):
    _, _, scores, runs = finished
    apart = runs[runs["method"] == "separate"]
    for (_, dataset, _), rows in scores[scores["method"] == "family_discovery"].groupby(CELL):
        theirs = apart[(apart["dataset"] == dataset) & apart["task"].isin(rows["task"])]
        best = theirs.groupby("architecture")[SCORE].mean().round(9).sort_values(SCORE).index[0]
        assert set(rows["architecture"]) == {best}


def assert_models_give_the_errors(study, folder, activation):
    tasks, scores = tasks_of(study), pd.read_csv(folder / "scores.csv")
    settings = {"tasks": tasks.settings, "activation": activation}
    with np.load(folder / "models.npz", allow_pickle=False) as models:
        nets = np.split(models["weights"], models["start"][1:-1])
    for weights, row in zip(nets, scores.itertuples(), strict=True):
        for part, error in (("test", row.error), ("validation", row.validation_error)):
            task = tasks.task(row.task, row.dataset, part)
            outputs = network_named(settings, row.architecture).activations(weights, task.inputs)[
                -1
            ]
            assert np.mean((outputs[:, 0] > 0) != task.targets) == pytest.approx(error)


def test_the_stored_models_give_the_stored_errors(finished):
    assert_models_give_the_errors(*finished[:2], "tanh")


def test_other_units_optimiser_and_start_reach_every_result(finished, tmp_path):
    training = TINY["training"] | {"optimiser": "momentum", "learning_rate": 2}
    given = TINY | {"activation": "logistic", "start_scale": 4, "training": training}
    study = run(tmp_path, given)
    assert_models_give_the_errors(study, tmp_path, "logistic")
    with np.load(tmp_path / "models.npz") as models:
        assert set(models["activation"]) == {"logistic"}
    measured = pd.read_csv(tmp_path / "diagnostics.csv")
    assert measured.query("measurement == 'saturation'")["value"].between(0, 1).all()


@pytest.mark.parametrize(
    "change",
    [
        {"activation": "logistic"},
        {"start_scale": 2},
        {"training": TINY["training"] | {"optimiser": "momentum"}},
    ],
)
def test_each_such_key_makes_every_batch_a_new_one(change):
    before, after = (
        {batch.key for batch in KIND.plan(resolve(given, "tiny"))}
        for given in (TINY, TINY | change)
    )
    assert not before & after


def test_scrambling_test_labels_changes_no_choice(finished, tmp_path, monkeypatch):
    honest = StudyTasks.task

    def scrambled(self, function, dataset, part, size=None):
        task = honest(self, function, dataset, part, size)
        shuffled = np.random.default_rng(0).permutation(task.targets)
        return replace(task, targets=shuffled) if part == "test" else task

    monkeypatch.setattr(StudyTasks, "task", scrambled)
    run(tmp_path)
    before, after = finished[2], pd.read_csv(tmp_path / "scores.csv")
    pd.testing.assert_frame_equal(before.drop(columns="error"), after.drop(columns="error"))
    assert (before["error"] != after["error"]).mean() > 0.5


def test_a_diverged_candidate_is_passed_over_and_all_diverging_is_an_error(finished, tmp_path):
    study, folder, _, _ = finished
    batches, store = KIND.plan(study), Store(tmp_path)
    for batch in batches:
        store.save(batch, Store(folder).load(batch))

    def diverge(batch):
        arrays = store.load(batch)
        status = np.full(len(arrays["status"]), "diverged")
        store.save(batch, arrays | {"status": status, "error": 0 * arrays["error"]})

    first, second = among(batches, choices(study))["affine_manifold", 50, 4]
    diverge(first)
    KIND.collect(study, batches, store, tmp_path)
    chosen = pd.read_csv(tmp_path / "scores.csv")["lambda"].dropna()
    assert set(chosen) == {second.settings["candidate"]["lambda"]}
    diverge(second)
    with pytest.raises(InputError, match="every candidate of affine_manifold diverged"):
        KIND.collect(study, batches, store, tmp_path)


@pytest.mark.parametrize(("same_start", "n_starts"), [(False, 8), (True, 1)])
def test_separate_nets_start_alike_only_if_asked(same_start, n_starts):
    study = resolve(TINY | {"same_start": same_start}, "tiny")
    planned = choices(study)
    for batch in (planned["separate", 50, 4][0], planned["family_discovery", 50, 4][0].needs[0]):
        first_dataset = [cell for cell in cells(tasks_of(study), 1) if cell[0] == 1]
        assert len({trial_for(batch.settings, cell).seed for cell in first_dataset}) == n_starts
