"""Tests a study file's claims on its scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from biaslearn.report.tables import state_p
from biaslearn.stats.adjust import holm
from biaslearn.stats.crossed import crossed_anova
from biaslearn.stats.design import Design
from biaslearn.stats.paired import paired_t
from biaslearn.stats.result import ALPHA, Alternative, Comparison, subtract
from biaslearn.studies.common.claims import Claim, Verdict
from biaslearn.studies.common.rules import decide
from biaslearn.studies.paper.report.units import RATE, ErrorUnit
from biaslearn.studies.paper.variants.designs import Hypothesis


def compare(first: np.ndarray, second: np.ndarray, alternative: Alternative) -> Comparison:
    """Two tables of data sets × combinations; one combination takes the paired t test."""
    if first.shape[1] == 1:
        return paired_t(first[:, 0], second[:, 0], alternative=alternative)
    differences, noise = subtract(first, second)
    return crossed_anova(differences, alternative=alternative, noise=noise).comparison


def judge(
    hypotheses: Sequence[Hypothesis],
    parts: Mapping[str, Sequence[Design]],
    units: Mapping[str, ErrorUnit],
) -> tuple[list[Claim], pd.DataFrame]:
    """The claims, and a row for each test behind them."""
    claims, frames = [], []
    for number, hypothesis in enumerate(hypotheses, start=1):
        tests = pd.DataFrame(_tests(hypothesis, parts[hypothesis["part"]]))
        unit = units[hypothesis["part"]]
        frames.append(tests.assign(claim=number)[["claim", *tests]])
        for size, rows in (
            tests.groupby("train_size") if hypothesis["each_size"] else [(None, tests)]
        ):
            text = f"{number}. {hypothesis['claim']}" + (f", at {size} examples" if size else "")
            published = hypothesis["published"]
            claims.append(
                Claim(
                    text, published, _measured(rows, unit), _verdict(rows), _rule(hypothesis, unit)
                )
            )
    return claims, pd.concat(frames, ignore_index=True)


def _tests(hypothesis: Hypothesis, designs: Sequence[Design]) -> Iterator[dict[str, object]]:
    for design in designs:
        if design.split["train_size"] not in hypothesis["train_sizes"]:
            continue
        own = design.cells(hypothesis["method"])[0]
        for versus in hypothesis["versus"]:
            other = design.cells(versus)[0]
            bound = hypothesis["factor"] * other + hypothesis["margin"]
            yield {
                "part": hypothesis["part"],
                **design.split,
                "method": hypothesis["method"],
                "versus": versus,
                "error": own.mean(),
                "versus_error": other.mean(),
                "bound": bound.mean(),
                **asdict(compare(own, bound, "less")),
                "p_opposite": compare(own, bound, "greater").p_value,
            }


def _verdict(tests: pd.DataFrame) -> Verdict:
    # A claim that needs every test to pass needs no adjustment; one failure among many does.
    opposed = holm(tests["p_opposite"]) < ALPHA
    return decide(replicated=(tests["p_value"] < ALPHA).all(), refuted=bool(opposed.any()))


def _measured(tests: pd.DataFrame, unit: ErrorUnit) -> str:
    weakest = tests.loc[tests["p_value"].fillna(2).idxmax()]
    text = (
        f"{unit.error(weakest['error'])} against {unit.error(weakest['versus_error'])} for "
        f"{weakest['versus']}, {state_p(weakest['p_value'])}"
    )
    if len(tests) == 1:
        return text
    return (
        f"{(tests['p_value'] < ALPHA).sum()} of {len(tests)} tests pass; the weakest, with "
        f"{weakest['train_size']} examples and {weakest['combination_size']} tasks, is {text}"
    )


def _rule(hypothesis: Hypothesis, unit: ErrorUnit) -> str:
    factor, margin = hypothesis["factor"], hypothesis["margin"]
    times = f"{factor:g} times " if factor != 1 else ""
    plus = f" plus {unit.factor * margin:g}{' points' if unit is RATE else ''}" if margin else ""
    bound = f"{times}that of {', '.join(hypothesis['versus'])}{plus}"
    return (
        f"In {hypothesis['part']}, the test {unit.measure} of {hypothesis['method']} is below "
        f"{bound}. "
        "Replicated if every one-sided test shows that at 5%. Not replicated if any shows the "
        "opposite, after Holm's adjustment. Otherwise inconclusive."
    )
