"""A study's stored scores, the paired tests on them, and the rules that turn tests into claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.stats.adjust import holm_table
from biaslearn.stats.paired import corrected_resampled_t
from biaslearn.stats.result import Comparison
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.rules import below_zero, decide

REDUCTION = ["reduction", "reduction_low", "reduction_high"]


class Pair(NamedTuple):
    """Two arms to compare, on one task or else on the mean over tasks."""

    method: str
    versus: str
    task: str | None = None


@dataclass(frozen=True)
class Contrast:
    """One arm's error minus another's; `base` is the other's mean error."""

    test: Comparison
    base: float

    @property
    def reduction(self) -> tuple[float, float, float]:
        """The share of the other's error that is saved, and the ends of its 95% interval."""
        scale = -1 / self.base if self.base else float("nan")
        test = self.test
        return test.mean_difference * scale, test.ci_high * scale, test.ci_low * scale

    def __str__(self) -> str:
        saved, least, most = (0.0 - 100 * share for share in self.reduction)
        return f"error {saved:+.1f}% (95%: {most:+.1f} to {least:+.1f})"


def interval(test: Comparison, digits: int = 2) -> str:
    mean, low, high = (f"{x:.{digits}f}" for x in (test.mean_difference, test.ci_low, test.ci_high))
    return f"{mean} (95%: {low} to {high})"


@dataclass(frozen=True, eq=False)
class Results:
    config: Config
    folder: Path

    @cached_property
    def scores(self) -> pd.DataFrame:
        return pd.read_csv(self.folder / "scores.csv")

    @property
    def levels(self) -> list[Any]:
        return sorted(self.scores["level"].unique().tolist())

    def errors(self, method: str, level: Any = None, task: str | None = None) -> pd.Series:
        """For each trial, the mean over whichever of level and task is not given."""
        rows = self.scores[self.scores["method"] == method]
        for column, value in (("level", level), ("task", task)):
            rows = rows if value is None else rows[rows[column] == value]
        return rows.groupby("trial")["error"].mean()

    def test(self, first: pd.Series, second: Any = 0.0) -> Comparison:
        """The paired t test; corrected where the trials are folds of one table."""
        folds = self.config.get("folds")
        return corrected_resampled_t(first, second, test_to_train=1 / (folds - 1) if folds else 0)

    def contrast(
        self, method: str, versus: str, level: Any = None, task: str | None = None
    ) -> Contrast:
        ours, theirs = (self.errors(name, level, task) for name in (method, versus))
        return Contrast(self.test(ours, theirs), float(theirs.mean()))

    def comparisons(self, pairs: Sequence[Pair]) -> pd.DataFrame:
        """Each pair at each level, with Holm's adjustment over them all."""
        found = {
            (level, task, method, versus): self.contrast(method, versus, level, task)
            for level in self.levels
            for method, versus, task in pairs
        }
        tests = {key: contrast.test for key, contrast in found.items()}
        frame = holm_table(["level", "task", "method", "versus"], tests)
        frame[REDUCTION] = [contrast.reduction for contrast in found.values()]
        return frame


def gain_claim(claim: str, published: str, found: Contrast) -> Claim:
    return Claim(claim, published, str(found), *below_zero(found.test))


def control_claim(claim: str, control: Contrast, beyond: Contrast) -> Claim:
    """`control` is the control against learning alone, and `beyond` the real tasks against it."""
    control_gains = control.test.ci_high < 0
    return Claim(
        f"Control: {claim}",
        "not tested in the talk",
        f"control against alone: {control}; real tasks against the control: {beyond}",
        decide(replicated=not control_gains and beyond.test.ci_high < 0, refuted=control_gains),
        "Not replicated if the control beats learning alone, by its 95% interval. Otherwise "
        "replicated if the real tasks beat the control, and inconclusive if they do not",
    )
