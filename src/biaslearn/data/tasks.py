"""Tasks as training sees them: numbers only."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np


class Loss(IntEnum):
    """How a net's outputs are read and judged. The fused kernel uses the same numbers."""

    SIGMOID_SQUARED = 0  # labels 0 and 1; squared error of a sigmoid, as in the paper
    SQUARED = 1  # real targets; squared error of a linear output
    LOGISTIC = 2  # labels 0 and 1; cross-entropy of a sigmoid
    SOFTMAX = 3  # labels 0 to n_classes - 1; cross-entropy of the first n_classes outputs


@dataclass(frozen=True, eq=False)
class Task:
    """Examples of one task.

    Tasks that hold the very same `inputs` array share one copy of it in training.

    Attributes:
        inputs: finite numbers, [examples, features].
        targets: [examples]; NaN marks a missing label, which training and scoring ignore.
        weights: [examples], each one's factor in the loss, with a mean of 1 over the labelled ones.
    """

    inputs: np.ndarray
    targets: np.ndarray
    loss: Loss = Loss.SIGMOID_SQUARED
    n_classes: int = 2
    weights: np.ndarray | None = None


TaskSet = Sequence[Task]
