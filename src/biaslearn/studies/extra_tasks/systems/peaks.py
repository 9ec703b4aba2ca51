"""The 120 tasks "if A > 0.5 then B else C", over the ordered triples of six variables."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from biaslearn.data.tasks import Loss, TaskSet
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.extra_tasks.systems.base import Arm, Sample, System, part_sizes

TRIPLES = np.array(list(permutations(range(6), 3)))
NAMES = ["{}?{}:{}".format(*("ABCDEF"[index] for index in triple)) for triple in TRIPLES]
# The tasks on A, B and C. The variables are drawn alike, so these stand for any three.
SIX = np.flatnonzero(TRIPLES.max(axis=1) < 3).tolist()
_CLUSTERING = [("measure", "U20"), ("pairs", "U20"), ("rank_correlation", "f8")]


def targets_of(variables: np.ndarray) -> np.ndarray:
    gate, high, low = (variables[:, column] for column in TRIPLES.T)
    return np.where(gate > 0.5, high, low)


def coded(variables: np.ndarray, width: int) -> np.ndarray:
    """Each variable as it is, or as a Gaussian peak over `width` inputs that a net must decode."""
    if width == 1:
        return (variables - 0.5) * 12**0.5
    peaks = np.exp(-0.5 * (width * (variables[..., None] - np.linspace(0, 1, width))) ** 2)
    return (peaks - peaks.mean(axis=-1, keepdims=True)).reshape(len(variables), -1)


def shared_variables() -> np.ndarray:
    """How many variables each pair of tasks has in common."""
    uses = np.eye(6, dtype=int)[TRIPLES].sum(axis=1)
    return uses @ uses.T


def true_correlation() -> np.ndarray:
    """The exact correlations, from the 64 ways for six variables to lie either side of 0.5."""
    sides = np.arange(64)[:, None] >> np.arange(6) & 1
    read = np.where(sides[:, TRIPLES[:, 0]], TRIPLES[:, 1], TRIPLES[:, 2])
    means = np.take_along_axis(sides, read, axis=1) / 2 - 0.25
    same = (read[:, :, None] == read[:, None, :]).mean(axis=0)
    return 12 * (means.T @ means / 64 + same / 48)


def _rotated(sample: Sample, rng: np.random.Generator) -> Sample:
    """Rotate each task's inputs, which leaves it as hard to learn alone but unlike the others."""
    width = sample.train[0].inputs.shape[1]
    rotations = np.linalg.qr(rng.normal(size=(len(sample.names), width, width))).Q

    def rotated(tasks: TaskSet) -> TaskSet:
        return [replace(t, inputs=t.inputs @ q) for t, q in zip(tasks, rotations, strict=True)]

    return Sample(sample.names, *map(rotated, (sample.train, sample.validation, sample.test)))


class Peaks(System):
    keys = ("inputs_per_variable", "train_rows", "validation_rows", "test_rows")
    optional_keys = ("source", "six_tasks", "more_train_rows")
    level_key = "inputs_per_variable"
    metric = "nmse"
    seconds = 4.0

    def arms(
        self, config: Config, level: int, trial: int, rng: np.random.Generator
    ) -> dict[str, Arm]:
        sizes = part_sizes(config)
        parts = [own.random((n, 6)) for own, n in zip(rng.spawn(3), sizes, strict=True)]
        rows = [(coded(part, level), targets_of(part)) for part in parts]
        sample = Sample.of_rows(dict.fromkeys(NAMES, Loss.SQUARED), rows)
        if not config.get("six_tasks"):
            return {
                "alone": Arm(sample, "alone"),
                "together": Arm(sample, "together"),
                "unrelated": Arm(_rotated(sample, rng), "together"),
            }
        six, each = sample.only(SIX), range(len(SIX))
        return {
            "alone": Arm(six, "alone"),
            "six": Arm(six, "together", apart=each),
            "together": Arm(sample, "together", apart=SIX),
            "unrelated": Arm(_rotated(six, rng), "together", apart=each),
        }

    def extras(self, arms: Mapping[str, Arm], models: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """How well each measure of similarity, from training rows, ranks the shared variables."""
        from scipy.stats import spearmanr

        from biaslearn.algorithms.similarity import measures

        train = arms["together"].sample.train
        outputs, real = np.column_stack([task.targets for task in train]), [0] * len(train)

        def similarity(arm: str) -> np.ndarray:
            net = models[arm]
            return measures.unit_similarity(net.network, net.weights, train[0].inputs)

        learned = similarity("together")
        control = {} if "six" in arms else {"unrelated": similarity("unrelated")}
        matrices = {
            "learned": learned,
            "correlation": measures.correlation(outputs, real),
            "mutual_information": measures.mutual_information(outputs, real),
        }
        every = np.triu(np.ones_like(learned, bool), 1)
        subsets = {"all": every, "uncorrelated": every & (np.abs(true_correlation()) < 1e-9)}
        rows = [
            (measure, name, spearmanr(np.abs(matrix[pairs]), shared_variables()[pairs]).statistic)
            for measure, matrix in (matrices | control).items()
            for name, pairs in subsets.items()
        ]
        return {
            "names": np.array(NAMES),
            "relations": np.array(list(matrices.values()), np.float32),
            "clustering": np.array(rows, _CLUSTERING),
        }
