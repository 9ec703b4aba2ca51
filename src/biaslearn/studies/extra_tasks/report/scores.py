"""A study's stored scores, the paired tests on them, and the rules that turn tests into claims."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.report.page import Page
from biaslearn.stats.adjust import holm_table
from biaslearn.stats.paired import corrected_resampled_t
from biaslearn.stats.result import Comparison
from biaslearn.studies.common.claims import PROTOCOLS, Claim, Protocol
from biaslearn.studies.common.protocols import Gain, Headline
from biaslearn.studies.common.rules import decide

REDUCTION = ["reduction", "reduction_low", "reduction_high"]
CARE = "Adam with a tuned weight decay"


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
    def gain(self) -> Gain:
        """The share of the other's error that is saved."""
        return Gain.of_reduction(self.test, self.base)

    def __str__(self) -> str:
        return self.gain.text


def interval(test: Comparison, digits: int = 2) -> str:
    mean, low, high = (f"{x:.{digits}f}" for x in (test.mean_difference, test.ci_low, test.ci_high))
    return f"{mean} (95%: {low} to {high})"


@dataclass(frozen=True, eq=False)
class TrialScores:
    """The rows of one of a study's tables of scores, or some of them."""

    config: Config
    folder: Path
    scores: pd.DataFrame

    @classmethod
    def read(cls, config: Config, folder: Path, name: str = "scores.csv") -> "TrialScores":
        """The first release had one protocol and one training size, and no column for either."""
        scores = pd.read_csv(folder / name)
        implied = {"protocol": "tuned", "train_rows": config.get("train_rows", 0)}
        return cls(
            config, folder, scores.assign(**{k: scores.get(k, v) for k, v in implied.items()})
        )

    def at(self, **values: Any) -> "TrialScores":
        """The rows with these values in these columns; None stands for any."""
        rows = self.scores
        for column, value in values.items():
            rows = rows if value is None else rows[rows[column] == value]
        return replace(self, scores=rows)

    def values(self, column: str) -> list[Any]:
        return sorted(self.scores[column].unique().tolist())

    @property
    def levels(self) -> list[Any]:
        return self.values("level")

    def by_protocol(self) -> dict[Protocol, "TrialScores"]:
        return {
            name: self.at(protocol=name) for name in PROTOCOLS if name in self.values("protocol")
        }

    def conditions(self) -> Iterator[tuple[tuple, "TrialScores"]]:
        """Each protocol, level and training size, with its rows."""
        for key, rows in self.scores.groupby(["protocol", "level", "train_rows"]):
            yield key, replace(self, scores=rows)

    def errors(self, method: str, level: Any = None, task: str | None = None) -> pd.Series:
        """For each trial, the mean over whichever of level and task is not given."""
        return (
            self.at(method=method, level=level, task=task).scores.groupby("trial")["error"].mean()
        )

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
        """Each pair in each condition, with Holm's adjustment over all those of a protocol."""
        found = {
            (*condition, task, method, versus): own.contrast(method, versus, task=task)
            for condition, own in self.conditions()
            for method, versus, task in pairs
        }
        names = ["protocol", "level", "train_rows", "task", "method", "versus"]
        frame = holm_table(names, {key: one.test for key, one in found.items()}, ["protocol"])
        frame[REDUCTION] = [(c.gain.mean, c.gain.low, c.gain.high) for c in found.values()]
        frame["detectable"] = [
            one.test.detectable_difference / (one.base or float("nan")) for one in found.values()
        ]
        last = ["train_rows", "protocol"]
        return frame[[*frame.columns.drop(last), *last]]

    def headline(self, claim: str, published: str, method: str, versus: str) -> Headline:
        """That `method` has less error than `versus`, under each protocol."""
        parts = self.by_protocol()
        gains = {name: part.contrast(method, versus).gain for name, part in parts.items()}
        if len(parts) == 1:
            return Headline(claim, published, gains)
        bases = {name: part.errors(versus) for name, part in parts.items()}
        saved = [(bases[n] - part.errors(method)) / bases[n].mean() for n, part in parts.items()]
        baseline = Contrast(self.test(bases["tuned"], bases["source"]), bases["source"].mean())
        shift = Gain.of_difference(self.test(*saved))
        care = f"{CARE} and weight of the extra tasks" if "extra_weight" in self.scores else CARE
        return Headline(claim, published, gains, care=care, shift=shift, baseline=baseline.gain)

    def each_protocol(self, claim_of: Callable[["TrialScores"], Claim]) -> list[Claim]:
        return [replace(claim_of(part), protocol=name) for name, part in self.by_protocol().items()]

    def controls(self, claim: str, control: str, baseline: str, real: str) -> list[Claim]:
        """The claim on the arm `control` under each protocol."""
        return self.each_protocol(
            lambda own: _control_claim(
                claim, own.contrast(control, baseline), own.contrast(real, control)
            )
        )


def _control_claim(claim: str, control: Contrast, beyond: Contrast) -> Claim:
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


@dataclass(frozen=True, eq=False)
class ReportSpec:
    """What one system's report says, tests and claims.

    Attributes:
        arms: what each is; the first is the baseline.
        pairs: those to test at each level.
        headlines: the rows of the opening table. Their claims are among `claims`.
        source, unknown: what the protocol `source` does, and what it had to guess.
        axis: the name of the levels; empty where there is only one.
    """

    title: str
    setting: str
    arms: Mapping[str, str]
    pairs: Sequence[Pair]
    headlines: Sequence[Headline]
    claims: Sequence[Claim]
    axis: str = ""
    source: str = ""
    unknown: Sequence[str] = ()

    def add_sections(self, page: Page, results: TrialScores) -> None:
        """Add any sections that only this system has."""
