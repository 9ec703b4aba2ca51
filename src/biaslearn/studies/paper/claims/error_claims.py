"""Claims 1 to 5, about errors. Their rules are worded in `rules`."""

import math

import pandas as pd

from biaslearn.stats.comparisons import analyse
from biaslearn.stats.design import arrange
from biaslearn.studies.paper.claims.study_data import CHOICE, Finding, NotAddressedError, StudyData
from biaslearn.studies.paper.published import FAMILY, MANIFOLD, SEPARATE, SHARED

_SEPARATE_ERROR = 0.0515
_CLOSE_FACTOR = 1.5
# About the 95% margin for the difference between two shares of 75 pairs.
_WIN_MARGIN = 0.15
_MIN_PAIRS = 30
# Far below one test example, and far above the rounding of a mean.
_TIE = 1e-9


def sharing_is_perfect(data: StudyData) -> Finding:
    texts, perfect = zip(*(_errorless(data, name) for name in (MANIFOLD, SHARED)), strict=True)
    return f"manifold {texts[0]}; shared layers {texts[1]}", all(perfect)


def family_is_imperfect(data: StudyData) -> Finding:
    text, perfect = _errorless(data, FAMILY)
    return text, not perfect


def separate_error(data: StudyData) -> Finding:
    # The same nets stand under every combination size; the smallest has the most combinations.
    result = analyse(arrange(data.tasks(SEPARATE, train_size=300))[0], SEPARATE).comparison
    mean, margin = result.mean_difference, result.ci_high - result.mean_difference
    text = f"{mean:.2%}"
    if not math.isnan(margin):
        text += f" (95% interval {max(result.ci_low, 0):.2%} to {result.ci_high:.2%})"
    if data.config["input_coding"] == "centred":
        text += "; not independent evidence, as centred inputs were adopted knowing this figure"
    if _SEPARATE_ERROR / _CLOSE_FACTOR <= mean <= _SEPARATE_ERROR * _CLOSE_FACTOR:
        return text, True
    # The published mean is as uncertain as ours, having other functions and data.
    return text, False if abs(mean - _SEPARATE_ERROR) > math.sqrt(2) * margin else None


def manifold_against_shared(data: StudyData) -> Finding:
    return _wins(data, SHARED, {50: 50 / 75, 100: 35 / 75})


def manifold_against_family(data: StudyData) -> Finding:
    return _wins(data, FAMILY, {50: 47 / 75, 100: 62 / 75})


def _errorless(data: StudyData, method: str) -> tuple[str, bool]:
    tasks = data.tasks(method, train_size=300)
    clean = tasks.groupby(CHOICE)[["error", "validation_error"]].max().eq(0).all(axis=1)
    text = (
        f"errorless in {clean.sum()} of {len(clean)}, mean test error {tasks['error'].mean():.3%}"
    )
    return text, bool(clean.all())


def _wins(data: StudyData, rival: str, published: dict[int, float]) -> Finding:
    lead = _cell_errors(data, rival) - _cell_errors(data, MANIFOLD)
    texts, passed = [], []
    for size, leads in lead.groupby("train_size"):
        if size not in published:
            continue
        wins, losses = (leads > _TIE).mean(), (leads < -_TIE).mean()
        ties = (leads.abs() <= _TIE).mean()
        texts.append(f"wins {wins:.2%} and ties {ties:.2%} of {len(leads)} at {size}")
        if len(leads) >= _MIN_PAIRS:
            close = abs(wins - published[size]) <= _WIN_MARGIN
            passed.append(bool(close and (published[size] <= 0.5 or wins > losses)))
    if not texts:
        raise NotAddressedError("no scores at 50 or 100 examples")
    unsettled = all(passed) and len(passed) < len(published)
    return "; ".join(texts), None if unsettled else all(passed)


def _cell_errors(data: StudyData, method: str) -> pd.Series:
    return data.tasks(method).groupby(CHOICE)["error"].mean()
