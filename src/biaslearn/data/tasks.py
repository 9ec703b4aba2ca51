"""Tasks as training sees them: numbers only."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np


class Loss(IntEnum):
    """How a net's outputs are read and judged. The fused kernel uses the same numbers.

    Attributes:
        SIGMOID_SQUARED: for the labels 0 and 1, the squared error of a sigmoid, as in the paper.
        SQUARED: for real targets, the squared error of a linear output.
        LOGISTIC: for the labels 0 and 1, the cross-entropy of a sigmoid.
        SOFTMAX: for the labels 0 to n_classes − 1, the cross-entropy of so many outputs.

    >>> Task(np.eye(2), np.array([1.5, -0.5]), Loss.SQUARED).loss.name
    'SQUARED'
    """

    SIGMOID_SQUARED = 0
    SQUARED = 1
    LOGISTIC = 2
    SOFTMAX = 3


@dataclass(frozen=True, eq=False)
class Task:
    """Examples of one task.

    Tasks that hold the very same `inputs` array share one copy of it in training.

    Attributes:
        inputs: finite numbers, [examples, features].
        targets: [examples]; NaN marks a missing label, which training and scoring ignore.
        weights: [examples], each one's factor in the loss, with a mean of 1 over the labelled ones.
        loss, n_classes: how the outputs are judged, and the classes of `Loss.SOFTMAX`.

    >>> Task(inputs=np.eye(3), targets=np.array([0, 1, np.nan])).loss.name
    'SIGMOID_SQUARED'
    """

    inputs: np.ndarray
    targets: np.ndarray
    loss: Loss = Loss.SIGMOID_SQUARED
    n_classes: int = 2
    weights: np.ndarray | None = None


TaskSet = Sequence[Task]
