"""The average of a side's best few methods, which needs no training of its own."""

from collections.abc import Mapping

import numpy as np

from biaslearn.files import Arrays
from biaslearn.selection import Settings, rank
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.metrics import Metric
from biaslearn.tabular.models import Average
from biaslearn.tabular.saving import from_arrays, json_array, to_arrays
from biaslearn.tabular.tuning import held_out_score

MEMBERS = 3
BLENDS = {"separate_blend": "separate", "sharing_blend": "sharing"}


def blend(
    results: Mapping[str, Arrays], train: Examples, folds: np.ndarray, metric: Metric
) -> Arrays:
    """From the batches of one side on one split, the same arrays for the average of the best."""
    names = sorted(results, key=lambda name: rank(tuple(results[name]["score"])))[:MEMBERS]
    members = [results[name] for name in names]
    arrays = {key: np.mean([one[key] for one in members], axis=0) for key in ("held_out", "test")}
    arrays["score"] = np.array(held_out_score(metric, train, folds, arrays["held_out"]))
    arrays["settings"] = json_array({"members": names})
    if "model" in members[0]:
        models = tuple(from_arrays(one, "model") for one in members)
        arrays |= to_arrays(Average(models, (1.0,) * len(models)), "model")
    return arrays


def describe(settings: Settings) -> str:
    *others, last = settings["members"]
    return f"the average of {', '.join(others)} and {last}"
