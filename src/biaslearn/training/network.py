"""A network as one flat vector of weights, in NumPy, for planning and for prediction."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from biaslearn.data.tasks import Loss


def _logistic(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(values / 2)  # this form cannot overflow


@dataclass(frozen=True)
class Network:
    """An architecture.

    Its weights run layer by layer from the input and, within a layer, unit by unit: first the
    unit's incoming weights, then its bias.

    Attributes:
        activation: of the hidden units.
        start_scale: the factor on every task's starting weights.
    """

    n_inputs: int
    hidden: tuple[int, ...]
    n_outputs: int = 1
    activation: Literal["tanh", "logistic"] = "tanh"
    start_scale: float = 1.0

    def __post_init__(self) -> None:
        if self.activation not in ("tanh", "logistic"):
            raise ValueError(f"activation is {self.activation!r}, and must be tanh or logistic")

    @cached_property
    def widths(self) -> tuple[int, ...]:
        return (self.n_inputs, *self.hidden, self.n_outputs)

    @property
    def n_layers(self) -> int:
        """The number of layers with weights, which counts the output layer."""
        return len(self.hidden) + 1

    @cached_property
    def layer_of(self) -> np.ndarray:
        """For each weight, its layer, counting from 0 at the input."""
        sizes = [(fan_in + 1) * units for fan_in, units in pairwise(self.widths)]
        return np.repeat(np.arange(self.n_layers), sizes)

    @property
    def n_parameters(self) -> int:
        return len(self.layer_of)

    @cached_property
    def _bounds(self) -> np.ndarray:
        return np.array(self.widths)[self.layer_of] ** -0.5

    def random_weights(self, rng: np.random.Generator, *shape: int) -> np.ndarray:
        """Weights uniform in ±start_scale/√fan-in, [*shape, n_parameters]."""
        return rng.uniform(-1, 1, (*shape, self.n_parameters)) * self._bounds * self.start_scale

    def layers(self, weights: Any) -> list[Any]:
        """Cut [..., n_parameters] into one [..., units, fan_in + 1] for each layer."""
        layers, start = [], 0
        for fan_in, units in pairwise(self.widths):
            stop = start + units * (fan_in + 1)
            layers.append(weights[..., start:stop].reshape(*weights.shape[:-1], units, fan_in + 1))
            start = stop
        return layers

    def activations(self, weights: np.ndarray, inputs: np.ndarray) -> list[np.ndarray]:
        """One net's hidden activations and, last, its linear outputs, each [examples, units]."""
        values, found = inputs.astype(np.float64), []
        for depth, layer in enumerate(self.layers(weights), start=1):
            values = values @ layer[:, :-1].T + layer[:, -1]
            if depth < self.n_layers:
                values = np.tanh(values) if self.activation == "tanh" else _logistic(values)
            found.append(values)
        return found

    def predict(
        self, weights: np.ndarray, inputs: np.ndarray, loss: Loss, n_classes: int = 2
    ) -> np.ndarray:
        """One net's values [examples], or its class probabilities [examples, n_classes]."""
        outputs = self.activations(weights, inputs)[-1]
        if loss == Loss.SQUARED:
            return outputs[:, 0]
        if loss == Loss.SOFTMAX:
            logits = outputs[:, :n_classes]
        else:
            logits = np.column_stack([np.zeros(len(outputs)), outputs[:, 0]])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
