"""Finding features that give a target away. The result is a warning, never a change of features."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from biaslearn.data.problem.targets import Target
from biaslearn.messages import shown

_SAMPLE_ROWS = 5000
_MIN_ROWS = 10
_CORRELATION = 0.99
_AGREEMENT = 0.95


def copies_of_targets(
    features: pd.DataFrame,
    labels: pd.DataFrame,
    targets: Sequence[Target],
    task_of_row: np.ndarray | None,
) -> list[str]:
    rows = np.flatnonzero(labels.notna().any(axis="columns"))
    if len(rows) > _SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(rows, _SAMPLE_ROWS, replace=False)
    features, labels = features.iloc[rows], labels.iloc[rows]
    numeric = features.select_dtypes(np.float64)
    views = [(numeric, labels), (numeric.rank(), labels.rank())] if numeric.shape[1] else []
    if views and task_of_row is not None:
        # A copy that was rescaled for each task shows only within tasks.
        tasks = task_of_row[rows]
        views.append((_ranks_within(numeric, tasks), _ranks_within(labels, tasks)))
    strength = np.zeros((numeric.shape[1], len(targets)))
    for inputs, outputs in views:
        strength = np.fmax(strength, np.abs(_correlations(inputs, outputs)))

    levels = _few_levels(features)
    found = []
    for index, target in enumerate(targets):
        values = labels[target.column].to_numpy()
        names = list(numeric.columns[strength[:, index] >= _CORRELATION])
        for name in numeric.columns[np.argsort(-strength[:, index])[:5]]:
            if _leaks_target(numeric[name].to_numpy(), values, target.kind):
                names.append(name)
        names += _determining_columns(levels, values, target.kind)
        found += [(name, target.column) for name in dict.fromkeys(names)]
    return [
        f"column {shown(name)} looks like a copy of the target {shown(target)}: it all but "
        f"decides it. Unless it is known at the time of prediction, pass --drop {shown(name)}"
        for name, target in found
    ]


def _ranks_within(frame: pd.DataFrame, tasks: np.ndarray) -> pd.DataFrame:
    ranks = frame.groupby(tasks).rank(pct=True)
    return ranks - ranks.groupby(tasks).transform("mean")


def _correlations(inputs: pd.DataFrame, outputs: pd.DataFrame) -> np.ndarray:
    """Of each input with each output, over the rows that have both."""
    (x, has_x), (y, has_y) = (
        ((frame - frame.mean()).fillna(0).to_numpy(), frame.notna().to_numpy(np.float64))
        for frame in (inputs, outputs)
    )
    count, sum_x, sum_y = has_x.T @ has_y, x.T @ has_y, has_x.T @ y
    with np.errstate(all="ignore"):
        square_x, square_y = (x**2).T @ has_y, has_x.T @ y**2
        spread_x, spread_y = square_x - sum_x**2 / count, square_y - sum_y**2 / count
        correlations = (x.T @ y - sum_x * sum_y / count) / np.sqrt(spread_x) / np.sqrt(spread_y)
    varied = (spread_x > 1e-9 * square_x) & (spread_y > 1e-9 * square_y)
    return np.where(varied & (count >= _MIN_ROWS), correlations, 0)


def _leaks_target(column: np.ndarray, values: np.ndarray, kind: str) -> bool:
    """Whether a column mostly equals an amount, or a threshold on it parts two classes."""
    both = ~np.isnan(column) & ~np.isnan(values)
    column, values = column[both], values[both]
    if len(values) < _MIN_ROWS:
        return False
    if kind == "regression":
        # Rows at the commonest value do not count, since two columns of mostly zeros agree there.
        distinct, counts = np.unique(values, return_counts=True)
        unusual = values != distinct[counts.argmax()]
        return unusual.sum() >= _MIN_ROWS and (column == values)[unusual].mean() >= 0.9
    if kind != "binary" or min(values.sum(), (1 - values).sum()) < _MIN_ROWS:
        return False
    ranks, positives = pd.Series(column).rank().to_numpy(), values.sum()
    auc = (ranks @ values / positives - (positives + 1) / 2) / (len(values) - positives)
    return abs(auc - 0.5) >= 0.498


def _few_levels(features: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each row's level in the columns that have few; being missing is a level too."""
    levels = {}
    for name, column in features.items():
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        if len(distinct) <= min(100, len(column) / 5):
            levels[str(name)] = codes
        elif column.hasnans:
            levels[str(name)] = column.isna().to_numpy(np.int64)
    return levels


def _determining_columns(
    levels: dict[str, np.ndarray], values: np.ndarray, kind: str
) -> Iterator[str]:
    """The columns whose level removes nearly all of the error of a constant prediction."""
    labelled = ~np.isnan(values)
    values = values[labelled]
    if len(values) < _MIN_ROWS or not np.ptp(values):
        return
    for name, all_codes in levels.items():
        codes = all_codes[labelled]
        sizes = np.bincount(codes)
        if np.count_nonzero(sizes) > len(values) / 5:
            continue
        if kind == "regression":
            means = np.bincount(codes, values) / np.maximum(sizes, 1)
            decides = np.var(values - means[codes]) <= (1 - _CORRELATION**2) * np.var(values)
        else:
            width = int(values.max()) + 1
            pairs = np.bincount(codes * width + values.astype(int), minlength=len(sizes) * width)
            counts = pairs.reshape(-1, width)
            before, after = len(values) - counts.sum(0).max(), len(values) - counts.max(1).sum()
            decides = before >= 5 and after <= (1 - _AGREEMENT) * before
        if decides:
            yield name
