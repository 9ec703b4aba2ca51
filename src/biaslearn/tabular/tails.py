"""A smooth transform that draws in long tails, for validation to choose or to leave."""

from dataclasses import dataclass

import numpy as np

from biaslearn.data.encoding import long_tails
from biaslearn.tabular.models import ModelStep

# In robust deviations. The transform is nearly the identity near 0, and tends to this bound.
_BOUND = 2.5


@dataclass(frozen=True, eq=False)
class Tails(ModelStep):
    """The inputs whose variance comes from a few rows, with their medians and robust deviations.

    One such row can decide a slope. Whether it should is for validation to say: the row may be a
    slip, or it may be large and true.
    """

    columns: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, inputs: np.ndarray) -> "Tails":
        is_long, centre, scale = long_tails(inputs)
        return cls(np.flatnonzero(is_long), centre[is_long], scale[is_long])

    def inputs(self, given: np.ndarray, task: np.ndarray) -> np.ndarray:
        """A copy, in which each of these columns is a bounded, rising function of itself."""
        standard = (given[:, self.columns] - self.centre) / self.scale
        smoothed = given.copy()
        smoothed[:, self.columns] = _BOUND * np.tanh(standard / _BOUND)
        return smoothed
