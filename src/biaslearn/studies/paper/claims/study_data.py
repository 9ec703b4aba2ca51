"""What the claims are judged on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from biaslearn.stats.design import describe

# What was measured, in words, and whether the claim holds; None if that is not settled.
Finding = tuple[str, bool | None]

# A sharing method makes one choice for each value of these columns.
CHOICE = ["train_size", "combination_size", "dataset", "combination"]


class NotAddressedError(Exception):
    """The study lacks the method, size or grid that a claim is about."""


@dataclass(frozen=True, eq=False)
class StudyData:
    """A study's config, scores and diagnostics."""

    config: Mapping[str, Any]
    scores: pd.DataFrame
    diagnostics: pd.DataFrame

    def tasks(self, method: str, **where: int) -> pd.DataFrame:
        """A method's scores, one row for each chosen model and task."""
        return _matching(self.scores, "scores", {"method": method, **where})

    def choices(self, method: str, **where: int) -> pd.DataFrame:
        """One row for each model that a sharing method chose."""
        return self.tasks(method, **where).drop_duplicates(CHOICE)

    def measured(self, measurement: str, method: str, **where: int) -> pd.DataFrame:
        coordinates = {"measurement": measurement, "method": method, **where}
        return _matching(self.diagnostics.dropna(subset="value"), "diagnostics", coordinates)


def grid_of(config: Mapping[str, Any], method: str) -> Mapping[str, Any]:
    return config.get("grids", {}).get(method, {})


def architectures_of(config: Mapping[str, Any], method: str) -> list[list[list[int]]]:
    """For each training size, the architectures that a method chose from."""
    own = grid_of(config, method).get("architectures") or config["architectures"]
    return [own[str(size)] if isinstance(own, Mapping) else own for size in config["train_sizes"]]


def hidden_sizes(architecture: str) -> list[int]:
    return [] if architecture == "none" else [int(size) for size in architecture.split("-")]


def _matching(frame: pd.DataFrame, what: str, coordinates: Mapping[str, Any]) -> pd.DataFrame:
    for name, value in coordinates.items():
        frame = frame[frame[name] == value]
    if frame.empty:
        raise NotAddressedError(f"no {what} with {describe(coordinates)}")
    return frame
