"""Groups of rows whose features show that they describe the same thing."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from biaslearn.data.dependence.copies import collision_rate, equal_pairs, joined

_MAX_COLUMNS, _ANCHORS = 40, 3
# A column belongs to a subject if rows that agree so far agree in it this much beyond chance.
_MIN_LIFT, _MIN_PAIRS = 2.5, 8
# A tight cluster has up to so many rows, and the next row is this many times as far away.
_MAX_CLUSTER, _GAP = 30, 2.2
# Nearest rows differ this many times as much in an unsteady column as in the steadiest three.
_UNSTEADY, _ROUNDS = 2, 3
_PROBES, _MAX_ROWS = 200, 50_000


def with_equal_features(columns: Mapping[str, np.ndarray]) -> Iterator[np.ndarray]:
    """Groups whose rows agree in some columns far more often than independent columns would.

    A patient's age, height and weight recur together, whatever else changes between visits.
    Starting from a column with many values, the search adds the column in which the rows of a
    group agree most, until no column is left in which they agree beyond chance.
    """
    rates = {name: collision_rate(codes) for name, codes in columns.items()}
    tied = [name for name in columns if equal_pairs(columns[name]) >= _MIN_PAIRS]
    names = sorted(tied, key=rates.__getitem__)[:_MAX_COLUMNS]
    by_lift = [name for name in names if rates[name] < 1 / _MIN_LIFT]
    starts = 0
    while by_lift and starts < _ANCHORS:
        used = [by_lift.pop(0)]
        groups = columns[used[0]]
        while others := [name for name in names if name not in used]:
            pairs = equal_pairs(groups)
            kept = {name: equal_pairs(joined([groups, columns[name]])) for name in others}
            beyond_chance = [
                name for name in others if _is_beyond_chance(kept[name], pairs, rates[name])
            ]
            if not beyond_chance:
                break
            used += [name for name in beyond_chance if kept[name] == pairs] or [
                max(beyond_chance, key=kept.__getitem__)
            ]
            groups = joined([groups, columns[used[-1]]])
        by_lift = [name for name in by_lift if name not in used]
        starts += len(used) > 1 or starts < _ANCHORS - 1
        if len(used) > 1 or starts < _ANCHORS:
            yield groups


def _is_beyond_chance(kept: int, pairs: int, rate: float) -> bool:
    expected = pairs * rate
    return kept >= max(_MIN_LIFT * expected, expected + 5 * expected**0.5, _MIN_PAIRS)


def with_close_features(features: pd.DataFrame) -> np.ndarray | None:
    """Tight clusters, such as repeated measurements make; None unless most rows lie in one."""
    numbers = features.select_dtypes(np.float64)
    numbers = numbers.loc[:, numbers.nunique() > len(numbers) / 10].iloc[:, :_MAX_COLUMNS]
    if numbers.shape[1] < 3 or not _MAX_CLUSTER < len(numbers) <= _MAX_ROWS:
        return None
    points = (numbers.rank(pct=True) - 0.5).fillna(0).to_numpy()
    points = points[:, _steady_columns(points)]
    distances = np.sqrt(np.sort(np.partition(_squares(points), _MAX_CLUSTER)[:, :_MAX_CLUSTER]))
    # Rows that are exactly equal are left to the other search.
    has_gap = (distances[:, 1:] > _GAP * distances[:, :-1]) & (distances[:, :-1] > 1e-6)
    if has_gap.any(axis=1).mean() < 0.6:
        return None
    from scipy.spatial import KDTree

    probe, last = np.nonzero(has_gap)
    radius = np.median(distances[probe, last + 1]) * 0.6
    tree = KDTree(points)
    if tree.count_neighbors(tree, radius) > 2 * _MAX_CLUSTER * len(points):
        return None
    return connected(len(points), *tree.query_pairs(radius, output_type="ndarray").T)


def _probes(points: np.ndarray) -> np.ndarray:
    return np.arange(0, len(points), len(points) // _PROBES + 1)


def _squares(points: np.ndarray) -> np.ndarray:
    """The squared distances from some rows to every other row."""
    rows, norms = _probes(points), (points**2).sum(axis=1)
    squares = np.fmax(norms[rows, None] + norms - 2 * points[rows] @ points.T, 0)
    squares[np.arange(len(rows)), rows] = np.inf
    return squares


def _steady_columns(points: np.ndarray) -> np.ndarray:
    """Those in which nearest rows differ least. Others, such as a dose, change between visits."""
    kept = np.arange(points.shape[1])
    for _ in range(_ROUNDS):
        own = points[:, kept]
        steps = np.median(np.abs(own[_probes(own)] - own[_squares(own).argmin(axis=1)]), axis=0)
        kept = kept[steps <= _UNSTEADY * np.sort(steps)[min(2, len(steps) - 1)]]
    return kept


def connected(size: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A group for each of `size` items, such that `first[i]` and `second[i]` share theirs."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(first)), (first, second)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1].astype(np.int64)
