"""How a method is tuned on a user's table, where the study's grid would not suit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class TableGrid:
    """The default keeps the method's own grid.

    Attributes:
        changes: to the method's grid, given the examples, the tasks, and whether to be quick.
        private: 1 if all weights are private and 0 if all are shared. Decay grows by the number
            of tasks to this power, since the loop averages it over the tasks.
        needs_hidden: it would share nothing, or everything, in a net with no hidden layer.
        decays: c adds c times the squared weights to the loss summed over rows, as ridge does.
            These suit up to 30 inputs, and grow in proportion beyond.
        job: methods with the same label train in one process; by default each has its own.
    """

    changes: Callable[[float, int, bool], Mapping[str, Any]] = lambda examples, tasks, quick: {}
    private: float = 0.5
    needs_hidden: bool = False
    decays: tuple[float, ...] = (30.0, 3.0, 0.1)
    job: str = ""
