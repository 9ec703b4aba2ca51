"""What a prediction costs."""

import time
from collections.abc import Callable
from typing import Any

TIMED_ROWS = 1000


def seconds_a_call(function: Callable[..., Any], *arguments: Any) -> float:
    """CPU time, over enough calls for the clock to show it."""
    began, calls = time.process_time(), 0
    while (spent := time.process_time() - began) < 0.02 or not calls:
        function(*arguments)
        calls += 1
    return spent / calls
