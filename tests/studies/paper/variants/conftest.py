import pytest

from biaslearn.studies.kinds import run_in_process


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
        folder = tmp_path_factory.mktemp(given["kind"])
        return run_in_process(given, folder), folder

    return run
