import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("JAX_NUMPY_RANK_PROMOTION", "raise")
# As in a study's jobs. Threads that spin on busy cores make small fits many times slower.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which lies beside the checkout and is not part of it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder
