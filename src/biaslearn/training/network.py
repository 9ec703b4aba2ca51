"""A network as one flat vector of weights. Importing this needs no JAX."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from biaslearn.data.tasks import Loss


@dataclass(frozen=True)
class Network:
    """One task's architecture: a multilayer perceptron, unless a subclass says otherwise.

    Its weights run layer by layer from the input and, within a layer, unit by unit: first the
    unit's incoming weights, then its bias.

    A subclass overrides `outputs`, and `n_parameters` if it needs other weights. It keeps any
    further numbers in fields of a frozen dataclass, and it trains in pure JAX.

    Attributes:
        n_inputs, hidden, n_outputs: the widths of the layers.
        activation: of the hidden units.
        start_scale: the factor on every task's starting weights.

    >>> line = Network(n_inputs=1, hidden=())
    >>> line.outputs(np.array([2.0, 1.0]), np.array([[0.0], [3.0]]), np).tolist()
    [[1.0], [7.0]]
    """

    n_inputs: int
    hidden: tuple[int, ...]
    n_outputs: int = 1
    activation: Literal["tanh", "logistic"] = "tanh"
    start_scale: float = 1.0

    def __post_init__(self) -> None:
        if self.activation not in ("tanh", "logistic"):
            raise ValueError(f"activation is {self.activation!r}, and must be tanh or logistic")
        object.__setattr__(self, "hidden", tuple(self.hidden))  # a list could not be hashed

    @property
    def is_perceptron(self) -> bool:
        """Whether this is no subclass, so that the widths say all that it computes."""
        return type(self) is Network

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
        # The further weights of a subclass are taken to read the inputs.
        fan_in = np.full(self.n_parameters, self.n_inputs)
        fan_in[: len(self.layer_of)] = np.array(self.widths)[self.layer_of[: len(fan_in)]]
        return fan_in**-0.5

    def random_weights(self, rng: np.random.Generator, *shape: int) -> np.ndarray:
        """Weights uniform in ±start_scale/√fan-in, `[*shape, n_parameters]`."""
        return rng.uniform(-1, 1, (*shape, self.n_parameters)) * self._bounds * self.start_scale

    def layers(self, weights: Any) -> list[Any]:
        """Cut [..., n_parameters] into one [..., units, fan_in + 1] for each layer."""
        layers, start = [], 0
        for fan_in, units in pairwise(self.widths):
            stop = start + units * (fan_in + 1)
            layers.append(weights[..., start:stop].reshape(*weights.shape[:-1], units, fan_in + 1))
            start = stop
        return layers

    def activate(self, sums: Any, xp: Any) -> Any:
        """The values of hidden units, from their weighted sums."""
        if self.activation == "tanh":
            return xp.tanh(sums)
        return 0.5 + 0.5 * xp.tanh(sums / 2)  # this form of the logistic cannot overflow

    def activations(self, weights: Any, inputs: Any, xp: Any = np) -> list[Any]:
        """A perceptron's hidden activations and, last, its outputs, each [examples, units]."""
        values, found = xp.asarray(inputs, float), []
        for depth, layer in enumerate(self.layers(weights), start=1):
            values = values @ layer[:, :-1].T + layer[None, :, -1]
            if depth < self.n_layers:
                values = self.activate(values, xp)
            found.append(values)
        return found

    def outputs(self, weights: Any, inputs: Any, xp: Any) -> Any:
        """The forward pass of one net: [examples, n_outputs], before any sigmoid or softmax.

        Args:
            weights: [n_parameters].
            inputs: [examples, n_inputs]. Each row's outputs must depend on that row alone.
            xp: `jax.numpy` in training, and `numpy` in prediction.
        """
        return self.activations(weights, inputs, xp)[-1]

    def predict(
        self, weights: np.ndarray, inputs: np.ndarray, loss: Loss, n_classes: int = 2
    ) -> np.ndarray:
        """One net's values [examples], or its class probabilities [examples, n_classes]."""
        outputs = np.asarray(self.outputs(weights, np.asarray(inputs, float), np))
        if loss == Loss.SQUARED:
            return outputs[:, 0]
        if loss == Loss.SOFTMAX:
            logits = outputs[:, :n_classes]
        else:
            logits = np.column_stack([np.zeros(len(outputs)), outputs[:, 0]])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
