"""A study's claims: what was published, what was measured, and the rule that compares them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from biaslearn.report.page import Page, Tone
from biaslearn.report.tables import write_csv

Verdict = Literal["replicated", "not_replicated", "inconclusive"]
# A study of the talk runs as its source did, or with the same modern care for every arm.
Protocol = Literal["source", "tuned"]
PROTOCOLS: tuple[Protocol, ...] = ("source", "tuned")

_TONES: dict[str, Tone] = {"replicated": "good", "not replicated": "bad", "inconclusive": "neutral"}


@dataclass(frozen=True)
class Claim:
    claim: str
    published: str
    measured: str
    verdict: Verdict
    rule: str
    protocol: Protocol | None = None

    def __post_init__(self) -> None:
        if self.verdict not in ("replicated", "not_replicated", "inconclusive"):
            raise ValueError(f"{self.verdict!r} is not a verdict")


def verdict_of(holds: bool | None) -> Verdict:
    """None stands for evidence that settles nothing."""
    return "inconclusive" if holds is None else "replicated" if holds else "not_replicated"


def claims_frame(claims: Sequence[Claim]) -> pd.DataFrame:
    """It has the column `protocol` only if the claims name one."""
    frame = pd.DataFrame(map(asdict, claims), columns=[field.name for field in fields(Claim)])
    return frame if any(claim.protocol for claim in claims) else frame.drop(columns="protocol")


def under_protocol(protocol: Protocol, claims: Iterable[Claim]) -> list[Claim]:
    return [replace(claim, protocol=protocol) for claim in claims]


def write_claims(path: Path, claims: Sequence[Claim]) -> None:
    write_csv(path, claims_frame(claims))


def tally(claims: Sequence[Claim]) -> str:
    """Such as "7 replicated, 3 not replicated, 2 inconclusive"."""
    verdicts = [claim.verdict.replace("_", " ") for claim in claims]
    return ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in _TONES)


def show_claims(page: Page, claims: Sequence[Claim]) -> None:
    """Add the claims to a page, with their rules folded beneath."""
    frame = claims_frame(claims).rename(columns=str.capitalize)
    frame["Verdict"] = [claim.verdict.replace("_", " ") for claim in claims]
    shown = frame.filter(["Claim", "Protocol", "Verdict", "Published", "Measured"])
    page.table(shown, name="claims", tones=_TONES)
    rules = frame[["Claim", "Rule"]].drop_duplicates()
    page.table(rules, name="claim_rules", folded="The rule behind each verdict")
