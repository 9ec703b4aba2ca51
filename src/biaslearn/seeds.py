"""Random streams that depend on a run's coordinates, never on order, batch or worker."""

from typing import Any

import numpy as np

from biaslearn.digests import digest


def seed_at(*coordinates: Any) -> int:
    return int(digest(*coordinates), 16)


def rng_at(*coordinates: Any) -> np.random.Generator:
    return np.random.default_rng(seed_at(*coordinates))
