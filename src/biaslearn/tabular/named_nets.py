"""Nets whose forward pass is that of a subclass of `Network`.

The model names the subclass and holds its fields, never its code. A name is looked up among the
classes that are built in or that the user has loaded, so no file can choose what is imported.
"""

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from biaslearn import methods
from biaslearn.errors import InputError
from biaslearn.messages import shown
from biaslearn.tabular.models import Nets, loss_of, padded
from biaslearn.training.network import Network

_CHECKED_ROWS = 8


@dataclass(frozen=True, eq=False)
class Architecture:
    """A subclass of `Network`, as plain data.

    Attributes:
        method: the name of the method that gave it.
        name, fields: the class, and the (name, value) pairs from which it is made.
        weights, inputs, outputs: one forward pass, by which the class is recognised.
    """

    method: str
    name: str
    fields: tuple[tuple[str, Any], ...]
    weights: np.ndarray
    inputs: np.ndarray
    outputs: np.ndarray

    @classmethod
    def of(cls, method: str, network: Network, weights: np.ndarray) -> "Architecture":
        made_from = [field.name for field in dataclasses.fields(network) if field.init]
        fields = tuple((name, getattr(network, name)) for name in made_from)
        inputs = np.random.default_rng(0).normal(size=(_CHECKED_ROWS, network.n_inputs))
        outputs = np.asarray(network.outputs(weights, inputs, np))
        return cls(method, type(network).__name__, fields, weights, inputs, outputs)


@dataclass(frozen=True, eq=False)
class NamedNets:
    """A net for each task. But for `architecture`, the attributes are those of `Nets`."""

    classes: tuple[int, ...]
    architecture: Architecture
    weights: np.ndarray
    shift: np.ndarray
    scale: np.ndarray

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        network, classes = _network(self.architecture), self.classes[task]
        inputs = padded(inputs, network.n_inputs)
        found = network.predict(self.weights[task], inputs, loss_of(classes), classes)
        return found if classes else self.shift[task] + self.scale[task] * found[:, None]


def nets_of(
    method: str,
    network: Network,
    classes: tuple[int, ...],
    weights: np.ndarray,
    shift: np.ndarray,
    scale: np.ndarray,
) -> Nets | NamedNets:
    """The model of the nets that a method trained."""
    if network.is_perceptron:
        return Nets(classes, network.widths, weights, shift, scale, network.activation)
    return NamedNets(classes, Architecture.of(method, network, weights[0]), weights, shift, scale)


@lru_cache(maxsize=64)
def _network(stored: Architecture) -> Network:
    if stored.method in methods.names():
        methods.get(stored.method)  # loads the file that defines the class
    named = [cls for cls in _subclasses(Network) if cls.__name__ == stored.name]
    for cls in named:
        # Another class of that name may have other fields, or need other weights.
        with contextlib.suppress(TypeError, ValueError, IndexError):
            network = cls(**dict(stored.fields))
            outputs = network.outputs(stored.weights, stored.inputs, np)
            if np.allclose(outputs, stored.outputs, rtol=1e-4, atol=1e-6):
                return network
    whose = f"the network {shown(stored.name)} of the method {shown(stored.method)}"
    if named:
        raise InputError(
            f"{whose} no longer computes what it did in training; use the plug-in as it was then, "
            "or run compare again"
        )
    raise InputError(
        f"the model uses {whose}, whose code it does not hold; give --plugin FILE again, or in "
        "Python import that file"
    )


def _subclasses(base: type[Network]) -> Iterator[type[Network]]:
    for cls in base.__subclasses__():
        yield cls
        yield from _subclasses(cls)
