"""Choosing among candidates. Nothing here ever sees a test label."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

# What tells one candidate from another, as JSON values.
Settings = Mapping[str, Any]
Score = tuple[float, float]


def rank(score: Score, criterion: str = "error") -> Score:
    """A sort key for validation (error, loss): by error with ties to the loss, or by loss alone."""
    error, loss = score
    if not (math.isfinite(error) and math.isfinite(loss)):
        return math.inf, math.inf
    # Rounding makes equal counts of errors tie, whatever order they were summed in.
    return (round(error, 6) if criterion == "error" else 0.0), loss


def choose(scores: Sequence[Score], criterion: str = "error") -> int | None:
    """The index of the best score, the first among equals; None if every candidate diverged."""
    ranks = [rank(score, criterion) for score in scores]
    best = min(range(len(ranks)), key=ranks.__getitem__, default=None)
    return None if best is None or math.isinf(ranks[best][1]) else best
