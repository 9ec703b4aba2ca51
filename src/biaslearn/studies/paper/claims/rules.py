"""The paper's twelve claims, each judged by a rule that was fixed before any study was run."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from biaslearn.studies.common.claims import Claim, verdict_of
from biaslearn.studies.paper.claims import choice_claims as choices
from biaslearn.studies.paper.claims import error_claims as errors
from biaslearn.studies.paper.claims.scope import NOT_THE_PAPERS_DESIGN, departures
from biaslearn.studies.paper.claims.study_data import Finding, NotAddressedError, StudyData

_MOSTLY = (
    "Not replicated unless that holds in over half of the choices. Replicated if it also holds "
    "more often than under blind choice from the grid (one-sided binomial test at 5%); otherwise "
    "inconclusive."
)
_WINS = (
    "Replicated if, at both sizes, the share of wins is within 15 points of the published one and, "
    "where that is over half, wins outnumber losses. Not replicated if either size fails. A size "
    "with under 30 pairs is not judged."
)


class _Rule(NamedTuple):
    claim: str
    published: str
    rule: str
    judge: Callable[[StudyData], Finding]


_RULES = (
    _Rule(
        "At 300 examples the manifold and shared layers make no error",
        "no validation or test error in any combination or data set",
        "Replicated only if every chosen model of both methods has zero validation and test error "
        "on every task.",
        errors.sharing_is_perfect,
    ),
    _Rule(
        "Family discovery does not reach zero error at 300 examples",
        "not zero in every case",
        "Replicated if any chosen model makes a validation or test error.",
        errors.family_is_imperfect,
    ),
    _Rule(
        "Separate training has 5.15% mean test error at 300 examples",
        "5.15%",
        "Replicated if the mean is within a factor of 1.5 of 5.15%. Otherwise not replicated if "
        "5.15% is also outside the mean's 95% interval widened by √2, and inconclusive if inside.",
        errors.separate_error,
    ),
    _Rule(
        "The manifold beats shared layers in about 67% of pairs at 50 examples, 47% at 100",
        "wins 66.67% at 50; wins 46.67% and ties 2.67% at 100",
        _WINS,
        errors.manifold_against_shared,
    ),
    _Rule(
        "The manifold beats family discovery in about 63% of pairs at 50 examples, 83% at 100",
        "wins 62.67% at 50; wins 82.67% (printed as 82.87%) and ties 1.33% at 100",
        _WINS,
        errors.manifold_against_family,
    ),
    _Rule(
        "Shared layers mostly choose deep, narrow nets",
        "in most cases",
        f"Deep and narrow is two or more hidden layers, none wider than 6 units. {_MOSTLY}",
        choices.deep_and_narrow,
    ),
    _Rule(
        "Shared layers sometimes share every layer",
        "in some cases",
        "Replicated if any chosen model shares all of its layers, the output included. Not "
        "replicated if none of 30 or more does.",
        choices.shares_everything,
    ),
    _Rule(
        "With six tasks, family discovery keeps far fewer components than have large eigenvalues",
        "much smaller",
        "An eigenvalue is large if it is at least a tenth of the largest; far fewer is at most "
        f"half as many. {_MOSTLY}",
        choices.few_components,
    ),
    _Rule(
        "Family discovery's warm starts saturate units",
        "several hidden and output units",
        "Replicated if, on average, at least 10% of the warm starts' activations are saturated, "
        "and at least twice the share at a random start.",
        choices.warm_starts_saturate,
    ),
    _Rule(
        "The best d is mostly under 0.3 N or over 0.7 N",
        "in most cases",
        f"The chosen d is under 0.3 N or over 0.7 N for the chosen architecture. {_MOSTLY}",
        choices.extreme_dimension,
    ),
    _Rule(
        "The best λ is 0.1 or 1",
        "0.1 and 1",
        f"The chosen λ is 0.1 or 1. {_MOSTLY}",
        choices.large_lambda,
    ),
    _Rule(
        "A large λ helps most near d = N / 2",
        "useful near N / 2",
        "The gain is the validation error with λ under 0.1 less that with λ of 0.1 or more. Not "
        "replicated unless its mean for d from 0.3 N to 0.7 N is positive and above those for both "
        "smaller and larger d. Replicated if all three hold at 5% (one-sided paired t tests over "
        "architectures and sizes); otherwise inconclusive.",
        choices.lambda_helps_midway,
    ),
)


def judge_claims(
    config: Mapping[str, Any], scores: pd.DataFrame, diagnostics: pd.DataFrame
) -> list[Claim]:
    """Judge all twelve. One that the study cannot address is inconclusive, and says why."""
    data = StudyData(config, scores, diagnostics)
    # claims.csv is read on its own too, so each measurement carries the warning.
    caveat = f" [{NOT_THE_PAPERS_DESIGN}]" if departures(config, diagnostics) else ""
    claims = []
    for number, (claim, published, rule, judge) in enumerate(_RULES, start=1):
        try:
            measured, holds = judge(data)
            measured += caveat
        except NotAddressedError as reason:
            measured, holds = f"not measured: {reason}", None
        claims.append(Claim(f"{number}. {claim}", published, measured, verdict_of(holds), rule))
    return claims
