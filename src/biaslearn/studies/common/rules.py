"""Rules that judge a claim. Each gives a verdict and its wording, so that the two always agree."""

from dataclasses import dataclass
from typing import NamedTuple

from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Verdict

WHOLE_INTERVAL = "the whole 95% interval"


class Ruling(NamedTuple):
    """The last two fields of a `Claim`."""

    verdict: Verdict
    rule: str


@dataclass(frozen=True)
class Condition:
    """A statement about the results. One about a missing number is never met."""

    met: bool
    text: str

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(self.met and other.met, f"{self.text} and {other.text}")


def significant(p_holm: float) -> Condition:
    return Condition(p_holm < ALPHA, f"the one-sided Holm p is under {ALPHA}")


def at_least(name: str, value: float, bound: float, spec: str = "g") -> Condition:
    return Condition(value >= bound, f"{name} is at least {bound:{spec}}")


def under(name: str, value: float, bound: float, spec: str = "g") -> Condition:
    return Condition(value < bound, f"{name} is under {bound:{spec}}")


def decide(*, replicated: bool, refuted: bool) -> Verdict:
    """The first of the two that holds; a claim is inconclusive if neither does."""
    if replicated:
        return "replicated"
    return "not_replicated" if refuted else "inconclusive"


def rule(replicated: Condition, refuted: Condition, *, may_overlap: bool = False) -> Ruling:
    """With `may_overlap` both conditions can hold, and the text says that the first prevails."""
    otherwise = "otherwise " if may_overlap else ""
    return Ruling(
        decide(replicated=replicated.met, refuted=refuted.met),
        f"Replicated if {replicated.text}; {otherwise}not replicated if {refuted.text}.",
    )
