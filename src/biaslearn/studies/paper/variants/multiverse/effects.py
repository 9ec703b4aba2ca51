"""Each factor's effect on an outcome, and the rule that says what a conclusion depends on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.regression.linear_model import OLS

from biaslearn.stats.adjust import holm
from biaslearn.stats.result import ALPHA
from biaslearn.studies.paper.variants.multiverse.factorial import ROWS

NEARLY_ALL, NEARLY_NONE, DEPENDS, VARIES = "nearly all", "nearly none", "depends", "varies"
UNSETTLED = "unsettled"
MAX_EXCEPTIONS = 2
MIN_GAP = 2
RULE = (
    f"A conclusion holds in nearly all specifications, or in nearly none, if at most "
    f"{MAX_EXCEPTIONS} of the {len(ROWS)} are exceptions. Otherwise it depends on each factor "
    f"whose effect on the support for it has a Holm p under {ALPHA} among the factors, and at "
    f"whose favourable level it holds in at least {MIN_GAP} more specifications. With no such "
    "factor it varies: with the seed, with several factors together, or with effects too small to "
    "show. A claim that holds in nearly none is only unsettled, unless it fails in at least half."
)

_LEVELS = np.array(ROWS)
_ROUNDING = 1e-10


def factor_effects(values: ArrayLike, factors: Sequence[str]) -> pd.DataFrame:
    """For each factor, the mean of `values` at its second level less that at its first.

    Every specification has its own seed, so the residual is the noise between seeds. It also
    holds any interactions, which make the tests cautious.
    """
    levels = _LEVELS[:, : len(factors)]
    fit = OLS(np.asarray(values, float), np.column_stack([np.ones(len(ROWS)), levels])).fit()
    with np.errstate(divide="ignore", invalid="ignore"):
        # In a perfect fit, an effect and its error can both be rounding alone.
        absent = np.abs(fit.params[1:]) < _ROUNDING
        p_values = np.where(absent, 1.0, fit.pvalues[1:])
    low, high = fit.conf_int(ALPHA)[1:].T
    return pd.DataFrame(
        {
            "factor": factors,
            "effect": np.where(absent, 0.0, fit.params[1:]),
            "std_error": fit.bse[1:],
            "ci_low": low,
            "ci_high": high,
            "p_value": p_values,
            "p_holm": holm(p_values),
            "residual_sd": np.sqrt(fit.scale),
        }
    )


def dependence(holds: ArrayLike, effects: pd.DataFrame, factors: Sequence[Any]) -> dict[str, str]:
    """Apply `RULE` to where a conclusion `holds`, given the `effects` on the support for it.

    Returns its `pattern`, the factors that it `depends_on`, and its counts `by_level` of those.
    """
    holds = np.asarray(holds, int)
    if min(holds.sum(), len(holds) - holds.sum()) <= MAX_EXCEPTIONS:
        pattern = NEARLY_NONE if holds.sum() <= MAX_EXCEPTIONS else NEARLY_ALL
        return {"pattern": pattern, "depends_on": "", "by_level": ""}
    levels = _LEVELS[:, : len(factors)]
    counts = np.stack([holds @ (1 - levels), holds @ levels], axis=1)
    gaps = (counts[:, 1] - counts[:, 0]) * np.sign(effects["effect"])
    found = effects[(effects["p_holm"] < ALPHA) & (gaps >= MIN_GAP)]
    named = found.sort_values("p_value", kind="stable").index
    by_level = (
        ", ".join(
            f"{level['name']} {count} of {len(ROWS) // 2}"
            for level, count in zip(factors[index]["levels"], counts[index], strict=True)
        )
        for index in named
    )
    return {
        "pattern": VARIES if named.empty else DEPENDS,
        "depends_on": "; ".join(effects["factor"][named]),
        "by_level": "; ".join(by_level),
    }
