"""Four Boolean tasks on eight bits, all built on the parity of bits 2 to 6."""

import numpy as np

from biaslearn.data.tasks import Loss
from biaslearn.errors import InputError
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.extra_tasks.systems.base import Arm, Sample, System

NAMES = ("B1 or parity", "not B1 or parity", "B1 and parity", "not B1 and parity")
PATTERNS = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)


def labels_of(bits: np.ndarray) -> np.ndarray:
    first, parity = bits[:, 0], bits[:, 1:6].sum(axis=1) % 2 == 1
    return np.column_stack([first | parity, ~first | parity, first & parity, ~first & parity])


class Parity(System):
    """The patterns that neither train nor validate are the test."""

    keys = ("train_sizes", "validation_rows")
    level_key = "train_sizes"
    metric = "error_rate"

    def check(self, config: Config) -> None:
        if max(config["train_sizes"]) + config["validation_rows"] >= len(PATTERNS):
            raise InputError(
                "train_sizes: with validation_rows, leaves none of 256 patterns to test"
            )

    def arms(
        self, config: Config, level: int, trial: int, rng: np.random.Generator
    ) -> dict[str, Arm]:
        parts = np.split(rng.permutation(PATTERNS), [level, level + config["validation_rows"]])
        rows = [(2.0 * bits - 1, labels_of(bits).astype(float)) for bits in parts]
        sample = Sample.of_rows(dict.fromkeys(NAMES, Loss.LOGISTIC), rows)
        return {
            "alone": Arm(sample.first(1), "alone"),
            **{f"with_{count}": Arm(sample.first(1 + count), "main") for count in (1, 2, 3)},
            "shuffled": Arm(sample.shuffled(rng), "main"),
        }
