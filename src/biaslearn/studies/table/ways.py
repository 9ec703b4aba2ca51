"""Which way of sharing helps: each way against the separate procedure, and against the best way."""

from typing import NamedTuple

import pandas as pd

from biaslearn.stats.adjust import holm
from biaslearn.stats.result import ALPHA
from biaslearn.studies.table.evidence import BEST_SEPARATE, About, Evidence

COLUMNS = ("method", "shares", "gain", "ci_low", "ci_high", "behind_best", "p_value", "is_behind")


class Way(NamedTuple):
    """What a method shares, and what follows if it is the simplest one that suffices."""

    shares: str
    finding: str

    @property
    def is_one_model(self) -> bool:
        return self.finding == _ONE_MODEL


_ONE_MODEL = "one model for all tasks is enough"
_SLOPES = "tasks need slopes of their own"
_OWN_PARTS = "tasks need parts of their own in a shared net"
_OWN_NETS = "tasks need nets of their own, drawn towards each other"
# Simplest first. Any other method comes after these, and its summary says what it shares.
WAYS = {
    "pooled_linear": Way("all slopes; each task has its own level", _ONE_MODEL),
    "pooled": Way("one whole net, which is not told the task", _ONE_MODEL),
    "mixed_model": Way("average slopes, from which each task's may differ", _SLOPES),
    "pooled_extra_trees": Way("one forest, with the task as a feature", _ONE_MODEL),
    "joint_extra_trees": Way("a forest's splits; each target has its own values", _ONE_MODEL),
    "pooled_boosting": Way("boosted trees, with the task as a feature", _ONE_MODEL),
    "mixed_boosting": Way(
        "boosted trees; each task has its own linear part",
        "tasks share a curve, and need linear parts of their own",
    ),
    "stacking": Way(
        "each target's predictions, as inputs to the others",
        "targets gain from each other's predictions",
    ),
    "shared_layers": Way("a net's first layers", _OWN_PARTS),
    "private_path": Way("a net's trunk, beside a path for each task", _OWN_PARTS),
    "affine_manifold": Way("the few directions in which the tasks' nets differ", _OWN_NETS),
    "family_discovery": Way("the principal components of the nets' weights", _OWN_NETS),
}


def way_of(name: str, about: About) -> Way:
    summary = about["methods"][name]["summary"]
    return WAYS.get(name) or Way(summary, "the simpler ways are not enough")


def ways_table(evidence: Evidence) -> pd.DataFrame:
    """A row for each sharing method that is no blend, simplest first.

    `behind_best` is how much less it gains than the way that tested best. `p_value` is the
    one-sided test of that, with Holm's adjustment for the choice of the best among several.
    """
    about = evidence.about
    tried = [name for name, facts in about["methods"].items() if facts["side"] == "sharing"]
    names = [name for name in dict.fromkeys([*WAYS, *tried]) if name in tried]
    rows = [
        (name, way_of(name, about).shares, *evidence.gain(evidence.compare(name, BEST_SEPARATE)))
        for name in names
        if name != "sharing_blend"
    ]
    frame = pd.DataFrame(rows, columns=COLUMNS[:5])
    if frame["gain"].isna().all():
        return frame.reindex(columns=COLUMNS)
    best = frame["method"][frame["gain"].idxmax()]
    tests = {name: evidence.compare(best, name) for name in frame["method"] if name != best}
    # The same gap in every fold has no p-value, but leaves no doubt.
    one_sided = [
        0.0 if test.std_error == 0 and test.mean_difference else test.p_value / 2
        for test in tests.values()
    ]
    adjusted = dict(zip(tests, holm(one_sided), strict=True))
    frame["behind_best"] = frame["gain"].max() - frame["gain"]
    frame["p_value"] = frame["method"].map(adjusted | {best: 1.0})
    return frame.assign(is_behind=frame["p_value"] < ALPHA)
