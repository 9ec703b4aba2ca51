"""From stored scores to means, differences and shares, with intervals over the splits.

The data sets are fixed, and each one's folds reuse its rows. So a figure for all data sets is
their mean within each fold, and every interval is that of the corrected resampled t test.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.stats.adjust import holm_table
from biaslearn.stats.paired import corrected_resampled_t
from biaslearn.stats.result import Comparison

ALL = "all"
BASELINES = {
    "best": "the best single model",
    "average": "the plain average",
    "bayesian_average": "the Bayesian average",
    "stacking": "unpenalised stacking",
    "tuned_stacking": "tuned stacking",
}
WITHOUT = {
    "no_pruning": "pruning",
    "no_sorted_start": "the sorted start",
    "no_replacement": "replacement",
    "no_calibration": "calibration",
    "no_bagging": "bagging",
    "no_guards": "all five guards",
}
NETS = {
    "munge": "MUNGE rows",
    "uniform": "uniformly random rows",
    "original_rows": "the original rows only",
    "true_labels": "the true labels",
}
COSTS = {"bytes": "size", "batch_seconds": "time for 1,000 rows", "row_seconds": "time for one row"}
_SPLIT = ["repeat", "fold"]


@dataclass(frozen=True, eq=False)
class Analysis:
    """The frames are scores.csv, diagnostics.csv and splits.csv."""

    scores: pd.DataFrame
    models: pd.DataFrame
    splits: pd.DataFrame
    folds: int

    @cached_property
    def _wide(self) -> pd.DataFrame:
        index = ["dataset", "metric", *_SPLIT]
        return self.scores.pivot(index=index, columns="method", values="score")

    @cached_property
    def normalised(self) -> pd.DataFrame:
        """Scores on a scale from chance, 0, to the best mean of any method or model, 1."""
        wide, parts = self._wide[["selection", *BASELINES, *WITHOUT, "shuffled"]], []
        for (dataset, metric), own in wide.groupby(["dataset", "metric"]):
            sign = -OF_CLASSES[metric].sign
            models = sign * self.models.loc[self.models["dataset"] == dataset, metric]
            # A constant's F-score depends on the threshold, so chance is the base rate instead.
            chance = "break_even" if metric == "f_score" else metric
            low = sign * self._wide.loc[(dataset, chance), "constant"].mean()
            # A constant is perfectly calibrated, so there the worst model is the floor.
            low = models.min() if metric == "calibration" else low
            high = max(models.max(), (sign * own).mean().max())
            parts.append((sign * own - low) / (high - low if high > low else np.nan))
        return pd.concat(parts)

    def test(self, differences: pd.Series) -> Comparison:
        return corrected_resampled_t(
            differences, test_to_train=1 / (self.folds - 1), alternative="greater"
        )

    @cached_property
    def _errors(self) -> pd.DataFrame:
        """RMS errors of the splits that were compressed, as shares of a constant's."""
        errors = self._wide.xs("squared_error", level="metric").dropna(subset="munge")
        return errors.div(errors["constant"].groupby("dataset").transform("mean"), axis="index")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The tests of `method`'s gain, with Holm's adjustment within a data set and a family."""
        families = [
            ("baselines", self.normalised, "selection", BASELINES),
            ("guards", self.normalised, "selection", WITHOUT),
            ("control", self.normalised, "shuffled", ["best"]),
            ("compression", -self._errors, "munge", list(NETS)[1:]),
        ]
        tests = {
            (family, dataset, method, other): self.test(own[method] - own[other])
            for family, frame, method, others in families
            for dataset, own in _by_dataset(frame)
            for other in others
        }
        table = holm_table(["family", "dataset", "method", "versus"], tests, ["family", "dataset"])
        return table[[*table.columns.drop("p_holm"), "p_holm"]]

    @cached_property
    def shares(self) -> pd.DataFrame:
        """How much of the ensemble's gain over a baseline each net keeps.

        The interval is the delta method's. A gain that may be zero has no share.
        """
        rows = []
        for over in ("constant", "true_labels"):
            for dataset, own in _by_dataset(self._errors):
                gain = own[over] - own["selection"]
                unit = gain.mean() if self.test(gain).ci_low > 0 else np.nan
                for net in (net for net in NETS if net != over):
                    kept = own[over] - own[net]
                    share = kept.mean() / unit
                    margin = self.test(kept - np.nan_to_num(share) * gain).ci_high / unit
                    rows.append((dataset, over, net, share, share - margin, share + margin))
        return pd.DataFrame(rows, columns=["dataset", "over", "net", "share", "ci_low", "ci_high"])

    @cached_property
    def ratios(self) -> pd.DataFrame:
        """The ensemble's cost over the mimic's, as a geometric mean."""
        splits = self.splits.dropna(subset="members").set_index(["dataset", *_SPLIT])
        logs = {c: np.log(splits[f"ensemble_{c}"] / splits[f"mimic_{c}"]) for c in COSTS}
        rows = []
        for dataset, own in _by_dataset(pd.DataFrame(logs)):
            for cost in COSTS:
                test = self.test(own[cost])
                ends = np.exp([test.mean_difference, test.ci_low, test.ci_high])
                rows.append((dataset, cost, *ends))
        return pd.DataFrame(rows, columns=["dataset", "cost", "ratio", "ci_low", "ci_high"])


def _by_dataset(frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """A row for each split: first over all data sets, and then for each that has a scale."""
    yield ALL, frame.groupby(_SPLIT).mean()
    for dataset, own in frame.dropna(how="all").groupby("dataset"):
        yield str(dataset), own.groupby(_SPLIT).mean()
