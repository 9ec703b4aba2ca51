"""From stored scores to means, differences and shares, with intervals over the splits.

The data sets are fixed, and each one's folds reuse its rows. So every interval is that of the
corrected resampled t test. A figure for all data sets is their mean, and its variance is
summed over the data sets.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.stats.adjust import holm_table
from biaslearn.stats.paired import corrected_resampled_t
from biaslearn.stats.result import Comparison, satterthwaite_df, t_test

ALL = "all"
BASELINES = {
    "best": "the best single model",
    "average": "the plain average",
    "bayesian_average": "the Bayesian average",
    "stacking": "unpenalised stacking",
    "tuned_stacking": "tuned stacking",
}
# The baselines of the protocol `tuned`, under the names of the source's.
TUNED = {
    "best": "best",
    "average": "tuned_average",
    "bayesian_average": "tuned_bayesian_average",
    "stacking": "tuned_stacking",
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
SPLIT = ["repeat", "fold"]


@dataclass(frozen=True, eq=False)
class Analysis:
    """The frames are scores.csv, diagnostics.csv and splits.csv."""

    scores: pd.DataFrame
    models: pd.DataFrame
    splits: pd.DataFrame
    folds: int

    @cached_property
    def _wide(self) -> pd.DataFrame:
        index = ["dataset", "metric", *SPLIT]
        return self.scores.pivot(index=index, columns="method", values="score")

    @cached_property
    def normalised(self) -> pd.DataFrame:
        """Scores on a scale from chance, 0, to the best mean of any method or model, 1."""
        wide, parts = self._wide.drop(columns=["constant", *NETS]), []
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
        """Of a value for each split, or for each data set and split."""
        ratio = 1 / (self.folds - 1)
        whole = corrected_resampled_t(
            differences.groupby(SPLIT).mean(), test_to_train=ratio, alternative="greater"
        )
        if "dataset" not in differences.index.names or not whole.std_error > 0:
            return whole
        groups = differences.dropna().groupby("dataset")
        variances = (1 / groups.size() + ratio) * groups.var() / groups.ngroups**2
        df = satterthwaite_df(*((one, whole.df) for one in variances.dropna().to_numpy()))
        return t_test(whole.mean_difference, np.sqrt(variances.sum()), df, "greater")

    def by_split(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The means that `test` takes for a figure over all data sets."""
        return frame.dropna(how="all").groupby(["dataset", *SPLIT]).mean()

    def _by_dataset(self, frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
        """First over all data sets, and then for each that has a scale."""
        yield ALL, self.by_split(frame)
        for dataset, own in frame.dropna(how="all").groupby("dataset"):
            yield str(dataset), own.groupby(SPLIT).mean()

    def pairs(self) -> list[tuple[str, str, str]]:
        """The family, method and baseline of each comparison of normalised scores."""
        with_bags = ("no_bagging", "no_guards")
        return [
            *(("baselines", "selection", other) for other in BASELINES),
            *(("tuned", "tuned_selection", other) for other in TUNED.values()),
            # Each of the other guards is taken from selection without bags.
            *(
                ("guards", "selection" if one in with_bags else "no_bagging", one)
                for one in WITHOUT
            ),
            ("control", "shuffled", "best"),
        ]

    @cached_property
    def _errors(self) -> pd.DataFrame:
        """RMS errors of the splits that were compressed, as shares of a constant's."""
        errors = self._wide.xs("squared_error", level="metric").dropna(subset="munge")
        return errors.div(errors["constant"].groupby("dataset").transform("mean"), axis="index")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The tests of `method`'s gain, with Holm's adjustment within a data set and a family."""
        pairs = [*self.pairs(), *(("compression", "munge", other) for other in list(NETS)[1:])]
        scores, errors = (list(self._by_dataset(one)) for one in (self.normalised, -self._errors))
        tests = {
            (family, dataset, method, other): self.test(own[method] - own[other])
            for family, method, other in pairs
            for dataset, own in (errors if family == "compression" else scores)
        }
        table = holm_table(["family", "dataset", "method", "versus"], tests, ["family", "dataset"])
        return table[[*table.columns.drop("p_holm"), "p_holm"]]

    @cached_property
    def by_metric(self) -> pd.DataFrame:
        """The tests of normalised scores for each metric, over all data sets."""
        metrics = {name: self.by_split(own) for name, own in self.normalised.groupby("metric")}
        tests = {
            (family, metric, method, other): self.test(own[method] - own[other])
            for family, method, other in self.pairs()
            for metric, own in metrics.items()
            if len(own)
        }
        return holm_table(["family", "metric", "method", "versus"], tests, ["family", "versus"])

    @cached_property
    def shares(self) -> pd.DataFrame:
        """How much of the ensemble's gain over a baseline each net keeps.

        The interval is the delta method's. A gain that may be zero has no share.
        """
        rows = []
        for over in ("constant", "true_labels"):
            for dataset, own in self._by_dataset(self._errors):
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
        splits = self.splits.dropna(subset="members").set_index(["dataset", *SPLIT])
        logs = {c: np.log(splits[f"ensemble_{c}"] / splits[f"mimic_{c}"]) for c in COSTS}
        rows = []
        for dataset, own in self._by_dataset(pd.DataFrame(logs)):
            for cost in COSTS:
                test = self.test(own[cost])
                ends = np.exp([test.mean_difference, test.ci_low, test.ci_high])
                rows.append((dataset, cost, *ends))
        return pd.DataFrame(rows, columns=["dataset", "cost", "ratio", "ci_low", "ci_high"])
