"""Values so far from all the others that they are more likely slips than measurements."""

from typing import NamedTuple

import numpy as np

# A span is the whole range of the other values.
OUTLIER_SPANS = 10
# About the most that a normal sample's range is, in interquartile ranges.
_NORMAL_TAIL = 6
# So few, as in a sparse column of counts, hardly show a scale; they get a far wider margin.
_FEW_VALUES = 5


class UsualRange(NamedTuple):
    """An outlier lies more than `margin` below `low` or above `high`."""

    low: float
    high: float
    margin: float

    def excludes(self, values: np.ndarray) -> np.ndarray:
        return (values < self.low - self.margin) | (values > self.high + self.margin)


def usual_range(values: np.ndarray, spans: float = OUTLIER_SPANS) -> UsualRange:
    """The range of the values that are not outliers. `values` has no NaN and is not empty.

    It starts without the few most extreme values, and takes in every value within its margin until
    none is left. The margin grows with the length of the tail, so a skewed column is kept whole.
    """
    ordered = np.sort(values)
    extremes = max(min(3, len(ordered) // 10), len(ordered) // 100)
    near = ordered[extremes : len(ordered) - extremes]
    if near[0] == near[-1]:
        near = ordered
    while True:
        distinct, span = np.unique(near), float(near[-1] - near[0])
        if len(distinct) < _FEW_VALUES:
            stretch = float(OUTLIER_SPANS)
        else:
            stretch = span / float(np.ptp(np.quantile(distinct, [0.25, 0.75]))) / _NORMAL_TAIL
        margin = min(spans * span * max(stretch, 1), 1e300)
        usual = UsualRange(float(near[0]), float(near[-1]), margin)
        if len(wider := ordered[~usual.excludes(ordered)]) <= len(near):
            return usual
        near = wider


def outliers(values: np.ndarray, spans: float = OUTLIER_SPANS) -> np.ndarray:
    """Which values are outliers among the rest. NaN is none."""
    if not len(present := values[~np.isnan(values)]):
        return np.zeros(len(values), bool)
    return usual_range(present, spans).excludes(values)
