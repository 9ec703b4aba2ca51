"""The rule that says whether a conclusion holds throughout a multiverse, or what it depends on."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biaslearn.pipeline.kinds import Config
from biaslearn.stats.result import ALPHA
from biaslearn.studies.paper.variants.multiverse.factorial import level_names, specifications_of

NEARLY_ALL, NEARLY_NONE, DEPENDS, VARIES = "nearly all", "nearly none", "depends", "varies"
UNSETTLED = "unsettled"
SEED = "seed"
MAX_EXCEPTIONS = 1 / 8
# These are gaps between two levels' shares of specifications in which a conclusion holds.
TESTED_GAP, SEED_GAP, UNTESTED_GAP = 1 / 4, 1 / 2, 3 / 4
RULE = (
    "A conclusion holds in nearly all specifications, or in nearly none, if at most "
    f"{MAX_EXCEPTIONS:.1%} of them are exceptions. Otherwise we compare the shares of "
    "specifications in which it holds at a factor's two levels. A cell depends on a factor if "
    f"these are at least {100 * TESTED_GAP:g} points apart, and the factor's effect on the cell's "
    f"difference has a Holm p under {ALPHA} among the factors. A claim has no such test, so its "
    f"shares must be {100 * UNTESTED_GAP:g} points apart. Where every seed has every combination, "
    f"a conclusion depends on the seed if two seeds' shares are {100 * SEED_GAP:g} points apart. "
    "If it depends on nothing, it varies: by chance, with several factors together, or with "
    "effects too small to show. A claim that holds in nearly none is only unsettled, unless it "
    "fails in at least half."
)


def nearly_all(n_specifications: int) -> int:
    """The least number of specifications that counts as nearly all."""
    return n_specifications - int(MAX_EXCEPTIONS * n_specifications)


def pattern_of(
    config: Config, holds: ArrayLike, effects: pd.DataFrame | None = None
) -> dict[str, str]:
    """Apply `RULE` to where a conclusion `holds`. A cell has `effects`, and a claim has none.

    Returns its `pattern`, what it `depends_on`, and its counts `by_level` of those.
    """
    holding = np.asarray(holds, bool)
    for pattern, count in ((NEARLY_ALL, holding.sum()), (NEARLY_NONE, (~holding).sum())):
        if count >= nearly_all(len(holding)):
            return {"pattern": pattern, "depends_on": "", "by_level": ""}

    levels = pd.DataFrame(level_names(config).values())
    if effects is None:
        gaps = dict.fromkeys(levels.columns, UNTESTED_GAP)
    else:
        tested = effects[effects["p_holm"] < ALPHA].sort_values("p_value", kind="stable")
        gaps = dict.fromkeys(tested["factor"], TESTED_GAP)
    if config.get("paired"):
        levels[SEED] = [f"seed {one.seed} in" for one in specifications_of(config).values()]
        gaps[SEED] = SEED_GAP

    named = {}
    for factor, gap in gaps.items():
        counts = pd.Series(holding).groupby(levels[factor], sort=False).agg(["sum", "size"])
        if np.ptp(counts["sum"]) >= gap * counts["size"].iloc[0]:
            named[factor] = ", ".join("{} {} of {}".format(*row) for row in counts.itertuples())
    return {
        "pattern": DEPENDS if named else VARIES,
        "depends_on": "; ".join(named),
        "by_level": "; ".join(named.values()),
    }
