"""How the size of a model's error depends on its prediction and on the horizon.

Both curves are fitted by the likelihood of Laplace errors, which a few wild labels cannot decide.
"""

from dataclasses import dataclass, field

import numpy as np

TINY = 1e-300
_BINS, _MIN_ROWS_IN_A_BIN = (1, 2, 3, 5, 8), 25
# No prediction is expected to have less than this share of the mean error.
_LEAST_SHARE = 0.02
# The variance is a sum of these powers of the horizon: noise, a drift that fades, a random walk,
# and a wrong trend.
_POWERS = np.array([0, 0.5, 1, 2])


@dataclass(frozen=True, eq=False)
class Spread:
    """Two factors on the expected error, each about 1 on average. By default both are 1.

    Attributes:
        knots, sizes: predictions, and the factor at each. Straight lines join them.
        growth: the coefficient of each of `_POWERS`; None if the rows are not in time.
        longest: the longest horizon that was measured, which is the unit of `growth`.
    """

    knots: np.ndarray = field(default_factory=lambda: np.zeros(1))
    sizes: np.ndarray = field(default_factory=lambda: np.ones(1))
    growth: np.ndarray | None = None
    longest: float = 1.0

    @classmethod
    def fit(
        cls,
        errors: np.ndarray,
        weights: np.ndarray,
        predictions: np.ndarray,
        horizons: np.ndarray | None,
        worth: float = np.inf,
    ) -> "Spread":
        """From absolute errors on held-out rows, which are `worth` so many independent ones."""
        if not errors.any():
            return cls()
        errors, weights = errors / np.average(errors, weights=weights), weights / weights.mean()
        spread = cls(*_by_prediction(errors, weights, predictions, worth))
        if horizons is None or not (longest := float(horizons.max())) > 0:
            return spread
        growth = _growth(errors / spread.by_prediction(predictions), weights, horizons / longest)
        in_time = cls(growth=growth, longest=longest)
        errors = errors / in_time.by_horizon(horizons)
        return cls(*_by_prediction(errors, weights, predictions, worth), growth, longest)

    def at(self, predictions: np.ndarray, horizons: np.ndarray | None) -> np.ndarray:
        return self.by_prediction(predictions) * (
            1 if horizons is None else self.by_horizon(horizons)
        )

    def by_prediction(self, predictions: np.ndarray) -> np.ndarray:
        """Beyond the outer knots, a rising line goes on and a falling one stays level."""
        found = np.interp(predictions, self.knots, self.sizes)
        if len(self.knots) > 1:
            slopes = np.diff(self.sizes) / np.diff(self.knots)
            found += max(slopes[-1], 0) * np.maximum(predictions - self.knots[-1], 0)
            found += min(slopes[0], 0) * np.minimum(predictions - self.knots[0], 0)
        return found

    def by_horizon(self, horizons: np.ndarray) -> np.ndarray:
        """A row with no time is taken to lie at the longest horizon that was measured."""
        if self.growth is None:
            return np.ones(len(horizons))
        shares = np.maximum(np.nan_to_num(horizons / self.longest, nan=1), 0)
        return np.sqrt(shares[:, None] ** _POWERS @ self.growth)


def _by_prediction(
    errors: np.ndarray, weights: np.ndarray, predictions: np.ndarray, worth: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean prediction and error in bins of equal size, as many as have the best BIC."""
    rows = weights.sum() ** 2 / np.sum(weights**2)
    worth = min(worth, rows)

    def binned(count: int) -> Spread:
        shares = np.arange(1, count) / count
        edges = np.quantile(predictions, shares, weights=weights, method="inverted_cdf")
        bins = np.unique(np.searchsorted(edges, predictions), return_inverse=True)[1]
        knots, sizes = (
            np.bincount(bins, weights * v) / np.bincount(bins, weights)
            for v in (predictions, errors)
        )
        return Spread(knots, np.maximum(sizes, _LEAST_SHARE))

    def criterion(spread: Spread) -> float:
        if np.any(np.diff(spread.knots) <= 0):
            return np.inf
        sizes = spread.by_prediction(predictions)
        misfit = np.average(errors / sizes + np.log(sizes), weights=weights)
        return 2 * worth * misfit + len(spread.knots) * np.log(worth)

    counts = [count for count in _BINS if count == 1 or rows >= count * _MIN_ROWS_IN_A_BIN]
    best = min(map(binned, counts), key=criterion)
    return best.knots, best.sizes


def _growth(errors: np.ndarray, weights: np.ndarray, horizons: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    terms, shares = np.maximum(horizons, 0)[:, None] ** _POWERS, weights / weights.sum()

    def misfit(growth: np.ndarray) -> tuple[float, np.ndarray]:
        sizes = np.sqrt(terms @ growth)
        slopes = (1 - errors / sizes) / (2 * sizes**2)
        return shares @ (errors / sizes + np.log(sizes)), (shares * slopes) @ terms

    bounds = [(_LEAST_SHARE**2, None), *[(0, None)] * (len(_POWERS) - 1)]
    return minimize(misfit, np.full(len(_POWERS), 0.5), jac=True, bounds=bounds).x
