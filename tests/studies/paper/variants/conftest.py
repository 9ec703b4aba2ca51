import pytest

from biaslearn.pipeline.store import Store
from biaslearn.studies.kinds import KINDS, resolve


@pytest.fixture(scope="session")
def tiny():
    """Changes that make the paper's design take a moment."""
    return {
        "n_functions": 6,
        "n_datasets": 2,
        "architectures": [[1, 4]],
        "training": {"max_epochs": 100, "patience": 50},
    }


@pytest.fixture(scope="session")
def run_study(tmp_path_factory):
    """Do a study's steps in this process, and give its config and its folder."""

    def run(given):
        config, folder = resolve(given, "study.yaml"), tmp_path_factory.mktemp(given["kind"])
        kind, store = KINDS[config["kind"]], Store(folder)
        batches = kind.plan(config)
        for batch in batches:
            store.save(batch, kind.compute(config, batch, store))
        kind.collect(config, batches, store, folder)
        kind.report(config, folder, folder)
        return config, folder

    return run
