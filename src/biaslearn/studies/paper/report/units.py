"""How a report words and formats errors: as rates for two classes, as MSE for a regression."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple


class ErrorUnit(NamedTuple):
    """The words and formats of one kind of error.

    Attributes:
        measure: what an error is called, after "test" or "validation".
        factor: turns a stored error into the number that is shown.
        largest: the highest stored error that is possible.
        axis, difference_axis: what follows the measure in a figure's label.
        differences_in: the unit of a difference, in a sentence.
        error_format, difference_format: of a stored error, and of a difference times `factor`.
    """

    measure: str
    factor: float
    largest: float
    axis: str
    difference_axis: str
    differences_in: str
    error_format: str
    difference_format: str

    def error(self, value: float) -> str:
        return format(value, self.error_format)

    def difference(self, value: float) -> str:
        return format(self.factor * value, self.difference_format).replace("-", "−")


RATE = ErrorUnit(
    "error", 100, 1, " (%)", " (points)", "percentage points of test error", ".2%", "+.2f"
)
MSE = ErrorUnit("MSE", 1, math.inf, "", "", "test MSE", "#.4g", "+#.3g")


def unit_of(config: Mapping[str, Any]) -> ErrorUnit:
    return MSE if config.get("task_kind") == "regression" else RATE
