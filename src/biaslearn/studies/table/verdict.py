"""The tests, and the answer that follows from them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.stats.adjust import holm_table
from biaslearn.stats.result import ALPHA, Comparison
from biaslearn.studies.table.evidence import (
    BEST_SEPARATE,
    BEST_SHARING,
    ENSEMBLE,
    PROCEDURES,
    RECOMMENDED,
    About,
    Evidence,
    variant_name,
)
from biaslearn.studies.table.task_gains import sizes_table, tasks_table
from biaslearn.studies.table.ways import ways_table

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the evidence says: the verdict, and the tests behind it."""

    evidence: Evidence

    @property
    def about(self) -> About:
        return self.evidence.about

    @property
    def recommended(self) -> str:
        return self.about["final_choices"][RECOMMENDED]

    @cached_property
    def primary(self) -> Comparison | None:
        """The sharing procedure minus the separate one; None if no sharing was tried."""
        if BEST_SHARING not in self.evidence.totals:
            return None
        return self.evidence.compare(BEST_SHARING, BEST_SEPARATE)

    @property
    def split(self) -> str:
        """How the test rows were set apart: `random`, `grouped`, `time` or `test`."""
        about = self.about
        if about["test"] or about["time"]:
            return "test" if about["test"] else "time"
        is_grouped = about["dependence"]["is_grouped"] if "dependence" in about else about["group"]
        return "grouped" if is_grouped else "random"

    @property
    def control(self) -> str:
        methods = self.about["methods"]
        return next((name for name in methods if methods[name]["side"] == "control"), "mean")

    def gain(self, test: Comparison) -> tuple[float, float, float]:
        return self.evidence.gain(test)

    def winner(self, test: Comparison, p_value: float) -> int:
        """1 if the first is significantly better, −1 if it is worse, and else 0."""
        return int(np.sign(self.gain(test)[0])) if p_value < ALPHA else 0

    def clearly_better(self, test: Comparison) -> bool:
        # The same gain in every fold has no p-value, but leaves no doubt.
        return self.winner(test, 0 if test.std_error == 0 else test.p_value) > 0

    @property
    def verdict(self) -> str:
        winner = self.winner(self.primary, self.primary.p_value) if self.primary else 0
        # Pooling the tasks' averages gains a little even on shuffled targets.
        if winner > 0 and self.clearly_better(self.evidence.compare(BEST_SHARING, self.control)):
            return "helps"
        return "harms" if winner < 0 else "no_evidence"

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Holm's adjustment runs within the methods, and within each doubtful column's roles."""
        families = [[(name, BEST_SEPARATE) for name in self.about["methods"]]]
        if self.primary:
            families[:0] = [[(BEST_SHARING, BEST_SEPARATE)], [(BEST_SHARING, self.control)]]
        if ENSEMBLE in self.about:
            families.append([(ENSEMBLE, RECOMMENDED)])
        for column in self.about["roles"]:
            unused, as_input = (variant_name(column, role) for role in ("unused", "input"))
            families.append([(as_input, unused), (RECOMMENDED, unused), (RECOMMENDED, as_input)])
        tests = {
            (family, *pair): self.evidence.compare(*pair)
            for family, pairs in enumerate(families)
            for pair in pairs
        }
        return holm_table(["family", "method", "versus"], tests, ["family"]).drop(columns="family")

    @cached_property
    def tasks(self) -> pd.DataFrame:
        return tasks_table(self.evidence)

    @cached_property
    def sizes(self) -> pd.DataFrame:
        return sizes_table(self.evidence)

    @cached_property
    def ways(self) -> pd.DataFrame:
        return ways_table(self.evidence)

    @property
    def simplest(self) -> str | None:
        """The simplest way of sharing that is not shown to be behind the best, if sharing helps."""
        if self.verdict != "helps":
            return None
        return self.ways["method"][~self.ways["is_behind"]].iloc[0]

    @cached_property
    def importance(self) -> pd.DataFrame | None:
        """The features, most important first; None if the evidence is of version 1."""
        if "model" not in self.about:
            return None
        frame = pd.DataFrame(self.about["model"]["importance"], columns=["feature", "importance"])
        frame = frame.astype({"importance": float})
        return frame.sort_values("importance", ascending=False, kind="stable", ignore_index=True)

    def role_scores(self, column: str) -> dict[str, float]:
        names = {role: variant_name(column, role) for role in ("input", "unused")}
        return {r: self.evidence.score(n) for r, n in (names | {"output": RECOMMENDED}).items()}

    def to_json(self) -> dict[str, Any]:
        evidence, about = self.evidence, self.about
        tried = [name for name, method in about["methods"].items() if method["side"] != "control"]
        others = [name for name in (*PROCEDURES, self.control) if name in evidence.totals]
        content = {
            "format_version": FORMAT_VERSION,
            "verdict": self.verdict,
            "split": self.split,
            "simplest": self.simplest,
            "recommended": self.recommended,
            "recommended_score": evidence.score(RECOMMENDED),
            "recommended_settings": about["methods"][self.recommended]["settings"],
            "metric": about["metric"],
            "higher_is_better": evidence.metric.higher_is_better,
            "scores": {name: evidence.score(name) for name in tried},
            "procedures": {name: evidence.score(name) for name in others if name not in tried},
            "skipped": about["skipped"],
            "warnings": about["warnings"],
        }
        content |= {key: about[key] for key in ("horizon", "time_limit") if about.get(key)}
        if "model" in about and about["model"].get("holds"):
            content["model_holds"] = about["model"]["holds"]
        if about["main"] is not None:
            content["main"] = list(about["tasks"])[about["main"]]
        if self.primary:
            content |= zip(("gain", "ci_low", "ci_high"), self.gain(self.primary), strict=True)
            content["p_value"] = self.primary.p_value
            content["detectable_gain"] = self.primary.detectable_difference
        if ENSEMBLE in about:
            test = evidence.compare(ENSEMBLE, RECOMMENDED)
            gain = dict(zip(("gain", "ci_low", "ci_high"), self.gain(test), strict=True))
            content[ENSEMBLE] = {"score": evidence.score(ENSEMBLE), **gain, **about[ENSEMBLE]}
        if about["roles"]:
            content["doubtful"] = {
                column: {"role": role, "scores": self.role_scores(column)}
                for column, role in about["roles"].items()
            }
        return _without_nan(content)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(inner) for key, inner in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
